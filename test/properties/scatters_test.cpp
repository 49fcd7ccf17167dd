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
