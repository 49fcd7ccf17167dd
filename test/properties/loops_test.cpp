// Element-wise work, views, assignments and reductions over random shapes and layouts.
//
// This file is optimised, as users' files are. A failure prints the seed that repeats it.
#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

/// A range that selects `count` indices of an axis, and the same in the oracle's terms.
struct Stepping {
    Index start = 0;
    Index count = 0;
    Index step = 1;

    Stepping(Draw& draw, Index extent, Index length) : count(length) {
        const Index spacing = count > 1 && draw.one_in(3) ? draw.between(1, (extent - 1) / (count - 1)) : 1;
        const Index span = count == 0 ? 0 : (count - 1) * spacing + 1;
        const bool backwards = count > 0 && draw.one_in(4);
        start = draw.between(0, extent - span) + (backwards ? span - 1 : 0);
        step = backwards ? -spacing : spacing;
    }
    auto as_range() const {
        const Index stop = start + count * step;
        return stop < 0 ? range(start, none, step) : range(start, stop, step);
    }
    Plain of(const Plain& x, Index axis) const { return oracle::stepped(x, axis, start, count, step); }
};

}  // namespace

TEMPLATE_TEST_CASE("a copy is right between any two layouts", "", std::uint8_t, bfloat16, float, double) {
    for (int seed = 0; seed < 60; ++seed) {
        Draw draw(seed);
        const Plain values = draw.integers(draw.extents(4, 100'000), 0, 98);
        const auto source = scattered<TestType, 4>(values, draw);
        const auto destination = scattered<TestType, 4>(oracle::filled(values.extents, 0), draw);
        CAPTURE(seed, values.extents, source.strides(), destination.strides());
        destination = source;
        REQUIRE(same(destination, values));
    }
}

TEST_CASE("element-wise work is right under any broadcast, transposition and slice") {
    for (int seed = 0; seed < 120; ++seed) {
        Draw draw(seed);
        const Indices extents = draw.extents(3, 100'000);
        const Plain a = draw.integers(extents);
        const Plain b = draw.integers(draw.thinned(extents));
        const Plain c = draw.integers(draw.thinned({extents[1], extents[2]}));
        const auto x = scattered<float, 3>(a, draw);
        const auto y = scattered<std::int8_t, 3>(b, draw);
        const auto z = scattered<float16, 2>(c, draw);
        const Indices axes = draw.permutation(3);
        const Plain whole = oracle::transpose(oracle::relu(a * b) - c, axes);
        const Stepping rows(draw, whole.extent(0), whole.extent(0) / draw.between(1, 2));
        const Stepping columns(draw, whole.extent(2), whole.extent(2) / draw.between(1, 2));
        CAPTURE(seed, extents, axes);
        REQUIRE(always(slice(transpose(where(x * y > 0, x * y, 0) - z, as_array<3>(axes)), rows.as_range(),
                             all, columns.as_range()),
                       columns.of(rows.of(whole, 0), 2)));
    }
}

TEST_CASE(
    "an assignment between any two windows of one array reads the old values, and writes only its own") {
    for (int seed = 0; seed < 200; ++seed) {
        Draw draw(seed);
        const Indices extents = draw.extents(2, 100'000, 1);
        const bool transposed = draw.one_in(4);
        const Index side = std::min(extents[0], extents[1]);
        const Index height = draw.between(1, transposed ? side : extents[0]);
        const Index width = draw.between(1, transposed ? side : extents[1]);
        const Stepping to_rows(draw, extents[0], height);
        const Stepping to_columns(draw, extents[1], width);
        const Stepping rows =
            !transposed && draw.one_in(3) ? to_rows : Stepping(draw, extents[0], transposed ? width : height);
        const Stepping columns = !transposed && draw.one_in(3)
                                     ? to_columns
                                     : Stepping(draw, extents[1], transposed ? height : width);
        const Indices axes = transposed ? Indices{1, 0} : Indices{0, 1};

        const Plain before = counting(extents);
        const Plain addends = oracle::transpose(columns.of(rows.of(before, 0), 1), axes);
        const Plain places = to_columns.of(to_rows.of(before, 0), 1);
        Plain expected = before;
        for (std::size_t k = 0; k < places.values.size(); ++k) {
            expected.values[static_cast<std::size_t>(places.values[k])] += addends.values[k];
        }
        const auto m = scattered<int, 2>(before, draw);
        slice(m, to_rows.as_range(), to_columns.as_range()) +=
            transpose(slice(m, rows.as_range(), columns.as_range()), as_array<2>(axes));
        CAPTURE(seed, extents, m.strides());
        REQUIRE(same(m, expected));
    }
}

TEMPLATE_TEST_CASE("reductions are right over any axes of any layout", "", float, std::int16_t) {
    for (int seed = 0; seed < 70; ++seed) {
        Draw draw(seed);
        const Indices extents = draw.extents(4, 100'000);
        const Plain values =
            std::integral<TestType> ? draw.integers(extents, -99, 98) : draw.fractions(extents);
        const auto x = scattered<TestType, 4>(values, draw);
        const Indices order = draw.permutation(4);
        const Indices one{order[0]};
        const Indices two{order[0], order[1]};
        const Indices three{order[0], order[1], order[2]};
        CAPTURE(seed, extents, x.strides(), order);
        const Plain squares = values * values;
        REQUIRE(always(sum(x * x, as_array<1>(one)), oracle::reduce(squares, one, oracle::sum), {2e-6}));
        REQUIRE(always(sum(x * x, as_array<3>(three), keepdims),
                       oracle::reduce(squares, three, oracle::sum, true), {2e-6}));
        REQUIRE(always(var(x, as_array<2>(two)), oracle::reduce(values, two, oracle::var), {2e-6, 1e-7}));
        if (x.size() == 0) continue;
        REQUIRE(always(max(x, as_array<2>(two)), oracle::reduce(values, two, oracle::max)));
        REQUIRE(always(argmin(x, as_array<1>(one)), oracle::reduce(values, one, oracle::argmin)));
        REQUIRE(always(argmax(x), single(oracle::argmax(values.values))));
    }
}

TEMPLATE_TEST_CASE("the end of a row is right at any length, also where the result is an operand", "",
                   std::int8_t, float16, float) {
    Draw draw(1);
    for (Index length = 1; length < 140; length += length < 40 ? 1 : 9) {
        CAPTURE(length);
        const Plain values = draw.integers({60'000 / length, length}), row = draw.integers({length});
        auto x = tensor<TestType, 2>(values);
        const auto addends = tensor<TestType, 1>(row);
        const Plain expected = values + values + row;
        CHECK(same(x + x + addends, expected));
        x = x + x + addends;
        CHECK(same(x, expected));
        CHECK(same(max<1>(x), oracle::reduce(expected, {1}, oracle::max)));
    }
}

TEST_CASE("a user's function is right with constant operands, and rounds as it does by itself") {
    Draw draw(2);
    for (const Index length : {1, 15, 16, 17, 700}) {
        const Plain values = draw.fractions({33, length}), column = draw.fractions({33, 1});
        const auto x = tensor<float, 2>(values), y = tensor<float, 2>(column);
        CHECK(always(
            elementwise([](float a, float b) { return a - b; }, x, y),
            oracle::zip(values, column, [](double a, double b) { return static_cast<float>(a - b); })));
#if defined(__x86_64__) && !defined(__FMA__)
        CHECK(same(elementwise([](float a, float b) { return a * b + b; }, x, y),
                   oracle::zip(values, column, [](double a, double b) {
                       return static_cast<float>(a * b) + static_cast<float>(b);
                   })));
#endif
        CHECK(always(reduce<1>([](float a, float b) { return a < b ? b : a; }, -1, x),
                     oracle::reduce(values, {1}, oracle::max)));
    }
}

TEST_CASE("32-bit integers divide exactly by one divisor for all") {
    constexpr int least = std::numeric_limits<int>::min(), most = std::numeric_limits<int>::max();
    for (const int divisor : {1, -1, 0, 3, -7, 49, 46341, most, least}) {
        CAPTURE(divisor);
        // The extremes, and the multiples nearest to them with their neighbours.
        Plain values = list({least, least + 1.0, -1, 0, 1, most - 1.0, most});
        const double size = std::abs(static_cast<double>(divisor)) + (divisor == 0 ? 1 : 0);
        for (const double end : {least + 1.0, -5e5, 5e5, most - 1.0}) {
            for (const double offset : {-1, 0, 1})
                values.values.push_back(std::trunc(end / size) * size + offset);
        }
        values.extents = {std::ssize(values.values)};
        CHECK(same(tensor<int, 1>(values) / divisor, oracle::map(values, [&](double value) {
                       return divisor == 0 ? 0 : static_cast<int>(static_cast<Index>(value) / divisor);
                   })));
    }
}

TEST_CASE("unsigned 64-bit integers are divided downwards") {
    Draw draw(1);
    const Plain a = draw.integers({37}, 0, Index{1} << 52), b = draw.integers({37}, 1, 9);
    CHECK(same(floor_divide(tensor<std::uint64_t, 1>(a), tensor<std::uint64_t, 1>(b)),
               oracle::zip(a, b, [](double x, double y) { return (x - std::fmod(x, y)) / y; })));
}

TEST_CASE("a formula of many operands is right, with or without one that is constant along its rows") {
    Draw draw(2);
    const Index columns = GENERATE(7, 16, 45, 1301), rows = columns > 1000 ? 120 : 9;
    const bool has_constant = GENERATE(false, true);
    const Plain values = draw.integers({rows, columns + 9}),
                last = draw.integers({rows, has_constant ? 1 : columns});
    const auto x = tensor<double, 2>(values);
    const auto y = tensor<std::int8_t, 2>(last);
    const auto at = [&](Index k) { return narrow<1>(x, k, columns); };
    const auto e = at(0) + at(1) + at(2) + at(3) + at(4) + at(5) + at(6) + at(7) + at(8) + y;
    Plain expected = last;
    for (Index k = 0; k < 9; ++k) expected = expected + oracle::stepped(values, 1, k, columns);
    CHECK(same(e, expected));
    CHECK(same(sum<1>(e), oracle::reduce(expected, {1}, oracle::sum)));
}

TEMPLATE_TEST_CASE("a stencil is right on rows of any length, also added to its result", "", std::int8_t,
                   float16, float, double) {
    Draw draw(3);
    for (Index length = 1; length < 600; length += length < 34 ? 1 : length / 3) {
        CAPTURE(length);
        const Plain values = draw.integers({5, length + 2}), before = draw.integers({3, length + 2});
        const auto u = tensor<TestType, 2>(values);
        const auto at = [&](Index i, Index j) { return narrow<1>(narrow<0>(u, i, 3), j, length); };
        const auto expected_at = [&](Index i, Index j) {
            return oracle::stepped(oracle::stepped(values, 0, i, 3), 1, j, length);
        };
        const auto e = at(0, 1) + at(2, 1) - at(1, 0) - at(1, 2);
        const Plain expected = expected_at(0, 1) + expected_at(2, 1) - expected_at(1, 0) - expected_at(1, 2);
        CHECK(same(e, expected));
        auto y = tensor<TestType, 2>(before);
        narrow<1>(y, 1, length) += e;
        CHECK(same(narrow<1>(y, 1, length), oracle::stepped(before, 1, 1, length) + expected));
        CHECK(same(slice(y, all, range(0, none, length + 1)), oracle::stepped(before, 1, 0, 2, length + 1)));
    }
}

TEST_CASE("costly functions of floats have the same bits beside 64-bit values") {
    Draw draw(1);
    for (const Index count : {3, 8, 13, 37, 1000}) {
        const auto x = tensor<float, 1>(draw.fractions({count}));
        const auto labels = tensor<Index, 1>(draw.integers({count}));
        const auto costly = sqrt(exp(x)) / (2 + sin(x));
        const Plain alone = plain(costly);
        CHECK(same(where(labels < 9, costly, 0), alone));
        CHECK(item(max(where(labels < 9, costly, 0))) == oracle::max(alone.values));
    }
}

TEMPLATE_TEST_CASE("integers change their width beside 64-bit values as they do alone", "", std::int8_t,
                   std::uint8_t, std::int16_t, std::uint32_t) {
    const Plain values = Draw(1).integers({45}, -70'000, 70'000);
    const auto wide = tensor<Index, 1>(values);
    const auto narrow = cast<TestType>(cast<int>(wide));
    const Plain wrapped =
        oracle::map(values, [](double v) { return static_cast<TestType>(static_cast<Index>(v)); });
    CHECK(same(cast<double>(narrow), wrapped));
    CHECK(same(cast<std::uint16_t>(narrow) + wide, values + oracle::map(wrapped, [](double v) {
                                                       return static_cast<std::uint16_t>(
                                                           static_cast<Index>(v));
                                                   })));
}

TEST_CASE("sums of truths and of narrow integers do not overflow on the way") {
    for (const Index count : {5, 1024, 2049, 70'001}) {
        const Array<std::uint16_t, 1> greatest = full(shape(count), std::uint16_t{65'535});
        const Array<std::int8_t, 1> least = full(shape(count), std::int8_t{-128});
        CHECK(item(sum(greatest)) == 65'535 * static_cast<std::uint64_t>(count));
        CHECK(item(sum(least)) == -128 * count);
        CHECK(item(mean(least)) == -128);
        CHECK(item(count_nonzero(least)) == count);
        CHECK(item(sum(arange(count) % 2 == 1)) == count / 2);
    }
}
