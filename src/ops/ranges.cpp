// The lengths of slices and of `arange`, and the check on a quantisation's scale.
#include <weft/ops/generators.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/slice.hpp>

namespace weft::detail {

Selection select_range(const Range& range, Index extent) {
    if (range.step == 0) fail<ValueError>("slice: the step of a range is 0");
    const bool forward = range.step > 0;
    const Index lowest = forward ? 0 : -1;
    const Index highest = forward ? extent : extent - 1;
    const auto clipped = [&](const Bound& bound, Index otherwise) {
        const Index index = bound.index.value_or(0);
        return bound.index ? std::clamp(index < 0 ? index + extent : index, lowest, highest) : otherwise;
    };
    const Index start = clipped(range.start, forward ? lowest : highest);
    const Index distance = clipped(range.stop, forward ? highest : lowest) - start;
    if (forward ? distance <= 0 : distance >= 0) return {0, 0, 1};
    const Index count = (distance + (forward ? -1 : 1)) / range.step + 1;
    // A step that is never taken must not overflow a stride.
    return {start, count, count > 1 ? range.step : 1};
}

Index arange_length(double start, double stop, double step) {
    if (step == 0) fail<ValueError>("arange: the step is 0");
    const double length = std::ceil((stop - start) / step);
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

void check_scale(const char* operation, double scale) {
    if (scale <= 0 || !std::isfinite(scale)) {
        fail<ValueError>(operation, ": the scale is ", scale, ", and must be positive and finite");
    }
}

}  // namespace weft::detail
