// Several results from one plan: `eval` of many, `assign` and `into`.
#include <atomic>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

TEST_CASE("eval of several expressions shares their work") {
    const Index n = GENERATE(3, 301);
    const Plain values = Draw(1).integers({n, n});
    std::atomic<Index> calls = 0;
    const Expr<float, 2> x =
        elementwise([&](float value) { return ++calls, value; }, tensor<float, 2>(values));
    const auto [rows, greatest, doubled, small] =
        eval(sum<1>(x), argmax(x), x * 2, InlineTensor<int, 2>{1, 2} + 1);
    CHECK(calls == n * n);
    CHECK(same(rows, oracle::reduce(values, {1}, oracle::sum)));
    CHECK(same(greatest, oracle::reduce(values, {0, 1}, oracle::argmax)));
    CHECK(same(doubled, values + values));
    CHECK(same(small, list({2, 3})));
}

TEST_CASE("the same expression can go to two results") {
    const Array<double, 2> m{{1, 2}, {3, 4}};
    const auto product = matmul(m, m);
    const auto [first, second, turned] = eval(product, product, transpose(product));
    CHECK(same(first, table({{7, 10}, {15, 22}})));
    CHECK(same(second, table({{7, 10}, {15, 22}})));
    CHECK(same(turned, table({{7, 15}, {10, 22}})));
}

TEST_CASE("every right side of assign sees the old values") {
    Array<double, 1> a{1, 2};
    Array<double, 1> b{10, 20};
    Tensor<double> total;
    assign(into(a, b, total), b, a + b, sum(a));  // a is [10 20], b is [11 22], and total is 3
    CHECK(same(a, list({10, 20})));
    CHECK(same(b, list({11, 22})));
    CHECK(same(total, single(3)));

    std::vector<Array<double, 1>> ring{a, b, Array<double, 1>{5, 6}};
    assign(into(ring, total), std::vector<Expr<double, 1>>{ring[1], ring[2], flip(ring[0])}, 7);
    CHECK(same(stack(ring), table({{11, 22}, {5, 6}, {20, 10}})));
    CHECK(same(total, single(7)));
}

TEST_CASE("a refused assign changes no destination") {
    Array<double, 1> a{1, 2};
    Array<double, 1> b{3, 4, 5};
    std::vector<Array<double, 1>> pair{a, a};
    Schedule schedule;
    CHECK_THROWS_WITH(assign(into(a, b), 0, a), ContainsSubstring("(2") && ContainsSubstring("(3"));
    CHECK_THROWS_AS(assign(into(a, b), 0, a), ShapeError);
    CHECK_THROWS_AS(schedule.add(into(a, b), 0, a), ShapeError);
    CHECK_THROWS_AS(assign(into(a, pair), 0, std::vector{a}), ShapeError);
    CHECK_THROWS_WITH(assign(into(a, b, slice(b, range(2, 3))), 0, 0, 0),
                      ContainsSubstring("destinations 1 and 2 overlap"));
    CHECK_THROWS_AS(schedule.add(into(a, a), 0, 0), ValueError);
    CHECK_THROWS_AS(assign(into(a, b), 0, Expr<double, 1>()), ValueError);
    CHECK(schedule.size() == 0);
    CHECK(same(a, list({1, 2})));
    CHECK(same(b, list({3, 4, 5})));

    assign(into(slice(b, range(0, none, 2)), slice(b, 1)), a, 9);
    CHECK(same(b, list({1, 9, 2})));
}

TEST_CASE("one step of Adam is one pass over memory") {
    const Index n = GENERATE(5, 1'000'003);
    Draw draw(1);
    const Plain w0 = draw.fractions({n}), m0 = draw.fractions({n}), g0 = draw.fractions({n});
    auto w = tensor<double, 1>(w0), m = tensor<double, 1>(m0), v = tensor<double, 1>(m0 * m0);
    const auto g = tensor<double, 1>(g0);

    const Expr<double, 1> next_m = 0.9 * m + 0.1 * g;
    const Expr<double, 1> next_v = 0.999 * v + 0.001 * square(g);
    const auto next_w = w - 0.01 * next_m / (sqrt(next_v) + 1e-8);
    const Explanation plan = explain(into(w, m, v), next_w, next_m, next_v);
    assign(into(w, m, v), next_w, next_m, next_v);

    CAPTURE(plan.text);
    CHECK(plan.loops == 1);
    CHECK(plan.temporary_bytes == 0);
    const Plain m1 = single(0.9) * m0 + single(0.1) * g0;
    const Plain v1 = single(0.999) * (m0 * m0) + single(0.001) * (g0 * g0);
    const Plain root = oracle::map(v1, [](double value) { return std::sqrt(value); });
    CHECK(same(m, m1));
    CHECK(same(v, v1));
    CHECK(same(w, w0 - single(0.01) * m1 / (root + single(1e-8))));
}

TEST_CASE("a statement with several destinations waits for all that any of them needs") {
    Array<float, 1> a{1}, b{1}, c{0}, other{0};
    Schedule step;
    const auto fibonacci = step.add(into(a, b), b, a + b);
    const auto copy = step.add(c, b);
    CHECK(step.conflicts(copy) == std::vector{fibonacci});
    CHECK(step.conflicts(into(other), 1).empty());
    CHECK(step.conflicts(into(other, c), a, 1) == std::vector{fibonacci, copy});
    for (int time = 0; time < 5; ++time) step.run();
    CHECK(same(concatenate(a, b, c), list({8, 13, 13})));
}
