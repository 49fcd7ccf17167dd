// Each scalar function on the GPU, in each type, against the host.
#include "cuda/both.hpp"

using namespace weft;
using namespace support;

namespace {

/// Row `k` has the values of the `k`th expression. So one kernel tests many functions.
template <class R, class Rows, class First, class... Rest>
Expr<R, 2> by_row(const Rows& rows, const First& first, const Rest&... rest) {
    if constexpr (sizeof...(Rest) == 0) {
        return cast<R>(first);
    } else {
        return where(rows == sizeof...(Rest), cast<R>(first), by_row<R>(rows, rest...));
    }
}

/// Whether `function` agrees for each pair of `values`. It gets the numbers of the rows as well.
template <class T, class F>
Verdict agrees_on_pairs(const std::vector<T>& values, const F& function, Tolerance tolerance = exactly) {
    constexpr Index most_rows = 32;
    const Index count = std::ssize(values);
    Array<T, 2> x(shape(most_rows, count * count)), y(x.shape());
    for (Index k = 0; k < x.size(); ++k) {
        x.data()[k] = values[static_cast<std::size_t>(k % count)];
        y.data()[k] = values[static_cast<std::size_t>(k / count % count)];
    }
    const Array<Index, 2> rows = reshape(arange(x.size()), x.shape()) / (count * count);
    const auto there = to_host(function(to_device(x), to_device(y), to_device(rows)));
    const auto here = eval(function(x, y, rows));
    // A `double` would lose the low bits of a long integer, and the sign of 0 does not show in a comparison.
    if constexpr (std::integral<T>) {
        return {array_equal(there, here), compare(plain(there), plain(here), exactly).reason};
    } else if (const auto differ = (there == 0 && here == 0) && signbit(there) != signbit(here);
               item(any_of(differ))) {
        return {false, detail::text_of("0 has the wrong sign at ", item(argmax(differ)))};
    }
    return compare(plain(there), plain(here), tolerance);
}

template <class T>
std::vector<T> awkward() {
    using Limits = std::numeric_limits<T>;
    const Line reals{0,   -0.0, 1,    -1,    0.5, -2.5, 2,        3,         1e-3,
                     0.3, -0.7, 7.25, -19.5, 300, 3e9,  infinity, -infinity, not_a_number};
    std::vector<T> values{Limits::max(), Limits::lowest()};
    if constexpr (std::integral<T>) {
        for (const int value : {0, 1, -1, 2, 3, -7, 8, 31, 64, 100}) values.push_back(static_cast<T>(value));
    } else {
        for (const double value : reals) values.push_back(static_cast<T>(value));
    }
    return values;
}

}  // namespace

TEMPLATE_TEST_CASE("the functions of integers give the host's values", "", std::int8_t, std::int16_t,
                   std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t) {
    CHECK(agrees_on_pairs(
        awkward<TestType>(),
        OF_XYZ(by_row<TestType>(z, x + y, x - y, x * y, x / y, x % y, mod(x, y), floor_divide(x, y), -x,
                                square(x), abs(x), sign(x), relu(x), minimum(x, y), maximum(x, y), x & y,
                                x | y, x ^ y, ~x, x << y, x >> y, pow(x, y & 15), (x < y) || !(x != y),
                                (x <= y) && (x == y), cast<bool>(x), cast<float>(x), imag(x),
                                cast<std::int64_t>(x) < cast<std::uint64_t>(y)))));
}

TEMPLATE_TEST_CASE("the exact functions of reals give the host's bits", "", float, double, float16,
                   bfloat16) {
    using R = detail::Computed<TestType>;
    CHECK(agrees_on_pairs(
        awkward<TestType>(),
        OF_XYZ(by_row<R>(
            z, x + y, x - y, x * y + x, x / y, fmod(x, y), mod(x, y), floor_divide(x, y), -x, fma(x, y, x),
            sqrt(x), abs(x), sign(x), relu(x), minimum(x, y), maximum(x, y), floor(x), ceil(x), trunc(x),
            round(x), copysign(x, y), signbit(x), isnan(x), isinf(x), isfinite(x), cast<float16>(x / 3),
            cast<bfloat16>(x / 3), cast<std::int32_t>(x), cast<std::uint64_t>(x), pow(x, 2),
            nextafter(cast<R>(x), cast<R>(y)), quantize<std::int8_t>(x, 1.0F, 0, Rounding::half_away)))));
    CHECK(agrees(OF_X(cast<TestType>(x * 3)), exactly, fractions<double>(1, 100)));
}

TEMPLATE_TEST_CASE("the other functions of reals agree to rounding", "", float, double) {
    constexpr double epsilon = std::numeric_limits<TestType>::epsilon();
    const Tolerance tolerance{16 * epsilon, 4 * epsilon};
    CHECK(agrees_on_pairs(
        awkward<TestType>(),
        OF_XYZ(by_row<TestType>(z, exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), cbrt(x),
                                rsqrt(x), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), sinh(x), cosh(x),
                                tanh(x), asinh(x), acosh(x), atanh(x), erf(x), erfc(x), atan2(x, y),
                                hypot(x, y), pow(x, y), logaddexp(x, y), sigmoid(x), gelu(x), gelu_tanh(x),
                                lgamma(clip(x, -100, 1000)))),
        tolerance));
}

TEST_CASE("the functions that only gradients use agree") {
    const auto slope = [](const auto& e, const auto& x) { return std::get<0>(lazy_grad(sum(e), x)); };
    const Array<double, 1> points{-7.25, -0.3, 0.01, 1, 2.5, 40, 1e4};
    CHECK(agrees(OF_X(slope(lgamma(x) + gelu(x) + relu(x) + square(x), x)), {1e-12}, points));
    CHECK(agrees(OF_X(slope(slope(lgamma(x), x), x)), {1e-12}, points));
}

TEST_CASE("the generators give the host's values") {
    const auto size = shape(7, 33);
    const Array<Index, 1> zero{0};
    CHECK(agrees(OF_X(random_uniform<double>(size, 5) + x), exactly, zero));
    CHECK(agrees(OF_X(random_integers(size, -3, 1'000'000'000'000, slice(x, 0))), exactly, zero));
    CHECK(agrees(OF_X(random_normal<float>(size, 5) + x), roughly, zero));
    const Tensor<Index> seed = 11;
    CHECK(agrees(OF_X(dropout(x, 0.3, seed)), exactly, fractions(1, 7, 33)));
}
