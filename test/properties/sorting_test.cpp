// The ways to sort and to number values that only some sizes reach: each gives what the standard library
// does.
#include <map>
#include <numeric>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

Line sorted(Line line) {
    std::ranges::stable_sort(line,
                             [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); });
    return line;
}

}  // namespace

TEMPLATE_TEST_CASE("short lines are sorted side by side, in any layout", "", std::int8_t, std::int16_t, float,
                   std::int64_t, double) {
    Draw draw(1);
    for (const Index length : {1, 2, 3, 5, 16, 17, 100, 257, 512, 513}) {
        const Index lines = draw.one_of({5, 16, 67, 130});
        CAPTURE(length, lines);
        const Plain values = draw.integers({lines, 2, length}, -100, 100);
        const Plain expected = oracle::along(values, 2, length, sorted);
        CHECK(always(sort<2>(tensor<TestType, 3>(values)), expected));
        CHECK(same(sort<0>(scattered<TestType, 3>(oracle::transpose(values, {2, 1, 0}), draw)),
                   oracle::transpose(expected, {2, 1, 0})));
    }
}

TEMPLATE_TEST_CASE("among such lines, zeros and NaNs keep their signs and their order", "", float, double) {
    Plain values = Draw(2).integers({70, 23});
    const double odd_one = GENERATE(-0.0, not_a_number, -not_a_number, -infinity);
    for (const std::size_t place : {0U, 900U, 1609U}) values.values[place] = odd_one;
    const Plain expected = oracle::along(values, 1, 23, sorted);
    const auto result = eval(sort(tensor<TestType, 2>(values)));
    CHECK(same(result, expected));
    CHECK(same(signbit(result), oracle::map(expected, [](double value) { return std::signbit(value); })));
}

TEMPLATE_TEST_CASE("so do many of both signs, in short lines and in long ones", "", float, double) {
    Draw draw(3);
    for (const Index length : {1, 2, 23, 700}) {
        CAPTURE(length);
        const Plain values = oracle::map(draw.integers({37, length}, -3, 3), [](double value) {
            return std::abs(value) == 3 ? std::copysign(not_a_number, value) : value == -2 ? -0.0 : value;
        });
        const Plain expected = oracle::along(values, 1, length, sorted);
        const auto result = eval(sort(tensor<TestType, 2>(values)));
        CHECK(same(result, expected));
        CHECK(same(signbit(result), oracle::map(expected, [](double value) { return std::signbit(value); })));
    }
}

TEMPLATE_TEST_CASE("a NaN is searched for before or after the NaNs that end a long vector", "", float,
                   double) {
    Draw draw(5);
    const Plain keys =
        oracle::map(draw.integers({3001}, 0, 120), [](double key) { return key > 105 ? not_a_number : key; });
    for (const Index numbers : {0, 1, 35, 36, 37, 99, 100}) {
        CAPTURE(numbers);
        const auto count = static_cast<double>(numbers);
        const auto edges = tensor<TestType, 1>(
            oracle::map(counting({100}), [&](double edge) { return edge < count ? edge : not_a_number; }));
        CHECK(same(searchsorted(edges, tensor<TestType, 1>(keys)),
                   oracle::map(keys, [&](double key) { return key < count ? key : count; })));
        CHECK(same(
            searchsorted(edges, tensor<TestType, 1>(keys), Side::right),
            oracle::map(keys, [&](double key) { return std::isnan(key) ? 100 : std::min(key + 1, count); })));
    }
}

