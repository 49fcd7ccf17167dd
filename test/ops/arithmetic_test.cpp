// Element-wise arithmetic, comparisons, logic and casts, in vector lanes and in the tail.
#include <atomic>

#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

__extension__ using Wide = __int128;

/// Every pair of the values at which integer arithmetic goes wrong.
template <class T>
std::pair<Array<T, 1>, Array<T, 1>> awkward_pairs() {
    constexpr Wide lowest = std::numeric_limits<T>::min();
    constexpr Wide highest = std::numeric_limits<T>::max();
    constexpr Wide width = 8 * sizeof(T);
    constexpr Wide values[] = {0,         1,     -1,     2,          -2,          7,      -7,
                               width - 1, width, lowest, lowest + 1, highest - 1, highest};
    constexpr Index count = std::ssize(values);
    std::pair<Array<T, 1>, Array<T, 1>> pairs(shape(count * count), shape(count * count));
    for (Index k = 0; k < count * count; ++k) {
        pairs.first(k) = static_cast<T>(values[k / count]);
        pairs.second(k) = static_cast<T>(values[k % count]);
    }
    return pairs;
}

/// Whether each of `results` is what `exact` gives in 128 bits, wrapped.
template <class T>
Verdict wraps_to(const Array<T, 1>& results, Wide (*exact)(Wide, Wide)) {
    const auto [a, b] = awkward_pairs<T>();
    for (Index k = 0; k < a.size(); ++k) {
        if (results(k) != static_cast<T>(exact(a(k), b(k)))) {
            return {false, std::to_string(a(k)) + " and " + std::to_string(b(k)) + " give " +
                               std::to_string(results(k))};
        }
    }
    return {};
}

Wide floored(Wide a, Wide b) { return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

/// `values` again and again, so that each meets whole vectors and the tail.
Plain repeated(const Line& values) { return oracle::broadcast(list(values), {23, std::ssize(values)}); }

template <class T>
Array<T, 2> lanes(const Line& values) {
    return tensor<T, 2>(repeated(values));
}

}  // namespace

TEMPLATE_TEST_CASE("integer arithmetic wraps and is defined for every input", "", std::int8_t, std::uint8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
    using T = TestType;
    constexpr Wide width = 8 * sizeof(T);
    const auto [x, y] = awkward_pairs<T>();
    CHECK(wraps_to<T>(-(x + y) - x * y,
                      [](Wide a, Wide b) { return -(a + b) - a * static_cast<std::int64_t>(b); }));
    CHECK(wraps_to<T>(x / y, [](Wide a, Wide b) { return b == 0 ? 0 : a / b; }));
    CHECK(wraps_to<T>(x % y, [](Wide a, Wide b) { return b == 0 ? 0 : a % b; }));
    CHECK(wraps_to<T>(floor_divide(x, y), floored));
    CHECK(wraps_to<T>(mod(x, y), [](Wide a, Wide b) { return b == 0 ? 0 : a - floored(a, b) * b; }));
    CHECK(wraps_to<T>(x << y, [](Wide a, Wide b) { return b < 0 || b >= width ? 0 : a << b; }));
    CHECK(wraps_to<T>(x >> y, [](Wide a, Wide b) { return a >> (b < 0 || b >= width ? width : b); }));
    CHECK(wraps_to<T>((x & y) ^ (~x | y), [](Wide a, Wide b) { return (a & b) ^ (~a | b); }));
    CHECK(wraps_to<T>(maximum(x, y) - minimum(x, y), [](Wide a, Wide b) { return a > b ? a - b : b - a; }));
    CHECK(wraps_to<T>(where(x < y, abs(x), relu(y) + sign(y)), [](Wide a, Wide b) {
        return a < b ? std::max(a, -a) : b > 0 ? b + 1 : b < 0 ? -1 : 0;
    }));
}

TEST_CASE("division truncates, floor_divide floors, and neither traps") {
    constexpr int lowest = std::numeric_limits<int>::min();
    const Array<int, 1> a{-7, lowest, 7};
    const Array<int, 1> b{2, -1, 0};
    CHECK(same(a / b, list({-3, lowest, 0})));
    CHECK(same(a % b, list({-1, 0, 0})));
    CHECK(same(floor_divide(a, b), list({-4, lowest, 0})));
    CHECK(same(mod(a, b), list({1, 0, 0})));
    CHECK(same(where(b != 0, a / b, 5), list({-3, lowest, 5})));
}

TEST_CASE("floating remainders follow NumPy") {
    const auto a = lanes<double>({-7.5, 7.5, 1, 1, 6});
    const auto b = lanes<double>({2, -2, 0.1, 0, -3});
    CHECK(same(fmod(a, b), repeated({-1.5, 1.5, std::fmod(1, 0.1), not_a_number, 0})));
    CHECK(same(mod(a, b), repeated({0.5, -0.5, std::fmod(1, 0.1), not_a_number, 0})));
    CHECK(same(floor_divide(a, b), repeated({-4, -4, 9, infinity, -2})));
}

