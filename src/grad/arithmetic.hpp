// The arithmetic that the backward pass does itself, on operands that are all `float` or all `double`.
#pragma once

#include <weft/grad/backward.hpp>

#include "core/axes.hpp"

namespace weft::detail::backward {

/// `x` with extent 1 along the axes that do not move it.
Operand compact(Operand x);

/// The sums of `x` over the axes along which `extents` is 1.
Operand summed_to(const Operand& x, const PerAxis& extents);
/// The same with the greatest or the least element.
Operand extreme_to(const Operand& x, const PerAxis& extents, bool greatest);

// These broadcast their operands.

Operand plus(const Operand& a, const Operand& b);
/// `gradient * slope`, or 0 where `gradient` is, whatever the slope.
Operand chained(const Operand& gradient, const Operand& slope);
Operand times(const Operand& x, double factor);
Operand quotient(const Operand& a, const Operand& b);
/// `if_zero` where `test` is 0, and `otherwise` elsewhere.
Operand chosen(const Operand& test, const Operand& if_zero, const Operand& otherwise);
/// 1 where `a` equals `b` or is NaN, and 0 elsewhere.
Operand matches(const Operand& a, const Operand& b);
/// 1 where `x` is other than 0, and 0 elsewhere.
Operand support(const Operand& x);

/// Along `axis`, each element is the one before it times `factors` plus `addends`. `initial` comes first.
Operand recurrence(double initial, const Operand& factors, const Operand& addends, Index axis);

/// `x` rounded to `type`, which is its own or has 16 bits.
Operand stored_as(ElementType type, const Operand& x);

}  // namespace weft::detail::backward
