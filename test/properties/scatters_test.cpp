// The ways to scatter that only some counts of indices reach: each gives what a plain loop does.
#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

/// Of matrices, along their first axis.
Plain scattered_by_loop(Plain into, const Plain& indices, const Plain& values,
                        double (*combine)(double, double)) {
    oracle::for_each_index(values.extents, [&](const Indices& at) {
        const Index row = (static_cast<Index>(indices.at({at[0]})) + into.extents[0]) % into.extents[0];
        double& element = into.values[static_cast<std::size_t>(row * into.extents[1] + at[1])];
        element = combine(element, values.at(at));
    });
    return into;
}

}  // namespace

TEMPLATE_TEST_CASE("crowded and spread out indices combine with what is there", "", std::int16_t, int, float,
                   double) {
    Draw draw(1);
    const Index places = GENERATE(7, 900, 50'000), width = GENERATE(1, 3);
    constexpr Index count = 40'000;
    const Plain before = draw.integers({places, width}), values = draw.integers({count, width}, -6, 6);
    const Plain indices = draw.integers({count}, draw.one_in(2) ? -places : 0, places - 1);
    const auto at = tensor<int, 1>(indices);
    const auto addends = scattered<TestType, 2>(values, draw);
    const auto check = [&](const auto& scatter, double (*combine)(double, double)) {
        const auto run = [&] {
            auto totals = tensor<TestType, 2>(before);
            scatter(totals);
            return plain(totals);
        };
        CHECK(compare_every_way(run, scattered_by_loop(before, indices, values, combine), {}));
    };
    check([&](auto& totals) { scatter_add(totals, at, addends); }, [](double a, double b) { return a + b; });
    check([&](auto& totals) { scatter_max(totals, at, addends); },
          [](double a, double b) { return std::max(a, b); });
    check([&](auto& totals) { scatter_min(totals, at, addends); },
          [](double a, double b) { return std::min(a, b); });
    check([&](auto& totals) { put(totals, at, addends); }, [](double, double b) { return b; });
}

TEST_CASE("elements of a table beyond the caches are taken and put, along a line and down short rows") {
    const Index width = GENERATE(1, 23), places = 5'000'000 / width, count = 300'000 / width;
    const Array<Index, 2> at =
        reshape(arange(count * width), shape(count, width)) * 7919 % (2 * places) - places;
    Array<float, 2> table(shape(places, width)), expected = table;
    const Array<float, 2> values = cast<float>(at % 100 + 101);
    for (Index k = 0; k < count; ++k) {
        for (Index column = 0; column < width; ++column)
            expected((at(k, column) + places) % places, column) = values(k, column);
    }
    put_along_axis<0>(table, at, values);
    CHECK(array_equal(table, expected));
    const Array<float, 2> taken = take_along_axis<0>(table, at);
    Index wrong = 0;
    for (Index k = 0; k < count; ++k) {
        for (Index column = 0; column < width; ++column)
            wrong += taken(k, column) != expected((at(k, column) + places) % places, column) ? 1 : 0;
    }
    CHECK(wrong == 0);
}

TEST_CASE("sums into a table beyond the caches have the same bits on any number of threads") {
    constexpr Index places = 6'000'000, count = 600'000;
    // The frequent index is under the limit of a plain sum in each thread's part, but not in all together.
    const Index period = GENERATE(3000, 3);
    const Array<Index, 1> at =
        where(arange(count) % period == 0, places - 1, arange(count) * 7919 % (places - 1));
    const auto sums_on = [&](int threads) {
        Array<float, 2> sums(shape(2, places));
        on_threads(threads, [&] {
            scatter_add(slice(sums, 0), at, 0.1F);
            slice(sums, 1) = bincount(at, places, 0.1F);
        });
        return sums;
    };
    const auto sums = sums_on(1);
    CHECK(array_equal(sums, sums_on(3)));
    CHECK(array_equal(slice(sums, 0), slice(sums, 1)));
    const Index repeats = count / period;
    CHECK(sums(0, places - 1) == Approx(double{0.1F} * static_cast<double>(repeats)).epsilon(2e-7));
    CHECK(item(sum(slice(sums, 0) == 0.1F)) == count - repeats);
}

TEST_CASE("a bad index among many leaves the destination as it was") {
    const Index places = GENERATE(5, 100'000);
    Array<Index, 1> indices = arange(100'000) % places;
    indices(99'990) = GENERATE(true, false) ? places : -places - 1;
    Array<float, 1> totals(shape(places));
    CHECK_THROWS_AS(scatter_add(totals, indices, 1), IndexError);
    indices(99'990) = -1;
    CHECK_THROWS_AS(scatter_add(totals, cast<std::uint64_t>(indices), 1), IndexError);
    CHECK_FALSE(item(any_of(totals)));
}

TEST_CASE("crowded indices keep the sign of a zero that they miss, and NaN, and may read their destination") {
    const Array<Index, 1> indices = arange(60'000) % 2;
    Array<float, 1> totals{1, std::nanf(""), -0.0F};
    scatter_add(totals, indices, slice(totals, 0));
    CHECK(same(totals, list({30'001, not_a_number, 0})));
    CHECK(std::signbit(totals(2)));
    Array<float, 1> zeros_of_each_sign{-0.0F, 0.0F};
    scatter_add(zeros_of_each_sign, indices, 0.0F);
    CHECK_FALSE(item(any_of(signbit(zeros_of_each_sign))));
    scatter_max(totals, indices, where(arange(60'000) == 59'998, std::nanf(""), 5.0F));
    CHECK(same(totals, list({not_a_number, not_a_number, 0})));
}

TEST_CASE("crowded indices leave alone the elements that they do not name") {
    const Array<Index, 1> indices = arange(60'000) % 2;
    constexpr std::uint32_t signalling = 0x7f800123;
    Array<float, 1> totals{0, 0, std::bit_cast<float>(signalling)};
    scatter_add(totals, indices, 1);
    scatter_min(totals, indices, 7);
    CHECK(totals(1) == 7);
    CHECK(std::bit_cast<std::uint32_t>(totals(2)) == signalling);
}

TEST_CASE("scatter_add is careful where one index among many others comes often") {
    constexpr Index count = 400'000;
    Array<Index, 1> indices = arange(count);
    slice(indices, range(none, none, 2)) = 0;
    Array<float, 1> totals(shape(count));
    scatter_add(totals, indices, 0.1F);
    CHECK(totals(0) == Approx(double{0.1F} * count / 2).epsilon(1e-6));
}
