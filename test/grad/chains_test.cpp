// The gradients of random chains of operations: in `double` against differences, and in `float` against
// those.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

constexpr Index step_kinds = 56;

/// One of the differentiable operations, on square matrices. Values stay moderate and away from the poles.
template <class T>
Expr<T, 2> step(Index kind, const Expr<T, 2>& a, const Expr<T, 2>& b) {
    const Index n = a.shape()[0];
    const Expr<T, 2> inside = tanh(a) * 0.8;
    const Expr<T, 2> positive = square(inside) + 1.5;
    const Expr<T, 2> regular = inside / n + 2 * eye<T>(n);
    switch (kind) {
        case 0: return a + b;
        case 1: return a - 2 * b;
        case 2: return inside * b;
        case 3: return b / positive;
        case 4: return fma(inside, b, -a);
        case 5: return abs(a + 0.01);
        case 6: return relu(a + 0.01) + b;
        case 7: return exp(inside);
        case 8: return expm1(inside);
        case 9: return sin(a);
        case 10: return cos(a);
        case 11: return tan(inside);
        case 12: return asin(inside);
        case 13: return acos(inside);
        case 14: return atan(a);
        case 15: return sinh(inside);
        case 16: return cosh(inside);
        case 17: return asinh(a);
        case 18: return acosh(positive);
        case 19: return atanh(inside);
        case 20: return log(positive);
        case 21: return log2(positive);
        case 22: return log10(positive);
        case 23: return log1p(inside);
        case 24: return sqrt(positive);
        case 25: return rsqrt(positive);
        case 26: return erf(a);
        case 27: return sigmoid(a);
        case 28: return gelu(a);
        case 29: return gelu_tanh(a);
        case 30: return pow(positive, tanh(b));
        case 31: return atan2(b, positive);
        case 32: return hypot(positive, b);
        case 33: return fmod(inside + 9, 6 + sigmoid(b));
        case 34: return mod(inside - 9, 6 + sigmoid(b));
        case 35: return minimum(a, b + 0.02) + maximum(a, -b + 0.02);
        case 36: return where(eye<bool>(n), a, b);
        case 37: return matmul(inside, transpose(b)) / n;
        case 38: return flip<0>(transpose(a));
        case 39: return b + slice(a, 0);
        case 40: return b - mean<1>(a, keepdims);
        case 41: return b * var<0>(inside, keepdims);
        case 42: return a + stddev(b + eye<T>(n));
        case 43: return b + max<0>(a + eye<T>(n));
        case 44: return b * prod<1>(positive / 2, keepdims);
        case 45: return softmax<0>(a);
        case 46: return log_softmax(a) + logsumexp(b);
        case 47: return layer_norm(a + eye<T>(n), slice(b, 0), 1, 0.1);
        case 48: return cumsum<0>(a) / n;
        case 49: return cumprod<1>(inside);
        case 50: return take<1>(a, arange(n) / 2);
        case 51: return roll(a, 3) + narrow<0>(pad(b, {{1, 0}, {0, 0}}, Pad::edge), 0, n);
        case 52: return inverse(regular);
        case 53: return solve(regular, b);
        case 54: return adjugate(regular / 2) * det(regular / 2);
        default: return recompute(b / norm<1>(positive, keepdims));
    }
}

/// Each step reads the last value and any earlier one. The first is of the kind `seed`, so all are tried.
template <class T>
Expr<T, 2> chain(int seed, const Array<T, 2>& x, const Array<T, 2>& y) {
    Draw draw(seed);
    std::vector<Expr<T, 2>> values{x, y, step<T>(seed % step_kinds, x, y)};
    for (Index steps = seed < step_kinds ? 0 : draw.between(1, 6); steps > 0; --steps) {
        const auto other = static_cast<std::size_t>(draw.between(0, std::ssize(values) - 1));
        values.push_back(step<T>(draw.between(0, step_kinds - 1), values.back(), values[other]));
    }
    return values.back() + x * y / 8;
}

}  // namespace

TEST_CASE("each rule, and random chains of them, have gradients in double and in float") {
    const int seed = GENERATE(Catch::Generators::range(0, 3 * int{step_kinds}));
    CAPTURE(seed);
    Draw draw(seed);
    const Index n = draw.one_of({2, 3, 5, 17});
    const Plain first = draw.fractions({n, n}), second = draw.fractions({n, n}),
                weights = draw.fractions({n, n});
    auto x = tensor<double, 2>(first), y = tensor<double, 2>(second);
    const Expr<double, 2> exact = chain(seed, x, y);
    REQUIRE(differentiates(exact, x, y));

    const auto xf = tensor<float, 2>(first), yf = tensor<float, 2>(second);
    const auto [dx, dy] = vjp(exact, tensor<double, 2>(weights), x, y);
    const auto [dxf, dyf] = lazy_grad(sum(chain(seed, xf, yf) * tensor<float, 2>(weights)), xf, yf);
    const Tolerance tolerance{.absolute = 2e-5 * item(max(abs(dx) + abs(dy)))};
    CHECK(always(dxf, plain(dx), tolerance));
    CHECK(always(dyf, plain(dy), tolerance));
}
