// Goes through the indices of a scatter before anything is written. They must be stored, and dense.
#pragma once

#include <weft/engine/operand.hpp>

namespace weft::detail {

/// Throws `IndexError` for the first that is out of range.
void check_indices(const char* name, const Operand& indices, Index axis, Index extent);

/// If it holds, all are in range, and none comes more than `longest_run` times.
bool are_spread_out(const Operand& indices, Index extent);

}  // namespace weft::detail
