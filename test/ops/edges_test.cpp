// Values at which a plain formula cancels, overflows or divides 0 by 0.
#include <cfloat>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

TEMPLATE_TEST_CASE("equal values have no deviation, however their mean rounds", "", float, double) {
    const Index n = GENERATE(3, 41, 768, 5003);
    const auto value = static_cast<TestType>(GENERATE(1.0, 0.1, 12345.678, -3e30));
    CAPTURE(n, value);
    const auto x = eval(full(shape(2, n), value));
    const Plain zeros = oracle::filled({2, n}, 0);
    CHECK(same(stddev<1>(x), list({0, 0})));
    CHECK(same(layer_norm(x, 1, 0), zeros));
    CHECK(same(std::get<0>(grad(stddev(x), x)), zeros));
    CHECK(same(std::get<0>(grad(sum(var<1>(x)), x)), zeros));
    CHECK(same(std::get<0>(grad(sum(square(layer_norm(x, 1, 0))), x)), zeros));
}

TEST_CASE("layer_norm is accurate far from the origin") {
    const Plain values = Draw(1).integers({3, 768}) / single(64) + single(12345);
    const Plain centred = values - oracle::reduce(values, {1}, oracle::mean, true);
    const Plain spread = oracle::map(oracle::reduce(values, {1}, oracle::var, true),
                                     [](double variance) { return std::sqrt(variance + 1e-5); });
    CHECK(near(layer_norm(tensor<float, 2>(values), 1, 0), centred / spread, {.absolute = 1e-5}));
}

