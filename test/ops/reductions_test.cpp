// Reductions, scans and normalisation: their values, their accuracy, and their edge cases.
#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

template <class X>
concept TakesABareAxis = requires(X x) { sum(x, 1); };

}  // namespace

TEST_CASE("axes are given at compile time or at run time, and none means all") {
    const Plain values = counting({2, 3, 4});
    const auto x = tensor<float, 3>(values);
    CHECK(same(sum(x), single(276)));
    CHECK(same(sum<0, 2>(x), list({60, 92, 124})));
    CHECK(same(sum(x, {-1, 0}), list({60, 92, 124})));
    CHECK(same(sum(x, std::array{0, 2}), list({60, 92, 124})));
    CHECK(same(sum(x, {0}), oracle::reduce(values, {0}, oracle::sum)));
    CHECK(same(sum<-2>(x, keepdims), oracle::reduce(values, {1}, oracle::sum, true)));
    CHECK(same(sum(x, {1}, keepdims), oracle::reduce(values, {1}, oracle::sum, true)));
    CHECK(sum(x, keepdims).shape() == shape(1, 1, 1));
    CHECK(same(sum(Tensor<float>(3)), single(3)));
    CHECK_THROWS_AS(sum(x, {3}), ShapeError);
    CHECK_THROWS_AS(sum(x, {1, -2}), ShapeError);
    STATIC_REQUIRE(!TakesABareAxis<Array<float, 2>>);
}

TEST_CASE("each reduction gives its value") {
    const Array<double, 2> x{{3, -4, 1}, {2, 2, 8}};
    const Tolerance tight{1e-15};
    CHECK(same(prod<1>(x), list({-12, 32})));
    CHECK(same(mean<0>(x), list({2.5, -1, 4.5})));
    CHECK(same(min<1>(x), list({-4, 2})));
    CHECK(same(max(x), single(8)));
    CHECK(same(argmin<1>(x), list({1, 0})));
    CHECK(same(argmax<0>(x, keepdims), table({{0, 1, 1}})));
    CHECK(same(argmax(x), single(5)));
    CHECK(same(argmin(transpose(x)), single(2)));
    CHECK(same(any_of<0>(x < 0), list({0, 1, 0})));
    CHECK(same(all_of<1>(x > 0), list({0, 1})));
    CHECK(near(var<1>(x), list({26.0 / 3, 8}), tight));
    CHECK(near(var<1>(x, Ddof{1}), list({13, 12}), tight));
    CHECK(near(stddev(x, {1}, keepdims, Ddof{1}), table({{std::sqrt(13)}, {std::sqrt(12)}}), tight));
    CHECK(near(norm<1>(x), list({std::sqrt(26), std::sqrt(72)}), tight));
    CHECK(near(logsumexp<0>(slice(x, all, 0)), single(std::log(std::exp(3) + std::exp(2))), tight));
    CHECK(same(trace(x), single(5)));
    CHECK(same(trace(tensor<double, 3>(counting({2, 2, 2}))), list({3, 11})));
}

TEST_CASE("sums of integers have 64 bits, and their means are double") {
    const auto bytes = tensor<std::uint8_t, 2>(oracle::filled({300, 301}, 255));
    STATIC_REQUIRE(has_elements<decltype(sum(bytes)), std::uint64_t>);
    STATIC_REQUIRE(has_elements<decltype(sum(bytes > 0)), std::int64_t>);
    STATIC_REQUIRE(has_elements<decltype(mean(bytes)), double>);
    STATIC_REQUIRE(has_elements<decltype(max(bytes)), std::uint8_t>);
    CHECK(same(sum<0>(bytes), oracle::filled({301}, 76500)));
    CHECK(same(sum(bytes > 0), single(90300)));
    CHECK(same(mean(bytes), single(255)));
    CHECK(same(prod(Array<int, 1>{1 << 20, 1 << 20}), single(0x1p40)));
    CHECK(same(var(Array<int, 1>{1, 2}), single(0.25)));
    const Array<std::int64_t, 1> close{(Index{1} << 60), (Index{1} << 60) + 1};
    CHECK(item(argmax(close)) == 1);
    CHECK(item(sum(close)) == (Index{1} << 61) + 1);
}

