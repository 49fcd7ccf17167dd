// The stage that transforms the lines along one axis.
#include <algorithm>
#include <cmath>
#include <weft/core/errors.hpp>
#include <weft/engine/external.hpp>
#include <weft/functions/functions.hpp>

#include "fft/plans.hpp"
#include "fft/roots.hpp"
#include "fft/twiddles.hpp"
#include "ops/builders.hpp"

namespace weft::detail {
namespace {

/// A complex line of this many bytes is transformed in two passes of shorter lines, which stay in the caches
/// and go to several threads.
constexpr Index least_split_bytes = 2 << 20;
/// Fewer lines in a pass would not repay its copies.
constexpr Index least_split_lines = 16;
/// Fewer lines along every axis would leave too many lanes empty.
constexpr Index least_lane_lines = 8;

Index length_of(Transform which, const ExternalCall& call) {
    return which == Transform::irfft ? call.results.columns : call.inputs[0].columns;
}

template <class Real>
void transform_with_fftw(Transform which, const ExternalCall& call) {
    const ExternalCall::Items &in = call.inputs[0], &out = call.results;
    const Index length = length_of(which, call);
    const auto plan = LinePlan<Real>::of(which, length, in.data, out.data);
    const Index scaled = which == Transform::ifft ? 2 * length : which == Transform::irfft ? length : 0;
    const Real scale = 1 / static_cast<Real>(length);
    for (Index line = 0; line < call.count; ++line) {
        Real* const results = out.at<Real>(line);
        plan->run(in.at<Real>(line), results);
        if (scaled == 0) continue;
        const Rows factors[] = {{reinterpret_cast<const std::byte*>(results), 0, false},
                                {reinterpret_cast<const std::byte*>(&scale), 0, true}};
        run_function(opcode_of<fn::Multiply>, element_type_of<Real>(), results, factors, scaled);
    }
}

/// Its setting is 0, or for the first of two passes the length of the whole line.
template <class Real>
void transform_lines(Transform which, bool in_lanes, const ExternalCall& call) {
    const Index length = length_of(which, call);
    if (in_lanes) {
        transform_in_lanes(which, length, Roots<Real>::of(length)->data(), call);
    } else {
        transform_with_fftw<Real>(which, call);
    }
    if (call.setting == 0) return;
    // Only the second pass reads these results, so they are dense.
    Twiddles<Real> twiddles(call.setting, which == Transform::fft ? -1 : 1, length);
    for (Index line = 0; line < call.count; ++line)
        twiddles.apply(call.results.at<std::complex<Real>>(line),
                       call.first_number + line * call.number_step);
}

template <Transform Which, bool InLanes>
ExternalFailure run(const ExternalCall& call) {
    const bool is_single = call.type == ElementType::float32 || call.type == ElementType::complex64;
    (is_single ? transform_lines<float> : transform_lines<double>)(Which, InLanes, call);
    return {};
}

template <bool InLanes>
double cycles(double, double length) {
    constexpr double per_line = 100, share_in_lanes = 0.25;
    const double steps = length * std::log2(length + 1);
    return InLanes ? share_in_lanes * steps : per_line + steps;
}

template <Transform Which, bool InLanes>
constexpr ExternalFunction described(const char* name) {
    return {.name = name,
            .run = run<Which, InLanes>,
            .cycles = cycles<InLanes>,
            .keeps_inputs = true,
            .lane_scratch = InLanes ? lane_transform_scratch : nullptr};
}

/// In the order of `Transform`.
template <bool InLanes>
constexpr ExternalFunction functions[] = {
    described<Transform::fft, InLanes>("fft"), described<Transform::ifft, InLanes>("ifft"),
    described<Transform::rfft, InLanes>("rfft"), described<Transform::irfft, InLanes>("irfft")};

ElementType result_type(Transform which, ElementType given) {
    using enum ElementType;
    if (which == Transform::rfft) return given == float32 ? complex64 : complex128;
    return which != Transform::irfft ? given : given == complex64 ? float32 : float64;
}

const ExternalFunction& function_of(Transform which, bool in_lanes = false) {
    return (in_lanes ? functions<true> : functions<false>)[static_cast<std::size_t>(which)];
}

/// Transforms along the last axis of `lines`.
Operand one_pass(Transform which, const Operand& lines, Index length, Index setting = 0) {
    // Each line becomes a matrix of one row.
    Operand items = lines;
    items.extents.push_back(std::exchange(items.extents[lines.rank() - 1], 1));
    items.strides.push_back(std::exchange(items.strides[lines.rank() - 1], 0));
    const auto fills_lanes = [](Index extent) { return extent >= least_lane_lines; };
    const bool in_lanes = std::ranges::any_of(lines.extents.part(0, lines.rank() - 1), fills_lanes) &&
                          fits_lanes(which, length);
    return make_external({&function_of(which, in_lanes), setting}, result_type(which, lines.source.type),
                         which == Transform::rfft ? length / 2 + 1 : length, {&items, 1}, false);
}

/// `operand` with the axis `from` moved to `to`.
Operand with_axis_moved(Operand operand, Index from, Index to) {
    for (PerAxis* list : {&operand.extents, &operand.strides}) {
        Index* const axes = list->begin();
        from < to ? std::rotate(axes + from, axes + from + 1, axes + to + 1)
                  : std::rotate(axes + to, axes + from, axes + from + 1);
    }
    return operand;
}

/// The greatest divisor of `length` up to its root.
Index middle_divisor(Index length) {
    auto divisor = static_cast<Index>(std::sqrt(static_cast<double>(length)));
    while (length % divisor != 0) --divisor;
    return divisor;
}

/// Cooley and Tukey's step: a line is a matrix of `rows`, whose columns are transformed and twiddled, and
/// then its rows. The result is that matrix, read by columns.
Operand two_passes(Transform which, const Operand& lines, Index rows) {
    const Index last = lines.rank() - 1, length = lines.extents[last], columns = length / rows;
    const auto transposed = [last](const Operand& matrices) {
        return with_axis_moved(matrices, last, last + 1);
    };
    PerAxis extents = lines.extents;
    extents[last] = rows;
    extents.push_back(columns);
    const Operand matrices = reshaped(lines, extents);
    const Operand halfway = one_pass(which, transposed(matrices), rows, length);
    return reshaped(transposed(one_pass(which, transposed(halfway), columns)), lines.extents);
}

}  // namespace

Operand make_transform(Transform which, const Operand& lines, Index axis, Index length) {
    if (length < 1)
        fail<ShapeError>(function_of(which).name, ": there are ", length, " points along axis ", axis,
                         " of shape ", lines.extents);
    const Index last = lines.rank() - 1;
    const Operand along_last = with_axis_moved(lines, axis, last);
    const bool is_long = (which == Transform::fft || which == Transform::ifft) &&
                         length >= least_split_bytes / lines.source.size && !lines.extents.contains(0) &&
                         lines.rank() < Index{max_rank};
    const Index rows = is_long ? middle_divisor(length) : 1;
    return with_axis_moved(
        rows >= least_split_lines ? two_passes(which, along_last, rows) : one_pass(which, along_last, length),
        last, axis);
}

}  // namespace weft::detail