TEST_CASE("no accumulation is one long run") {
    constexpr Index n = 1 << 22;
    const Index bins = GENERATE(3, 100'000);
    const Tolerance tolerance{.relative = 1e-6};
    const Plain total = single(n * double{0.1F});
    const auto tenths = eval(full(shape(n), 0.1F));
    const auto ones = eval(full(shape(n), Index{1}));
    CHECK(near(slice(eval(bincount(ones, bins, tenths)), 1), total, tolerance));

    Array<float, 1> sums(shape(bins));
    scatter_add(sums, ones, tenths);
    CHECK(near(slice(sums, 1), total, tolerance));
    CHECK(near(slice(std::get<0>(vjp(take(sums, ones), tenths, sums)), 1), total, tolerance));

    const auto columns = eval(arange(n));
    const auto row = Csr<float>(shape(1, n), {0, n}, std::vector<Index>(columns.begin(), columns.end()),
                                std::vector<float>(static_cast<std::size_t>(n), 1));
    CHECK(near(slice(matmul(row, tenths), 0), total, tolerance));
}

TEST_CASE("inline tensors accumulate as accurately as others") {
    CHECK(same(cumsum(InlineTensor<float, 4>{1e8F, 1, 1, -1e8F}), list({1e8, 1e8, 1e8, 2})));
    CHECK(same(slice(cumprod(InlineTensor<float, 3>{0x1p100F, 0x1p100F, 0x1p-100F}), 2), single(0x1p100)));
    InlineTensor<float, 4096> tenths;
    std::fill(tenths.begin(), tenths.end(), 0.1F);
    CHECK(near(sum(tenths), single(4096 * double{0.1F}), {2e-6}));
    CHECK(near(mean(tenths), single(0.1F), {2e-6}));
    CHECK(near(matmul(tenths, tenths), single(4096 * double{0.1F} * double{0.1F}), {2e-6}));
    CHECK(same(var(tenths), single(0)));
}

TEMPLATE_TEST_CASE("complex powers are exact at special values", "", std::complex<float>,
                   std::complex<double>) {
    using C = TestType;
    const auto power = [](C base, auto exponent) { return item(pow(Array<C, 1>{base}, exponent)); };
    CHECK(power(0, 0) == C(1));
    CHECK(power(0, C(0)) == C(1));
    CHECK(power(0, 2.5F) == C(0));
    CHECK(power(-2, 2) == C(4));
    CHECK(power(-2, C(3)) == C(-8));
    CHECK(power({0, 2}, -2) == C(-0.25));
    CHECK(power({3, 4}, 1) == C(3, 4));
    CHECK(power(C(NAN, 1), 0) == C(1));
}

TEMPLATE_TEST_CASE("derivatives square no tiny or huge argument", "", float, double) {
    using T = TestType;
    const T size = GENERATE(std::numeric_limits<T>::min() * 1024, std::numeric_limits<T>::max() / 1024);
    const Array<T, 1> y{0, 3 * size}, x{0, 4 * size};
    const Tolerance tolerance{.relative = 1e-6};
    const auto [by_y, by_x] = grad(sum(atan2(y, x)), y, x);
    CHECK(near(by_y, list({0, 0.16 / size}), tolerance));
    CHECK(near(by_x, list({0, -0.12 / size}), tolerance));
    CHECK(near(std::get<0>(grad(sum(hypot(y, x)), y)), list({0, 0.6}), tolerance));

    const Array<T, 1> a{3 * size}, b{4 * size};
    CHECK(near(std::get<0>(grad(sum(a / b), b)), list({-3.0 / 16 / size}), tolerance));
    CHECK(near(std::get<0>(grad(sum(asinh(b)), b)), list({size > 1 ? 0.25 / size : 1}), tolerance));
    if (size > 1) CHECK(near(std::get<0>(grad(sum(acosh(b)), b)), list({0.25 / size}), tolerance));
}

TEST_CASE("floor_divide of a large quotient is NumPy's") {
    CHECK(same(floor_divide(Array<double, 1>{9713107352414278.0}, 2.3671322115678017),
               list({4103322706246763.0})));
}

TEST_CASE("the floating functions overflow only where their values do") {
    const auto many = [](auto value) { return eval(full(shape(37), value)); };
    const auto is = [](const auto& e, double expected) {
        return near(e, oracle::filled({37}, expected), {1e-6});
    };
    CHECK(is(exp(many(709.782712)), std::exp(709.782712)));
    CHECK(is(expm1(many(709.782712)), std::exp(709.782712)));
    CHECK(is(exp(many(88.7228F)), std::exp(double{88.7228F})));
    CHECK(is(exp(many(709.79)), infinity));
    CHECK(is(pow(many(DBL_MAX), many(1.0)), DBL_MAX));
    CHECK(is(pow(many(-DBL_MAX), many(1.0)), -DBL_MAX));
    CHECK(is(pow(many(FLT_MAX), many(1.0F)), FLT_MAX));
    CHECK(is(pow(many(2.0), many(1023.9999999)), std::pow(2.0, 1023.9999999)));
    CHECK(is(sinh(many(710.4)), std::sinh(710.4)));
    CHECK(is(log1p(many(DBL_MAX)), std::log(DBL_MAX)));
    CHECK(is(asinh(many(FLT_MAX)), std::asinh(double{FLT_MAX})));
    CHECK(is(hypot(many(1e308), many(1e308)), std::hypot(1e308, 1e308)));
}

TEST_CASE("a target that is read only through an empty piece has a gradient of zeros") {
    const Array<double, 2> x(shape(0, 3)), w(shape(3, 2)), y(shape(4, 2));
    const Plain zeros = oracle::filled({3, 2}, 0);
    const auto empty = matmul(x, w);
    const auto by_w = [&](const auto& e) { return std::get<0>(grad(sum(e), w)); };
    CHECK(same(by_w(concatenate(empty, y)), zeros));
    CHECK(same(by_w(stack(empty, empty)), zeros));
    CHECK(same(by_w(pad(empty, {{1, 1}})), zeros));
    CHECK(same(by_w(roll<0>(empty, 1)), zeros));
    CHECK(same(by_w(roll(empty, 1)), zeros));
    CHECK(same(by_w(concatenate(narrow<0>(w, 3, 0), y)), zeros));
    CHECK(same(by_w(take<0>(w, Array<Index, 1>(shape(0)))), zeros));
    CHECK(same(by_w(cumsum<0>(sort<0>(empty))), zeros));
}

TEST_CASE("a large copy goes to complex values that are aligned only to their parts") {
    using C = std::complex<float>;
    constexpr Index n = 1 << 22;
    Array<float, 1> frame(shape(2 * n + 1));
    const auto samples = view(reinterpret_cast<C*>(frame.data() + 1), shape(n));
    const auto source = eval(full(shape(n), C(1, 2)));
    samples = source;
    CHECK(item(sum(cast<double>(frame))) == 3 * n);
    samples = reshape(transpose(reshape(source, 2048, -1)), -1) * 2;
    CHECK(item(sum(cast<double>(frame))) == 6 * n);
}
