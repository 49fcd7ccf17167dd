// `isin` by each of its ways: comparing with all members, a table of bits, and a search.
#include <set>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

Plain among(const Plain& values, const Plain& members) {
    const std::set<double> set(members.values.begin(), members.values.end());
    return oracle::map(values, [&](double value) { return set.contains(value) ? 1 : 0; });
}

}  // namespace

TEMPLATE_TEST_CASE("isin finds the members of sets of any size and spread, in any layout", "", std::int8_t,
                   std::uint16_t, std::int32_t, std::int64_t, float16, float, double) {
    Draw draw(1);
    constexpr Index lowest = std::is_unsigned_v<TestType> ? 0 : -120;
    constexpr Index reach = sizeof(TestType) == 1 ? 120 : 2000;
    for (const Index count : {0, 1, 5, 24, 25, 48, 49, 97, 193, 700}) {
        // Wide integers this far apart get no table of bits.
        const Plain step = single(sizeof(TestType) >= 4 && draw.one_in(2) ? 4096 : 1);
        const Plain members = draw.integers({count}, lowest + 9, reach - 9) * step;
        const Plain values =
            draw.integers({draw.one_of({3, 70}), draw.one_of({2, 67, 300})}, lowest, reach) * step;
        CAPTURE(count, step.values, values.extents);
        const auto set = scattered<TestType, 1>(members, draw);
        const auto x = tensor<TestType, 2>(values);
        const Plain expected = among(values, members);
        CHECK(always(isin(x, set), expected));
        CHECK(same(isin(scattered<TestType, 2>(values, draw), set), expected));
        CHECK(same(isin(broadcast(narrow<1>(x, 0, 1), x.shape()), set),
                   oracle::broadcast(oracle::stepped(expected, 1, 0, 1), values.extents)));
    }
}

TEMPLATE_TEST_CASE("isin tells apart the ends of a type, and the neighbours of its members", "", std::int16_t,
                   std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
    constexpr TestType least = std::numeric_limits<TestType>::min(),
                       most = std::numeric_limits<TestType>::max();
    const Array<TestType, 1> x{least,      least + 1,  least + 299, least + 300,
                               most - 300, most - 299, most - 1,    most};
    const Array<TestType, 1> steps = cast<TestType>(arange(299));
    const Array<TestType, 1> low = steps + TestType{least + 1}, high = TestType{most - 1} - steps;
    CHECK(same(isin(x, low), list({0, 1, 1, 0, 0, 0, 0, 0})));
    CHECK(same(isin(x, high), list({0, 0, 0, 0, 0, 1, 1, 0})));
    CHECK(same(isin(x, concatenate(low, high)), list({0, 1, 1, 0, 0, 1, 1, 0})));
}

TEST_CASE("isin never finds NaN, and takes the two zeros for one") {
    const Array<double, 1> x{not_a_number, -0.0, 0.0, infinity, -infinity, 2.5};
    for (const Index others : {0, 500}) {
        const Array<double, 1> members =
            concatenate(Array<double, 1>{-0.0, not_a_number, infinity}, arange<double>(3, 3 + others));
        CHECK(same(isin(x, members), list({0, 1, 1, 1, 0, 0})));
    }
}

TEST_CASE("isin of many tiles sees new members at each evaluation, and takes truths") {
    const Array<std::int32_t, 1> x = cast<std::int32_t>(arange(300'000));
    Array<std::int32_t, 1> members = cast<std::int32_t>(arange(1000) * 7);
    const auto found = count_nonzero(isin(x, members));
    CHECK(item(found) == 1000);
    members += 300'000 - 70;
    CHECK(item(found) == 10);
    for (const Index count : {1, 400}) CHECK(array_equal(isin(x > 5, full(shape(count), false)), x <= 5));
}
