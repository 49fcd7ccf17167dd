// Axes that adjoin are merged, and short rows under a bias are stacked. Neither shows in a result.
#include <algorithm>
#include <numeric>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

bool is_merged(const Explanation& plan) { return plan.text.find("axes are merged") != std::string::npos; }

/// Enough elements for a plan, with some axes of extent 1.
Indices large_extents(Draw& draw) {
    Indices extents{draw.between(1, 5), draw.between(1, 9), draw.between(1, 3), draw.between(1, 20)};
    extents[static_cast<std::size_t>(draw.between(0, 3))] *= 20'000 / oracle::size_of(extents) + 1;
    return extents;
}

Line summed_up(Line line) {
    std::partial_sum(line.begin(), line.end(), line.begin());
    return line;
}

Line sorted(Line line) {
    std::ranges::sort(line);
    return line;
}

template <Index Axis>
void check_along(Draw& draw) {
    const Plain values = draw.integers(large_extents(draw));
    const Index length = values.extent(Axis);
    auto dense = tensor<float, 4>(values);
    const ArrayView<float, 4> x = draw.one_in(4) ? scattered<float, 4>(values, draw) : view(dense);
    CAPTURE(Axis, values.extents, x.strides());
    const Plain peaks = oracle::reduce(values, {Axis}, oracle::max, true);
    CHECK(always(x - max<Axis>(x, keepdims), values - peaks));
    CHECK(always(softmax<Axis>(x), oracle::softmax(values, Axis), {1e-5}));
    CHECK(always(argmax<Axis>(x), oracle::reduce(values, {Axis}, oracle::argmax)));
    CHECK(
        always(cumsum<Axis>(x + 1) * x, oracle::along(values + single(1), Axis, length, summed_up) * values));
    CHECK(always(sort<Axis>(x) - x, oracle::along(values, Axis, length, sorted) - values));
    const Plain indices = draw.integers({5}, 0, length - 1);
    CHECK(always(take<Axis>(x, tensor<Index, 1>(indices)) + 1,
                 oracle::take(values, Axis, indices) + single(1)));

    const auto destination = scattered<float, 4>(values, draw);
    destination = cumsum<Axis>(x);
    CHECK(same(destination, oracle::along(values, Axis, length, summed_up)));
    x -= max<Axis>(x, keepdims);
    CHECK(same(x, values - peaks));
}

}  // namespace

TEST_CASE("work along one of four axes is right, whichever of the others merge") {
    Draw draw(GENERATE(Catch::Generators::range(0, 6)));
    check_along<0>(draw);
    check_along<1>(draw);
    check_along<2>(draw);
    check_along<3>(draw);
}

TEST_CASE("merged inner axes and the merged rows of a product keep their order") {
    Draw draw(GENERATE(Catch::Generators::range(0, 8)));
    const Plain values = draw.integers(large_extents(draw), -100, 100);
    const auto x = tensor<double, 4>(values);
    CAPTURE(values.extents);
    CHECK(always(argmin(x), oracle::reduce(values, {0, 1, 2, 3}, oracle::argmin)));
    CHECK(always(argmin<1, 2>(x), oracle::reduce(values, {1, 2}, oracle::argmin)));
    CHECK(always(sum<0, 1, 3>(x), oracle::reduce(values, {0, 1, 3}, oracle::sum)));
    const Plain weights = draw.integers({values.extent(3), 3}), bias = draw.integers({3});
    CHECK(always(relu(matmul(x, tensor<double, 2>(weights)) + tensor<double, 1>(bias)),
                 oracle::relu(oracle::matmul(values, weights) + bias)));
}

TEST_CASE("a map is merged in the order of its destination, and its positions stay in theirs") {
    const Plain values = Draw(1).integers({30, 20, 25}), turned = oracle::transpose(values, {2, 0, 1});
    const auto x = tensor<double, 3>(values);
    auto y = x;
    const auto destination = transpose<2, 0, 1>(y);
    CHECK(is_merged(explain(destination, transpose<2, 0, 1>(x) * 2)));
    destination += transpose<2, 0, 1>(x) * reshape(arange<double>(x.size()), 25, 30, 20);
    CHECK(same(destination, turned + turned * counting({25, 30, 20})));
}

TEST_CASE("axes merge only where that parts no stages") {
    const Array<float, 3> x(shape(100, 60, 70));
    Array<float, 3> y(x.shape());
    Array<float, 2> totals(shape(100, 60));
    CHECK(is_merged(explain(softmax(x))));
    CHECK(is_one_loop(softmax(x)));
    CHECK_FALSE(is_merged(explain(softmax<1>(x))));
    CHECK(is_one_loop(slice(cumsum<2>(x), all, range(1, none)) * 2));
    CHECK(is_one_loop(sum<1>(reshape(cache(exp(x)), 100, -1))));
    CHECK(explain(into(y, totals), x * 2, sum<2>(x)).loops == 1);
}

TEST_CASE("results in another order than their operands still share a loop") {
    const Array<float, 3> x(shape(100, 60, 70));
    Array<float, 3> y(shape(70, 60, 100));
    Array<float, 2> totals(shape(100, 60));
    CHECK(explain(into(transpose(y), totals), x * 2, sum<2>(x)).loops == 1);

    const auto source = tensor<float, 3>(counting({70, 60, 100}));
    auto z = y;
    const auto turned = transpose(source);
    CHECK(is_merged(explain(into(transpose(y), transpose(z)), turned * 2, turned + 1)));
    assign(into(transpose(y), transpose(z)), turned * 2, turned + 1);
    CHECK(same(y, counting({70, 60, 100}) * single(2)));
    CHECK(same(z, counting({70, 60, 100}) + single(1)));
}

TEMPLATE_TEST_CASE("short rows under a repeated one are each computed once, up to the last", "", std::int8_t,
                   float, double) {
    Draw draw(GENERATE(Catch::Generators::range(0, 12)));
    const Index columns = draw.one_of({2, 3, 7, 16, 23, 64, 100, 127, 255}), batch = draw.between(1, 3);
    const Indices extents{batch, draw.between(13'000, 40'000) / columns, columns};
    const Plain values = draw.integers(extents), bias = draw.integers({draw.one_of({1, batch}), 1, columns}),
                gain = draw.integers({columns});
    auto x = tensor<TestType, 3>(values);
    const auto b = scattered<TestType, 3>(bias, draw);
    const auto g = scattered<TestType, 1>(gain, draw);
    CAPTURE(extents, bias.extents);
    CHECK(always((x + b) * g + b, (values + bias) * gain + bias));
    CHECK(always(x > b, oracle::zip(values, bias, std::greater())));
    CHECK(always(broadcast(b, x.shape()), oracle::broadcast(bias, extents)));

    const Index rows = extents[1] - 1;
    narrow<1>(x, 0, rows) += b;
    CHECK(same(x, oracle::concatenate(
                      {oracle::stepped(values, 1, 0, rows) + bias, oracle::stepped(values, 1, rows, 1)}, 1)));
}
