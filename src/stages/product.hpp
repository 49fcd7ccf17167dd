// The stage that sums products of two operands.
#pragma once

#include "stages/stage.hpp"

namespace weft::detail {

/// `a` and `b` have the same extents. The sum is over their axes from `rank` on.
Operand make_product(const Operand& a, const Operand& b, Index rank);

}  // namespace weft::detail
