// The derivative of each scalar function.
//
// `y` is the function's value and `g` its gradient. A function of several arguments gives a tuple,
// with one entry for each. Using `y` where it serves saves keeping or recomputing the argument.
#pragma once

#include <tuple>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>

namespace weft::detail {

/// A user's function, and its derivatives by its first arguments.
template <class F, class... Derivatives>
struct Differentiable {
    F function;
    std::tuple<Derivatives...> derivatives;

    template <class... T>
    constexpr std::invoke_result_t<const F&, T...> operator()(T... values) const {
        return function(values...);
    }
};

}  // namespace weft::detail

namespace weft::detail::backward::inline WEFT_MATH {

// `slope` is the derivative, by which the gradient is multiplied.

auto slope(Multiply, auto, auto a, auto b) { return std::tuple(b, a); }
auto slope(Divide, auto y, auto, auto b) { return std::tuple(1 / b, -y / b); }
auto slope(Remainder, auto y, auto a, auto b) { return std::tuple(1, round((y - a) / b)); }
auto slope(Mod, auto y, auto a, auto b) { return slope(Remainder{}, y, a, b); }
auto slope(Abs, auto, auto x) { return sign(x); }
auto slope(ImaginaryPart, auto, auto) { return 0; }
auto slope(Sqrt, auto y, auto) { return 0.5 / y; }
auto slope(Rsqrt, auto y, auto) { return -0.5 * y * square(y); }
auto slope(Exp, auto y, auto) { return y; }
auto slope(Expm1, auto, auto x) { return exp(x); }
auto slope(Log, auto, auto x) { return 1 / x; }
auto slope(Log2, auto, auto x) { return std::numbers::log2e / x; }
auto slope(Log10, auto, auto x) { return std::numbers::log10e / x; }
auto slope(Log1p, auto, auto x) { return 1 / (1 + x); }
auto slope(Sin, auto, auto x) { return cos(x); }
auto slope(Cos, auto, auto x) { return -sin(x); }
auto slope(Tan, auto y, auto) { return 1 + square(y); }
auto slope(Asin, auto, auto x) { return rsqrt((1 - x) * (1 + x)); }
auto slope(Acos, auto y, auto x) { return -slope(Asin{}, y, x); }
auto slope(Atan, auto, auto x) { return 1 / (1 + square(x)); }
auto slope(Sinh, auto, auto x) { return cosh(x); }
auto slope(Cosh, auto, auto x) { return sinh(x); }
auto slope(Tanh, auto y, auto) { return 1 - square(y); }
auto slope(Asinh, auto, auto x) { return 1 / hypot(x, 1); }
auto slope(Acosh, auto, auto x) { return rsqrt(x - 1) * rsqrt(x + 1); }
auto slope(Atanh, auto, auto x) { return 1 / ((1 - x) * (1 + x)); }
auto slope(Erf, auto, auto x) { return 2 * std::numbers::inv_sqrtpi * exp(-square(x)); }
auto slope(Sigmoid, auto y, auto) { return y * (1 - y); }
auto slope(Hypot, auto y, auto a, auto b) {
    return std::tuple(where(y == 0, 0, a / y), where(y == 0, 0, b / y));
}

auto slope(Atan2, auto, auto a, auto b) {
    const auto squared_radius = square(a) + square(b);
    return std::tuple(b / squared_radius, -a / squared_radius);
}

auto slope(Power, auto y, auto base, auto exponent) {
    return std::tuple(where(exponent == 0, 0, exponent * pow(base, exponent - 1)),
                      where(base == 0, 0, y * log(base)));
}

/// The factor by which either GELU scales `x`. Near 0 the quotient would underflow.
auto gate(auto y, auto x) { return where(abs(x) < 1e-30, 0.5, y / x); }

auto slope(Gelu, auto y, auto x) {
    return gate(y, x) + std::numbers::inv_sqrtpi / std::numbers::sqrt2 * x * exp(-0.5 * square(x));
}

auto slope(GeluTanh, auto y, auto x) {
    return gate(y, x) + y * (1 - gate(y, x)) * (GeluTanh::linear + 3 * GeluTanh::cubic * square(x));
}

template <class F, class... Derivatives>
auto slope(const UserFunction<Differentiable<F, Derivatives...>>& user, auto, auto... xs) {
    return std::apply([&](const auto&... each) { return std::tuple(elementwise(each, xs...)...); },
                      user.function.derivatives);
}

// `route` is the argument's gradient itself, for functions that need no product.

auto route(Add, auto g, auto, auto, auto) { return std::tuple(g, g); }
auto route(Subtract, auto g, auto, auto, auto) { return std::tuple(g, -g); }
auto route(Negate, auto g, auto, auto) { return -g; }
auto route(Relu, auto g, auto y, auto) { return where(y <= 0, 0, g); }
auto route(Select, auto g, auto, auto c, auto, auto) { return std::tuple(g, where(c, g, 0), where(c, 0, g)); }

/// It is 0 at 0 even for an infinite `g`, which gives `norm` the gradient 0 at the origin.
auto route(Square, auto g, auto, auto x) { return where(g == 0 || x == 0, 0, 2 * g * x); }

/// Equal arguments get half each.
auto route(Maximum, auto g, auto, auto a, auto b) {
    return std::tuple(where(a < b, 0, where(a == b, 0.5 * g, g)), where(b < a, 0, where(a == b, 0.5 * g, g)));
}
auto route(Minimum, auto g, auto y, auto a, auto b) { return route(Maximum{}, g, y, b, a); }

template <class To, class From>
auto route(Convert<To, From>, auto g, auto, auto) {
    return g;
}
template <class H>
auto route(RoundTo<H>, auto g, auto, auto) {
    return g;
}

// `obstacle` names a function that has neither, for the error.

constexpr const char* obstacle(const auto&) { return "a function"; }
constexpr const char* obstacle(std::type_identity<Floor>) { return "floor"; }
constexpr const char* obstacle(std::type_identity<Ceil>) { return "ceil"; }
constexpr const char* obstacle(std::type_identity<RoundHalfEven>) { return "round"; }
constexpr const char* obstacle(std::type_identity<RoundHalves>) { return "quantize"; }
constexpr const char* obstacle(std::type_identity<Sign>) { return "sign"; }
constexpr const char* obstacle(std::type_identity<FloorDivide>) { return "floor_divide"; }

template <class To, class From>
constexpr const char* obstacle(std::type_identity<Convert<To, From>>) {
    return ComplexElement<To> ? "a cast to a complex type" : "a cast to an integer type";
}
template <class F>
constexpr const char* obstacle(std::type_identity<UserFunction<F>>) {
    return "elementwise without with_derivative";
}

}  // namespace weft::detail::backward::inline WEFT_MATH
