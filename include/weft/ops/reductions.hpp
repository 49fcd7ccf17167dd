// Reductions over any axes.
#pragma once

#include <weft/arrays/eval.hpp>
#include <weft/nodes/cache.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>
#include <weft/ops/reduction_spellings.hpp>

namespace weft {

/// For `var` and `stddev`: the divisor is the number of elements less `value`.
struct Ddof {
    constexpr explicit Ddof(Index degrees) : value(degrees) {}
    Index value;
};

namespace detail {

template <class T>
concept VarianceOption = std::same_as<T, KeepDims> || std::same_as<T, Ddof>;

constexpr Index ddof_in(KeepDims) { return 0; }
constexpr Index ddof_in(Ddof ddof) { return ddof.value; }

inline namespace WEFT_BUILD {

template <class X>
constexpr auto sum_over(const X& x, const auto& over, auto...) {
    return fold<Summed<ValueOf<X>>, FoldKind::sum>(x, over);
}

template <class X>
constexpr auto prod_over(const X& x, const auto& over, auto...) {
    return fold<Summed<ValueOf<X>>, FoldKind::product>(x, over);
}

template <class X>
constexpr auto mean_over(const X& x, const auto& over, auto...) {
    return fold<Floating<ValueOf<X>>, FoldKind::sum>(x, over, over.count);
}

/// `x` less its mean. The rounding of the mean is taken off too, since it may be all that is left, and a
/// division by the deviation would magnify it.
constexpr auto less_mean(const auto& x, const auto& over) {
    const auto rough = x - mean_over(x, over);
    return rough - stop_gradient(mean_over(rough, over));
}

constexpr auto any_of_over(const auto& x, const auto& over, auto...) {
    return fold<bool, FoldKind::maximum>(x, over);
}
constexpr auto all_of_over(const auto& x, const auto& over, auto...) {
    return fold<bool, FoldKind::minimum>(x, over);
}

constexpr void check_not_empty(const auto& x, const auto& over) {
    if (over.count == 0)
        fail<ValueError>(over.name, ": there is nothing to choose from in shape ", x.shape().extents());
}

/// The greatest or least element; of nothing, the far end of the type's range.
template <bool Greatest, class X>
constexpr auto extreme(const X& x, const auto& over) {
    return fold < ValueOf<X>, Greatest ? FoldKind::maximum : FoldKind::minimum > (x, over);
}

constexpr auto min_over(const auto& x, const auto& over, auto...) {
    check_not_empty(x, over);
    return extreme<false>(x, over);
}

constexpr auto max_over(const auto& x, const auto& over, auto...) {
    check_not_empty(x, over);
    return extreme<true>(x, over);
}

template <bool Greatest, class X, class R>
auto arg_extreme(const X& x, const R& over) {
    check_not_empty(x, over);
    using T = Computed<ValueOf<X>>;
    if constexpr (ReducesInline<R, X>) {
        return arg_extreme_inline<Greatest, typename R::shape_type, typename R::kept_type>(x);
    } else {
        const Operand values = operand_as<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>(x);
        return staged<Index, typename R::shape_type>(make_arg_extreme(values, Greatest, over.axes()));
    }
}

auto argmin_over(const auto& x, const auto& over, auto...) { return arg_extreme<false>(x, over); }
auto argmax_over(const auto& x, const auto& over, auto...) { return arg_extreme<true>(x, over); }

template <class X, class R>
auto var_over(const X& x, const R& over, auto... options) {
    using T = Floating<ValueOf<X>>;
    const Index divisor = std::max<Index>(over.count - (ddof_in(options) + ... + 0), 0);
    if constexpr (ComplexElement<T>) {
        return var_over(real(x), over, options...) + var_over(imag(x), over, options...);
    } else if constexpr (ReducesInline<R, X>) {
        return fold<T, FoldKind::sum>(square(less_mean(x, over.keeping())), over, divisor);
    } else {
        return staged<T, typename R::shape_type>(
            make_variance(operand_as<Computed<T>>(x), divisor, over.axes()));
    }
}

/// The square root, with the slope 0 at 0. Squares that underflow to 0 would have an infinite gradient.
auto root_of_squares(const auto& squares) { return where(squares == 0, 0, sqrt(squares)); }

auto stddev_over(const auto& x, const auto& over, auto... options) {
    return root_of_squares(var_over(x, over, options...));
}

template <class X>
auto norm_over(const X& x, const auto& over, auto...) {
    if constexpr (RealExpression<X>) {
        return root_of_squares(sum_over(square(promote<Floating<ValueOf<X>>>(x)), over));
    } else {
        return root_of_squares(sum_over(square(abs(x)), over));
    }
}

/// The greatest element where that is finite, and otherwise 0: what to subtract before `exp`.
auto finite_peak(const auto& x, const auto& over) {
    const auto peak = extreme<true>(x, over);
    return cache(stop_gradient(where(isfinite(peak), peak, 0)));
}

template <class X>
auto logsumexp_over(const X& x, const auto& over, auto...) {
    const auto input = cache(promote<Floating<ValueOf<X>>>(x));
    // The planner merges the two maxima, which differ only in how they are viewed.
    return log(sum_over(exp(input - finite_peak(input, over.keeping())), over)) + finite_peak(input, over);
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// The sum; 0 of nothing. That of integers has 64 bits.
WEFT_REDUCTION(sum, Expression, std::same_as<KeepDims>)
/// The product; 1 of nothing. That of integers has 64 bits.
WEFT_REDUCTION(prod, Expression, std::same_as<KeepDims>)
/// The mean; NaN of nothing.
WEFT_REDUCTION(mean, Expression, std::same_as<KeepDims>)
/// The mean squared deviation from the mean. Also takes `Ddof`.
WEFT_REDUCTION(var, Expression, detail::VarianceOption)
/// The square root of `var`.
WEFT_REDUCTION(stddev, Expression, detail::VarianceOption)
/// The least element, or NaN if there is one. Throws `ValueError` of nothing.
WEFT_REDUCTION(min, RealExpression, std::same_as<KeepDims>)
/// The greatest element, or NaN if there is one. Throws `ValueError` of nothing.
WEFT_REDUCTION(max, RealExpression, std::same_as<KeepDims>)
/// The flat position, within the reduced axes, of the first NaN or else the first least element.
/// Throws `ValueError` of nothing.
WEFT_REDUCTION(argmin, RealExpression, std::same_as<KeepDims>)
/// The same for the greatest element.
WEFT_REDUCTION(argmax, RealExpression, std::same_as<KeepDims>)
/// Whether any element is other than 0.
WEFT_REDUCTION(any_of, Expression, std::same_as<KeepDims>)
/// Whether all elements are other than 0.
WEFT_REDUCTION(all_of, Expression, std::same_as<KeepDims>)
/// `log(sum(exp(x)))`, safe for large values.
WEFT_REDUCTION(logsumexp, RealExpression, std::same_as<KeepDims>)
/// The square root of the sum of the squared magnitudes.
WEFT_REDUCTION(norm, Expression, std::same_as<KeepDims>)

/// Folds by `function(a, b)`, which must be associative and commutative and leave `identity` without effect.
template <Index... Axes, class F, Scalar Identity, Expression X, std::same_as<KeepDims>... Options>
    requires std::invocable<const F&, detail::Common<Identity, X>, detail::Common<Identity, X>>
constexpr auto reduce(F function, Identity identity, const X& x, Options... options) {
    using T = detail::Common<Identity, X>;
    return detail::fold_by<T>(x, detail::static_reduction<Axes...>("reduce", x.shape(), options...),
                              std::move(function), detail::adapt<detail::Computed<T>>("reduce", identity));
}

/// Whether the shapes and all elements are equal.
template <Expression A, Expression B>
bool array_equal(const A& a, const B& b) {
    if constexpr (detail::may_be_equal(A::shape_type::static_extents, B::shape_type::static_extents)) {
        return a.shape() == b.shape() && weft::item(weft::all_of(a == b));
    } else {
        return false;
    }
}

/// Whether `|a - b| <= atol + rtol * |b|`. Equal infinities are close, and NaN never is. Throws `ShapeError`
/// if the shapes do not broadcast.
template <class A, class B>
    requires detail::Operands<A, B>
auto isclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
    using T = detail::Floating<detail::Common<A, B>>;
    const auto difference = detail::map_in<T>("isclose", detail::fn::Subtract{}, a, b);
    const auto distance = weft::cast<double>(weft::abs(difference));
    const auto size = [&] {
        if constexpr (Scalar<B>) {
            return static_cast<double>(std::abs(detail::convert<detail::Computed<T>>(b)));
        } else {
            return weft::cast<double>(weft::abs(detail::promote<T>(b)));
        }
    }();
    return detail::map<bool, T, T>("isclose", detail::fn::Equal{}, a, b) ||
           (weft::isfinite(distance) && distance <= atol + rtol * size);
}

/// Whether that holds everywhere.
template <class A, class B>
    requires detail::Operands<A, B>
bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
    detail::broadcast_shapes("allclose", detail::shape_of(a), detail::shape_of(b));
    return weft::item(weft::all_of(weft::isclose(a, b, rtol, atol)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
