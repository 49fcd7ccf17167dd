// Gradients as expressions: of any order, in a schedule, and with `recompute`.
#include <atomic>

#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

/// Whether the gradient of `e` has a gradient in turn, under weights that leave no symmetry.
template <class E, class X>
Verdict differentiates_twice(const E& e, X& x) {
    const auto extents = e.shape().extents();
    const auto weights = tensor<double, E::rank>(Draw(2).fractions({extents.begin(), extents.end()}));
    return differentiates(std::get<0>(lazy_grad(sum(square(e) * weights), x)), x);
}

Expr<double, 1> derivative(const Expr<double, 1>& e, const Array<double, 1>& x, int order = 1) {
    return order == 0 ? e : derivative(std::get<0>(lazy_grad(sum(e), x)), x, order - 1);
}

}  // namespace

TEST_CASE("the manual's second derivative") {
    const Array<double, 1> x{0, 1, 2};
    const auto [slope] = lazy_grad(sum(pow(x, 3)), x);  // 3 x^2, not yet computed
    const auto [curvature] = grad(sum(slope), x);       // [0 6 12]
    CHECK(same(slope, list({0, 3, 12})));
    CHECK(same(curvature, list({0, 6, 12})));
}

TEST_CASE("derivatives are right where a lower one is 0, and vanish without an error") {
    const Array<double, 1> x{0, 1, -2};
    CHECK(same(derivative(square(x), x, 2), list({2, 2, 2})));
    CHECK(same(derivative(square(x), x, 3), list({0, 0, 0})));
    CHECK(same(derivative(square(x), x, 5), list({0, 0, 0})));
    CHECK(same(derivative(x * x * x, x, 3), list({6, 6, 6})));
    CHECK(same(derivative(square(square(x)), x, 4), list({24, 24, 24})));
    CHECK(same(derivative(pow(x, 2), x, 2), list({2, 2, 2})));
    CHECK(same(derivative(pow(x, 2), x, 3), list({0, 0, 0})));
    CHECK(same(derivative(relu(x), x, 2), list({0, 0, 0})));
    CHECK(near(derivative(square(sin(x)), x, 2), list({2, 2 * std::cos(2.0), 2 * std::cos(4.0)}), {1e-14}));
    CHECK(
        near(derivative(exp(2 * x), x, 8), list({256, 256 * std::exp(2.0), 256 * std::exp(-4.0)}), {1e-14}));
    CHECK(same(derivative(where(x > 0, log(x), 0), x, 2), list({0, -1, 0})));
}

TEST_CASE("what a where leaves out stays out of higher derivatives") {
    const Array<double, 1> x{0, 1, -2}, far{800}, huge{1e200, -1e200}, y{1, not_a_number, 3};
    CHECK(same(derivative(where(x > 0, x * log(x), 0), x, 2), list({0, 1, 0})));
    CHECK(same(derivative(where(x > 0, x * log(x), 0), x, 3), list({0, -1, 0})));
    CHECK(same(derivative(where(x > 0, sqrt(x) * x, 0), x, 2), list({0, 0.75, 0})));
    CHECK(same(derivative(where(x > 0, square(log(x)), 0), x, 2), list({0, 2, 0})));
    CHECK(same(derivative(where(x > 0, log(sqrt(x)), 0), x, 2), list({0, -0.5, 0})));
    CHECK(near(derivative(where(x > 0, exp(-1 / x), 0), x, 2), list({0, -std::exp(-1.0), 0}), {1e-14}));
    CHECK(same(derivative(where(far > 30, far, log1p(exp(far))), far, 2), list({0})));
    CHECK(same(derivative(where(isnan(y), 0, square(x * y)), x, 2), list({2, 0, 18})));
    CHECK(same(derivative(gelu_tanh(huge), huge, 2), list({0, 0})));
    const Array<double, 2> rows{{1, 2}, {not_a_number, 1}};
    const Array<double, 1> w{1, 1};
    const Array<bool, 1> kept{true, false};
    CHECK(same(derivative(where(kept, square(matmul(rows, w)), 0), w, 2), list({6, 12})));
}

TEST_CASE("every function has a second derivative") {
    Draw draw(1);
    auto x = drawn<1>(draw, {7}, 0.1, 0.9);
    const auto y = flip(x) + 1;
    const std::vector<Expr<double, 1>> functions{-x,
                                                 abs(x),
                                                 relu(x),
                                                 exp(x),
                                                 expm1(x),
                                                 sin(x),
                                                 cos(x),
                                                 tan(x),
                                                 asin(x),
                                                 acos(x),
                                                 atan(x),
                                                 sinh(x),
                                                 cosh(x),
                                                 tanh(x),
                                                 asinh(x),
                                                 acosh(y),
                                                 atanh(x),
                                                 log(x),
                                                 log2(x),
                                                 log10(x),
                                                 log1p(x),
                                                 sqrt(x),
                                                 rsqrt(x),
                                                 erf(x),
                                                 gelu(x),
                                                 sigmoid(x),
                                                 x / y,
                                                 gelu_tanh(x),
                                                 atan2(x, y),
                                                 hypot(x, y),
                                                 pow(x, y),
                                                 fmod(y, x),
                                                 x * y,
                                                 mod(-y, x),
                                                 x - y,
                                                 fma(x, y, x),
                                                 maximum(x, y - 1.01),
                                                 clip(x, 0.3, 0.7)};
    for (std::size_t k = 0; k < functions.size(); ++k) {
        CAPTURE(k);
        CHECK(differentiates_twice(functions[k], x));
    }
}

