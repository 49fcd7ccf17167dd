// Lets a product read a factor as it is stored, where a kernel converts it in registers or needs no
// conversion.
#include "cpu/plan/stored_factors.hpp"

#include <weft/functions/functions.hpp>

#include "cpu/back_end.hpp"
#include "cpu/kernels/kernels.hpp"
#include "program/coordinates.hpp"

namespace weft::detail {
namespace {

/// Whether a kernel multiplies `a` and `b` in the way of `stage`.
bool multiplies_bytes(const Stage& stage, const Input& a, const Input& b) {
    if (!kernels().byte_product(a.source.type, b.source.type).multiply) return false;
    if (stage.is<op::ThinProduct>()) return a.strides.back() == 1 && b.strides.back() == 1;
    return stage.as<op::Product>().column != op::Product::no_column;
}

}  // namespace

std::optional<Unpacked> unpacked(const Program& program, const Input& factor, const AxisList& extents) {
    if (producer_of(factor) == no_node) return std::nullopt;
    const Stage& map = program[producer_of(factor)].stage;
    if (!map.is<op::Map>()) return std::nullopt;
    const std::span<const Instruction> code = map.formula.code;
    const Coordinates coordinates = coordinates_of(factor, extents, map);
    const auto read = [&](const Instruction* step, bool converted) -> std::optional<Input> {
        if (converted && step->op == conversion_to(step->type)) step = &code[step->fields[0]];
        if (step->op != Opcode::load) return std::nullopt;
        return read_through(coordinates, map, map.inputs[step->index()]);
    };
    const Instruction& last = code.back();
    if (auto values = read(&last, true)) return Unpacked{*values, {}};
    if (last.op != opcode_of<fn::Multiply> || last.type != ElementType::float32) return std::nullopt;
    for (const std::size_t k : {0U, 1U}) {
        const auto values = read(&code[last.fields[k]], true);
        const auto scale = read(&code[last.fields[1 - k]], false);
        if (values && scale && scale->strides.back() == 0) return Unpacked{*values, scale};
    }
    return std::nullopt;
}

void find_byte_products(Program& program) {
    bool found = false;
    for (Node& node : program.nodes) {
        Stage& stage = node.stage;
        const bool is_product = stage.is<op::Product>() || stage.is<op::ThinProduct>();
        if (!is_product || stage.inputs[0].source.type != ElementType::int16 || stage.extents.contains(0))
            continue;
        const auto stored = [&](const Input& factor) {
            const bool is_widened = factor.source.type == ElementType::int16;
            const auto own = is_widened ? unpacked(program, factor, stage.extents) : std::nullopt;
            return own ? own->values : factor;
        };
        const Input a = stored(stage.inputs[0]), b = stored(stage.inputs[1]);
        if (!multiplies_bytes(stage, a, b)) continue;
        stage.inputs[0] = a;
        stage.inputs[1] = b;
        found = true;
    }
    if (found) program.drop_unused();
}

}  // namespace weft::detail
