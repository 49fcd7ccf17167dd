// Reductions to one result, whose blocks are several rows or the runs of one long row.
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

/// Short rows, or a few that are longer than a run of any instruction set.
Indices draw_extents(Draw& draw) {
    if (draw.one_in(3)) return {draw.between(1, 3), draw.between(4000, 21'000)};
    return {draw.between(2, 700), draw.one_of({3, 17, 40, 64, 65, 100, 257})};
}

}  // namespace

TEMPLATE_TEST_CASE("the totals of a matrix, and of a part of its columns, are those of plain loops", "",
                   float, double) {
    Draw draw(5);
    for (int round = 0; round < 40; ++round) {
        const Indices extents = draw_extents(draw);
        const Index first = draw.between(0, 1);
        CAPTURE(extents, first);
        const auto whole = tensor<TestType, 2>(draw.integers(extents, -99, 99));
        const auto x = slice(whole, all, range(first, none));
        const Plain values = plain(x);
        const auto total = [&](const auto& function) { return oracle::reduce(values, {0, 1}, function); };
        CHECK(same(sum(x), total(oracle::sum)));
        CHECK(same(reduce(std::plus<>(), TestType{0}, x), total(oracle::sum)));
        CHECK(same(max(x), total(oracle::max)));
        CHECK(same(argmax(x), total(oracle::argmax)));  // the first of many
        CHECK(near(var(x), total(oracle::var), {1e-5}));
    }
}

TEST_CASE("a total reads a broadcast row, column and scalar in every block") {
    Draw draw(6);
    for (int round = 0; round < 40; ++round) {
        const Indices extents = draw_extents(draw);
        CAPTURE(extents);
        const auto x = tensor<float, 2>(draw.integers(extents));
        const auto row = tensor<float, 1>(draw.integers({extents[1]}));
        const auto column = tensor<float, 2>(draw.integers({extents[0], 1}));
        const Tensor<float> three(3);
        double weighted = 0, tripled = 0;
        for (Index i = 0; i < extents[0]; ++i) {
            for (Index j = 0; j < extents[1]; ++j) {
                weighted += x(i, j) * row(j) + column(i, 0);
                tripled += 3 * x(i, j);
            }
        }
        CHECK(same(sum(x * row + column), single(weighted)));
        CHECK(same(sum(x * three), single(tripled)));
    }
}

TEST_CASE("a search of several rows at once finds one element anywhere") {
    Draw draw(7);
    for (int round = 0; round < 60; ++round) {
        const Indices extents = draw_extents(draw);
        Array<float, 2> x = zeros<float>(as_shape<2>(extents));
        const Array<float, 1> limits = ones<float>(shape(extents[1]));
        CHECK(!item(any_of(x > limits)));
        const Index i = draw.between(0, extents[0] - 1), j = draw.between(0, extents[1] - 1);
        CAPTURE(extents, i, j);
        x(i, j) = 2;
        CHECK(item(any_of(x > limits)));
        CHECK(!item(all_of(x < limits)));
    }
}

TEMPLATE_TEST_CASE("argmin and argmax down any number of columns find the first extreme, or the first NaN",
                   "", std::int8_t, float, double) {
    Draw draw(GENERATE(Catch::Generators::range(0, 24)));
    const Index rows = draw.one_of({2, 9, 300}), columns = draw.between(1, 450 / Index{sizeof(TestType)});
    CAPTURE(rows, columns);
    Plain values = draw.integers({rows, columns}, -20, 20), least = counting({columns}), greatest = least;
    for (double& value : values.values) {
        if (std::floating_point<TestType> && draw.one_in(2 * rows))
            value = std::numeric_limits<double>::quiet_NaN();
    }
    const auto x = tensor<TestType, 2>(values);
    for (Index column = 0; column < columns; ++column) {
        Index low = 0, high = 0;
        for (Index row = 1; row < rows && !std::isnan(x(low, column)); ++row) {
            const TestType value = x(row, column);
            if (std::isnan(value) || value < x(low, column)) low = row;
            if (std::isnan(value) || value > x(high, column)) high = row;
        }
        least.values.data()[column] = static_cast<double>(low);
        greatest.values.data()[column] = static_cast<double>(high);
    }
    CHECK(always(argmin<0>(x), least));
    CHECK(always(argmax<0>(x), greatest));
}

TEST_CASE("running sums of short rows are right beyond the caches") {
    constexpr Index rows = 50'003, columns = 67;
    const auto x = eval(reshape(arange(rows * columns) % 1000, rows, columns));
    const auto sums = eval(cumsum<1>(x));
    Index wrong = 0;
    for (Index k = 0, total = 0; k < x.size(); ++k) {
        total = (k % columns == 0 ? 0 : total) + k % 1000;
        wrong += sums.data()[k] != total;
    }
    CHECK(wrong == 0);
}
