// Lets a gather read bytes as its indices, where none can miss the table. Widening and checking them takes
// as long as looking them up.
#include <weft/functions/functions.hpp>

#include "cpu/back_end.hpp"
#include "program/coordinates.hpp"

namespace weft::detail {
namespace {

bool widens_bytes(const Stage& stage) {
    const std::span<const Instruction> code = stage.formula.code;
    return stage.is<op::Map>() && code.size() == 2 && code[0].op == Opcode::load &&
           code[0].type == ElementType::uint8 && code[1].op == conversion_to(ElementType::int64);
}

}  // namespace

void find_byte_indices(Program& program) {
    bool found = false;
    for (Node& node : program.nodes) {
        Stage& stage = node.stage;
        if (!stage.is<op::Gather>() || stage.extents.back() <= std::numeric_limits<std::uint8_t>::max())
            continue;
        Input& indices = stage.inputs[1];
        const bool picks_elements = stage.rank > 0 && indices.strides[stage.rank - 1] != 0;
        if (!picks_elements || producer_of(indices) == no_node) continue;
        const Stage& map = program[producer_of(indices)].stage;
        if (!widens_bytes(map)) continue;
        indices =
            read_through(coordinates_of(indices, stage.extents, map), map, map.inputs[0]).value_or(indices);
        found = true;
    }
    if (found) program.drop_unused();
}

}  // namespace weft::detail
