// Reductions over any axes, and scans along one.
#pragma once

#include <weft/arrays/eval.hpp>
#include <weft/nodes/cache.hpp>
#include <weft/nodes/reduce.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/nodes/scan.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>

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

inline namespace WEFT_MATH {

template <class X>
constexpr auto sum_over(const X& x, const auto& over, auto...) {
    return fold<Summed<ValueOf<X>>>(x, over, Add{}, 0);
}

template <class X>
constexpr auto prod_over(const X& x, const auto& over, auto...) {
    return fold<Summed<ValueOf<X>>>(x, over, Multiply{}, 1);
}

template <class X>
constexpr auto mean_over(const X& x, const auto& over, auto...) {
    return fold<Floating<ValueOf<X>>>(x, over, Add{}, 0, over.count);
}

constexpr auto any_of_over(const auto& x, const auto& over, auto...) {
    return fold<bool>(x, over, LogicalOr{}, false);
}
constexpr auto all_of_over(const auto& x, const auto& over, auto...) {
    return fold<bool>(x, over, LogicalAnd{}, true);
}

constexpr void check_not_empty(const auto& x, const auto& over) {
    if (over.count == 0)
        fail<ValueError>(over.name, ": there is nothing to choose from in shape ", x.shape().extents());
}

/// The greatest or least element; of nothing, the far end of the type's range.
template <bool Greatest, class X>
constexpr auto extreme(const X& x, const auto& over) {
    using T = ValueOf<X>;
    using Limits = std::numeric_limits<Computed<T>>;
    using F = std::conditional_t<Greatest, Maximum, Minimum>;
    if constexpr (std::same_as<T, bool>) {
        return fold<T>(x, over, std::conditional_t<Greatest, LogicalOr, LogicalAnd>{}, !Greatest);
    } else if constexpr (Limits::has_infinity && !__FINITE_MATH_ONLY__) {
        return fold<T>(x, over, F{}, Greatest ? -Limits::infinity() : Limits::infinity());
    } else {
        return fold<T>(x, over, F{}, Greatest ? Limits::lowest() : Limits::max());
    }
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
        const auto best = extreme<Greatest>(x, over);
        InlineValue<Index, typename R::shape_type> position([](Index) { return 0; });
        InlineValue<bool, typename R::shape_type> found([](Index) { return false; });
        visit_reduced<R>(x, [&](Index i, T value) {
            found.data()[i] = found.data()[i] || value == best.data()[i] || IsNan{}(value);
            position.data()[i] += found.data()[i] ? 0 : 1;
        });
        return position;
    } else {
        const auto values = operand_as<std::conditional_t<(sizeof(T) < 4), std::int32_t, T>>(x);
        return staged<Index, typename R::shape_type>(make_arg_extreme(values, Greatest, over.options()),
                                                     values);
    }
}

auto argmin_over(const auto& x, const auto& over, auto...) { return arg_extreme<false>(x, over); }
auto argmax_over(const auto& x, const auto& over, auto...) { return arg_extreme<true>(x, over); }

template <class X, class R>
auto var_over(const X& x, const R& over, auto... options) {
    using T = Floating<ValueOf<X>>;
    const Index divisor = std::max<Index>(over.count - (ddof_in(options) + ... + 0), 0);
    if constexpr (ReducesInline<R, X>) {
        return fold<T>(square(x - mean_over(x, over.keeping())), over, Add{}, 0, divisor);
    } else {
        const auto values = operand_as<Computed<T>>(x);
        return staged<T, typename R::shape_type>(
            make_deviations(values, over.options(static_cast<double>(divisor))), values);
    }
}

auto stddev_over(const auto& x, const auto& over, auto... options) {
    return sqrt(var_over(x, over, options...));
}

template <class X>
auto norm_over(const X& x, const auto& over, auto...) {
    if constexpr (RealExpression<X>) {
        return sqrt(sum_over(square(promote<Floating<ValueOf<X>>>(x)), over));
    } else {
        return sqrt(sum_over(square(abs(x)), over));
    }
}

/// The greatest element where that is finite, and otherwise 0: what to subtract before `exp`.
auto finite_peak(const auto& x, const auto& over) {
    const auto peak = extreme<true>(x, over);
    using T = ValueOf<decltype(peak)>;
    return cache(map<T, T>("logsumexp", StopGradient{}, where(isfinite(peak), peak, 0)));
}

template <class X>
auto logsumexp_over(const X& x, const auto& over, auto...) {
    const auto input = cache(promote<Floating<ValueOf<X>>>(x));
    // The planner merges the two maxima, which differ only in how they are viewed.
    return log(sum_over(exp(input - finite_peak(input, over.keeping())), over)) + finite_peak(input, over);
}

/// Running sums and products of `float` are carried in `double`, so their error does not build up.
template <Index Axis, class F, class X>
auto cumulative(const char* name, FoldKind kind, const X& x) {
    using T = Summed<ValueOf<X>>;
    using Carried = std::conditional_t<ComplexElement<T>, std::complex<double>,
                                       std::conditional_t<FloatingElement<T>, double, T>>;
    const auto step = [](Carried previous, auto value) { return F{}(previous, convert<Carried>(value)); };
    return scan_along<Axis, T, Carried>(name, kind, step, kind == FoldKind::product, x);
}

