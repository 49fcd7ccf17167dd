// The lazy arrays that are functions of position, random ones included.
#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

double correlation(const Plain& a, const Plain& b) {
    const double covariance = oracle::mean((a * b).values) - oracle::mean(a.values) * oracle::mean(b.values);
    return covariance / std::sqrt(oracle::var(a.values) * oracle::var(b.values));
}

double moment(const Plain& x, int power) {
    return oracle::mean(oracle::map(x, [&](double value) { return std::pow(value, power); }).values);
}

/// Like `same`, but it also tells -0 from 0.
template <Expression E>
Verdict same_bits(const E& e, const Line& expected) {
    const auto signs = [](const Plain& x) {
        return oracle::map(x, [](double value) { return value == 0 && std::signbit(value) ? 1.0 : 0.0; });
    };
    const Verdict values = always(e, list(expected));
    return values ? compare(signs(plain(e)), signs(list(expected)), {}) : values;
}

constexpr Index samples = 1 << 16;
/// Five standard errors of the mean of that many values of variance 1.
constexpr double sampling_error = 5.0 / 256;

}  // namespace

TEST_CASE("constant arrays take no memory") {
    CHECK(same(zeros<int>(shape(2, 3)), oracle::filled({2, 3}, 0)));
    CHECK(same(ones<bool>(shape(2)), list({1, 1})));
    CHECK(same(full(shape(), float16(2.5)), single(2.5)));
    CHECK(full(shape(Index{1} << 30, Index{1} << 30), 7).at(-1, -1) == 7);
}

TEST_CASE("a floating arange is stored nowhere, however it is read") {
    const auto a = arange<double>(40'000'000);
    CHECK(is_one_loop(a * flip<0>(a)));
    CHECK(is_one_loop(diff(a)));
}

TEST_CASE("arange stops before its end") {
    CHECK(same(arange<int>(4), list({0, 1, 2, 3})));
    CHECK(same(arange<float>(5, -1, -2), list({5, 3, 1})));
    CHECK(same(arange<double>(0, 1, 0.25), list({0, 0.25, 0.5, 0.75})));
    CHECK(same(arange<int>(3, 1), list({})));
    CHECK(same(arange<int>(-2), list({})));
    CHECK(always(arange<float>(300'001), counting({300'001})));
    CHECK(arange<std::uint8_t>(256).at(-1) == 255);
    CHECK(arange<Index>(Index{1} << 60, (Index{1} << 60) + 2).at(1) == (Index{1} << 60) + 1);
    CHECK_THROWS_AS(arange<std::uint8_t>(257), ValueError);
    CHECK_THROWS_AS(arange<int>(0, 5, 0), ValueError);
    CHECK_THROWS_AS(arange<double>(0, not_a_number), ValueError);
}

TEST_CASE("linspace hits both ends exactly") {
    CHECK(same(linspace<float>(1, 2, 5), list({1, 1.25, 1.5, 1.75, 2})));
    CHECK(linspace<double>(0.1, 0.7, 50).at(-1) == 0.7);
    CHECK(same(linspace<double>(3, 9, 1), list({3})));
    CHECK(same(linspace<double>(3, 9, 0), list({})));
    CHECK_THROWS_AS(linspace<double>(0, 1, -1), ShapeError);
}

// The values in the next three are those that NumPy gives.

TEST_CASE("arange steps by the difference of its first two values") {
    CHECK(same_bits(arange<double>(1.0, 1.5, 0.1),
                    {1.0, 1.1, 1.2000000000000002, 1.3000000000000003, 1.4000000000000004}));
    CHECK(same_bits(arange<double>(-0.3, 0.35, 0.1),
                    {-0.3, -0.19999999999999998, -0.09999999999999998, 5.551115123125783e-17,
                     0.10000000000000003, 0.2, 0.3000000000000001}));
    CHECK(same_bits(arange<float>(1.0, 1.5, 0.1), {1.0F, 1.1F, 1.2F, 1.3000001F, 1.4000001F}));
    CHECK(same_bits(arange<float>(0.1, -2.0, -0.7), {0.1F, -0.6F, -1.3000001F, -2.0000002F}));
    CHECK(same_bits(arange<float>(16777215, 16777222, 2),
                    {16777215.0F, 16777216.0F, 16777216.0F, 16777218.0F}));
    CHECK(same_bits(arange<float16>(1.0, 1.5, 0.1), {1.0, 1.099609375, 1.19921875, 1.298828125, 1.3984375}));
    CHECK(same_bits(arange<float16>(2047, 2052, 1), {2047.0, 2048.0, 2048.0, 2050.0, 2052.0}));
    CHECK(same_bits(arange<int>(-3.0, 0.0, 0.5), {-3, -2, -1, 0, 1, 2}));
    CHECK(same_bits(arange<int>(0.0, 2.0, 0.5), {0, 0, 0, 0}));
    CHECK(same_bits(arange<int>(0.5, 7.0, 1.7), {0, 2, 4, 6}));
    CHECK(same_bits(arange<double>(-0.0, 2.0, 1.0), {-0.0, 1.0}));
}

