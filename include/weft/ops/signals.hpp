// Interpolation, convolution, and calculus on sampled values.
#pragma once

#include <weft/nodes/contract.hpp>
#include <weft/ops/clip.hpp>
#include <weft/ops/pieces.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/sorting.hpp>
#include <weft/values/expr.hpp>

namespace weft {

/// How much of a convolution is kept.
enum class Mode {
    full,   ///< wherever the two overlap at all
    same,   ///< the middle, as long as the longer of the two
    valid,  ///< where they overlap fully
};

namespace detail::inline WEFT_BUILD {

template <class X>
concept Sampling = ExpressionOrScalar<X> && !ComplexElement<ValueOf<X>> && rank_of<X> <= 1;

/// The distances between neighbours along `Axis`, in a form that broadcasts to them.
template <Index Axis, class Y, class Spacing>
auto steps_along(const char* name, const Y& y, const Spacing& spacing) {
    if constexpr (Scalar<Spacing>) {
        return static_cast<double>(spacing);
    } else if constexpr (Spacing::rank == 0) {
        return promote<Floating<ValueOf<Spacing>>>(spacing);
    } else {
        if (spacing.size() != y.shape()[Axis])
            fail<ShapeError>(name, ": there are ", spacing.size(), " places for axis ", Axis, " of shape ",
                             y.shape().extents());
        AxisMap<1, Y::rank> map{filled<Y::rank>(1)};
        map.link(axis_of<Axis, Y::rank>, 0, spacing.size());
        return diff<Axis>(reindex<DynamicShape<Y::rank>>(promote<Floating<ValueOf<Spacing>>>(spacing), map));
    }
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The piecewise linear function through the points (`xp`, `fp`) at each of `x`, and constant beyond them.
/// `xp` must rise. Throws `ShapeError` unless both have one length, which is not 0.
template <ExpressionOrScalar X, RealExpression Xp, Expression Fp>
    requires(Xp::rank == 1 && Fp::rank == 1 && detail::RealOperands<X, Xp>)
auto interp(const X& x, const Xp& xp, const Fp& fp) {
    if (xp.size() != fp.size() || xp.size() == 0)
        detail::fail<ShapeError>("interp: there are ", xp.size(), " places for ", fp.size(), " values");
    using T = detail::Floating<detail::Common<X, Xp>>;
    const auto at = weft::cache(detail::promote<T>(detail::lazy_as<T>("interp", x)));
    const auto places = weft::cache(detail::promote<T>(xp));
    const auto values = weft::cache(detail::promote<detail::Floating<detail::ValueOf<Fp>>>(fp));
    // The slope is 0 before the first point, from the last on, and where an infinity decides the value.
    const auto left = weft::narrow(values, 0, fp.size() - 1), right = weft::narrow(values, 1, fp.size() - 1);
    const auto is_decided = weft::isinf(left) && !weft::isnan(left + right);
    const auto slopes = weft::pad(weft::where(is_decided, 0, (right - left) / weft::diff(places)), {{1, 1}});
    const auto next = weft::searchsorted(places, at, Side::right);
    const auto before = [&](const auto& table) {
        return weft::take<0>(weft::pad(table, {{1, 0}}, Pad::edge), next);
    };
    const auto slope = weft::take<0>(slopes, next);
    const auto step = at - before(places);
    return before(values) +
           weft::where((slope == 0 && weft::isinf(step)) || (step == 0 && !weft::isfinite(slope)), 0,
                       slope * step);
}

/// The convolution of each line of `x` along `Axis` with the vector `kernel`. Throws `ShapeError` if either
/// is empty.
template <Index Axis = -1, Expression X, Expression Kernel>
    requires(X::rank > 0 && Kernel::rank == 1)
auto convolve(const X& x, const Kernel& kernel, Mode mode = Mode::full) {
    detail::check_axes<X::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    const Index length = x.shape()[Axis], taps = kernel.size();
    if (length == 0 || taps == 0)
        detail::fail<ShapeError>("convolve: a line of ", length, " and a kernel of ", taps,
                                 " must not be empty");
    // What the mode leaves out at each end of the full result.
    const Index overlap = std::min(length, taps) - 1;
    const Index head = mode == Mode::full ? 0 : mode == Mode::same ? overlap / 2 : overlap;
    const Index tail = mode == Mode::same ? overlap - head : head;
    Index widths[X::rank][2] = {};
    widths[axis][0] = taps - 1 - head;
    widths[axis][1] = taps - 1 - tail;
    using Factor = detail::Computed<detail::ProductOf<detail::ValueOf<X>, detail::ValueOf<Kernel>>>;
    const auto result =
        weft::matmul(weft::sliding_window<axis>(weft::pad(detail::promote<Factor>(x), widths), {taps}),
                     detail::promote<Factor>(weft::flip(kernel)));
    return detail::with_shape<
        detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axis, dyn)>>(
        detail::promote<detail::ProductOf<detail::ValueOf<X>, detail::ValueOf<Kernel>>>(result));
}

/// The slope of `y` along `Axis`: central differences, and one-sided ones at the ends. `spacing` is that of
/// the samples, or a vector of their places. Throws `ShapeError` for under two samples, or another number of
/// places.
template <Index Axis = -1, Expression Y, detail::Sampling Spacing = int>
    requires(Y::rank > 0)
auto gradient(const Y& y, const Spacing& spacing = 1) {
    const Index count = y.shape()[Axis];
    if (count < 2)
        detail::fail<ShapeError>("gradient: axis ", Axis, " of shape ", y.shape().extents(),
                                 " has under two samples");
    const auto values = weft::cache(detail::promote<detail::Floating<detail::ValueOf<Y>>>(y));
    const auto steps = detail::steps_along<Axis>("gradient", values, spacing);
    const auto slopes = weft::diff<Axis>(values) / steps;
    const auto inner = [&](const auto& x, Index first) { return weft::narrow<Axis>(x, first, count - 2); };
    const auto central = [&] {
        if constexpr (detail::rank_of<Spacing> == 0) {
            return (inner(values, 2) - inner(values, 0)) / (2 * steps);
        } else {
            return (inner(slopes, 0) * inner(steps, 1) + inner(slopes, 1) * inner(steps, 0)) /
                   (inner(steps, 0) + inner(steps, 1));
        }
    }();
    return detail::with_shape<detail::ShapeOf<Y>>(weft::concatenate<Axis>(
        weft::narrow<Axis>(slopes, 0, 1), central, weft::narrow<Axis>(slopes, -1, 1)));
}

/// The integral of `y` along `Axis` by the trapezoidal rule. `spacing` is as for `gradient`.
template <Index Axis = -1, Expression Y, detail::Sampling Spacing = int>
    requires(Y::rank > 0)
auto trapezoid(const Y& y, const Spacing& spacing = 1) {
    const auto values = weft::cache(detail::promote<detail::Floating<detail::ValueOf<Y>>>(y));
    const Index count = std::max<Index>(y.shape()[Axis] - 1, 0);
    const auto sums =
        weft::narrow<Axis>(values, 0, count) + weft::narrow<Axis>(values, y.shape()[Axis] - count, count);
    return weft::sum<Axis>(sums * detail::steps_along<Axis>("trapezoid", values, spacing)) / 2;
}

/// The polynomial with these `coefficients`, from the highest power down, at each of `x`.
template <Expression Coefficients, ExpressionOrScalar X>
    requires(Coefficients::rank == 1)
auto polyval(const Coefficients& coefficients, const X& x) {
    using T = detail::Common<Coefficients, X>;
    using Value = Expr<T, detail::rank_of<X>>;
    const Value at = detail::promote<T>(detail::lazy_as<T>("polyval", x));
    const auto factors = weft::cache(coefficients);
    const auto factor = [&](Index k) { return weft::squeeze<0>(weft::narrow(factors, k, known<1>)); };
    // The `where` reads `x`, so that a constant polynomial has a gradient by it too.
    Value total = factors.size() == 0   ? Value(weft::zeros_like(at))
                  : factors.size() == 1 ? Value(weft::where(true, factor(0), at))
                                        : Value(weft::broadcast(factor(0), at.shape()));
    for (Index k = 1; k < factors.size(); ++k) total = total * at + factor(k);
    return detail::with_shape<detail::ShapeOf<X>>(total);
}

}  // namespace WEFT_BUILD
}  // namespace weft