TEMPLATE_TEST_CASE("the order of short lines is found side by side, and equal elements keep theirs", "",
                   std::int8_t, std::uint16_t, float, std::uint64_t, double) {
    Draw draw(4);
    for (const Index length : {1, 2, 3, 17, 24, 25, 48, 49, 96, 97, 128, 129, 512, 513}) {
        const Index lines = draw.one_of({5, 16, 67, 130}), winners = std::min<Index>(length, 2);
        CAPTURE(length, lines);
        Plain values = draw.integers({lines, length}, std::is_signed_v<TestType> ? -9 : 0, 9);
        if constexpr (std::floating_point<TestType>) {
            for (double& value : values.values) value = value == 9 ? not_a_number : value == 8 ? -0.0 : value;
        }
        const auto order = [&](Index wanted, bool falling) {
            return oracle::along(values, 1, wanted, [&](const Line& line) {
                Line places(line.size());
                std::iota(places.begin(), places.end(), 0.0);
                std::ranges::stable_sort(places, {}, [&](double place) {
                    const double value = line[static_cast<std::size_t>(place)];
                    return (std::isnan(value) ? infinity : value) * (falling ? -1 : 1);
                });
                return Line(places.begin(), places.begin() + wanted);
            });
        };
        CHECK(always(argsort(tensor<TestType, 2>(values)), order(length, false)));
        CHECK(same(argsort<0>(scattered<TestType, 2>(oracle::transpose(values, {1, 0}), draw)),
                   oracle::transpose(order(length, false), {1, 0})));
        CHECK(same(std::get<1>(topk(tensor<TestType, 2>(values), winners)), order(winners, true)));
    }
}

TEMPLATE_TEST_CASE("short lines are ordered by the last bits too, beside values far apart", "", std::int64_t,
                   double) {
    constexpr Index lines = 16, length = 100;
    const Plain steps = Draw(8).integers({lines, length}, 0, GENERATE(3, 1'000'000));
    Array<TestType, 2> values = tensor<TestType, 2>(steps) + TestType(Index{1} << 52);
    slice(values, all, 0) = std::numeric_limits<TestType>::lowest();
    const Array<Index, 2> order = argsort(values);
    for (Index line = 0; line < lines; ++line) {
        std::vector<Index> expected(length);
        std::iota(expected.begin(), expected.end(), 0);
        std::ranges::stable_sort(expected, {}, [&](Index place) { return values(line, place); });
        CHECK(std::ranges::equal(slice(order, line), expected));
    }
}

TEMPLATE_TEST_CASE("short lines are ordered where they hold both ends of their type", "", std::uint64_t,
                   std::int64_t, double) {
    using Limits = std::numeric_limits<TestType>;
    const TestType least = Limits::has_infinity ? TestType{} - Limits::infinity() : Limits::lowest();
    const TestType greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const bool is_greatest = GENERATE(false, true);
    Array<TestType, 2> values(shape(8, 32));
    values = is_greatest ? least : greatest;
    slice(values, all, 5) = is_greatest ? greatest : least;
    CHECK(item(all_of(slice(argsort(values), all, is_greatest ? -1 : 0) == 5)));
    CHECK(item(all_of(std::get<0>(topk(values, 20)) == narrow<1>(flip<1>(sort(values)), 0, 20))));
}

TEST_CASE("unique_inverse numbers few values and many, and each NaN by itself") {
    const Index spread = GENERATE(50, 5'000'000);
    Plain values = Draw(3).integers({600, 500}, -spread, spread);
    const bool has_nans = GENERATE(false, true);
    if (has_nans) values.values[7] = values.values[9000] = not_a_number;
    std::map<double, double> numbers;
    for (const double value : values.values) {
        if (!std::isnan(value)) numbers[value];
    }
    double count = 0;
    for (auto& [value, number] : numbers) number = count++;
    const auto [distinct, inverse] = unique_inverse(tensor<double, 2>(values));
    CHECK(same(inverse, oracle::map(values, [&](double value) {
                   return std::isnan(value) ? count++ : numbers[value];
               })));
    CHECK(same(take<0>(distinct, inverse), values));
    CHECK(static_cast<double>(distinct.size()) == count);
}

