// Computes work under overlapping windows once: in `mean<1>(sliding_window<0>(exp(x), {50}))`, `exp(x)`
// becomes a map, and the windows slide over that.
#include <functional>

#include "program/coordinates.hpp"
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// The instructions that each element must save, to pay for a further pass even beyond the caches.
constexpr double least_saved_cost = 64;
/// What a part leaves of its formula runs in the interpreter, at each tap.
constexpr int least_cost_of_part = 12;
/// A map that is stored anyway only gets smaller, but its readers lose their adjacent elements.
constexpr double least_repeats_if_stored = 1.5;

/// The distinct elements that some inputs of a stage read.
struct Covered {
    PerAxis extents;  // 1 along an axis that has been merged into another
    decltype(Stage::inputs) inputs;
    PerAxis homes, steps;  // for each axis of the stage: the one that it runs along here, and by how much
    double repeats;        // of each element

    Covered(const PerAxis& space, std::span<const Input> read)
        : extents(space),
          inputs(read.begin(), read.end()),
          homes(first_axes(space.size())),
          steps(space.size(), 1) {
        for (Index fine = 0; fine < extents.size(); ++fine) {
            for (Index coarse = 0; coarse < extents.size(); ++coarse) {
                if (const Index step = overlapping_step(fine, coarse); step > 0) merge(fine, coarse, step);
            }
        }
        repeats = volume(space) / volume(extents);
    }

    /// How many steps along `fine` make one along `coarse` in every input, if that is within its extent. Or
    /// 0.
    Index overlapping_step(Index fine, Index coarse) const {
        const auto moving =
            std::ranges::find_if(inputs, [&](const Input& input) { return input.strides[fine] != 0; });
        if (fine == coarse || moving == inputs.end()) return 0;
        const Index step = moving->strides[coarse] / moving->strides[fine];
        const auto agrees = [&](const Input& input) {
            return input.strides[coarse] == step * input.strides[fine];
        };
        return step > 0 && step < extents[fine] && std::ranges::all_of(inputs, agrees) ? step : 0;
    }

    /// The earlier axis stays, since the axes of windows come last.
    void merge(Index fine, Index coarse, Index step) {
        const Index kept = std::min(fine, coarse), dropped = std::max(fine, coarse);
        extents[kept] = extents[fine] + (extents[coarse] - 1) * step;
        extents[dropped] = 1;
        for (Input& input : inputs) {
            input.strides[kept] = input.strides[fine];
            input.strides[dropped] = 0;
        }
        for (Index axis = 0; axis < homes.size(); ++axis) {
            if (homes[axis] == coarse) steps[axis] *= step;
            if (homes[axis] == dropped) homes[axis] = kept;
        }
    }

    /// The instructions that each element saves if a formula of `cost` is computed once. One load stays.
    double saved_of(int cost) const { return (repeats - 1) * (cost - 1); }
};

/// Appends a map of the formula of `part` over what it covers. Returns how the stage `number` reads that.
Input append_map(Program& program, Index number, const Stage& part, const Covered& covered) {
    Node map{.stage = {}, .first_word = program[number].first_word, .destination = {}};
    map.stage.reset(op::Map{}, "map", part.formula.code.back().type, covered.extents, covered.extents.size());
    map.stage.copy_formula(part);
    if (part.is<op::Fold>()) map.stage.formula.loops = nullptr;  // they store no values
    map.stage.inputs = covered.inputs;
    map.stage.repeatable = true;  // a halo repeats less than the windows did
    const Input all = whole_result(program, program.append(std::move(map)));
    Input windows = all;
    for (Index axis = 0; axis < covered.homes.size(); ++axis) {
        const Index home = covered.homes[axis];
        const bool moves = program[number].stage.extents[axis] > 1 && covered.extents[home] > 1;
        windows.strides[axis] = moves ? all.strides[home] * covered.steps[axis] : 0;
    }
    return windows;
}

/// Whether `stage` is as good with any strides as with those of a stored result.
bool takes_windows(const Stage& stage) {
    return stage.is<op::Map>() || stage.is<op::Fold>() || stage.is<op::Product>() ||
           stage.is<op::Variance>() || stage.is<op::ArgExtreme>() || stage.is<op::Sort>();
}

