// The floating functions on single elements.
#pragma once

#include <cmath>
#include <numbers>
#include <weft/formula/formula.hpp>
#include <weft/simd/sleef.hpp>

namespace weft::detail::inline WEFT_MATH {

/// A function whose vector form is one of SLEEF's.
template <SleefFunction Name>
struct FromSleef : Function<24> {
    static constexpr SleefFunction sleef_function = Name;
};

struct Exp : FromSleef<SleefFunction::exp> {
    auto operator()(auto x) const { return std::exp(x); }
};
struct Expm1 : FromSleef<SleefFunction::expm1> {
    auto operator()(auto x) const { return std::expm1(x); }
};
struct Log : FromSleef<SleefFunction::log> {
    auto operator()(auto x) const { return std::log(x); }
};
struct Log2 : FromSleef<SleefFunction::log2> {
    auto operator()(auto x) const { return std::log2(x); }
};
struct Log10 : FromSleef<SleefFunction::log10> {
    auto operator()(auto x) const { return std::log10(x); }
};
struct Sin : FromSleef<SleefFunction::sin> {
    auto operator()(auto x) const { return std::sin(x); }
};
struct Cos : FromSleef<SleefFunction::cos> {
    auto operator()(auto x) const { return std::cos(x); }
};
struct Tan : FromSleef<SleefFunction::tan> {
    auto operator()(auto x) const { return std::tan(x); }
};
struct Asin : FromSleef<SleefFunction::asin> {
    auto operator()(auto x) const { return std::asin(x); }
};
struct Acos : FromSleef<SleefFunction::acos> {
    auto operator()(auto x) const { return std::acos(x); }
};
struct Atan : FromSleef<SleefFunction::atan> {
    auto operator()(auto x) const { return std::atan(x); }
};
struct Tanh : FromSleef<SleefFunction::tanh> {
    auto operator()(auto x) const { return std::tanh(x); }
};
struct Atanh : FromSleef<SleefFunction::atanh> {
    auto operator()(auto x) const { return std::atanh(x); }
};
struct Erf : FromSleef<SleefFunction::erf> {
    auto operator()(auto x) const { return std::erf(x); }
};
struct Erfc : FromSleef<SleefFunction::erfc> {
    auto operator()(auto x) const { return std::erfc(x); }
};
struct Power : FromSleef<SleefFunction::pow> {
    auto operator()(auto a, auto b) const { return std::pow(a, b); }
};
struct Atan2 : FromSleef<SleefFunction::atan2> {
    auto operator()(auto a, auto b) const { return std::atan2(a, b); }
};
struct Hypot : FromSleef<SleefFunction::hypot> {
    auto operator()(auto a, auto b) const { return std::hypot(a, b); }
};

// SLEEF's versions of these overflow before the true result does, so they stay scalar.
struct Log1p : Function<128> {
    auto operator()(auto x) const { return std::log1p(x); }
};
struct Sinh : Function<128> {
    auto operator()(auto x) const { return std::sinh(x); }
};
struct Cosh : Function<128> {
    auto operator()(auto x) const { return std::cosh(x); }
};
struct Asinh : Function<128> {
    auto operator()(auto x) const { return std::asinh(x); }
};
struct Acosh : Function<128> {
    auto operator()(auto x) const { return std::acosh(x); }
};

struct Sqrt : Function<12> {
    auto operator()(auto x) const { return std::sqrt(x); }
};
struct Floor : Function<> {
    auto operator()(auto x) const { return std::floor(x); }
};
struct Ceil : Function<> {
    auto operator()(auto x) const { return std::ceil(x); }
};
struct RoundHalfEven : Function<> {
    auto operator()(auto x) const { return std::nearbyint(x); }
};

/// Rounds to the nearest integer, and halves either away from zero or to the even one.
struct RoundHalves {
    static constexpr int cost = 4;
    bool away;

    auto operator()(auto x) const { return away ? std::round(x) : std::nearbyint(x); }
    bool operator==(const RoundHalves&) const = default;
};

struct Rsqrt : Function<20> {
    template <class T>
    T operator()(T x) const {
        return T{1} / std::sqrt(x);
    }
};

struct Sigmoid : Function<32> {
    template <class T>
    T operator()(T x) const {
        const T small = std::exp(-std::abs(x));
        return (x < 0 ? small : 1) / (1 + small);
    }
};

/// `x` times the normal distribution function of `x`.
struct Gelu : Function<48> {
    template <class T>
    T operator()(T x) const {
        return x / 2 * std::erfc(x * (-std::numbers::sqrt2_v<T> / 2));
    }
};

/// GELU's usual approximation, written with (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)).
struct GeluTanh : Function<36> {
    static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    static constexpr double cubic = linear * 0.044715;

    template <class T>
    T operator()(T x) const {
        return x / (1 + std::exp(-x * (static_cast<T>(linear) + static_cast<T>(cubic) * x * x)));
    }
};

}  // namespace weft::detail::inline WEFT_MATH
