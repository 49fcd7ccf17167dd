// Computes costly work under a broadcast once: in `x * log1p(column)`, `log1p(column)` becomes a map.
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// What is left of the formula runs in the interpreter, so the saving must be clear.
constexpr double least_repeats = 4;
constexpr int least_cost = 12;
/// On the CPU, some cheaper parts pay too in a space of this size.
constexpr double large_volume = 1 << 16;
constexpr double least_repeats_if_cheap = 32;

/// A part of the formula of `node`, as a map over the axes that it changes along.
Node map_of_part(const Node& node, FormulaBuilder::Extract part, AxisSet axes) {
    PerAxis extents = node.stage.extents;
    for (Index axis = 0; axis < extents.size(); ++axis) extents[axis] = has(axes, axis) ? extents[axis] : 1;
    Node map{.stage = {}, .first_word = node.first_word, .destination = {}};
    map.stage.reset(op::Map{}, "map", part.code.back().type, extents, extents.size());
    map.stage.set_code(std::move(part.code));
    map.stage.inputs.assign(part.inputs.begin(), part.inputs.end());
    return map;
}

double repeats_of(const Stage& stage, AxisSet axes) { return volume_along(stage.extents, ~axes); }

/// A formula that is interpreted anyway, as a gradient's is, has many steps on the results of its sums.
/// `part` changes along `axes`.
bool spares_interpreted_steps(const Stage& stage, const FormulaBuilder::Extract& part, AxisSet axes) {
    const auto is_result = [](const Input& input) { return producer_of(input) != no_node; };
    return !stage.formula.loops && axes != 0 && repeats_of(stage, axes) >= least_repeats_if_cheap &&
           std::ranges::any_of(part.inputs, is_result);
}

/// The size of the widest value that cannot be hoisted. Each value changes along its `axes`.
Index widest_staying(const Stage& stage, std::span<const AxisSet> axes) {
    Index widest = 0;
    for (std::size_t k = 0; k < axes.size(); ++k) {
        if (repeats_of(stage, axes[k]) < least_repeats)
            widest = std::max(widest, size_of(stage.formula.code[k].type));
    }
    return widest;
}

/// The widest value sets the lanes of a whole loop, and positions have 64 bits. Nor has AVX2 a conversion of
/// them.
bool spares_positions(const FormulaBuilder::Extract& part, Index widest) {
    const auto is_position = [](const Input& input) { return input.source.kind == Source::Kind::positions; };
    const ElementType type = part.code.back().type;
    return (std::max(widest, size_of(type)) < Index{sizeof(Index)} || type == ElementType::float64) &&
           std::ranges::any_of(part.inputs, is_position);
}

/// Returns the maps that it has appended.
std::vector<Index> hoist_from(Program& program, Index number, bool is_large) {
    const std::span<const Instruction> code = program[number].stage.formula.code;
    const std::vector<AxisSet> axes =
        axes_of_values(code, {program[number].stage.inputs.data(), program[number].stage.inputs.size()});
    // A part ends where its value meets one that changes along more axes.
    std::vector<bool> ends_part(code.size());
    ends_part.back() = true;
    for (std::size_t k = 0; k < code.size(); ++k) {
        for (const Value argument : code[k].arguments())
            ends_part[argument] = ends_part[argument] || axes[argument] != axes[k];
    }
    bool has_parts = false;
    for (std::size_t k = 0; k < code.size(); ++k) {
        ends_part[k] = ends_part[k] && code[k].op >= Opcode::call &&
                       repeats_of(program[number].stage, axes[k]) >= least_repeats;
        has_parts = has_parts || ends_part[k];
    }
    if (!has_parts) return {};

    const Node node = program[number];
    const Index widest = widest_staying(node.stage, axes);
    FormulaBuilder builder;
    std::vector<Value> values;
    std::vector<Index> maps;
    for (Instruction instruction : code) {
        const std::size_t k = values.size();
        for (Value& argument : instruction.arguments()) argument = values[argument];
        const bool reads = instruction.op == Opcode::load || instruction.op == Opcode::object;
        values.push_back(reads ? builder.read(instruction.op, node.stage.inputs[instruction.index()])
                               : builder.add(instruction));
        if (!ends_part[k]) continue;
        FormulaBuilder::Extract part = builder.extract(values[k]);
        const bool pays = cost_of(part.code) >= least_cost ||
                          (is_large && (spares_interpreted_steps(node.stage, part, axes[k]) ||
                                        spares_positions(part, widest)));
        // The compiler takes a function of scalars alone out of its loop.
        if (!pays || (part.inputs.empty() && node.stage.formula.loops)) continue;
        maps.push_back(program.append(map_of_part(node, std::move(part), axes[k])));
        values[k] = builder.read(Opcode::load, whole_result(program, maps.back()));
    }
    if (maps.empty()) return {};

    auto [rest, inputs] = builder.extract(values.back());
    Stage& stage = program[number].stage;
    if (stage.is<op::Fold>() && stage.as<op::Fold>().user) inputs.push_back(stage.inputs.back());
    stage.set_code(std::move(rest));
    stage.inputs.assign(inputs.begin(), inputs.end());
    return maps;
}

}  // namespace

void hoist_from_broadcasts(Program& program, bool is_for_cpu) {
    const Index count = program.size();
    std::vector<Index> order;
    for (Index node = 0; node < count; ++node) {
        const Stage& stage = program[node].stage;
        const bool is_large = is_for_cpu && stage.has_formula() && volume(stage.extents) >= large_volume;
        if ((stage.formula.cost >= least_cost || is_large) && !stage.is<op::Attention>())
            std::ranges::copy(hoist_from(program, node, is_large), std::back_inserter(order));
        order.push_back(node);
    }
    if (program.size() == count) return;
    program.arrange(order);
    program.note_rewrite("costly work under a broadcast is computed once");
}

}  // namespace weft::detail
