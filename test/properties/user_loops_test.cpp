// `reduce` and `scan` by a user's function, at each length at which their loops take another way.
//
// This file is optimised, since only then are those loops vectorised.
#include <numeric>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

TEMPLATE_TEST_CASE("a user's reduce takes each element once, at any length", "", float, std::int64_t) {
    Draw draw(1);
    const auto plus = [](TestType a, TestType b) { return a + b; };
    const auto greater = [](TestType a, TestType b) { return a > b ? a : b; };
    Indices lengths(70);
    std::iota(lengths.begin(), lengths.end(), 1);
    lengths.insert(lengths.end(), {2047, 2048, 2049, 2063, 2079});
    for (const Index length : lengths) {
        CAPTURE(length);
        const Plain values = draw.integers({draw.one_of({1, 3, 9, 131}), length}, 1, 999);
        const auto x = tensor<TestType, 2>(values);
        CHECK(same(reduce<1>(plus, 0, x), oracle::reduce(values, {1}, oracle::sum)));
        CHECK(same(reduce<0>(plus, 0, x), oracle::reduce(values, {0}, oracle::sum)));
        CHECK(same(reduce<1>(greater, 0, x), oracle::reduce(values, {1}, oracle::max)));
        CHECK(same(reduce<0>(greater, 0, x), oracle::reduce(values, {0}, oracle::max)));
    }
}

TEST_CASE("a user's scan keeps the order of each line, however the lines lie") {
    Draw draw(2);
    const auto step = [](double previous, float value, std::int8_t offset) {
        return value - previous + offset;
    };
    const auto alternate = [](oracle::Line line) {
        double previous = 7;
        for (double& value : line) previous = value -= previous;
        return line;
    };
    for (int round = 0; round < 60; ++round) {
        const Indices extents{draw.one_of({1, 4, 7, 32, 33, 70}), draw.one_of({1, 4, 5, 16, 37, 300})};
        CAPTURE(extents);
        const Plain values = draw.integers(extents, -99, 99), offsets = draw.integers(extents);
        const auto check = [&](ArrayView<const float, 2> x, ArrayView<const std::int8_t, 2> y) {
            CHECK(same(scan<0>(step, 7.0, x, y), oracle::along(values + offsets, 0, extents[0], alternate)));
            CHECK(same(scan<1>(step, 7.0, x, y), oracle::along(values + offsets, 1, extents[1], alternate)));
        };
        check(tensor<float, 2>(values), tensor<std::int8_t, 2>(offsets));
        check(scattered<float, 2>(values, draw), scattered<std::int8_t, 2>(offsets, draw));
    }
}
