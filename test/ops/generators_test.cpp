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
