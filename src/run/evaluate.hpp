// The one route from assignments to a back end, which `eval`, `Schedule` and `explain` all take.
#pragma once

#include <weft/engine/evaluate.hpp>

#include "program/executable.hpp"
#include "program/numbering.hpp"

namespace weft::detail {

/// `value` has the destination's type, and broadcasts to it.
WEFT_EXPORT Assignment assignment_to(const Operand& destination, const Operand& value);

/// A new row-major array with the elements of `value`, where that lives.
Operand evaluated(const Operand& value);

/// Those on the GPU run first, since they may read a scalar on the host, and nothing on the host reads them.
struct AssignmentsByPlace {
    std::vector<Assignment> device, host;
};

/// Nothing if all the destinations are in one place.
std::optional<AssignmentsByPlace> by_place(std::span<const Assignment> assignments);

/// Runs the assignments if they are one that needs no plan.
bool run_if_small(std::span<const Assignment> assignments, KeptMemory& memory);

/// The executable of the assignments, whose arguments `numbering` then has. Null if they write nothing.
/// `writes` is room for a list.
std::shared_ptr<const Executable> prepare(std::span<const Assignment> assignments, std::vector<Write>& writes,
                                          Numbering& numbering);

}  // namespace weft::detail