TEST_CASE("linspace rounds each operation, in double") {
    CHECK(same_bits(linspace<double>(-1, 1, 11),
                    {-1.0, -0.8, -0.6, -0.3999999999999999, -0.19999999999999996, 0.0, 0.20000000000000018,
                     0.40000000000000013, 0.6000000000000001, 0.8, 1.0}));
    CHECK(same_bits(linspace<double>(0.1, 0.7, 7), {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}));
    CHECK(same_bits(linspace<float>(0.1, 0.7, 7), {0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F}));
    CHECK(same_bits(linspace<float16>(0.1, 0.7, 4), {0.0999755859375, 0.300048828125, 0.5, 0.7001953125}));
}

TEST_CASE("linspace keeps a step that underflows, and the signs of zeros") {
    CHECK(same_bits(linspace<double>(0, 1e-323, 6), {0.0, 0.0, 5e-324, 5e-324, 1e-323, 1e-323}));
    CHECK(same_bits(linspace<double>(-0.0, 1, 2), {0.0, 1.0}));
    CHECK(same_bits(linspace<double>(-0.0, -1, 2), {-0.0, -1.0}));
    CHECK(same_bits(linspace<double>(1, -0.0, 2), {1.0, -0.0}));
}

TEST_CASE("arange keeps its start under a step that dwarfs the distance") {
    CHECK(same_bits(arange(3.0, 5.0, infinity), {3}));
    CHECK(same_bits(arange<int>(3.0, 5.0, infinity), {3}));
    CHECK(same_bits(arange(0.0, -1e-300, -1e300), {0}));
    CHECK(same_bits(arange(3.0, 5.0, -infinity), {}));
    CHECK(same_bits(arange(3.0, 3.0, infinity), {}));
}

TEST_CASE("arange of floating arguments refuses values that its integers cannot hold") {
    CHECK(arange<std::uint8_t>(0.0, 256.0).at(-1) == 255);
    CHECK_THROWS_AS(arange<std::uint8_t>(0.0, 257.0), ValueError);
    CHECK_THROWS_AS(arange<std::uint8_t>(-1.0, 2.0), ValueError);
    CHECK_THROWS_AS(arange<Index>(1e300, 2e300, 1e299), ValueError);
    CHECK_THROWS_AS(arange<std::uint64_t>(0.0, 3e19, 1e19), ValueError);
}

TEST_CASE("linspace has exact ends however far apart they are") {
    const double largest = std::numeric_limits<double>::max();
    CHECK(same_bits(linspace(-1e308, 1e308, 3), {-1e308, 0, 1e308}));
    CHECK(same_bits(linspace(-1e308, 1e308, 1), {-1e308}));
    CHECK(near(linspace(largest, -largest, 5) / largest, list({1, 0.5, 0, -0.5, -1}), {0, 0x1p-52}));
    CHECK(same_bits(linspace(0, infinity, 3), {0, infinity, infinity}));
    CHECK(same_bits(linspace(-infinity, 1, 2), {-infinity, 1}));
    CHECK(same_bits(linspace(2, not_a_number, 3), {2, not_a_number, not_a_number}));
}

