// Computes costly work under a broadcast once: in `x * log1p(column)`, `log1p(column)` becomes a map.
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// What is left of the formula runs in the interpreter, so the saving must be clear.
constexpr double least_repeats = 4;
constexpr int least_cost = 12;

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

/// The axes that each instruction's value changes along.
std::vector<AxisSet> axes_of_values(const Stage& stage) {
    std::vector<AxisSet> all;
    for (const Instruction& instruction : stage.formula.code) {
        AxisSet axes = 0;
        for (const Value argument : instruction.arguments()) axes |= all[argument];
        for (Index axis = 0; instruction.op == Opcode::load && axis < stage.extents.size(); ++axis) {
            if (stage.inputs[instruction.index()].strides[axis] != 0) axes |= bit(axis);
        }
        all.push_back(axes);
    }
    return all;
}

bool is_repeated(const Stage& stage, AxisSet axes) {
    double repeats = 1;
    for (Index axis = 0; axis < stage.extents.size(); ++axis)
        repeats *= has(axes, axis) ? 1 : as_double(stage.extents[axis]);
    return repeats >= least_repeats;
}

/// Returns the maps that it has appended.
std::vector<Index> hoist_from(Program& program, Index number) {
    const std::span<const Instruction> code = program[number].stage.formula.code;
    const std::vector<AxisSet> axes = axes_of_values(program[number].stage);
    // A part ends where its value meets one that changes along more axes.
    std::vector<bool> ends_part(code.size());
    ends_part.back() = true;
    for (std::size_t k = 0; k < code.size(); ++k) {
        for (const Value argument : code[k].arguments())
            ends_part[argument] = ends_part[argument] || axes[argument] != axes[k];
    }
    bool has_parts = false;
    for (std::size_t k = 0; k < code.size(); ++k) {
        ends_part[k] =
            ends_part[k] && code[k].op >= Opcode::call && is_repeated(program[number].stage, axes[k]);
        has_parts = has_parts || ends_part[k];
    }
    if (!has_parts) return {};

    const Node node = program[number];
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
        // The compiler takes a function of scalars alone out of its loop.
        if (cost_of(part.code) < least_cost || (part.inputs.empty() && node.stage.formula.loops)) continue;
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

void hoist_from_broadcasts(Program& program) {
    const Index count = program.size();
    std::vector<Index> order;
    for (Index node = 0; node < count; ++node) {
        if (const Stage& stage = program[node].stage;
            stage.formula.cost >= least_cost && !stage.is<op::Attention>())
            std::ranges::copy(hoist_from(program, node), std::back_inserter(order));
        order.push_back(node);
    }
    if (program.size() == count) return;
    program.arrange(order);
    program.note_rewrite("costly work under a broadcast is computed once");
}

}  // namespace weft::detail
