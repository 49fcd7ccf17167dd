// Plans assignments and runs them at once.
#pragma once

#include "plan/graph.hpp"
#include "plan/overlap.hpp"

namespace weft::detail {

/// One plan for them all, so that what they share is computed once. See `make_graph`.
void evaluate(std::span<const Assignment> assignments);

/// A new row-major array with the elements of `value`.
Operand evaluated(const Operand& value);

}  // namespace weft::detail