TEST_CASE("every kind of stage has a second derivative") {
    Draw draw(2);
    const Index n = GENERATE(3, 5);
    auto x = drawn<2>(draw, {n, n});
    const auto a = x + 3 * eye(n);
    const Array<Index, 1> indices{2, 0, 2};
    const auto sparse = Csr<double>::from_triplets(shape(2, n), {0, 1, 1}, {1, 0, 2}, {5, 1, 2});
    const std::vector<Expr<double, 2>> stages{
        matmul(x, x),
        matmul(sparse, x),
        softmax(x),
        log_softmax<0>(x),
        layer_norm(x, 2.0, 1.0),
        stddev<1>(x, keepdims),
        norm<1>(x, keepdims),
        prod<0>(x, keepdims),
        max<1>(x, keepdims) * x,
        cumsum<1>(x),
        cumprod<0>(x),
        sort(x) * x,
        take<1>(x, indices),
        expand_dims<0>(bincount(indices, 3, narrow<0>(diagonal(x), 0, 3))),
        pad(x, {{1, 2}}, Pad::reflect),
        sum<2>(sliding_window<1>(x, {2})),
        slice(x, range(1, none), range(none, none, -2)),
        det(a) * x / 100,
        adjugate(a) / 30,
        inverse(a),
        solve(a, x)};
    for (std::size_t k = 0; k < stages.size(); ++k) {
        CAPTURE(n, k);
        CHECK(differentiates_twice(stages[k], x));
    }
}

TEST_CASE("a derivative that does not exist is an error that names the function") {
    const Array<double, 1> x{1, 2};
    CHECK_THROWS_WITH(lazy_grad(sum(floor(x)), x), ContainsSubstring("floor"));
    const auto cube = with_derivative([](double v) { return v * v * v; }, [](double v) { return 3 * v * v; });
    const Expr<double, 1> slope = derivative(elementwise(cube, x), x);
    CHECK(same(slope, list({3, 12})));
    CHECK_THROWS_WITH(derivative(slope, x), ContainsSubstring("no derivative"));
}

TEST_CASE("the manual's training step is planned once") {
    const Array<double, 2> x{{1, 2}, {3, 4}};
    const Array<double, 1> target{1, 0};
    Array<double, 1> w(shape(2)), velocity(shape(2));
    Tensor<double> last_loss;
    const auto loss = mean(square(matmul(x, w) - target));
    const auto [dw] = lazy_grad(loss, w);
    const Expr<double, 1> next_velocity = 0.9 * velocity + dw;
    Schedule step;
    step.add(into(w, velocity, last_loss), w - 0.05 * next_velocity, next_velocity, loss);
    for (int time = 0; time < 500; ++time) step.run();
    CHECK(near(w, list({-2, 1.5}), {1e-9}));
    CHECK(item(last_loss) < 1e-18);
}

TEST_CASE("recompute gives the same gradient, and computes again what it does not keep") {
    Draw draw(3);
    auto x = drawn<2>(draw, {1024, 128});
    auto w = drawn<2>(draw, {128, 128}, -0.1, 0.1);
    std::atomic<Index> calls = 0;
    const auto counted = with_derivative([&](double v) { return ++calls, v; }, [](double) { return 1.0; });
    const auto gradient_of = [&](bool recomputes) {
        Expr<double, 2> h = x;
        for (int layer = 0; layer < 24; ++layer) {
            h = tanh(matmul(Expr<double, 2>(elementwise(counted, h)), w));
            if (recomputes && layer % 6 == 5) h = recompute(h);
        }
        return std::get<0>(lazy_grad(sum(h), w));
    };
    const Plain kept = plain(gradient_of(false));
    const Index calls_when_kept = calls.exchange(0);
    CHECK(near(gradient_of(true), kept, {1e-12, 1e-15}));
    CHECK(calls_when_kept == 24 * x.size());
    // The gradient of a sum does not need its value, so the last six layers run only once.
    CHECK(calls == (24 + 18) * x.size());
    const auto mebibytes_at_once = [](const Explanation& plan) {
        return std::stoi(
            plan.text.substr(plan.text.find("temporaries in ") + std::strlen("temporaries in ")));
    };
    CHECK(mebibytes_at_once(explain(gradient_of(true))) <
          mebibytes_at_once(explain(gradient_of(false))) * 2 / 3);
}