/// Whether all that reads the map `number` could read windows in its place.
bool may_be_bypassed(const Program& program, Index number) {
    const Stage& map = program[number].stage;
    const auto keeps_axes = [&](const Stage& reader, const Input& input) {
        return producer_of(input) != number ||
               (takes_windows(reader) &&
                coordinates_of(input, reader.extents, map).flat_from >= map.rank - 1);
    };
    return map.is<op::Map>() && !program[number].destination &&
           std::ranges::all_of(program.nodes, [&](const Node& node) {
               return std::ranges::all_of(node.stage.inputs,
                                          std::bind_front(keeps_axes, std::cref(node.stage)));
           });
}

void bypass(Program& program, Index number) {
    const Stage& copy = program[number].stage;
    for (Node& node : program.nodes) {
        for (Input& input : node.stage.inputs) {
            if (producer_of(input) == number)
                input = read_through(coordinates_of(input, node.stage.extents, copy), copy, copy.inputs[0])
                            .value();
        }
    }
}

/// False if that would not pay. The formula keeps its compiled loop, if it is a map's.
bool move_formula(Program& program, Index number) {
    const Stage& stage = program[number].stage;
    const Covered covered(PerAxis(stage.extents), {stage.inputs.data(), stage.inputs.size()});
    const bool is_bypassed = covered.repeats >= least_repeats_if_stored && may_be_bypassed(program, number);
    if (!is_bypassed && covered.saved_of(stage.formula.cost) < least_saved_cost) return false;
    const Input windows = append_map(program, number, stage, covered);
    program[number].stage.formula = copying_formula(windows.source.type);
    program[number].stage.inputs = {windows};
    if (is_bypassed) bypass(program, number);
    return true;
}

/// Moves the largest costly parts whose own operands slide alike, as in `sliding_window<0>(exp(x), {9}) * w`.
void move_parts(Program& program, Index number) {
    const Stage stage = program[number].stage;
    FormulaBuilder builder;
    const auto leaf = [&](const Instruction& step) {
        return step.op == Opcode::constant ? builder.add(step)
                                           : builder.read(step.op, stage.inputs[step.index()]);
    };
    const Value result = builder.add_all(stage.formula.code, leaf).back();
    const std::vector<AxisSet> axes = axes_of_values(builder.code(), builder.inputs());
    std::vector<bool> stays(axes.size());
    stays[result] = true;
    const Index count = program.size();
    for (Value value = result + 1; value-- > 0;) {
        if (!stays[value]) continue;
        auto [code, inputs] = builder.extract(value);
        PerAxis space(stage.extents);
        for (Index axis = 0; axis < space.size(); ++axis)
            space[axis] = has(axes[value], axis) ? space[axis] : 1;
        const Covered covered(space, inputs);
        if (const int cost = cost_of(code);
            cost < least_cost_of_part || covered.saved_of(cost) < least_saved_cost) {
            for (const Value argument : builder.code()[value].arguments()) stays[argument] = true;
            continue;
        }
        Stage part;
        part.set_code(std::move(code));
        builder.read_instead(value, append_map(program, number, part, covered));
    }
    if (program.size() == count) return;
    auto [rest, inputs] = builder.extract(result);
    program[number].stage.set_code(std::move(rest));
    program[number].stage.inputs.assign(inputs.begin(), inputs.end());
}

bool reads_windows(const Stage& stage) {
    return std::ranges::any_of(stage.inputs, [&](const Input& input) {
        return Covered(PerAxis(stage.extents), {&input, 1}).repeats > 1;
    });
}

bool computes_by_itself(const Stage& stage) {
    return (stage.is<op::Map>() || (stage.is<op::Fold>() && !converts_only(stage.formula))) &&
           !stage.formula.copies() && !reads_object(stage) && !stage.extents.contains(0);
}

}  // namespace

void compute_under_windows(Program& program) {
    const Index count = program.size();
    std::vector<Index> order;
    for (Index node = 0; node < count; order.push_back(node++)) {
        if (!computes_by_itself(program[node].stage) || !reads_windows(program[node].stage)) continue;
        Index appended = program.size();
        if (!move_formula(program, node)) move_parts(program, node);
        while (appended < program.size()) order.push_back(appended++);
    }
    if (program.size() == count) return;
    program.arrange(order);
    program.note_rewrite("work under overlapping windows is computed once");
}

}  // namespace weft::detail
