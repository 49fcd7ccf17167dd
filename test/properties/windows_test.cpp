// Folds over small windows of every element type, whose values lie along the results or across them.
#include <atomic>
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

Verdict computes_once(const Expression auto& e) {
    const std::string plan = explain(e).text;
    return {plan.find("under overlapping windows") != std::string::npos, plan};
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

TEST_CASE("work under overlapping windows is computed once, in any layout and at any step") {
    Draw draw(GENERATE(1, 2, 3, 4, 5, 6));
    const Indices extents{draw.between(60, 90), draw.between(90, 140)};
    const Index height = draw.one_of({1, 3, 12}), width = draw.one_of({10, 12, 17}),
                step = draw.between(1, 2);
    CAPTURE(extents, height, width, step);
    const Plain x = draw.integers(extents, -9, 9), y = draw.integers({extents[0], 1}, 1, 3);
    const Plain values = oracle::zip(x, y, [](double p, double q) { return std::hypot(p, q); });
    const auto expected = [&](const std::function<double(const Line&)>& fold) {
        const Plain dense = over_windows(values, height, width, fold);
        return oracle::stepped(dense, 1, 0, (dense.extent(1) + step - 1) / step, step);
    };
    const auto a = scattered<double, 2>(x, draw);
    const auto b = tensor<double, 2>(y);
    const auto windows =
        slice(sliding_window<0, 1>(hypot(a, b), {height, width}), all, range(none, none, step));
    CHECK(computes_once(mean<2, 3>(windows)));
    CHECK(always(mean<2, 3>(windows), expected(oracle::mean), {1e-14}));
    CHECK(always(flip(max<2, 3>(flip<0, 1>(windows))), expected(oracle::max), {1e-14}));
    CHECK(computes_once(median<3>(windows)));
    CHECK(always(slice(windows, all, all, -1, -1), expected([](const Line& taps) { return taps.back(); }),
                 {1e-14}));
    CHECK(near(slice(eval(windows), all, all, -1, -1), expected([](const Line& taps) { return taps.back(); }),
               {1e-14}));
    CHECK(always(slice(sort<3>(windows), all, all, 0, -1), expected([&](const Line& taps) {
                     return *std::max_element(taps.begin(), taps.begin() + width);
                 }),
                 {1e-14}));
}

TEST_CASE("so is each costly part of a formula, beside weights and other windows") {
    Draw draw(9);
    const Plain x = draw.integers({3, 9001}, -9, 9), column = draw.integers({3, 1}, 1, 4);
    const auto a = scattered<double, 2>(x, draw);
    const auto c = tensor<double, 2>(column);
    const Array<double, 1> weights = arange<double>(12);
    const auto under_windows = [](const Expression auto& e) { return sliding_window<1>(e, {12}); };
    const auto total =
        sum<2>(under_windows(sin(a * c)) * weights + under_windows(exp(slice(a, 0, newaxis) / 9)));
    const Plain sines = oracle::map(x * column, [](double value) { return std::sin(value); });
    const Plain first =
        oracle::map(oracle::stepped(x, 0, 0, 1), [](double value) { return std::exp(value / 9); });
    const auto weighted = [](const Line& taps) {
        return std::inner_product(taps.begin(), taps.end(), counting({12}).values.begin(), 0.0);
    };
    CHECK(computes_once(total));
    CHECK(always(total, over_windows(sines, 1, 12, weighted) + over_windows(first, 1, 12, oracle::sum),
                 {.absolute = 1e-12}));
}

TEST_CASE("a product converts the elements under its windows once, and may overwrite them") {
    constexpr Index length = 200'003, taps = 40;
    Draw draw(7);
    const Plain x = draw.integers({1, length}, -9, 9);
    const Plain expected =
        oracle::reshape(over_windows(x, 1, taps, [](const Line& line) { return oracle::sum(line) * 2; }),
                        {length - taps + 1});
    const auto halves = flatten(tensor<float16, 2>(x));
    const Array<float, 1> twos = full(shape(taps), 2.0F), units = ones_like(twos);
    const auto filtered = matmul(sliding_window<0>(halves, {taps}), twos);
    CHECK(computes_once(filtered));
    CHECK(explain(filtered).temporary_bytes == 0);
    CHECK(always(filtered, expected));

    Array<float, 1> signal = cast<float>(halves);
    narrow(signal, taps - 1, length - taps + 1) = matmul(sliding_window<0>(signal + signal, {taps}), units);
    CHECK(same(narrow(signal, taps - 1, length - taps + 1), expected));
}

TEST_CASE("windows whose operands differ, that do not overlap, or that call a lambda keep their formula") {
    const Plain x = Draw(8).integers({1, 20'000}, -9, 9);
    const Array<double, 1> a = flatten(tensor<double, 2>(x));
    const auto windows = sliding_window<0>(a, {10});
    const auto spread = sum<1>(hypot(windows, narrow<1>(windows, 0, 1)));
    CHECK(always(spread,
                 oracle::reshape(over_windows(x, 1, 10,
                                              [](const Line& taps) {
                                                  double total = 0;
                                                  for (const double tap : taps)
                                                      total += std::hypot(tap, taps[0]);
                                                  return total;
                                              }),
                                 {19'991}),
                 {1e-14}));
    CHECK_FALSE(computes_once(sum<1>(exp(slice(windows, range(none, none, 10))))));

    std::atomic<Index> calls = 0;
    const auto counted = elementwise([&](double value) { return ++calls, value; }, windows);
    CHECK(same(sum<1>(counted), oracle::reshape(over_windows(x, 1, 10, oracle::sum), {19'991})));
    CHECK(calls == windows.size());
}
