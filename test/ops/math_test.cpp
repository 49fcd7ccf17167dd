// The floating functions against <cmath>, and complex arithmetic against <complex>.
#include <cmath>

#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

/// Special values at both ends, so that each meets a whole vector and the tail, around a sweep.
Line sample_points() {
    const Line special{not_a_number, infinity, -infinity, 0, 1, -1, 88.7, 89, -100, 100, 1e-30, 1e30, -1e30};
    Line points = special;
    for (int k = -400; k <= 400; ++k) points.push_back(k * 0.0237);
    points.insert(points.end(), special.begin(), special.end());
    return points;
}

/// `ulps` in the last place, of a normal number or a subnormal one.
template <class T>
Tolerance within(double ulps) {
    return {ulps * std::numeric_limits<T>::epsilon(), ulps * std::numeric_limits<T>::denorm_min()};
}

template <class T>
Verdict follows(const Array<T, 1>& results, double (*exact)(double), Tolerance tolerance = within<T>(4)) {
    const auto rounded = [&](double x) { return double{static_cast<T>(exact(static_cast<T>(x)))}; };
    return near(results, oracle::map(list(sample_points()), rounded), tolerance);
}

template <class C>
Verdict matches(const Array<C, 1>& results, const std::vector<C>& expected) {
    const auto parts = [](const auto& values) {
        Line line;
        for (const C value : values) line.insert(line.end(), {value.real(), value.imag()});
        return list(line);
    };
    const double epsilon = std::numeric_limits<typename C::value_type>::epsilon();
    return compare(parts(results), parts(expected), {8 * epsilon, 8 * epsilon});
}

}  // namespace

TEMPLATE_TEST_CASE("the floating functions give what <cmath> does", "", float, double) {
    using T = TestType;
    const auto x = tensor<T, 1>(list(sample_points()));
    CHECK(follows<T>(abs(x), std::fabs, {}));
    CHECK(follows<T>(sqrt(x), std::sqrt, {}));
    CHECK(follows<T>(floor(x), std::floor, {}));
    CHECK(follows<T>(ceil(x), std::ceil, {}));
    CHECK(follows<T>(square(x), [](double v) { return v * v; }, {}));
    CHECK(follows<T>(rsqrt(x), [](double v) { return 1 / std::sqrt(v); }));
    CHECK(follows<T>(exp(x), std::exp));
    CHECK(follows<T>(expm1(x), std::expm1));
    CHECK(follows<T>(log(x), std::log));
    CHECK(follows<T>(log1p(x), std::log1p));
    CHECK(follows<T>(log2(x), std::log2));
    CHECK(follows<T>(log10(x), std::log10));
    CHECK(follows<T>(sin(x), std::sin));
    CHECK(follows<T>(cos(x), std::cos));
    CHECK(follows<T>(tan(x), std::tan));
    CHECK(follows<T>(asin(x), std::asin));
    CHECK(follows<T>(acos(x), std::acos));
    CHECK(follows<T>(atan(x), std::atan));
    CHECK(follows<T>(sinh(x), std::sinh));
    CHECK(follows<T>(cosh(x), std::cosh));
    CHECK(follows<T>(tanh(x), std::tanh));
    CHECK(follows<T>(asinh(x), std::asinh));
    CHECK(follows<T>(acosh(x), std::acosh));
    CHECK(follows<T>(atanh(x), std::atanh));
    CHECK(follows<T>(erf(x), std::erf));
    CHECK(follows<T>(pow(x, 2), [](double v) { return v * v; }));
    CHECK(follows<T>(pow(x, 3), [](double v) { return std::pow(v, 3); }));
    CHECK(follows<T>(pow(1.5, x), [](double v) { return std::pow(1.5, v); }));
    CHECK(follows<T>(atan2(x, -2), [](double v) { return std::atan2(v, -2); }));
    CHECK(follows<T>(hypot(x, 3), [](double v) { return std::hypot(v, 3); }));
    CHECK(follows<T>(sigmoid(x), [](double v) { return 1 / (1 + std::exp(-v)); }));

    // In the left tail both are the difference of nearly equal numbers, so the error there is absolute.
    const Tolerance of_one{within<T>(4).relative, within<T>(4).relative};
    CHECK(follows<T>(
        gelu(x), [](double v) { return v / 2 * (1 + std::erf(v / std::numbers::sqrt2)); }, of_one));
    const auto by_tanh = [](double v) {
        return v / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v)));
    };
    CHECK(follows<T>(gelu_tanh(x), by_tanh, of_one));
}

