// The arithmetic of `arange` and `linspace`, and the check on a quantisation's scale.
#include <algorithm>
#include <cmath>
#include <limits>
#include <weft/core/errors.hpp>
#include <weft/engine/ranges.hpp>

namespace weft::detail {

Index arange_length(double start, double stop, double step) {
    if (step == 0) fail<ValueError>("arange: the step is 0");
    const double steps = (stop - start) / step;
    // A step that dwarfs the distance still leaves `start`, if it points towards `stop`.
    if (steps == 0 && stop != start) return std::signbit(steps) ? 0 : 1;
    const double length = std::ceil(steps);
    if (std::isnan(length) || length >= 0x1p63) {
        fail<ValueError>("arange: the steps of ", step, " from ", start, " to ", stop, " cannot be counted");
    }
    return length > 0 ? static_cast<Index>(length) : 0;
}

Index arange_length(WideInteger start, WideInteger stop, WideInteger step) {
    if (step == 0) fail<ValueError>("arange: the step is 0");
    if (step > 0 ? stop <= start : stop >= start) return 0;
    const WideInteger length = (stop - start + (step > 0 ? -1 : 1)) / step + 1;
    if (length > std::numeric_limits<Index>::max()) fail<ValueError>("arange: too many elements to count");
    return static_cast<Index>(length);
}

WideInteger arange_integer(double value) {
    if (!(value >= -0x1p63 && value < 0x1p64))
        fail<ValueError>("arange: ", value, " does not fit in an integer");
    return static_cast<WideInteger>(value);
}

Spacing linspace_spacing(double first, double last, Index steps) {
    // Finite ends whose distance overflows are so large that halving them is exact.
    const bool overflows = std::isinf(last - first) && std::isfinite(first) && std::isfinite(last);
    const double scale = overflows ? 2 : 1;
    const double distance = last / scale - first / scale;
    const double step = distance / static_cast<double>(steps);
    // A zero takes the sign that NumPy's `0 * step + first` gives it.
    const double at_zero = std::isfinite(step) ? 0 * step + first : first;
    // A step that underflows would put every value at `first`, so then the positions are divided.
    if (step == 0) return {static_cast<double>(steps), distance, first, 1, at_zero};
    return {1, step, first / scale, scale, at_zero};
}

void check_scale(const char* operation, double scale) {
    if (scale <= 0 || !std::isfinite(scale)) {
        fail<ValueError>(operation, ": the scale is ", scale, ", and must be positive and finite");
    }
}

}  // namespace weft::detail
