// Element-wise floating functions. Of integers they give `double`.
#pragma once

#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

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

/// Stands for the result of an operation on `A` and `B`: an expression unless both are scalars.
template <class A, class B>
using ResultLike = std::conditional_t<Expression<A> || Expression<B>, Array<Common<A, B>, 0>, Common<A, B>>;

template <class A, class B, class C>
using CommonOfThree = Common<ResultLike<A, B>, C>;

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

// Those without a comment are the functions of <cmath>.

template <Expression X>
auto sqrt(X&& x) {
    return detail::floating_map<detail::fn::Sqrt>("sqrt", std::forward<X>(x));
}

template <Expression X>
auto exp(X&& x) {
    return detail::floating_map<detail::fn::Exp>("exp", std::forward<X>(x));
}

template <Expression X>
auto log(X&& x) {
    return detail::floating_map<detail::fn::Log>("log", std::forward<X>(x));
}

template <Expression X>
auto log10(X&& x) {
    return detail::floating_map<detail::fn::Log10>("log10", std::forward<X>(x));
}

template <Expression X>
auto sin(X&& x) {
    return detail::floating_map<detail::fn::Sin>("sin", std::forward<X>(x));
}

template <Expression X>
auto cos(X&& x) {
    return detail::floating_map<detail::fn::Cos>("cos", std::forward<X>(x));
}

template <Expression X>
auto tan(X&& x) {
    return detail::floating_map<detail::fn::Tan>("tan", std::forward<X>(x));
}

template <Expression X>
auto asin(X&& x) {
    return detail::floating_map<detail::fn::Asin>("asin", std::forward<X>(x));
}

template <Expression X>
auto acos(X&& x) {
    return detail::floating_map<detail::fn::Acos>("acos", std::forward<X>(x));
}

template <Expression X>
auto atan(X&& x) {
    return detail::floating_map<detail::fn::Atan>("atan", std::forward<X>(x));
}

template <Expression X>
auto sinh(X&& x) {
    return detail::floating_map<detail::fn::Sinh>("sinh", std::forward<X>(x));
}

template <Expression X>
auto cosh(X&& x) {
    return detail::floating_map<detail::fn::Cosh>("cosh", std::forward<X>(x));
}

template <Expression X>
auto tanh(X&& x) {
    return detail::floating_map<detail::fn::Tanh>("tanh", std::forward<X>(x));
}

template <Expression X>
auto asinh(X&& x) {
    return detail::floating_map<detail::fn::Asinh>("asinh", std::forward<X>(x));
}

template <Expression X>
auto acosh(X&& x) {
    return detail::floating_map<detail::fn::Acosh>("acosh", std::forward<X>(x));
}

template <Expression X>
auto atanh(X&& x) {
    return detail::floating_map<detail::fn::Atanh>("atanh", std::forward<X>(x));
}

template <RealExpression X>
auto expm1(X&& x) {
    return detail::floating_map<detail::fn::Expm1>("expm1", std::forward<X>(x));
}

template <RealExpression X>
auto log1p(X&& x) {
    return detail::floating_map<detail::fn::Log1p>("log1p", std::forward<X>(x));
}

template <RealExpression X>
auto log2(X&& x) {
    return detail::floating_map<detail::fn::Log2>("log2", std::forward<X>(x));
}

template <RealExpression X>
auto erf(X&& x) {
    return detail::floating_map<detail::fn::Erf>("erf", std::forward<X>(x));
}

template <RealExpression X>
auto erfc(X&& x) {
    return detail::floating_map<detail::fn::Erfc>("erfc", std::forward<X>(x));
}

template <RealExpression X>
auto exp2(X&& x) {
    return detail::floating_map<detail::fn::Exp2>("exp2", std::forward<X>(x));
}

template <RealExpression X>
auto cbrt(X&& x) {
    return detail::floating_map<detail::fn::Cbrt>("cbrt", std::forward<X>(x));
}

template <RealExpression X>
auto lgamma(X&& x) {
    return detail::floating_map<detail::fn::LogGamma>("lgamma", std::forward<X>(x));
}

/// `1 / sqrt(x)`.
template <Expression X>
auto rsqrt(X&& x) {
    return detail::floating_map<detail::fn::Rsqrt>("rsqrt", std::forward<X>(x));
}

/// `1 / (1 + exp(-x))`.
template <RealExpression X>
auto sigmoid(X&& x) {
    return detail::floating_map<detail::fn::Sigmoid>("sigmoid", std::forward<X>(x));
}

/// `x / 2 * (1 + erf(x / sqrt(2)))`.
template <RealExpression X>
auto gelu(X&& x) {
    return detail::floating_map<detail::fn::Gelu>("gelu", std::forward<X>(x));
}

/// `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))`.
template <RealExpression X>
auto gelu_tanh(X&& x) {
    return detail::floating_map<detail::fn::GeluTanh>("gelu_tanh", std::forward<X>(x));
}

/// Rounds down. Integers keep their type, here and in the next three.
template <RealExpression X>
auto floor(X&& x) {
    return detail::rounding_map<detail::fn::Floor>("floor", std::forward<X>(x));
}

/// Rounds up.
template <RealExpression X>
auto ceil(X&& x) {
    return detail::rounding_map<detail::fn::Ceil>("ceil", std::forward<X>(x));
}

/// Rounds towards 0.
template <RealExpression X>
auto trunc(X&& x) {
    return detail::rounding_map<detail::fn::Trunc>("trunc", std::forward<X>(x));
}

/// Rounds to the nearest integer, and halves to the even one.
template <RealExpression X>
auto round(X&& x) {
    return detail::rounding_map<detail::fn::Round>("round", std::forward<X>(x));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto atan2(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("atan2", detail::fn::Atan2{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto hypot(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("hypot", detail::fn::Hypot{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto copysign(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("copysign", detail::fn::CopySign{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

/// Not of 16-bit types, which are computed in `float`.
template <class A, class B>
    requires detail::RealOperands<A, B> && (!detail::HalfElement<detail::Common<A, B>>)
constexpr auto nextafter(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("nextafter", detail::fn::NextAfter{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

/// `log(exp(a) + exp(b))`, safe for large values.
template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto logaddexp(A&& a, B&& b) {
    return detail::map_in<detail::Floating<detail::Common<A, B>>>("logaddexp", detail::fn::LogAddExp{},
                                                                  std::forward<A>(a), std::forward<B>(b));
}

/// `a` to the power `b`. Integers stay integers, and a negative power of one throws `ValueError`.
template <class A, class B>
    requires detail::NumericOperands<A, B>
auto pow(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("pow", detail::fn::Power{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// `a * b + c`, rounded once. Nothing else that is element-wise is contracted. Of integers it is `double`.
template <class A, class B, class C>
    requires detail::RealOperands<A, B, C>
constexpr auto fma(A&& a, B&& b, C&& c) {
    return detail::map_in<detail::Floating<detail::CommonOfThree<A, B, C>>>(
        "fma", detail::fn::FusedMultiplyAdd{}, std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

}  // namespace WEFT_BUILD
}  // namespace weft
