// Transpositions whose rows crowd the cache, and those that pass through the result on their way to a
// formula.
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

TEMPLATE_TEST_CASE("rows of a power of two of bytes, or nearly, are transposed with no reach beyond", "",
                   std::int8_t, std::int16_t, float, double, std::complex<double>) {
    constexpr Index pitch = 2048 / sizeof(TestType);
    for (const Index stride : {pitch / 2, pitch - 1, pitch, pitch + 1}) {
        for (const auto& [rows, columns] :
             {std::pair<Index, Index>{64, 64}, {67, stride - 1}, {131, 63}, {3, 64}}) {
            CAPTURE(stride, rows, columns);
            const auto value_at = [](Index k) { return TestType(static_cast<std::int8_t>(k % 113)); };
            Array<TestType, 2> x(shape(columns, rows)), y = full(shape(rows, stride), value_at(-1));
            for (Index k = 0; k < x.size(); ++k) x.data()[k] = value_at(k);
            narrow<1>(y, 0, columns) = transpose(x);
            Index wrong = 0;
            for (Index k = 0; k < y.size(); ++k)
                wrong += y.data()[k] != value_at(k % stride < columns ? k % stride * rows + k / stride : -1);
            CHECK(wrong == 0);
        }
    }
}

TEMPLATE_TEST_CASE("a formula of transposed operands computes each element once", "", float, std::int64_t) {
    Draw draw(1);
    for (const Indices& extents : {Indices{17, 19}, {70, 33}, {37, 301}, {290, 411}}) {
        CAPTURE(extents);
        const Plain values = draw.integers(extents, -99, 99), turned = oracle::transpose(values, {1, 0});
        const Plain others = draw.integers(turned.extents);
        const auto x = tensor<TestType, 2>(values), b = tensor<TestType, 2>(others);
        CHECK(always(transpose(x) + 1, turned + single(1)));
        CHECK(always((b - transpose(x)) * b + b, (others - turned) * others + others));
        CHECK(always(transpose(x) * transpose(x) - transpose(x), turned * turned - turned));
        auto y = b;
        flip(y) = transpose(x) + 1;
        CHECK(same(flip(y), turned + single(1)));
        y = b;
        y += transpose(x);
        CHECK(same(y, others + turned));
    }
}

TEST_CASE("an error in a formula of a transposed operand leaves only old values and finished ones") {
    Array<Index, 2> exponents = full(shape(70, 90), Index{2}), y = full(shape(90, 70), Index{7});
    exponents(40, 50) = -1;
    CHECK_THROWS_AS(view(y) = pow(3, transpose(exponents)), ValueError);
    CHECK(item(all_of(y == 7 || y == 9)));
}

TEMPLATE_TEST_CASE("rows that end within a cache line are right, in the caches and beyond them", "",
                   std::int16_t, double) {
    const auto [batch, rows, columns] =
        GENERATE(table<Index, Index, Index>({{3, 41, 67}, {40, 90, 175}, {90, 301, 251}}));
    CAPTURE(batch, rows, columns);
    Array<TestType, 3> x(shape(batch, columns, rows)), y(shape(batch + 1, rows, columns));
    for (Index k = 0; k < x.size(); ++k) x.data()[k] = static_cast<TestType>(k % 8191);
    const auto turned = transpose<0, 2, 1>(x);
    narrow<0>(y, 0, batch) = turned + flip<2>(turned) * TestType{2};
    Index wrong = 0;
    const TestType* next = y.data();
    for (const TestType* matrix = x.data(); matrix != x.data() + x.size(); matrix += rows * columns) {
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column)
                wrong +=
                    *next++ != matrix[column * rows + row] + 2 * matrix[(columns - 1 - column) * rows + row];
        }
    }
    CHECK(wrong == 0);
    CHECK(std::count(next, next + rows * columns, 0) == rows * columns);
}