TEST_CASE("integer powers stay integers") {
    const Array<int, 1> base{2, -3, 0, 2};
    CHECK(same(pow(base, Array<int, 1>{10, 3, 0, 32}), list({1024, -27, 1, 0})));
    CHECK_THROWS_AS(eval(pow(base, -1)), ValueError);
}

TEST_CASE("operands broadcast by NumPy's rules, or throw when the expression is built") {
    const auto blank = [](Index rows, Index columns) { return Array<float, 2>(shape(rows, columns)); };
    CHECK(same(blank(0, 3) + blank(1, 3), oracle::filled({0, 3}, 0)));
    CHECK(same(blank(1, 1) + Array<float, 1>(), oracle::filled({1, 0}, 0)));
    CHECK(same(Array<float, 2>{{10}, {20}} + Array<float, 1>{1, 2}, table({{11, 12}, {21, 22}})));
    CHECK_THROWS_AS(blank(0, 3) + blank(2, 3), ShapeError);
    CHECK_THROWS_WITH(blank(2, 3) * blank(4, 5), ContainsSubstring("multiply") &&
                                                     ContainsSubstring("(2, 3)") &&
                                                     ContainsSubstring("(4, 5)"));
}

TEST_CASE("an integer scalar that does not fit is an error in arithmetic, and compares by its true value") {
    const auto bytes = lanes<std::uint8_t>({0, 44, 255});
    CHECK_THROWS_AS(bytes + 300, ValueError);
    CHECK_THROWS_WITH(bytes * -1, ContainsSubstring("-1") && ContainsSubstring("uint8"));
    CHECK(same(bytes + 255, repeated({255, 43, 254})));
    CHECK(same(bytes == 300, repeated({0, 0, 0})));
    CHECK(same(bytes != -1, repeated({1, 1, 1})));
    CHECK(same(bytes < 300, repeated({1, 1, 1})));
    CHECK(same(bytes > -1, repeated({1, 1, 1})));
    CHECK(same(bytes >= 256, repeated({0, 0, 0})));
    CHECK(same(bytes <= 44, repeated({1, 1, 0})));
}

TEST_CASE("signed and unsigned 64-bit integers compare by their true values") {
    constexpr std::int64_t top = std::numeric_limits<std::int64_t>::max();
    const Array<std::int64_t, 1> a{-1, top, top};
    const Array<std::uint64_t, 1> b{~std::uint64_t{0}, std::uint64_t{top} + 1, top};
    CHECK(same(a < b, list({1, 1, 0})));
    CHECK(same(a == b, list({0, 0, 1})));
}

TEMPLATE_TEST_CASE("NaN fails every comparison, and passes through minimum, maximum and relu", "", float,
                   double) {
    constexpr double nan = not_a_number;
    const auto a = lanes<TestType>({-1, 2, 3, nan, 0, -infinity});
    const auto b = lanes<TestType>({2, 2, 2, 2, nan, 2});
    CHECK(same(a < b, repeated({1, 0, 0, 0, 0, 1})));
    CHECK(same(a >= b, repeated({0, 1, 1, 0, 0, 0})));
    CHECK(same(a == b, repeated({0, 1, 0, 0, 0, 0})));
    CHECK(same(a != b, repeated({1, 0, 1, 1, 1, 1})));
    CHECK(same(minimum(a, b), repeated({-1, 2, 2, nan, nan, -infinity})));
    CHECK(same(maximum(a, b), repeated({2, 2, 3, nan, nan, 2})));
    CHECK(same(clip(a, 0, 2.5), repeated({0, 2, 2.5, nan, 0, 0})));
    CHECK(same(relu(a), repeated({0, 2, 3, nan, 0, 0})));
    CHECK(same(sign(a), repeated({-1, 1, 1, nan, 0, -1})));
    CHECK(same(isnan(a), repeated({0, 0, 0, 1, 0, 0})));
    CHECK(same(isinf(a), repeated({0, 0, 0, 0, 0, 1})));
    CHECK(same(isfinite(a), repeated({1, 1, 1, 0, 1, 0})));
}

TEST_CASE("logic takes anything but 0 as true, and the sum of bool is its or") {
    const auto a = lanes<bool>({0, 0, 1, 1});
    const auto b = lanes<bool>({0, 1, 0, 1});
    const auto real = lanes<double>({0, 0.5, 0, not_a_number});
    CHECK(same(a && real, repeated({0, 0, 0, 1})));
    CHECK(same(a || real, repeated({0, 1, 1, 1})));
    CHECK(same(!real, repeated({1, 0, 1, 0})));
    CHECK(same(~a ^ b, repeated({1, 0, 0, 1})));
    CHECK(same(a + b, repeated({0, 1, 1, 1})));
    CHECK(same(a * b, repeated({0, 0, 0, 1})));
    CHECK(same(a & b, repeated({0, 0, 0, 1})));
    CHECK(same(a | b, repeated({0, 1, 1, 1})));
    CHECK(same(minimum(a, b), repeated({0, 0, 0, 1})));
    CHECK(same(maximum(a, b), repeated({0, 1, 1, 1})));
    CHECK(same(a != b, repeated({0, 1, 1, 0})));
    CHECK(same(a == b, repeated({1, 0, 0, 1})));
    CHECK(same(a < b, repeated({0, 1, 0, 0})));
    CHECK(same(a + 1, repeated({1, 1, 2, 2})));
    CHECK(same(where(a, b, true), repeated({1, 1, 0, 1})));
}

