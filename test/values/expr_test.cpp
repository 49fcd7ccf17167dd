// `Expr`: what it holds, how it rebinds, and that any depth costs in proportion.
#include <atomic>
#include <map>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

struct Layer {
    Array<float, 2> w;
    Array<float, 1> b;
};

Expr<float, 2> forward(const std::vector<Layer>& layers, Expr<float, 2> h) {  // no template, and any depth
    for (const Layer& layer : layers) h = relu(matmul(h, layer.w) + layer.b);
    return h;
}

}  // namespace

TEST_CASE("a network's depth and widths can be chosen at run time") {
    const int seed = GENERATE(Catch::Generators::range(0, 6));
    Draw draw(seed);
    const Plain x = draw.integers({draw.one_of({1, 7, 300}), 9}, -1, 1);
    Plain expected = x;
    std::vector<Layer> layers;
    for (Index depth = draw.between(0, 4); depth > 0; --depth) {
        const Plain w = draw.integers({expected.extent(1), draw.between(1, 40)}, -1, 1);
        const Plain b = draw.integers({w.extent(1)});
        layers.push_back({tensor<float, 2>(w), tensor<float, 1>(b)});
        expected = oracle::relu(oracle::matmul(expected, w) + b);
    }
    CHECK(always(forward(layers, tensor<float, 2>(x)), expected));
}

TEST_CASE("assigning to an Expr rebinds it, and writes no element") {
    Array<double, 1> x{1, 2};
    Expr<double, 1> e = x;
    const Expr<double, 1> before = e;
    e += 1;
    e *= x;
    e -= 2;
    e /= 2;
    CHECK(same(e, list({0, 2})));
    CHECK(same(before, list({1, 2})));
    CHECK(same(x, list({1, 2})));
    x = 3;
    CHECK(same(e, list({5, 5})));
    e = arange<double>(3);
    CHECK(same(e, list({0, 1, 2})));
}

TEST_CASE("an Expr takes what promotes to its type, at its rank") {
    const Array<int, 1> whole{1, 2};
    STATIC_REQUIRE(std::convertible_to<Array<int, 1>, Expr<float, 1>>);
    STATIC_REQUIRE_FALSE(std::constructible_from<Expr<int, 1>, Array<float, 1>>);
    STATIC_REQUIRE_FALSE(std::constructible_from<Expr<int, 2>, Array<int, 1>>);
    CHECK(same(Expr<float, 1>(whole) / 4, list({0.25, 0.5})));
    CHECK(same(Expr<double, 1>(InlineTensor<float, 2>{3, 4}), list({3, 4})));
    CHECK(same(Expr<float, 0>(2.5F) + whole, list({3.5, 4.5})));
    CHECK(same(where(Expr<bool, 1>(whole > 1), whole, 0), list({0, 2})));
    // As in any other expression, 16-bit values are rounded when they are stored.
    const Expr<float16, 1> large = Array<float16, 1>{float16(2048)} + 1;
    CHECK(same(large - 2048, list({1})));
}

TEST_CASE("an Expr keeps its tensors alive, in any container") {
    std::map<std::string, Expr<double, 1>> named;
    for (const int count : {2, 3}) named[std::to_string(count)] = eval(arange<double>(count)) * count;
    CHECK(same(concatenate(std::vector{named["2"], named["3"]}), list({0, 2, 0, 3, 6})));
}

TEST_CASE("using an empty Expr is an error that names the cause") {
    Array<float, 1> x{1, 2};
    Expr<float, 1> never_assigned;
    Expr<float, 1> moved = x + 1;
    const Expr<float, 1> taker = std::move(moved);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    for (Expr<float, 1>* empty : {&never_assigned, &moved}) {
        CHECK_THROWS_WITH(eval(*empty), ContainsSubstring("empty"));
        CHECK_THROWS_AS(x = *empty, ValueError);
        CHECK_THROWS_AS(x + *empty, ValueError);
        CHECK_THROWS_AS(*empty += 1, ValueError);
        CHECK_THROWS_AS(sum(*empty), ValueError);
        CHECK_THROWS_AS(matmul(*empty, x), ValueError);
        CHECK_THROWS_AS(flip(*empty), ValueError);
        CHECK_THROWS_AS(Schedule().add(x, *empty), ValueError);
    }
    CHECK(same(x, list({1, 2})));
    CHECK(same(taker, list({2, 3})));
}

TEST_CASE("an Expr is computed once, however it is read") {
    const Index n = GENERATE(3, 301);
    std::atomic<Index> calls = 0;
    const Array<float, 2> x(shape(n, n));
    const Expr<float, 2> e = elementwise([&](float value) { return ++calls, value; }, x);
    const auto calls_of = [&](const auto& reader) {
        calls = 0;
        static_cast<void>(eval(reader));
        return calls.load();
    };
    CHECK(calls_of(e * e + e) == n * n);
    CHECK(calls_of(e + transpose(e)) == n * n);
    CHECK(calls_of(e - sum<1>(e, keepdims)) == n * n);
    CHECK(calls_of(e + Array<float, 3>(shape(4, n, n))) == n * n);
    CHECK(calls_of(Expr<float, 2>(e + 1) * Expr<float, 2>(e + 2)) == n * n);
}

TEST_CASE("a chain of element-wise Exprs is one formula") {
    const Array<float, 1> x(shape(100'000));
    Expr<float, 1> e = x;
    for (int step = 0; step < 3; ++step) e = sqrt(e * x + 2);
    CHECK(is_one_loop(e));
    CHECK_THAT(explain(e).text, ContainsSubstring("sqrt(sqrt(sqrt(a * a + 2) * a + 2) * a + 2)"));
}

TEST_CASE("a value that is used twice at each of 60 levels takes 60 steps") {
    const Array<double, 1> x{1, -3};
    int calls = 0;
    Expr<double, 1> e = x;
    for (int level = 0; level < 60; ++level) {
        e = elementwise(
            with_derivative([&](double value) { return ++calls, value; }, [](double) { return 1.0; }), e + e);
    }
    CHECK(same(e, list({0x1p60, -0x3p60})));
    CHECK(calls == 60 * 2);
    CHECK(same(std::get<0>(grad(sum(e), x)), list({0x1p60, 0x1p60})));
}

TEST_CASE("an Expr 100,000 deep has a value and a gradient on a small stack", "[large]") {
    constexpr int depth = 100'000;
    const Array<double, 1> x{1, 2};
    Plain value, gradient;
    on_stack_of(128 << 10, [&] {
        Expr<double, 1> e = x;
        for (int step = 0; step < depth; ++step) e = step % 100 == 0 ? Expr<double, 1>(e + sum(x)) : e + x;
        value = plain(e);
        gradient = plain(std::get<0>(grad(sum(e), x)));
    });
    constexpr double sums = depth / 100.0;
    constexpr double copies = depth - sums + 1;
    CHECK(compare(value, list({copies + 3 * sums, 2 * copies + 3 * sums}), {}));
    CHECK(compare(gradient, list({copies + 2 * sums, copies + 2 * sums}), {}));
}

TEST_CASE("a seed that is a tensor is read at each evaluation") {
    Tensor<Index> seed = Index{7};
    const auto uniform = random_uniform<float>(shape(3, 50), seed);
    const auto normal = random_normal(shape(50), seed);
    for (const int value : {7, 8, -1}) {
        seed = value;
        CHECK(array_equal(uniform, random_uniform<float>(shape(3, 50), value)));
        CHECK(array_equal(normal, random_normal(shape(50), value)));
    }
    CHECK_FALSE(array_equal(uniform, random_uniform<float>(shape(3, 50), 7)));
}
