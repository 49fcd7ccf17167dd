// Folds over small windows of every element type, whose values lie along the results or across them.
#include <numeric>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

Plain over_windows(const Plain& x, Index height, Index width,
                   const std::function<double(const Line&)>& fold) {
    return oracle::tabulate({x.extent(0) - height + 1, x.extent(1) - width + 1}, [&](const Indices& at) {
        Line taps;
        for (Index k = 0; k < height * width; ++k)
            taps.push_back(x.at({at[0] + k / width, at[1] + k % width}));
        return fold(taps);
    });
}

}  // namespace

TEMPLATE_TEST_CASE("small windows are summed and searched, whichever way their values lie", "", bool,
                   std::int8_t, std::uint8_t, std::int16_t, std::uint32_t, std::int64_t, float16, float,
                   double) {
    Draw draw(1);
    // Sums of these leave the range of a narrow type.
    constexpr Index most = std::same_as<TestType, bool>                               ? 1
                           : sizeof(TestType) == 1 || std::same_as<TestType, float16> ? 127
                                                                                      : 32'767;
    constexpr Index least = std::is_unsigned_v<TestType> ? 0 : -most - 1;
    for (const Indices& extents : {Indices{9, 12}, {10, 75}, {40, 139}, {141, 30}}) {
        const Index height = draw.one_of({2, 3, 8}), width = draw.one_of({2, 3, 8});
        CAPTURE(extents, height, width);
        const Plain values = draw.integers(extents, least, most);
        const auto check = [&](ArrayView<const TestType, 2> x) {
            const auto windows = sliding_window<0, 1>(x, {height, width});
            using Sum = typename decltype(sum(windows))::value_type;
            const auto rounded_sum = [](const Line& taps) {
                return static_cast<double>(static_cast<Sum>(oracle::sum(taps)));
            };
            CHECK(same(sum<2, 3>(windows), over_windows(values, height, width, rounded_sum)));
            CHECK(same(max<2, 3>(windows), over_windows(values, height, width, oracle::max)));
            CHECK(same(min<2, 3>(windows), over_windows(values, height, width, oracle::min)));
            CHECK(same(argmax<2, 3>(windows), over_windows(values, height, width, oracle::argmax)));
            if constexpr (std::integral<TestType>)
                CHECK(same(mean<2, 3>(windows), over_windows(values, height, width, oracle::mean)));
        };
        check(tensor<TestType, 2>(values));
        check(transpose(tensor<TestType, 2>(oracle::transpose(values, {1, 0}))));
        check(scattered<TestType, 2>(values, draw));
    }
}

TEST_CASE("windows of the greatest bytes, of truths and of converted values are right on long rows") {
    const Array<std::uint8_t, 2> bright = full(shape(9, 5003), std::uint8_t{255});
    CHECK(always(sum<2, 3>(sliding_window<0, 1>(bright, {8, 8})), oracle::filled({2, 4996}, 64 * 255)));

    Draw draw(2);
    const Plain truths = draw.integers({4, 5003}, 0, 1), bytes = draw.integers({4, 300}, -2, 1);
    const auto mask = sliding_window<0, 1>(tensor<bool, 2>(truths), {2, 2});
    CHECK(always(any_of<2, 3>(mask), over_windows(truths, 2, 2, oracle::max)));
    CHECK(always(all_of<2, 3>(mask), over_windows(truths, 2, 2, oracle::min)));
    // This conversion changes the order, so it cannot come last.
    const auto wrapped = cast<std::uint16_t>(sliding_window<0, 1>(tensor<std::int8_t, 2>(bytes), {2, 2}));
    const Plain unsigned_values =
        oracle::map(bytes, [](double value) { return value < 0 ? value + 65'536 : value; });
    CHECK(always(max<2, 3>(wrapped), over_windows(unsigned_values, 2, 2, oracle::max)));
}

TEST_CASE(
    "windows of one axis that start at every other element, or that are long, are weighed and searched") {
    Draw draw(3);
    for (const Index taps : {2, 7, 32, 50}) {
        CAPTURE(taps);
        const Plain values = draw.integers({3, 171}), weights = draw.integers({taps});
        const auto weighed = [&](const Line& line) {
            return std::inner_product(line.begin(), line.end(), weights.values.begin(), 0.0);
        };
        const auto windows = sliding_window<1>(tensor<float, 2>(values), {taps});
        const auto alternate = slice(windows, all, range(none, none, 2));
        const auto expected = [&](const std::function<double(const Line&)>& fold) {
            return oracle::stepped(over_windows(values, 1, taps, fold), 1, 0, alternate.shape()[1], 2);
        };
        CHECK(always(matmul(windows, tensor<float, 1>(weights)), over_windows(values, 1, taps, weighed)));
        CHECK(always(matmul(alternate, tensor<float, 1>(weights)), expected(weighed)));
        CHECK(always(max<2>(alternate), expected(oracle::max)));
        CHECK(always(argmin<2>(alternate), expected(oracle::argmin)));
    }
}