TEST_CASE("float sums do not stall along any axis") {
    const Index width = GENERATE(2, 301);
    Array<float, 2> x = ones<float>(shape(1025, width));
    slice(x, 0) = 0x1p24;
    CHECK(always(sum<0>(x), oracle::filled({width}, 16778240), {1e-5}));
    CHECK(always(sum<1>(eval(transpose(x))), oracle::filled({width}, 16778240), {1e-5}));
    CHECK(always(mean(full(shape(width, 10'000), 0.1F)), single(0.1F), {2e-6}));
    CHECK(near(slice(cumsum<0>(x), -1), oracle::filled({width}, 16778240), {1e-7}));
}

TEST_CASE("the variance is accurate far from zero") {
    const Index repeats = GENERATE(1, 100'000);
    const auto x = tensor<float, 2>(oracle::broadcast(list({10000, 10001, 10002}), {repeats, 3}));
    CHECK(always(var(x), single(2.0 / 3), {1e-6}));
    CHECK(always(var<1>(x), oracle::filled({repeats}, 2.0 / 3), {1e-6}));
    CHECK(always(var<0>(x), list({0, 0, 0})));
}

TEST_CASE("the first NaN is the greatest and the least element") {
    const Index n = GENERATE(4, 300'001);
    Array<float, 1> x = ones<float>(shape(n));
    x(n / 4) = x(n - 1) = std::numeric_limits<float>::quiet_NaN();
    x(n / 2) = 5;
    const Index first = n / 4;
    CHECK(always(max(x), single(not_a_number)));
    CHECK(always(min(x), single(not_a_number)));
    CHECK(always(argmax(x), single(static_cast<double>(first))));
    CHECK(always(argmin(x), single(static_cast<double>(first))));
    const Array<float, 2> columns = broadcast(expand_dims<1>(x), shape(n, 3));
    CHECK(always(max<0>(columns), oracle::filled({3}, not_a_number)));
    CHECK(always(argmax<0>(columns), oracle::filled({3}, static_cast<double>(first))));
}

TEST_CASE("of equal extremes the first wins") {
    const Index n = GENERATE(3, 300'001);
    const auto lowest = tensor<float, 1>(oracle::filled({n}, -infinity));
    CHECK(always(max(lowest), single(-infinity)));
    CHECK(always(argmax(lowest), single(0)));
    Array<float, 1> step(shape(n));
    const Index edge = n / 3;
    slice(step, range(edge, none)) = 1;
    CHECK(always(argmax(step), single(static_cast<double>(edge))));
    CHECK(always(argmin(flip(step)), single(static_cast<double>(n - edge))));
}

TEST_CASE("a reduction of nothing gives its identity, or throws if it has none") {
    const Array<float, 2> nothing(shape(0, 3));
    CHECK(same(sum<0>(nothing), list({0, 0, 0})));
    CHECK(same(prod(nothing), single(1)));
    CHECK(same(mean(nothing), single(not_a_number)));
    CHECK(same(var(nothing), single(not_a_number)));
    CHECK(same(var(Array<float, 1>{2}, Ddof{1}), single(not_a_number)));
    CHECK(same(any_of(nothing), single(0)));
    CHECK(same(all_of(nothing), single(1)));
    CHECK(same(logsumexp(nothing), single(-infinity)));
    CHECK(same(max<1>(nothing), list({})));
    CHECK(same(softmax<0>(nothing), plain(nothing)));
    CHECK(same(cumsum<0>(nothing), plain(nothing)));
    CHECK_THROWS_AS(max(nothing), ValueError);
    CHECK_THROWS_AS(min<0>(nothing), ValueError);
    CHECK_THROWS_AS(argmax(nothing), ValueError);
}

TEST_CASE("reduce folds by the user's function") {
    const Plain values = oracle::map(counting({301, 257}), [](double k) { return 6 * std::fmod(k, 11); });
    const auto x = tensor<int, 2>(values);
    const auto greater = [](int a, int b) { return std::max(a, b); };
    CHECK(always(weft::reduce<0>(greater, 0, x), oracle::reduce(values, {0}, oracle::max)));
    CHECK(always(weft::reduce<1>(greater, 0, x, keepdims), oracle::reduce(values, {1}, oracle::max, true)));
    CHECK(always(weft::reduce([](int a, int b) { return a | b; }, 0, x), single(62)));
}

TEST_CASE("scans run in order along their axis") {
    const Array<int, 2> x{{1, 2, 3}, {4, 5, 6}};
    CHECK(same(cumsum<1>(x), table({{1, 3, 6}, {4, 9, 15}})));
    CHECK(same(cumprod<0>(x), table({{1, 2, 3}, {4, 10, 18}})));
    CHECK(same(cumsum(transpose(x)), list({1, 5, 7, 12, 15, 21})));
    const auto digits = [](int previous, int digit) { return previous * 10 + digit; };
    CHECK(same(scan<1>(digits, 9, x), table({{91, 912, 9123}, {94, 945, 9456}})));
    CHECK(same(scan<-1>(digits, Array<int, 1>{7, 8}, x), table({{71, 712, 7123}, {84, 845, 8456}})));
    const auto filter = [](double previous, int input, double decay) { return previous * decay + input; };
    CHECK(same(scan<0>(filter, 2, x, Array<double, 1>{0.5, 1, 2}), table({{2, 4, 7}, {5, 9, 20}})));
    CHECK_THROWS_AS(scan<1>(digits, Array<int, 1>{7, 8, 9}, x), ShapeError);
    CHECK_THROWS_AS(scan<0>(filter, 2, x, Array<double, 1>{1, 2}), ShapeError);
    CHECK(always(cumsum<0>(ones<int>(shape(300'001))), counting({300'001}, 1)));
}

TEST_CASE("softmax and its relatives are safe for large values") {
    const Index rows = GENERATE(1, 20'000);
    const auto for_each_row = [&](const Line& row) { return oracle::broadcast(list(row), {rows, 3}); };
    const auto x = tensor<float, 2>(for_each_row({1000, 1001, -infinity}));
    CHECK(always(softmax<1>(x), for_each_row({0.268941, 0.731059, 0}), {0, 1e-6}));
    CHECK(always(log_softmax<-1>(x), for_each_row({-1.313262, -0.313262, -infinity}), {0, 1e-6}));
    CHECK(always(logsumexp<1>(x), oracle::filled({rows}, 1001.313262), {1e-7}));
    CHECK(
        same(logsumexp<1>(Array<float, 2>(tensor<float, 2>(table({{-infinity, -infinity}, {infinity, 0}})))),
             list({-infinity, infinity})));
}

TEST_CASE("layer_norm normalises the last axis, then scales and shifts it") {
    const Array<float, 2> x{{10001, 10003}, {8, 2}};
    CHECK(near(layer_norm(x, Array<float, 1>{1, 2}, Array<float, 1>{0, 10}, 0), table({{-1, 12}, {1, 8}}),
               {1e-6}));
    CHECK(near(layer_norm(x, 1, 0, 3), table({{-0.5, 0.5}, {std::sqrt(0.75), -std::sqrt(0.75)}}), {1e-6}));
    CHECK_THROWS_AS(layer_norm(x, Array<float, 1>(shape(3)), 0), ShapeError);
}

TEST_CASE("array_equal needs equal shapes, and allclose broadcasts") {
    const Array<double, 1> x{1, 100, infinity};
    CHECK(array_equal(x, x * 1));
    CHECK_FALSE(array_equal(x, x * 2));
    CHECK_FALSE(array_equal(x, expand_dims<0>(x)));
    CHECK_FALSE(array_equal(ones<double>(shape(1)), ones<double>(shape(2))));
    CHECK(allclose(x * 1.001, expand_dims<0>(x), 2e-3, 0));
    CHECK_FALSE(allclose(x * 1.001, x, 0, 2e-3));
    CHECK_FALSE(allclose(Array<double, 1>{1}, infinity));
    CHECK_FALSE(allclose(x * 0, x * 0));
    CHECK_THROWS_AS(allclose(x, Array<double, 1>{1, 2}), ShapeError);
}
