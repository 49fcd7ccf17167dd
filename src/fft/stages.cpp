// The stage that transforms the lines along one axis.
#include <algorithm>
#include <cmath>
#include <weft/core/errors.hpp>
#include <weft/engine/external.hpp>

#include "fft/plans.hpp"

namespace weft::detail {
namespace {

template <class Real>
void transform_lines(const ExternalCall& call) {
    const auto which = static_cast<Transform>(call.setting);
    const ExternalCall::Items &in = call.inputs[0], &out = call.results;
    const Index length = which == Transform::irfft ? out.columns : in.columns;
    const auto plan = LinePlan<Real>::of(which, length, in.data, out.data);
    const Index scaled = which == Transform::ifft ? 2 * length : which == Transform::irfft ? length : 0;
    const Real scale = 1 / static_cast<Real>(length);
    for (Index line = 0; line < call.count; ++line) {
        Real* const results = out.at<Real>(line);
        plan->run(in.at<Real>(line), results);
        for (Index k = 0; k < scaled; ++k) results[k] *= scale;
    }
}

ExternalFailure run(const ExternalCall& call) {
    call.type == ElementType::float32 || call.type == ElementType::complex64 ? transform_lines<float>(call)
                                                                             : transform_lines<double>(call);
    return {};
}

double cycles(double, double length) {
    constexpr double per_line = 100;
    return per_line + length * std::log2(length + 1);
}

/// In the order of `Transform`.
constexpr ExternalFunction functions[] = {{"fft", run, cycles, true},
                                          {"ifft", run, cycles, true},
                                          {"rfft", run, cycles, true},
                                          {"irfft", run, cycles, true}};

ElementType result_type(Transform which, ElementType given) {
    using enum ElementType;
    if (which == Transform::rfft) return given == float32 ? complex64 : complex128;
    return which != Transform::irfft ? given : given == complex64 ? float32 : float64;
}

}  // namespace

Operand make_transform(Transform which, const Operand& lines, Index axis, Index length) {
    const ExternalFunction& function = functions[static_cast<std::size_t>(which)];
    if (length < 1)
        fail<ShapeError>(function.name, ": there are ", length, " points along axis ", axis, " of shape ",
                         lines.extents);
    // Each line becomes a matrix of one row, in the last axes.
    Operand items = lines;
    for (const auto& [list, of_row] : {std::pair(&items.extents, 1), std::pair(&items.strides, 0)}) {
        std::rotate(list->begin() + axis, list->begin() + axis + 1, list->end());
        list->push_back(std::exchange((*list)[lines.rank() - 1], of_row));
    }
    Operand result =
        make_external({&function, static_cast<Index>(which)}, result_type(which, lines.source.type),
                      which == Transform::rfft ? length / 2 + 1 : length, {&items, 1}, false);
    for (PerAxis* list : {&result.extents, &result.strides})
        std::rotate(list->begin() + axis, list->end() - 1, list->end());
    return result;
}

}  // namespace weft::detail
