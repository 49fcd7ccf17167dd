// The Eval loops that the library itself needs, and so holds ready made.
#pragma once

#include <weft/eval/kernel.hpp>

namespace weft::detail {

/// A kernel, and a closure for it that lives for ever.
struct ReadyKernel {
    const Kernel* kernel;
    const void* closure;
};

/// Sums one operand, of a type that a product can have. Of `bool`, the logical or.
ReadyKernel sum_kernel(ElementType type);

/// Sums the products of two operands. Those of `int16` give `int32`.
ReadyKernel dot_kernel(ElementType factors);

}  // namespace weft::detail