TEMPLATE_TEST_CASE("long lines of 16-bit integers are sorted by both their bytes", "", std::int16_t,
                   std::uint16_t) {
    using Limits = std::numeric_limits<TestType>;
    const Index length = GENERATE(33, 1000, 70'000);
    const Plain values = Draw(5).integers({length}, Limits::min(), Limits::max());
    CHECK(always(sort(tensor<TestType, 1>(values)), oracle::along(values, 0, length, sorted)));
}

TEMPLATE_TEST_CASE("places in a very short vector are those of the standard library, on either side", "",
                   std::int8_t, std::uint16_t, std::uint64_t, float, std::int64_t, double) {
    Draw draw(6);
    const auto before = [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
    const auto drawn = [&](Index count) {
        Plain values = draw.integers({count}, std::is_signed_v<TestType> ? -9 : 0, 9);
        if constexpr (std::floating_point<TestType>) {
            for (const auto& [from, to] :
                 {std::pair{9, not_a_number}, {8, -0.0}, {7, infinity}, {-9, -infinity}})
                std::ranges::replace(values.values, from, to);
        }
        return values;
    };
    for (const Index length : {0, 1, 2, 7, 16, 17, 32, 33}) {
        CAPTURE(length);
        Plain table = drawn(length);
        table.values = sorted(table.values);
        const Plain values = drawn(300);
        const Line& line = table.values;
        const auto places = [&](auto bound) {
            return oracle::map(values, [&](double value) {
                return static_cast<double>(bound(line, value, before) - line.begin());
            });
        };
        const auto a = scattered<TestType, 1>(table, draw), b = scattered<TestType, 1>(values, draw);
        CHECK(same(searchsorted(a, b), places(std::ranges::lower_bound)));
        CHECK(same(searchsorted(a, b, Side::right), places(std::ranges::upper_bound)));
        const Array<TestType, 3> short_rows = reshape(b, 5, 6, 10);
        CHECK(same(reshape(eval(searchsorted(a, short_rows)), 300), places(std::ranges::lower_bound)));
    }
}

TEMPLATE_TEST_CASE("a line that is in order, or nearly, is sorted like any other", "", std::int16_t, double) {
    const Index length = GENERATE(600, 70'000);
    Plain values = Draw(7).integers({length}, 0, GENERATE(0, 1000));
    values.values = sorted(values.values);
    if (GENERATE(false, true)) values.values.back() = -1;
    const Plain expected = oracle::along(values, 0, length, sorted);
    const auto a = tensor<TestType, 1>(values);
    CHECK(always(sort(a), expected));
    Plain order = values;
    std::iota(order.values.begin(), order.values.end(), 0.0);
    std::ranges::stable_sort(order.values, {},
                             [&](double k) { return values.values[static_cast<std::size_t>(k)]; });
    CHECK(same(argsort(a), order));
}

TEST_CASE("nothing is read of an empty vector that is searched") {
    const std::vector<double> nothing;
    CHECK(same(searchsorted(view(nothing), Array<double, 1>{-1, 0, 1}), list({0, 0, 0})));
}

TEMPLATE_TEST_CASE("labels that lie close together are ordered by counting, and keep their order", "",
                   std::int8_t, int, Index) {
    Draw draw(9);
    for (const Index length : {127, 128, 129, 300, 5000}) {
        Plain values = draw.integers({3, length}, -60, 60);
        // The last line is spread too widely, which shows only at its end.
        values.values.back() = sizeof(TestType) == 1 ? 127 : 1e6;
        const auto order = [&](Index count, double sign) {
            return oracle::along(values, 1, count, [&](Line line) {
                Line places(line.size());
                std::iota(places.begin(), places.end(), 0);
                std::ranges::stable_sort(places, {},
                                         [&](double k) { return sign * line[static_cast<std::size_t>(k)]; });
                places.resize(static_cast<std::size_t>(count));
                return places;
            });
        };
        const auto x = scattered<TestType, 2>(values, draw);
        CHECK(always(argsort(x), order(length, 1)));
        CHECK(same(std::get<1>(topk(x, length / 2)), order(length / 2, -1)));
    }
}

TEMPLATE_TEST_CASE("quantiles of long lines are those of the sorted lines, whatever the sample meets", "",
                   float, double, std::int32_t, std::uint64_t) {
    Draw draw(9);
    const auto quantile_of = [](double q) {
        return [q](const Line& given) {
            const Line line = sorted(given);
            const double place = q * static_cast<double>(line.size() - 1);
            const auto below = static_cast<std::size_t>(place);
            return line[below] +
                   (line[std::min(below + 1, line.size() - 1)] - line[below]) * (place - std::floor(place));
        };
    };
    // Among so many lines, a few samples miss.
    for (const Indices& extents : {Indices{1, 257}, {1500, 520}, {3, 1301}, {1, 70'001}}) {
        CAPTURE(extents);
        Plain values = draw.integers(extents, 0, draw.one_of({2, 1000, 1'000'000}));
        if (extents[0] == 3) std::ranges::sort(values.values);
        const auto x = tensor<TestType, 2>(values);
        CHECK(always(median<1>(x), oracle::reduce(values, {1}, quantile_of(0.5))));
        if (extents[0] > 3) continue;
        CHECK(same(median<0>(eval(transpose(x))), oracle::reduce(values, {1}, quantile_of(0.5))));
        for (const double q : {0.0, 0.001, 0.25, 0.9999, 1.0})
            CHECK(near(quantile<1>(x, q), oracle::reduce(values, {1}, quantile_of(q)), {1e-6}));
        const auto several = eval(quantile<1>(x, Array<double, 1>{0.5, 0.375}));
        CHECK(same(slice(several, 0), oracle::reduce(values, {1}, quantile_of(0.5))));
        CHECK(near(slice(several, 1), oracle::reduce(values, {1}, quantile_of(0.375)), {1e-6}));
    }
}

TEMPLATE_TEST_CASE("the median of a long line finds one NaN, and keeps the sign of a zero", "", float,
                   double) {
    Array<TestType, 1> x = arange<TestType>(-2000, 2001);
    CHECK(!std::signbit(item(median(x))));
    x(2000) = -TestType{0};
    CHECK(std::signbit(item(median(x))));
    x += 1;
    CHECK(item(median(x)) == 1);
    x(1234) = std::numeric_limits<TestType>::quiet_NaN();
    CHECK(std::isnan(item(median(x))));
}

TEMPLATE_TEST_CASE("many winners come in the order of a stable sort", "", std::int16_t, float, double) {
    Draw draw(10);
    for (const Index winners : {40, 100, 300, 600}) {
        CAPTURE(winners);
        const Plain values =
            draw.integers({winners == 100 ? 900 : 3, 601}, -9000, draw.one_of({-8000, 9000}));
        const Plain expected = oracle::along(values, 1, winners, [&](const Line& line) {
            Line places(line.size());
            std::iota(places.begin(), places.end(), 0.0);
            std::ranges::stable_sort(places, std::greater(),
                                     [&](double place) { return line[static_cast<std::size_t>(place)]; });
            return Line(places.begin(), places.begin() + winners);
        });
        CHECK(same(std::get<1>(topk(tensor<TestType, 2>(values), winners)), expected));
    }
}

TEMPLATE_TEST_CASE("one short line of any length is sorted, however many of its elements are equal", "",
                   float, std::int32_t, double) {
    Draw draw(11);
    for (Index length = 1; length <= 160; ++length) {
        CAPTURE(length);
        const Plain values = draw.integers({length}, -3, draw.one_of({-3, 3, 1000}));
        const Line rising = sorted(values.values);
        const auto x = tensor<TestType, 1>(values);
        CHECK(same(sort(x), oracle::list(rising)));
        CHECK(same(std::get<0>(topk(x, length / 8)),
                   oracle::list({rising.rbegin(), rising.rbegin() + length / 8})));
    }
}

TEST_CASE("the one greatest element is the first of a stable sort, with NaN and both zeros") {
    const Array<float, 2> x{{1, 7, 7, 2}, {-0.0F, 0, -1, 0}, {3, std::nanf(""), 9, std::nanf("")}};
    const auto [values, places] = topk(x, 1);
    CHECK(same(values, table({{7}, {0}, {not_a_number}})));
    CHECK(std::signbit(values(1, 0)));
    CHECK(same(places, table({{1}, {0}, {1}})));
    CHECK(same(std::get<1>(topk<0>(x, 1)), table({{2, 2, 2, 2}})));
    CHECK(same(std::get<1>(topk(x > 2, 1)), table({{1}, {0}, {0}})));
}
