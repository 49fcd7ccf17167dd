// Element-wise floating functions. Of integers they give `double`.
#pragma once

#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_MATH {

template <class F, class X>
constexpr auto floating_map(const char* operation, X&& x) {
    return map_in<Floating<ValueOf<X>>>(operation, F{}, std::forward<X>(x));
}

/// Rounds floating elements by `F`, and leaves integers as they are.
template <class F, class X>
constexpr auto rounding_map(const char* operation, X&& x) {
    if constexpr (FloatingExpression<X>) {
        return floating_map<F>(operation, std::forward<X>(x));
    } else {
        return +std::forward<X>(x);
    }
}

}  // namespace detail::inline WEFT_MATH

inline namespace WEFT_MATH {

// Those without a comment are the functions of <cmath>.

template <Expression X>
auto sqrt(X&& x) {
    return detail::floating_map<detail::Sqrt>("sqrt", std::forward<X>(x));
}

template <Expression X>
auto exp(X&& x) {
    return detail::floating_map<detail::Exp>("exp", std::forward<X>(x));
}

template <Expression X>
auto log(X&& x) {
    return detail::floating_map<detail::Log>("log", std::forward<X>(x));
}

template <Expression X>
auto log10(X&& x) {
    return detail::floating_map<detail::Log10>("log10", std::forward<X>(x));
}

template <Expression X>
auto sin(X&& x) {
    return detail::floating_map<detail::Sin>("sin", std::forward<X>(x));
}

template <Expression X>
auto cos(X&& x) {
    return detail::floating_map<detail::Cos>("cos", std::forward<X>(x));
}

template <Expression X>
auto tan(X&& x) {
    return detail::floating_map<detail::Tan>("tan", std::forward<X>(x));
}

template <Expression X>
auto asin(X&& x) {
    return detail::floating_map<detail::Asin>("asin", std::forward<X>(x));
}

template <Expression X>
auto acos(X&& x) {
    return detail::floating_map<detail::Acos>("acos", std::forward<X>(x));
}

template <Expression X>
auto atan(X&& x) {
    return detail::floating_map<detail::Atan>("atan", std::forward<X>(x));
}

template <Expression X>
auto sinh(X&& x) {
    return detail::floating_map<detail::Sinh>("sinh", std::forward<X>(x));
}

template <Expression X>
auto cosh(X&& x) {
    return detail::floating_map<detail::Cosh>("cosh", std::forward<X>(x));
}

template <Expression X>
auto tanh(X&& x) {
    return detail::floating_map<detail::Tanh>("tanh", std::forward<X>(x));
}

template <Expression X>
auto asinh(X&& x) {
    return detail::floating_map<detail::Asinh>("asinh", std::forward<X>(x));
}

template <Expression X>
auto acosh(X&& x) {
    return detail::floating_map<detail::Acosh>("acosh", std::forward<X>(x));
}

template <Expression X>
auto atanh(X&& x) {
    return detail::floating_map<detail::Atanh>("atanh", std::forward<X>(x));
}

template <RealExpression X>
auto expm1(X&& x) {
    return detail::floating_map<detail::Expm1>("expm1", std::forward<X>(x));
}

template <RealExpression X>
auto log1p(X&& x) {
    return detail::floating_map<detail::Log1p>("log1p", std::forward<X>(x));
}

template <RealExpression X>
auto log2(X&& x) {
    return detail::floating_map<detail::Log2>("log2", std::forward<X>(x));
}

template <RealExpression X>
auto erf(X&& x) {
    return detail::floating_map<detail::Erf>("erf", std::forward<X>(x));
}

/// `1 / sqrt(x)`.
template <Expression X>
auto rsqrt(X&& x) {
    return detail::floating_map<detail::Rsqrt>("rsqrt", std::forward<X>(x));
}

/// `1 / (1 + exp(-x))`.
template <RealExpression X>
auto sigmoid(X&& x) {
    return detail::floating_map<detail::Sigmoid>("sigmoid", std::forward<X>(x));
}

/// `x / 2 * (1 + erf(x / sqrt(2)))`.
template <RealExpression X>
auto gelu(X&& x) {
    return detail::floating_map<detail::Gelu>("gelu", std::forward<X>(x));
}

/// `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))`.
template <RealExpression X>
auto gelu_tanh(X&& x) {
    return detail::floating_map<detail::GeluTanh>("gelu_tanh", std::forward<X>(x));
}

/// Rounds down. Integers keep their type, here and in the next two.
template <RealExpression X>
auto floor(X&& x) {
    return detail::rounding_map<detail::Floor>("floor", std::forward<X>(x));
}

/// Rounds up.
template <RealExpression X>
auto ceil(X&& x) {
    return detail::rounding_map<detail::Ceil>("ceil", std::forward<X>(x));
}

/// Rounds to the nearest integer, and halves to the even one.
template <RealExpression X>
auto round(X&& x) {
    return detail::rounding_map<detail::RoundHalfEven>("round", std::forward<X>(x));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto atan2(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("atan2", detail::Atan2{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto hypot(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("hypot", detail::Hypot{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

/// `a` to the power `b`. Integers stay integers, and a negative power of one throws `ValueError`.
template <class A, class B>
    requires detail::NumericOperands<A, B>
auto pow(A&& a, B&& b) {
    using T = detail::Common<A, B>;
    using F = std::conditional_t<std::integral<T>, detail::IntegerPower, detail::Power>;
    return detail::map_in<T>("pow", F{}, std::forward<A>(a), std::forward<B>(b));
}

}  // namespace WEFT_MATH
}  // namespace weft
