// The gradients of what a large array broadcasts: their sums lose their constant factors, and are shared.
#include <atomic>
#include <sstream>

#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

/// Whether the gradients of `e` by `targets` agree with a central difference in one random direction for
/// each.
template <class E, class... Targets>
Verdict agrees_in_one_direction(const E& e, Targets&... targets) {
    constexpr double step = 1e-6;
    const auto weights = eval(random_uniform(e.shape(), 1) - 0.5);
    Verdict verdict{true, ""};
    const auto check = [&](const auto& gradient, auto& target) {
        const auto kept = eval(target), direction = eval(random_uniform(target.shape(), 2) - 0.5);
        view(target) = kept + step * direction;
        const auto above = eval(e);
        view(target) = kept - step * direction;
        const Plain expected = plain(sum((above - e) * weights) / (2 * step));
        view(target) = kept;
        if (verdict)
            verdict =
                compare(plain(sum(gradient * direction)), expected, {.relative = 1e-6, .absolute = 1e-6});
    };
    std::apply([&](const auto&... gradients) { (check(gradients, targets), ...); },
               vjp(e, weights, targets...));
    return verdict;
}

}  // namespace

TEST_CASE("normalisations over any axes have the gradients of their differences") {
    Draw draw(1);
    auto x = drawn<3>(draw, {33, 35, 37});
    auto gain = drawn<2>(draw, {35, 1}), bias = drawn<2>(draw, {35, 1});
    auto row = drawn<1>(draw, {37}, 1, 2);
    const auto normalised = [&](const auto& axes) {
        return (x - mean(x, axes, keepdims)) / sqrt(var(x, axes, keepdims) + 1e-5) * gain + bias;
    };
    CHECK(agrees_in_one_direction(normalised(std::array{0, 2}), x, gain, bias));
    CHECK(agrees_in_one_direction(normalised(std::array{1, 2}), x, gain, bias));
    CHECK(agrees_in_one_direction(normalised(std::array{0}), x, gain, bias));
    CHECK(agrees_in_one_direction(layer_norm(x, row, bias), x, row, bias));
    CHECK(agrees_in_one_direction(-(gain * row) * (bias - x) / row / 3, x, gain, bias, row));
    CHECK(agrees_in_one_direction(sum<0>(broadcast(gain * row * bias, x.shape())), gain, bias, row));
    CHECK(agrees_in_one_direction(gelu(x * gain + bias) * tanh(x * row), x, gain, bias, row));
    const auto [slope] = lazy_grad(sum(pow(normalised(std::array{0, 2}), 3)), gain);
    CHECK(agrees_in_one_direction(slope, x, gain, bias));
}

TEST_CASE("what `where` leaves out adds nothing to a sum whose factors are taken out") {
    Array<double, 2> x = ones(shape(400, 100));
    Array<double, 1> scale = ones(shape(100)), gain = ones(shape(100));
    const Array<bool, 1> kept = arange(100) >= 3;
    scale(0) = infinity;
    gain(1) = not_a_number;
    x(7, 2) = infinity;
    const Plain expected = oracle::tabulate({100}, [](const Indices& at) { return at[0] < 3 ? 0 : 400; });
    const auto [by_scale, by_gain] = grad(sum(where(kept, x * scale * gain, 0)), scale, gain);
    CHECK(same(by_scale, expected));
    CHECK(same(by_gain, expected));
    gain(1) = 0;
    CHECK(same(-std::get<0>(grad(sum(where(kept, x * scale / gain, 0)), gain)), expected));
    // A factor of 0 passes on 0 too, and a NaN that counts stays.
    const Array<double, 1> mask = cast<double>(kept);
    x(9, 50) = not_a_number;
    const auto [masked_out] = grad(sum(x * scale * mask), scale);
    CHECK(masked_out(2) == 0);
    CHECK(std::isnan(masked_out(50)));
}

TEST_CASE("a sum that is exactly 0 keeps its own derivative") {
    const Array<double, 2> x = broadcast(expand_dims<1>(arange(1000) % 2 * 2 - 1.0), shape(1000, 64));
    const Array<double, 1> centre(shape(64)), spread = full(shape(64), 2.0);
    const auto [slope] = lazy_grad(sum(square((x - centre) / spread)), centre);
    CHECK(same(slope, oracle::filled({64}, 0)));
    CHECK(same(std::get<0>(grad(sum(slope), centre)), oracle::filled({64}, 500)));

    const Array<double, 2> u(x.shape());
    const auto [pulled] = lazy_grad(sum(u * ((x * x) / spread)), spread);
    CHECK(same(std::get<0>(grad(sum(pulled), u)), oracle::filled({1000, 64}, -0.25)));
}

TEST_CASE("a small gradient or a scalar keeps a sum of huge slopes in range, and a NaN in either stays") {
    const Array<float, 2> x = full(shape(32'768, 2), 80.0F), upstream = ones<float>(x.shape());
    const Array<float, 1> shift(shape(2)), small = full(shape(2), 1e-6F);
    const Plain expected = oracle::filled({2}, 32'768 * std::exp(80.0) * 1e-6);
    CHECK(near(std::get<0>(vjp(exp(x + shift) * 1e-6F, upstream, shift)), expected, {1e-5}));
    CHECK(near(std::get<0>(vjp(exp(x + shift), small, shift)), expected, {1e-5}));
    const Tensor<float> undefined = std::numeric_limits<float>::quiet_NaN();
    CHECK(std::isnan(item(std::get<0>(grad(sum((x - 80) / undefined), undefined)))));
}

TEST_CASE("the gradients of a batch normalisation need only three sums between them") {
    const Array<float, 2> x(shape(25'088, 64)), upstream(x.shape());
    const Array<float, 1> gain(shape(64)), bias(shape(64));
    const auto centred = x - mean<0>(x);
    const auto y = centred * cache(rsqrt(mean<0>(square(centred)) + 1e-5F) * gain) + bias;
    const auto [by_x, by_gain, by_bias] = lazy_grad(sum(y * upstream), x, gain, bias);
    Array<float, 2> dx(x.shape());
    Array<float, 1> dgain(shape(64)), dbias(shape(64));
    const Explanation plan = explain(into(dx, dgain, dbias), by_x, by_gain, by_bias);
    CAPTURE(plan.text);
    std::istringstream lines(plan.text);
    int sums = 0;
    for (std::string line; std::getline(lines, line);)
        sums += line.find(" = sum(") != std::string::npos ? 1 : 0;
    CHECK(sums == 3);
    CHECK(plan.temporary_bytes < 10'000);
}

TEST_CASE("a costly slope that several gradients need is computed once") {
    std::atomic<int> calls = 0;
    const auto doubled =
        with_derivative([](double v) { return 2 * v; }, [&](double) { return ++calls > 0 ? 2.0 : 0.0; });
    const Array<double, 2> x = full(shape(50, 20), 3.0);
    const Array<double, 1> w = full(shape(20), 5.0), b(shape(20));
    const auto [by_x, by_w, by_b] = grad(sum(elementwise(doubled, x * w + b)), x, w, b);
    CHECK(calls == 1000);
    CHECK(same(by_x, oracle::filled({50, 20}, 10)));
    CHECK(same(by_w, oracle::filled({20}, 300)));
    CHECK(same(by_b, oracle::filled({20}, 100)));
}
