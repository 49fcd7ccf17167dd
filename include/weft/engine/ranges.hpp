// The library's arithmetic on slices and ranges.
#pragma once

#include <weft/core/index.hpp>

namespace weft::detail {

/// The length of `arange`. Throws `ValueError` for a step of 0, or a length that is not a number.
WEFT_EXPORT Index arange_length(double start, double stop, double step);
__extension__ using WideInteger = __int128;
WEFT_EXPORT Index arange_length(WideInteger start, WideInteger stop, WideInteger step);

/// `value` without its fraction. Throws `ValueError` if no integer type holds that.
WEFT_EXPORT WideInteger arange_integer(double value);

/// Element `i` of `linspace`, between its ends, is `(i / divisor * step + start) * scale`.
struct Spacing {
    double divisor;
    double step;
    double start;
    double scale;
    double first;  // element 0
};
WEFT_EXPORT Spacing linspace_spacing(double first, double last, Index steps);

/// Throws `ValueError` unless `scale` is positive and finite.
WEFT_EXPORT void check_scale(const char* operation, double scale);

}  // namespace weft::detail
