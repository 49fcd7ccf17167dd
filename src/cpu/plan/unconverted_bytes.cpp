// Lets a stage read bytes as they are stored, where converting them takes as long as its own work.
#include <weft/functions/functions.hpp>

#include "cpu/back_end.hpp"
#include "program/coordinates.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// If a map converts `input` from `stored`, reads what that map does. False if there is no such map.
bool read_as_stored(const Program& program, const Stage& stage, Input& input, ElementType stored) {
    if (producer_of(input) == no_node) return false;
    const Stage& map = program[producer_of(input)].stage;
    if (!map.is<op::Map>() || !converts_only(map.formula) || map.formula.code[0].type != stored) return false;
    input = read_through(coordinates_of(input, stage.extents, map), map, map.inputs[0]).value_or(input);
    return true;
}

/// Whether `stage` gathers single elements from a table that no byte can miss.
bool takes_any_byte(const Stage& stage) {
    return stage.is<op::Gather>() && stage.extents.back() > std::numeric_limits<std::uint8_t>::max() &&
           stage.rank > 0 && stage.inputs[1].strides[stage.rank - 1] != 0 &&
           stage.inputs[1].source.type == ElementType::int64;
}

}  // namespace

void read_bytes_unconverted(Program& program) {
    bool found = false;
    for (Node& node : program.nodes) {
        Stage& stage = node.stage;
        if (takes_any_byte(stage))
            found |= read_as_stored(program, stage, stage.inputs[1], ElementType::uint8);
        if (stage.is<op::ArgExtreme>())
            found |= read_as_stored(program, stage, stage.inputs[0], ElementType::boolean);
    }
    if (found) program.drop_unused();
}

}  // namespace weft::detail
