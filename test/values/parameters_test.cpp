// `Parameters`, and the other lists of targets.
#include "support/check.hpp"

using namespace weft;
using namespace support;

TEST_CASE("Parameters share the storage of tensors of any rank") {
    Array<float, 2> w{{1, 2}, {3, 4}};
    Tensor<float> b = 5.0F;
    Parameters<float> p;
    p.add("w", w);
    p.add("b", b);
    CHECK_THROWS_WITH(p.add("w", b), ContainsSubstring("'w'"));
    REQUIRE(p.size() == 2);
    CHECK(p.name(1) == "b");
    CHECK(p.extents(0) == Indices{2, 2});
    p[0] *= 2;
    p["b"] = 7;
    CHECK(same(w, table({{2, 4}, {6, 8}})));
    CHECK(same(b, single(7)));
    CHECK_THROWS_AS(p[2], IndexError);
    CHECK_THROWS_AS(p.name(-1), IndexError);
    CHECK_THROWS_AS(p["c"], ValueError);

    const Parameters<float> zeros = zeros_like(p);
    CHECK(zeros.name(0) == "w");
    CHECK(zeros.extents(1).empty());
    CHECK(same(zeros[0], list({0, 0, 0, 0})));
}

TEST_CASE("the gradient by Parameters has their names, and zeros for those that are not read") {
    Array<double, 2> w{{1, 2}, {3, 4}};
    Array<double, 1> unread{1, 1, 1};
    Parameters<double> p;
    p.add("w", w);
    p.add("unread", unread);
    const auto loss = sum(square(transpose(w)) * Array<double, 1>{1, 10});

    const auto [value, gradients] = value_and_grad(loss, p);
    CHECK(value == 255);
    CHECK(same(gradients["w"], list({2, 4, 60, 80})));
    CHECK(same(grad(loss, p)[1], list({0, 0, 0})));

    const std::vector<Expr<double, 1>> lazy = lazy_grad(loss, p);
    assign(into(p), lazy);
    CHECK(same(w, table({{2, 4}, {60, 80}})));
    CHECK(same(unread, list({0, 0, 0})));
}

TEST_CASE("a target may be a view, or a vector of tensors") {
    const std::vector<Array<double, 1>> xs{{1, 2, 3}, {4, 5, 6}};
    const auto loss = sum(xs[0] * xs[0] * xs[1]);
    const std::vector<Array<double, 1>> gradients = grad(loss, xs);
    CHECK(same(stack(gradients), table({{8, 20, 36}, {1, 4, 9}})));
    CHECK(same(stack(lazy_grad(loss, xs)), table({{8, 20, 36}, {1, 4, 9}})));

    const auto [ends, middle] = grad(loss, slice(xs[0], range(none, none, -2)), slice(xs[1], 1));
    CHECK(same(ends, list({36, 8})));
    CHECK(same(middle, single(4)));
    CHECK_THROWS_WITH(grad(sum(slice(xs[0], 0)), slice(xs[0], 1)), ContainsSubstring("not read"));
    CHECK_THROWS_WITH(grad(loss, broadcast(xs[0], shape(2, 3))), ContainsSubstring("overlaps itself"));
}
