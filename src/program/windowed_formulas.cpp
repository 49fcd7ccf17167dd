// Computes work under overlapping windows once: in `mean<1>(sliding_window<0>(exp(x), {50}))`, `exp(x)`
// becomes a map, and the windows slide over that.
#include <functional>

#include "program/coordinates.hpp"
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// The instructions that each element must save, to pay for a further pass and for the interpreter.
constexpr double least_saved_cost = 20;
/// A map that is stored anyway only gets smaller, but its readers lose their adjacent elements.
constexpr double least_repeats_if_stored = 1.5;

/// The distinct elements that the inputs of a stage read.
struct Covered {
    PerAxis extents;  // 1 along an axis that has been merged into another
    decltype(Stage::inputs) inputs;
    PerAxis homes, steps;  // for each axis of the stage: the one that it runs along here, and by how much

    explicit Covered(const Stage& stage)
        : extents(stage.extents.part(0, stage.extents.size())),
          inputs(stage.inputs),
          steps(extents.size(), 1) {
        for (Index axis = 0; axis < extents.size(); ++axis) homes.push_back(axis);
        for (Index fine = 0; fine < extents.size(); ++fine) {
            for (Index coarse = 0; coarse < extents.size(); ++coarse) {
                if (const Index step = overlapping_step(fine, coarse); step > 0) merge(fine, coarse, step);
            }
        }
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

    /// Reads the stage's values from `all`, which has those of the distinct elements.
    Input windows_of(Input all, const Stage& stage) const {
        const AxisList strides = all.strides;
        for (Index axis = 0; axis < homes.size(); ++axis)
            all.strides[axis] = stage.extents[axis] > 1 ? strides[homes[axis]] * steps[axis] : 0;
        return all;
    }
};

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

/// Appends a map of the formula of `number` over what it covers, and leaves `number` to read that.
Index split_off_formula(Program& program, Index number, const Covered& covered) {
    const Stage& whole = program[number].stage;
    const ElementType type = whole.formula.code.back().type;
    Node map{.stage = {}, .first_word = program[number].first_word, .destination = {}};
    map.stage.reset(op::Map{}, "map", type, covered.extents, covered.extents.size());
    map.stage.copy_formula(whole);
    if (whole.is<op::Fold>()) map.stage.formula.loops = nullptr;  // they store no values
    map.stage.inputs = covered.inputs;
    map.stage.repeatable = true;  // a halo repeats less than the windows did
    const Index appended = program.append(std::move(map));

    Stage& reader = program[number].stage;
    reader.formula = copying_formula(type);
    reader.inputs = {covered.windows_of(whole_result(program, appended), reader)};
    return appended;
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
        const Stage& stage = program[node].stage;
        if (!computes_by_itself(stage)) continue;
        const Covered covered(stage);
        const double repeats = volume(stage.extents) / volume(covered.extents);
        const bool is_bypassed = repeats >= least_repeats_if_stored && may_be_bypassed(program, node);
        // One load for each tap stays.
        if (!is_bypassed && (repeats - 1) * (stage.formula.cost - 1) < least_saved_cost) continue;
        order.push_back(split_off_formula(program, node, covered));
        if (is_bypassed) bypass(program, node);
    }
    if (program.size() == count) return;
    program.arrange(order);
    program.note_rewrite("work under overlapping windows is computed once");
}

}  // namespace weft::detail