TEST_CASE("where promotes its two branches, and not its condition") {
    const auto chosen = where(Array<float, 1>{1, -1} > 0, Array<int, 1>{16777217, 3}, 0.5);
    STATIC_REQUIRE(has_elements<decltype(chosen), double>);
    CHECK(same(chosen, list({16777217, 0.5})));
}

TEMPLATE_TEST_CASE("a cast from floating to integer saturates, with NaN as 0", "", std::int8_t, std::uint8_t,
                   std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
    constexpr auto lowest = static_cast<double>(std::numeric_limits<TestType>::min());
    constexpr auto highest = static_cast<double>(std::numeric_limits<TestType>::max());
    const Line inputs{not_a_number, infinity, -infinity, 1e30, -1e30, 2.9, -2.9, highest + 1, lowest};
    const Plain expected =
        repeated({0, highest, lowest, highest, lowest, 2, std::max(lowest, -2.0), highest, lowest});
    CHECK(same(cast<TestType>(lanes<float>(inputs)), expected));
    CHECK(same(cast<TestType>(lanes<double>(inputs)), expected));
    CHECK(same(cast<float>(tensor<TestType, 2>(repeated({lowest, 100}))), repeated({lowest, 100})));
}

TEMPLATE_TEST_CASE("a cast is right on both sides of where 32 or 52 bits no longer serve", "", std::int32_t,
                   std::uint32_t, std::int64_t, std::uint64_t) {
    using Limits = std::numeric_limits<TestType>;
    const double size = GENERATE(0.5, 1.0, 0x1p31 - 0.5, 0x1p31, 0x1p31 + 1, 0x1p51 - 1, 0x1p51, 0x1p52 + 1);
    const double value = size * GENERATE(1, -1);
    CAPTURE(value);
    const auto saturated = [](double v) {
        return repeated(
            {std::clamp<double>(std::trunc(v), Limits::min(), static_cast<double>(Limits::max()))});
    };
    CHECK(same(cast<TestType>(lanes<double>({value})), saturated(value)));
    CHECK(same(cast<TestType>(lanes<float>({value})), saturated(static_cast<float>(value))));
    const auto whole = tensor<TestType, 2>(saturated(value));
    CHECK(same(cast<double>(whole), saturated(value)));
    CHECK(same(cast<double>(~whole), repeated({static_cast<double>(~whole(0, 0))})));
    CHECK(same(cast<float>(whole), repeated({static_cast<float>(whole(0, 0))})));
}

TEST_CASE("a cast between integers wraps, and one to bool tests for 0") {
    const auto x = lanes<std::int64_t>({-1, 256, 300, 0, 0x1p32});
    CHECK(same(cast<std::uint8_t>(x), repeated({255, 0, 44, 0, 0})));
    CHECK(same(cast<std::int64_t>(cast<std::int8_t>(x)), repeated({-1, 0, 44, 0, 0})));
    CHECK(same(cast<std::uint32_t>(cast<std::int16_t>(x)), repeated({0x1p32 - 1, 256, 300, 0, 0})));
    CHECK(same(cast<bool>(x), repeated({1, 1, 1, 0, 1})));
}

TEST_CASE("elementwise takes an ordinary lambda over broadcast operands") {
    const auto marked = elementwise([](int a, float b, double c) { return a > 1 ? b : c; },
                                    Array<int, 2>{{1}, {2}}, Array<float, 1>{5, 6}, 0.5);
    STATIC_REQUIRE(has_elements<decltype(marked), double>);
    CHECK(same(marked, table({{0.5, 0.5}, {5, 6}})));

    const auto look_up = [squares = std::vector<int>{0, 1, 4}](std::size_t k) { return squares.at(k); };
    CHECK(same(elementwise(look_up, Array<std::size_t, 1>{2, 1}), list({4, 1})));
}

TEST_CASE("a lambda is called once for each element, and never with a value that is not in the array") {
    const Index n = GENERATE(1, 3, 17, 67, 100'003);
    std::atomic<Index> calls = 0;
    std::atomic<Index> strangers = 0;
    const auto watch = [&](float value) {
        ++calls;
        strangers += value == 7 ? 0 : 1;
        return value;
    };
    const auto sevens = tensor<float, 2>(oracle::filled({n, 3}, 7));
    CHECK(same(transpose(elementwise(watch, sevens)), oracle::filled({3, n}, 7)));
    CHECK(same(sum<0>(elementwise(watch, sevens)), oracle::filled({3}, 7 * static_cast<double>(n))));
    CHECK(same(matmul(elementwise(watch, sevens), ones<float>(shape(3, 2))), oracle::filled({n, 2}, 21)));
    CHECK(calls == 9 * n);
    CHECK(strangers == 0);
}