template <class Initial, class X, class... Rest>
constexpr auto scan_start() {
    if constexpr (sizeof...(Rest) == 0) {
        return Common<Initial, X>{};
    } else {
        return Promoted<Common<Initial, X>, decltype(scan_start<Initial, Rest...>())>{};
    }
}

/// The type that `scan` carries: what `F` returns when given the initial value and the elements.
template <class F, class Initial, class... X>
using Scanned = ResultOf<F, decltype(scan_start<Initial, X...>()), X...>;

}  // namespace WEFT_MATH
}  // namespace detail

inline namespace WEFT_MATH {

// Declares the three spellings of a reduction, each of which may be followed by options:
// `name<axes...>(x)`, where no axes means all; `name(x, {axes...})`; and `name(x, std::array)`.
// A run-time axis that is out of range or repeated throws `ShapeError`.
#define WEFT_REDUCTION(name, Argument, Option)                                                         \
    template <Index... Axes, Argument X, Option... Options>                                            \
    constexpr auto name(const X& x, Options... options) {                                              \
        return detail::name##_over(x, detail::static_reduction<Axes...>(#name, x.shape(), options...), \
                                   options...);                                                        \
    }                                                                                                  \
    template <Argument X, std::integral I, std::size_t Count, Option... Options>                       \
    auto name(const X& x, const std::array<I, Count>& axes, Options... options) {                      \
        return detail::name##_over(x, detail::dynamic_reduction(#name, x.shape(), axes, options...),   \
                                   options...);                                                        \
    }                                                                                                  \
    template <Argument X, std::size_t Count, Option... Options>                                        \
    auto name(const X& x, const Index(&axes)[Count], Options... options) {                             \
        return weft::name(x, std::to_array(axes), options...);                                         \
    }

/// The sum; 0 of nothing. That of integers has 64 bits.
WEFT_REDUCTION(sum, Expression, std::same_as<KeepDims>)
/// The product; 1 of nothing. That of integers has 64 bits.
WEFT_REDUCTION(prod, Expression, std::same_as<KeepDims>)
/// The mean; NaN of nothing.
WEFT_REDUCTION(mean, Expression, std::same_as<KeepDims>)
/// The mean squared deviation from the mean. Also takes `Ddof`.
WEFT_REDUCTION(var, RealExpression, detail::VarianceOption)
/// The square root of `var`.
WEFT_REDUCTION(stddev, RealExpression, detail::VarianceOption)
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

#undef WEFT_REDUCTION

/// Folds by `function(a, b)`, which must be associative and commutative and leave `identity` without effect.
template <Index... Axes, class F, Scalar Identity, Expression X, std::same_as<KeepDims>... Options>
    requires std::invocable<const F&, detail::Common<Identity, X>, detail::Common<Identity, X>>
constexpr auto reduce(F function, Identity identity, const X& x, Options... options) {
    using T = detail::Common<Identity, X>;
    using C = detail::Computed<T>;
    auto step = [function](C a, C b) { return detail::convert<C>(function(a, b)); };
    return detail::fold<T>(x, detail::static_reduction<Axes...>("reduce", x.shape(), options...),
                           detail::UserFunction<decltype(step)>{step}, detail::adapt<C>("reduce", identity));
}

/// The running sums along `Axis`.
template <Index Axis, Expression X>
auto cumsum(const X& x) {
    return detail::cumulative<Axis, detail::Add>("cumsum", detail::FoldKind::sum, x);
}

/// The running products along `Axis`.
template <Index Axis, Expression X>
auto cumprod(const X& x) {
    return detail::cumulative<Axis, detail::Multiply>("cumprod", detail::FoldKind::product, x);
}

/// With no axis, of the elements in row-major order.
template <Expression X>
auto cumsum(const X& x) {
    return weft::cumsum<0>(weft::flatten(x));
}
template <Expression X>
auto cumprod(const X& x) {
    return weft::cumprod<0>(weft::flatten(x));
}

/// Each element is `function(previous, xs...)`, in order along `Axis`, and `initial` comes before
/// the first. That is a scalar, or broadcasts to the shape without `Axis`. Throws `ShapeError`.
template <Index Axis, class F, ExpressionOrScalar Initial, Expression... X>
    requires(sizeof...(X) > 0 && Element<detail::Scanned<F, Initial, X...>>)
auto scan(F function, const Initial& initial, const X&... xs) {
    using T = detail::Scanned<F, Initial, X...>;
    return detail::scan_along<Axis, T, detail::Computed<T>>("scan", detail::FoldKind::other,
                                                            std::move(function), initial, xs...);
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

/// Whether `|a - b| <= atol + rtol * |b|` everywhere. Equal infinities are close, and NaN never is.
/// Throws `ShapeError` if the shapes do not broadcast.
template <class A, class B>
    requires detail::Operands<A, B>
bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
    using T = detail::Floating<detail::Common<A, B>>;
    const auto close = [=](auto x, auto y) {
        const auto distance = static_cast<double>(std::abs(x - y));
        return x == y ||
               (detail::IsFinite{}(distance) && distance <= atol + rtol * static_cast<double>(std::abs(y)));
    };
    return weft::item(weft::all_of(
        detail::map<bool, T, T>("allclose", detail::UserFunction<decltype(close)>{close}, a, b)));
}

}  // namespace WEFT_MATH
}  // namespace weft
