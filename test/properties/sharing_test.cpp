// A value that is used several times is computed once, and values that only look alike are not confused.
#include <atomic>
#include <bit>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

Index count_of(const Explanation& plan, std::string_view words) {
    Index count = 0;
    for (auto at = plan.text.find(words); at != std::string::npos; at = plan.text.find(words, at + 1))
        ++count;
    return count;
}

Plain exp_of(const Plain& x, double factor = 1) {
    return oracle::map(x, [factor](double v) { return std::exp(v * factor); });
}

Plain sin_of(const Plain& x) {
    return oracle::map(x, [](double v) { return std::sin(v); });
}

constexpr Tolerance rounding{1e-13, 1e-13};

}  // namespace

TEST_CASE("a formula computes a value once, with the bits of a stored one") {
    Draw draw(1);
    const Plain values = draw.fractions({70, 301});
    const auto x = tensor<double, 2>(values);
    const auto e = exp(x * 0.5);
    const Plain plain_e = exp_of(values, 0.5), expected = plain_e * (single(1) - plain_e);
    CHECK(count_of(explain(e * (1 - e)), "exp(") == 1);
    CHECK(always(e * (1 - e), expected, rounding));
    CHECK(always(sum<0>(e * (1 - e)), oracle::reduce(expected, {0}, oracle::sum), rounding));
    const auto stored = eval(e);
    CHECK(array_equal(e * (1 - e), stored * (1 - stored)));
}

TEST_CASE("the steps of an iteration are each computed once") {
    Draw draw(2);
    const Plain values = exp_of(draw.fractions({5000}));
    const auto x = tensor<double, 1>(values);
    const auto step = [&](const auto& y) { return y - (y * y - x) / (2 * y); };
    Plain expected = values;
    for (int k = 0; k < 3; ++k) expected = expected - (expected * expected - values) / (single(2) * expected);
    CHECK(count_of(explain(step(step(step(x)))), " / ") == 3);
    CHECK(always(step(step(step(x))), expected, rounding));
}

TEST_CASE("formulas share a value where it needs no temporary") {
    Draw draw(3);
    const Plain values = draw.fractions({400, 500}), row = draw.fractions({500}),
                column = draw.fractions({400, 1});
    const auto x = tensor<double, 2>(values), c = tensor<double, 2>(column);
    const auto r = tensor<double, 1>(row);

    const auto e = exp(sin(x));
    CHECK(count_of(explain(e / sum<1>(e, keepdims)), "exp(") == 1);
    CHECK(is_one_loop(e / sum<1>(e, keepdims)));
    CHECK(always(e / sum<1>(e, keepdims), oracle::softmax(sin_of(values), 1), rounding));
    CHECK(explain(e / sum(e)).temporary_bytes < values.values.size());

    const auto weights = exp(sin(r * c));
    const Plain plain_weights = exp_of(sin_of(row * column));
    CHECK(count_of(explain(sum<1>(weights * r) / sum<1>(weights)), "exp(") == 1);
    CHECK(always(sum<1>(weights * r) / sum<1>(weights),
                 oracle::reduce(plain_weights * row, {1}, oracle::sum) /
                     oracle::reduce(plain_weights, {1}, oracle::sum),
                 rounding));
}

TEST_CASE("several results share a value, and see the old elements of their destinations") {
    Draw draw(4);
    const Plain first = draw.fractions({300, 300}), second = draw.fractions({300, 300});
    auto a = tensor<double, 2>(first), b = tensor<double, 2>(second);
    const bool turns = GENERATE(false, true);
    const auto read = turns ? transpose(a) : view(a);
    const auto state = exp(read) * exp(b);
    const Plain expected = exp_of(turns ? oracle::transpose(first, {1, 0}) : first) * exp_of(second);
    if (!turns) CHECK(count_of(explain(into(a, b), state, state * a), "exp(") == 2);
    assign(into(a, b), state, state * a);
    CHECK(near(a, expected, rounding));
    CHECK(near(b, expected * first, rounding));
}

TEST_CASE("a kept plan shares only what is equal this time") {
    Draw draw(5);
    const Index n = 80;
    const auto pool = tensor<double, 2>(draw.fractions({n + 1, n + 1}));
    const auto square = [&] {
        const Index first = draw.one_of({0, 0, 0, 1});
        const auto part = slice(pool, range(first, first + n), range(0, n));
        return draw.one_in(4) ? transpose(part) : part;
    };
    const auto scalar = [&] { return draw.one_in(3) ? 0.25 : 0.5; };
    for (int round = 0; round < 60; ++round) {
        CAPTURE(round);
        const auto a = square(), b = square(), c = square();
        const double p = scalar(), q = scalar(), r = scalar();
        const Plain first = sin_of(exp_of(plain(a), p)), second = sin_of(exp_of(plain(b), q)),
                    third = sin_of(exp_of(plain(c), r));
        const auto u = sin(exp(a * p)), v = sin(exp(b * q)), w = sin(exp(c * r));
        const auto [map, down, along] = eval(u - 2 * v, sum<0>(v), max<1>(w + u));
        CHECK(near(map, first - single(2) * second, rounding));
        CHECK(near(down, oracle::reduce(second, {0}, oracle::sum), rounding));
        CHECK(near(along, oracle::reduce(third + first, {1}, oracle::max), rounding));
    }
}

TEST_CASE("a kept plan takes a power as products only while its exponent is that small") {
    Draw draw(6);
    const Plain values = exp_of(draw.fractions({9000}));
    const auto x = tensor<double, 1>(values);
    for (const double exponent : {2.0, 3.0, 2.5, 2.0, 4.0}) {
        CAPTURE(exponent);
        const auto e = sin(pow(x, exponent));
        const auto stored = eval(sin(eval(pow(x, full(x.shape(), exponent) + 0 * x))));
        CHECK(count_of(explain(e * e), "sin(") == 1);
        CHECK(array_equal(e * e, stored * stored));
        CHECK(
            near(e * e,
                 oracle::map(values, [&](double v) { return std::pow(std::sin(std::pow(v, exponent)), 2); }),
                 rounding));
    }
}

TEST_CASE("complex scalars are equal only if both their parts are") {
    const Array<std::complex<double>, 1> z = linspace(0, 1, 9000);
    const std::complex<double> p(0.5, 1), q(0.5, GENERATE(1, 2));
    const auto difference = eval(exp(z * p) - exp(z * q));
    CHECK(std::abs(difference(8999) - (std::exp(p) - std::exp(q))) < 1e-14);
}

TEST_CASE("scalars of two types are not equal, even if their bits are") {
    const auto x = eval(full(shape(20'000), 0.5));
    const auto y = eval(cast<float>(x));
    const Expr<float, 1> squared = pow(y, 2.0F);
    const Expr<double, 1> one =
        pow(x, std::bit_cast<double>(std::uint64_t{std::bit_cast<std::uint32_t>(2.0F)}));
    const auto shared = sin(exp(x));
    const auto [total, part] = eval(squared + one + shared, shared * 1);
    CHECK(std::abs(total(0) - part(0) - 1.25) < 1e-14);
}

TEST_CASE("a lambda is called once for each use") {
    std::atomic<Index> calls = 0;
    const auto x = eval(linspace(0, 1, 9000));
    const auto counted = exp(elementwise(
        [&](double v) {
            ++calls;
            return v;
        },
        x));
    CHECK(item(max(counted - counted)) == 0);
    CHECK(calls == 2 * x.size());
}
