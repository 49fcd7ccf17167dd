// Evaluates small assignments of one stage on stored data with no plan and no allocation.
#pragma once

#include <weft/eval/kernel.hpp>

namespace weft::detail {

/// False, with nothing done, if the assignment needs a plan or a closer look at its shapes or overlap.
bool evaluate_directly(OperandRef destination, std::span<const Index> extents, const Erased& value);

}  // namespace weft::detail
