// Element-wise arithmetic, and `cast`.
#pragma once

#include <weft/arrays/view.hpp>
#include <weft/nodes/call.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <class F, class... Candidates>
concept OneOf = (std::same_as<F, Candidates> || ...);

/// The function that `F` is on `bool`, as in NumPy, or `void`.
template <class F>
using LogicalFor = std::conditional_t<
    OneOf<F, fn::BitAnd, fn::Multiply, fn::Minimum>, fn::LogicalAnd,
    std::conditional_t<OneOf<F, fn::BitOr, fn::Add, fn::Maximum>, fn::LogicalOr,
                       std::conditional_t<std::same_as<F, fn::BitXor>, fn::LogicalXor, void>>>;

/// `function` of `xs`, with all of them and the result of type `T`.
template <class T, class F, class... X>
constexpr auto map_in(const char* operation, F function, X&&... xs) {
    if constexpr (std::same_as<T, bool> && !std::is_void_v<LogicalFor<F>>) {
        return map<bool, bool, bool>(operation, LogicalFor<F>{}, std::forward<X>(xs)...);
    } else if constexpr (std::same_as<T, bool>) {
        return promote<bool>(map_in<std::uint8_t>(operation, function, std::forward<X>(xs)...));
    } else {
        return map<T, std::conditional_t<true, T, X>...>(operation, function, std::forward<X>(xs)...);
    }
}

/// The real or the imaginary parts of stored complex numbers, as a view.
template <class X>
auto view_of_part(X&& z, Index part) {
    using Real = RealOf<ValueOf<X>>;
    auto [source, strides] = access_of(z);
    for (Index& stride : strides) stride *= 2;
    Source parts = memory_source(static_cast<const Real*>(source.base), std::move(source.owner));
    parts.offset = 2 * source.offset + part;
    return ViewOf<std::conditional_t<std::is_const_v<PointeeOf<X>>, const Real, Real>, ShapeOf<X>>(
        z.shape(), {std::move(parts), strides});
}

/// Operands whose common type is a number: as in NumPy, `bool` has no difference.
template <class A, class B>
concept NumericOperands = Operands<A, B> && !std::same_as<Common<A, B>, bool>;

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `x` with elements of type `T`. Integers wrap; floating values saturate, with NaN as 0.
template <Element T, Expression X>
    requires(RealExpression<X> || detail::ComplexElement<T> || std::same_as<T, bool>)
constexpr auto cast(X&& x) {
    if constexpr (detail::HalfElement<T>) {
        using From = detail::ValueOf<X>;
        using Exact = std::conditional_t<sizeof(From) <= 2 || std::same_as<From, float>, float, double>;
        return detail::map<T, Exact>("cast", detail::fn::RoundTo<T>{}, std::forward<X>(x));
    } else {
        return detail::promote<T>(std::forward<X>(x));
    }
}

// Every function of two operands takes expressions or scalars, and broadcasts them. It throws
// `ShapeError` if they do not fit, and `ValueError` for an integer scalar that their type cannot hold.

template <class A, class B>
    requires detail::Operands<A, B>
constexpr auto operator+(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("add", detail::fn::Add{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

template <class A, class B>
    requires detail::NumericOperands<A, B>
constexpr auto operator-(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("subtract", detail::fn::Subtract{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

template <class A, class B>
    requires detail::Operands<A, B>
constexpr auto operator*(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("multiply", detail::fn::Multiply{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// Integers truncate, and give 0 for a zero divisor.
template <class A, class B>
    requires detail::NumericOperands<A, B>
constexpr auto operator/(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("divide", detail::fn::Divide{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// The remainder of `/`, with the sign of `a`.
template <class A, class B>
    requires detail::RealOperands<A, B> && detail::NumericOperands<A, B>
constexpr auto operator%(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("remainder", detail::fn::Remainder{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// The same as `a % b`.
template <class A, class B>
    requires detail::RealOperands<A, B> && detail::NumericOperands<A, B>
constexpr auto fmod(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("fmod", detail::fn::Remainder{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// The quotient rounded down: NumPy's `//`.
template <class A, class B>
    requires detail::RealOperands<A, B> && detail::NumericOperands<A, B>
constexpr auto floor_divide(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("floor_divide", detail::fn::FloorDivide{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// The remainder of `floor_divide`, with the sign of `b`: NumPy's `%`.
template <class A, class B>
    requires detail::RealOperands<A, B> && detail::NumericOperands<A, B>
constexpr auto mod(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("mod", detail::fn::Mod{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// The lesser of each pair, or NaN if either is.
template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto minimum(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("minimum", detail::fn::Minimum{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// The greater of each pair, or NaN if either is.
template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto maximum(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("maximum", detail::fn::Maximum{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

template <Expression X>
constexpr auto operator+(X&& x) {
    return detail::promote<detail::ValueOf<X>>(std::forward<X>(x));
}

template <Expression X>
    requires detail::NumericOperands<X, X>
constexpr auto operator-(X&& x) {
    return detail::map_in<detail::ValueOf<X>>("negate", detail::fn::Negate{}, std::forward<X>(x));
}

/// `x * x`.
template <Expression X>
constexpr auto square(X&& x) {
    return detail::map_in<detail::ValueOf<X>>("square", detail::fn::Square{}, std::forward<X>(x));
}

/// `x`, or 0 where it is negative.
template <RealExpression X>
constexpr auto relu(X&& x) {
    return detail::map_in<detail::ValueOf<X>>("relu", detail::fn::Relu{}, std::forward<X>(x));
}

/// -1, 0 or 1; NaN stays NaN.
template <RealExpression X>
constexpr auto sign(X&& x) {
    return detail::map_in<detail::ValueOf<X>>("sign", detail::fn::Sign{}, std::forward<X>(x));
}

/// The magnitude, which is real for a complex `x`.
template <Expression X>
constexpr auto abs(X&& x) {
    using T = detail::ValueOf<X>;
    if constexpr (std::same_as<T, bool>) {
        return +std::forward<X>(x);
    } else {
        return detail::map<detail::RealOf<T>, T>("abs", detail::fn::Abs{}, std::forward<X>(x));
    }
}

/// The complex conjugate.
template <Expression X>
constexpr auto conj(X&& x) {
    using T = detail::ValueOf<X>;
    if constexpr (detail::ComplexElement<T>) {
        return detail::map<T, T>("conj", detail::fn::Conjugate{}, std::forward<X>(x));
    } else {
        return +std::forward<X>(x);
    }
}

/// The real part; of stored complex numbers, a view.
template <Expression X>
constexpr auto real(X&& x) {
    using T = detail::ValueOf<X>;
    if constexpr (detail::ComplexElement<T> && detail::Stored<X>) {
        return detail::view_of_part(x, 0);
    } else if constexpr (detail::ComplexElement<T>) {
        return detail::map<detail::RealOf<T>, T>("real", detail::fn::RealPart{}, std::forward<X>(x));
    } else {
        return +std::forward<X>(x);
    }
}

/// The imaginary part; of stored complex numbers, a view.
template <Expression X>
constexpr auto imag(X&& x) {
    using T = detail::ValueOf<X>;
    if constexpr (detail::ComplexElement<T> && detail::Stored<X>) {
        return detail::view_of_part(x, 1);
    } else {
        return detail::map<detail::RealOf<T>, T>("imag", detail::fn::ImaginaryPart{}, std::forward<X>(x));
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
