// The function of the library weft-fft.
#pragma once

#include <weft/engine/fourier.hpp>
#include <weft/engine/operand.hpp>

namespace weft::detail {

/// Transforms the lines along `axis`. The real ones have `length`; the others that of the operand. Throws
/// `ShapeError` if that is not positive.
WEFT_EXPORT Operand make_transform(Transform which, const Operand& lines, Index axis, Index length);

}  // namespace weft::detail