TEST_CASE("round takes halves to even") {
    CHECK(same(round(Array<float, 1>{0.5, 1.5, 2.5, -0.5, -1.5, 2.75}), list({0, 2, 2, 0, -2, 3})));
    CHECK(same(round(Array<double, 1>{0.49999999999999994, 0x1p52 + 1}), list({0, 0x1p52 + 1})));
}

TEST_CASE("floating functions give double of integers, and keep a 16-bit type") {
    const Array<std::int8_t, 1> whole{4, 9};
    STATIC_REQUIRE(has_elements<decltype(sqrt(whole)), double>);
    STATIC_REQUIRE(has_elements<decltype(floor(whole)), std::int8_t>);
    STATIC_REQUIRE(has_elements<decltype(sqrt(Array<bfloat16, 1>())), bfloat16>);
    CHECK(same(sqrt(whole), list({2, 3})));
    CHECK(same(ceil(whole), list({4, 9})));
    CHECK(same(sqrt(Array<bfloat16, 1>{2, 9}), list({1.4140625, 3})));
}

TEMPLATE_TEST_CASE("complex arrays do arithmetic, views, sums and products", "", std::complex<float>,
                   std::complex<double>) {
    using C = TestType;
    using Real = typename C::value_type;
    const C p{3, 4};
    const C q{1, -2};
    const C i{0, 1};
    const Array<C, 1> z{p, q};
    CHECK(matches<C>(z * flip(z) - 2, {p * q - Real{2}, p * q - Real{2}}));
    CHECK(matches<C>(-z / i + Array<int, 1>{1, 2}, {-p / i + Real{1}, -q / i + Real{2}}));
    CHECK(matches<C>(Array<Real, 1>{1, 2} * i, {i, i + i}));
    CHECK(matches<C>(exp(z), {std::exp(p), std::exp(q)}));
    CHECK(matches<C>(sqrt(z) + log(z), {std::sqrt(p) + std::log(p), std::sqrt(q) + std::log(q)}));
    CHECK(matches<C>(conj(z), {{3, -4}, {1, 2}}));
    CHECK(matches<C>(cumprod<0>(z), {p, p * q}));
    CHECK(matches<C>(take<0>(concatenate(z, z), Array<int, 1>{3, 0}), {q, p}));
    STATIC_REQUIRE(has_elements<decltype(abs(z)), Real>);
    CHECK(abs(z).at(0) == 5);
    CHECK(same(real(z), list({3, 1})));
    CHECK(same(imag(z), list({4, -2})));
    CHECK(same(z == p, list({1, 0})));
    CHECK(near(norm(z), single(std::sqrt(30.0)), within<Real>(4)));
    CHECK(item(sum(z)) == p + q);
    CHECK(item(mean(z)) == C{2, 1});
    CHECK(item(matmul(z, z)) == p * p + q * q);
    CHECK(item(einsum<"i,i">(conj(z), z)) == C{30});
    CHECK(allclose(z, z + i * Real{1e-7F}));

    const Plain re = oracle::map(counting({67, 129}), [](double k) { return std::fmod(k, 5); });
    const Plain im = oracle::map(counting({67, 129}), [](double k) { return std::fmod(k, 3); });
    const Array<C, 2> large = tensor<Real, 2>(re) + tensor<Real, 2>(im) * i;
    const auto times_transposed = [](const Plain& a, const Plain& b) {
        return oracle::matmul(a, oracle::transpose(b, {1, 0}));
    };
    const auto gram = matmul(large, conj(transpose(large)));
    CHECK(always(real(gram), times_transposed(re, re) + times_transposed(im, im)));
    CHECK(always(imag(gram), times_transposed(im, re) - times_transposed(re, im)));
    CHECK(always(imag(sum<0>(large)), oracle::reduce(im, {0}, oracle::sum)));
    CHECK(always(real(sum<1>(large)), oracle::reduce(re, {1}, oracle::sum)));
}
