// Formulas of complex numbers. This file is optimised, so they run in loops of their own.
#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

/// Of small whole parts, whose sums and products are exact.
template <class C>
Array<C, 2> whole_numbers(Draw& draw, const Indices& extents) {
    using Real = typename C::value_type;
    Array<C, 2> numbers(as_shape<2>(extents));
    for (C& z : numbers) z = {static_cast<Real>(draw.between(-4, 4)), static_cast<Real>(draw.between(-4, 4))};
    return numbers;
}

/// How many elements of `x` are not `expected(row, column)`. NaN equals NaN.
template <class T>
Index count_wrong(const Array<T, 2>& x, const auto& expected) {
    const auto differ = [](auto a, auto b) { return a != b && !(std::isnan(a) && std::isnan(b)); };
    Index wrong = 0;
    for (Index row = 0; row < x.shape()[0]; ++row) {
        for (Index column = 0; column < x.shape()[1]; ++column) {
            const std::complex<double> given = x(row, column), wanted = expected(row, column);
            wrong += differ(given.real(), wanted.real()) || differ(given.imag(), wanted.imag());
        }
    }
    return wrong;
}

}  // namespace

TEMPLATE_TEST_CASE("a complex formula is right for rows of any length, with constant and real operands", "",
                   std::complex<float>, std::complex<double>) {
    using C = TestType;
    Draw draw(1);
    for (Index columns = 1; columns < 1200; columns += columns < 36 ? 1 : 577) {
        CAPTURE(columns);
        const Index rows = draw.between(2, 40);
        auto a = whole_numbers<C>(draw, {rows, columns});
        const auto row = whole_numbers<C>(draw, {1, columns}), column = whole_numbers<C>(draw, {rows, 1});
        const Plain weights = draw.integers({rows, columns});
        const auto w = scattered<double, 2>(weights, draw);

        const auto chosen = [&](Index i, Index j) {
            return w(i, j) > 0 ? a(i, j) * std::conj(column(i, 0)) + row(0, j) : a(i, j) - C(1, 2);
        };
        CHECK(count_wrong(eval(where(w > 0, a * conj(column) + row, a - C(1, 2))), chosen) == 0);
        const auto widened = [&](Index i, Index j) { return std::complex<double>(a(i, j)) * w(i, j); };
        CHECK(count_wrong(eval(a * w), widened) == 0);

        Plain parts = weights;
        for (Index k = 0; k < a.size(); ++k)
            parts.values[static_cast<std::size_t>(k)] = (a.data()[k] * row(0, k % columns)).imag();
        CHECK(always(imag(a * row), parts));
        CHECK(always(sum<0>(imag(a * row)), oracle::reduce(parts, {0}, oracle::sum)));
        CHECK(always(max<1>(imag(a * row)), oracle::reduce(parts, {1}, oracle::max)));

        const auto before = a;
        a = a * a + row;
        CHECK(count_wrong(a, [&](Index i, Index j) { return before(i, j) * before(i, j) + row(0, j); }) == 0);
    }
}

TEMPLATE_TEST_CASE("a complex formula treats extreme values as its functions do alone", "",
                   std::complex<float>, std::complex<double>) {
    using Limits = std::numeric_limits<typename TestType::value_type>;
    const std::array extremes{Limits::max(), -Limits::min(), Limits::denorm_min(), Limits::infinity(),
                              Limits::quiet_NaN()};
    Draw draw(2);
    auto a = whole_numbers<TestType>(draw, {7, 301}), b = whole_numbers<TestType>(draw, {7, 301});
    for (Index k = 0; k < 400; ++k) {
        (k % 2 == 0 ? a : b).data()[draw.between(0, a.size() - 1)] *=
            extremes.at(static_cast<std::size_t>(k % 5));
    }
    CHECK(count_wrong(eval(conj(a / b)), eval(conj(eval(a / b)))) == 0);
    CHECK(count_wrong(eval(abs(a) - abs(b)), eval(eval(abs(a)) - eval(abs(b)))) == 0);
}

TEST_CASE("a complex formula is right beyond the caches, wherever its result starts") {
    constexpr Index count = 7'000'003;
    const auto ramp = eval(cast<float>(arange(count) % 1000));
    Array<std::complex<float>, 1> z(shape(count + 2));
    narrow<0>(z, 1, count) = ramp * std::complex(1.0F, -2.0F);
    Index wrong = 0;
    for (Index k = 0; k < count; ++k) wrong += z(k + 1) != std::complex(ramp(k), -2 * ramp(k));
    CHECK(wrong == 0);
    CHECK(z(0) == 0.0F);
    CHECK(z(count + 1) == 0.0F);
}
