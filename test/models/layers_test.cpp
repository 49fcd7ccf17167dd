// RMS norm and the activations, against plain loops and differences.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

Plain plain_rms_norm(const Plain& x, const Plain& gain, double epsilon) {
    const auto normalise = [&](Line line) {
        double squares = 0;
        for (const double value : line) squares += value * value;
        const double root = std::sqrt(squares / static_cast<double>(line.size()) + epsilon);
        for (double& value : line) value /= root;
        return line;
    };
    return oracle::along(x, x.rank() - 1, x.extents.back(), normalise) * gain;
}

double plain_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

template <class X, class Gain>
concept TakesGain = requires(X x, Gain gain) { weft::rms_norm(x, gain); };

}  // namespace

namespace user {

/// One that takes no gain, as a program may have of its own.
template <FloatingExpression X>
double rms_norm(const X&, double epsilon = 1e-6) {
    return epsilon;
}

}  // namespace user

TEST_CASE("rms_norm scales each line by its root mean square") {
    const Indices extents =
        GENERATE(Indices{2, 3, 5}, Indices{3, 67, 515}, Indices{2, 0, 4}, Indices{1, 2, 1});
    Draw draw(1);
    const Plain x = draw.fractions(extents);
    const Plain gain = draw.fractions({extents.back()});
    CHECK(always(rms_norm(tensor<float, 3>(x), tensor<float, 1>(gain)), plain_rms_norm(x, gain, 1e-6),
                 {.relative = 2e-6}));
    CHECK(near(rms_norm(tensor<double, 3>(x), tensor<double, 1>(gain), 0.5), plain_rms_norm(x, gain, 0.5),
               {.relative = 1e-14}));
}

TEST_CASE("rms_norm does not overflow narrow types, and leaves zeros as zeros") {
    const Plain x = table({{300, -400}, {0, 0}});
    const Plain expected = plain_rms_norm(x, single(1), 1e-6);
    const auto half = rms_norm(tensor<float16, 2>(x), ones<float16>(shape(2)));
    STATIC_REQUIRE(has_elements<decltype(half), float16>);
    CHECK(near(half, expected, {.relative = 1e-3}));
    CHECK(near(rms_norm(tensor<std::int16_t, 2>(x), ones(shape(2))), expected, {.relative = 1e-6}));
    CHECK(near(rms_norm(InlineTensor<double, 2>{300, -400}, InlineTensor<double, 2>{1, 1}),
               oracle::reshape(oracle::stepped(expected, 0, 0, 1), {2}), {.relative = 1e-14}));
}

TEST_CASE("the gain of rms_norm must broadcast, and is never a scalar") {
    const Array<double, 2> x{{1, 2}};
    CHECK_THROWS_AS(rms_norm(x, ones(shape(3))), ShapeError);
    STATIC_REQUIRE(TakesGain<Array<double, 2>, Tensor<double>>);
    STATIC_REQUIRE(!TakesGain<Array<double, 2>, double>);
    using user::rms_norm;
    CHECK(rms_norm(x, 0.25) == 0.25);
    CHECK(rms_norm(x, 2) == 2);
}

TEST_CASE("silu and softplus are accurate from far below 0 to far above") {
    const Plain x = oracle::map(counting({1601}, -800), [](double step) { return step / 10; });
    const auto singles = tensor<float, 1>(x);
    const auto plain_silu = [](double value) { return value * plain_sigmoid(value); };
    const auto plain_softplus = [](double value) { return std::log1p(std::exp(value)); };
    CHECK(always(silu(singles), oracle::map(plain(singles), plain_silu), {.relative = 1e-6}));
    CHECK(always(softplus(singles), oracle::map(plain(singles), plain_softplus), {.relative = 1e-6}));
    CHECK(near(silu(tensor<double, 1>(x)), oracle::map(x, plain_silu), {.relative = 2e-15}));
    CHECK(near(softplus(tensor<double, 1>(x)), oracle::map(x, plain_softplus), {.relative = 2e-15}));
    CHECK(near(silu(Array<int, 1>{-1, 2}), oracle::map(list({-1, 2}), plain_silu), {.relative = 1e-6}));
    CHECK(
        near(softplus(Array<int, 1>{-1, 2}), oracle::map(list({-1, 2}), plain_softplus), {.relative = 1e-6}));

    const Plain extremes = list({-1000, 1000, infinity, not_a_number});
    CHECK(same(silu(tensor<float, 1>(extremes)), list({0, 1000, infinity, not_a_number})));
    CHECK(same(softplus(tensor<float, 1>(extremes)), list({0, 1000, infinity, not_a_number})));
    CHECK(same(softplus(tensor<float, 1>(list({-infinity}))), list({0})));
}

TEST_CASE("the slopes of silu and softplus are right at 0 and at large values") {
    const Array<float, 1> x{-1000, 0, 1000};
    CHECK(same(std::get<0>(grad(sum(silu(x)), x)), list({0, 0.5, 1})));
    const auto [slope] = lazy_grad(sum(softplus(x)), x);
    CHECK(same(slope, list({0, 0.5, 1})));
    CHECK(same(std::get<0>(grad(sum(slope), x)), list({0, 0.25, 0})));
}

TEST_CASE("the layers' gradients agree with differences") {
    Draw draw(2);
    auto x = drawn<2>(draw, {5, 7}, -4, 4);
    auto gain = drawn<1>(draw, {7});
    CHECK(differentiates(rms_norm(x, gain), x, gain));
    CHECK(differentiates(silu(x * gain), x, gain));
    CHECK(differentiates(softplus(x), x));
}

TEST_CASE("the layers fuse with what is around them") {
    const Array<float, 2> x(shape(512, 512));
    const Array<float, 1> gain(shape(512));
    CHECK(is_one_loop(silu(rms_norm(x + 1, gain)) * softplus(x)));
}
