// The gradient of `scan`, whose function has been given its derivatives.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

double squared_secant(double x) { return 1 - std::tanh(x) * std::tanh(x); }

const auto cell = with_derivative([](double h, double w, double x) { return std::tanh(w * h + x); },
                                  [](double h, double w, double x) { return w * squared_secant(w * h + x); },
                                  [](double h, double w, double x) { return h * squared_secant(w * h + x); },
                                  [](double h, double w, double x) { return squared_secant(w * h + x); });

}  // namespace

TEST_CASE("the manual's scan has a gradient") {
    const Array<double, 1> x{1, 2, 3};
    const auto decay = with_derivative([](double before, double v) { return before / 2 + v; },
                                       [](double, double) { return 0.5; },   // by `before`
                                       [](double, double) { return 1.0; });  // by `v`
    const auto [slopes] = grad(sum(scan<0>(decay, 0.0, x)), x);              // [1.75 1.5 1]
    CHECK(same(slopes, list({1.75, 1.5, 1})));
}

TEST_CASE("a scan's gradients by its initial value and its inputs agree with differences") {
    const Indices extents = GENERATE(Indices{5, 3}, Indices{1, 4}, Indices{4, 1}, Indices{131, 259});
    Draw draw(1);
    auto x = drawn<2>(draw, extents);
    auto w = drawn<1>(draw, {extents[1]});
    auto top = drawn<1>(draw, {extents[1]});
    auto left = drawn<1>(draw, {extents[0]});
    Tensor<double> corner = 0.25;
    CHECK(differentiates(scan<0>(cell, top, w, x), top, w, x));
    CHECK(differentiates(scan<-1>(cell, left * 2, w, square(x)), left, w, x));
    CHECK(differentiates(scan<1>(cell, corner, x, x), corner, x));
    CHECK(differentiates(recompute(square(scan<0>(cell, 0.5, w, x))), w, x));
    const auto [lazy] = lazy_grad(sum(scan<0>(cell, top, w, x)), x);
    CHECK(always(lazy, plain(lazy)));
}

TEST_CASE("a scan of nothing gives its initial value no gradient") {
    const Array<double, 1> start{1, 2};
    const Array<double, 2> x(shape(0, 2));
    CHECK(same(std::get<0>(grad(sum(scan<0>(cell, start, x, x)), start)), list({0, 0})));
}

TEST_CASE("a scan's inputs may be narrower than what it carries, or integers") {
    const Array<float, 1> x{0.5, -0.25, 1};
    const Array<double, 1> wide{0.5, -0.25, 1};
    const Array<int, 1> w{1, -1, 2};
    const Plain expected = plain(std::get<0>(grad(sum(scan<0>(cell, 0.0, cast<double>(w), wide)), wide)));
    CHECK(near(std::get<0>(grad(sum(scan<0>(cell, 0.0, w, x)), x)), expected, {.relative = 1e-7}));
}

TEST_CASE("a scan has second derivatives if its derivatives have their own") {
    const auto zero = [](double, double) { return 0.0; };
    const auto one = [](double, double) { return 1.0; };
    const auto product = with_derivative([](double a, double b) { return a * b; },
                                         with_derivative([](double, double b) { return b; }, zero, one),
                                         with_derivative([](double a, double) { return a; }, one, zero));
    Array<double, 1> x{2, 0, -1, 3};
    Tensor<double> start = 1.5;
    const auto [by_start, by_x] = lazy_grad(sum(square(scan<0>(product, start, x))), start, x);
    CHECK(same(by_x, plain(std::get<0>(grad(sum(square(start * cumprod(x))), x)))));
    CHECK(differentiates(by_x + by_start, start, x));
}

TEST_CASE("a scan refuses the gradient by an argument that has no derivative") {
    const auto partly =
        with_derivative([](double a, double b) { return 2 * a + b; }, [](double, double) { return 2.0; });
    const Array<double, 1> x{1, 2};
    const Tensor<double> start = 0.0;
    const auto total = sum(scan<0>(partly, start, x));
    CHECK(same(std::get<0>(grad(total, start)), single(6)));
    CHECK_THROWS_WITH(grad(total, x), ContainsSubstring("read through scan, which has no derivative"));
    CHECK_THROWS_AS(grad(sum(scan<0>(std::plus<>(), start, x)), start), ValueError);
}