TEST_CASE("a scalar bound of clip may lie outside the element type") {
    const Array<std::uint8_t, 1> bytes{0, 7, 255};
    static_assert(has_elements<decltype(clip(bytes, 3, 1000)), std::uint8_t>);
    CHECK(same(clip(bytes, 3, 1000), list({3, 7, 255})));
    CHECK(same(clip(bytes, -5, 100), list({0, 7, 100})));
    CHECK(same(clip(bytes, 300, 400.5), list({300, 300, 300})));
    CHECK(same(clip(InlineTensor<std::int8_t, 2>{-128, 127}, -1000, ~std::uint64_t{0}), list({-128, 127})));
    CHECK_THROWS_WITH(clip(bytes, 300, 1000), ContainsSubstring("clip: 300"));
    CHECK_THROWS_WITH(clip(bytes, -9, -1), ContainsSubstring("clip: -1"));
    CHECK_THROWS_WITH(clip(bytes, 0, ones<int>(shape(2))), ContainsSubstring("clip"));
}

TEST_CASE("eye is the identity of matmul") {
    CHECK(same(eye<int>(2), table({{1, 0}, {0, 1}})));
    CHECK(same(eye<float>(2, 3, 1), table({{0, 1, 0}, {0, 0, 1}})));
    CHECK(always(matmul(tensor<float, 2>(counting({67, 129})), eye<float>(129)), counting({67, 129})));
}

TEST_CASE("generate calls its function with the indices") {
    const auto numbered =
        generate(shape(301, 3, 67), [](Index i, Index j, Index k) { return (i * 3 + j) * 67 + k; });
    CHECK(always(numbered, counting({301, 3, 67})));
    CHECK(always(transpose(numbered), oracle::transpose(counting({301, 3, 67}), {2, 1, 0})));
    CHECK(same(generate(shape(), [] { return 4; }), single(4)));
}

TEMPLATE_TEST_CASE("random values depend on the seed and the position alone", "", float, double) {
    const auto uniform = random_uniform<TestType>(shape(257, 301), 1);
    const auto normal = random_normal<TestType>(shape(257, 301), 1);
    CHECK(always(transpose(uniform), oracle::transpose(plain(uniform), {1, 0})));
    CHECK(always(flip<1>(normal), oracle::stepped(plain(normal), 1, 300, 301, -1)));
    CHECK(same(random_uniform<TestType>(shape(301), 1), plain(slice(uniform, 0))));
    CHECK(normal.at(200, 300) == eval(normal)(200, 300));
}

TEMPLATE_TEST_CASE("random values have the moments of their distribution", "", float, double) {
    const Plain uniform = plain(random_uniform<TestType>(shape(samples), 7));
    CHECK(oracle::min(uniform.values) >= 0);
    CHECK(oracle::max(uniform.values) < 1);
    CHECK(std::abs(moment(uniform, 1) - 1.0 / 2) < sampling_error * std::sqrt(1.0 / 12));
    CHECK(std::abs(moment(uniform, 2) - 1.0 / 3) < sampling_error * std::sqrt(4.0 / 45));
    const Plain normal = plain(random_normal<TestType>(shape(samples), 7));
    CHECK(std::abs(moment(normal, 1)) < sampling_error);
    CHECK(std::abs(moment(normal, 2) - 1) < sampling_error * std::sqrt(2));
    CHECK(std::abs(moment(normal, 3)) < sampling_error * std::sqrt(15));
    CHECK(std::abs(moment(normal, 4) - 3) < sampling_error * std::sqrt(96));
    CHECK(std::abs(correlation(uniform, normal * normal)) < sampling_error);
}

TEST_CASE("neighbouring seeds and positions are uncorrelated") {
    const int seed = GENERATE(0, 1, 2);
    const auto first = random_uniform<float>(shape(samples + 1), seed);
    const auto second = random_uniform<float>(shape(samples + 1), seed + 1);
    const auto from = [](const auto& values, Index start) { return plain(narrow(values, start, samples)); };
    CHECK(std::abs(correlation(from(first, 0), from(second, 0))) < sampling_error);
    CHECK(std::abs(correlation(from(first, 1), from(second, 0))) < sampling_error);
    CHECK(std::abs(correlation(from(first, 0), from(first, 1))) < sampling_error);
}

TEMPLATE_TEST_CASE("16-bit uniform values never round up to 1", "", float16, bfloat16) {
    const double highest = oracle::max(plain(random_uniform<TestType>(shape(samples), 3)).values);
    CHECK(highest < 1);
    CHECK(highest > 0.99);
}
