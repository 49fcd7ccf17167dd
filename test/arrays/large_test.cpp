// Inputs so large that 32-bit positions, a single running sum or quadratic planning would go wrong.
#include <numeric>

#include "support/check.hpp"

using namespace weft;
using namespace support;

TEST_CASE("an array of more than 2^31 elements is right at the far end", "[large]") {
    constexpr Index rows = 32'771;
    constexpr Index columns = 65'537;
    Array<std::uint8_t, 2> x(shape(rows, columns));
    x(rows - 1, columns - 1) = 41;
    x += 1;
    CHECK(flatten(x).at(rows * columns - 1) == 42);
    CHECK(item(sum(x)) == rows * columns + 41);
    CHECK(item(argmax(x)) == rows * columns - 1);
    CHECK(same(slice(transpose(x) * 2, range(-2, none), range(-2, none)), table({{2, 2}, {2, 84}})));
    CHECK(same(take(x, Array<Index, 1>{rows * columns - 1, Index{1} << 31}), list({42, 1})));
}

TEST_CASE("the float sum of a hundred million ones does not stall", "[large]") {
    const Array<float, 1> x = ones<float>(shape(100'000'000));
    CHECK(near(sum(x), single(1e8), {1e-6}));
    CHECK(near(sum<0>(reshape(x, -1, 2)), list({5e7, 5e7}), {1e-6}));
}

TEST_CASE("short rows that come from memory are reduced rightly", "[large]") {
    constexpr Index elements = 13'000'000;
    const Index columns = GENERATE(7, 23);
    const Index rows = elements / columns;
    const Array<float, 2> x = cast<float>(reshape(arange<int>(rows * columns) % 1009, rows, columns));
    const auto sums = eval(sum<1>(x));
    const auto places = eval(argmax<1>(x));
    Index wrong = 0;
    for (Index i = 0; i < rows; ++i) {
        const float* const row = &x(i, 0);
        wrong += sums(i) == std::accumulate(row, row + columns, 0.0F) ? 0 : 1;
        wrong += places(i) == std::max_element(row, row + columns) - row ? 0 : 1;
    }
    CHECK(wrong == 0);
}

TEST_CASE("results too large for the caches are right, however they are aligned", "[large]") {
    constexpr Index n = 4099;
    const Array<int, 2> x = reshape(arange<int>(n * n), n, n);
    Array<int, 1> buffer(shape(n * n + 2));
    const auto y = view(buffer.data() + 1, shape(n, n));
    const auto count_wrong = [&](Index row_weight, Index column_weight) {
        Index wrong = 0;
        for (Index i = 0; i < n; ++i) {
            for (Index j = 0; j < n; ++j) wrong += y(i, j) == i * row_weight + j * column_weight ? 0 : 1;
        }
        return wrong;
    };
    y = transpose(x);
    CHECK(count_wrong(1, n) == 0);
    y = x + x;
    CHECK(count_wrong(2 * n, 2) == 0);
    y = x + transpose(x);
    CHECK(count_wrong(n + 1, n + 1) == 0);
    CHECK(buffer(0) == 0);
    CHECK(buffer(n * n + 1) == 0);
}

TEMPLATE_TEST_CASE("so are those of a formula whose chains are parted by other functions", "[large]", float,
                   double) {
    const Index rows = GENERATE(3, 2999), columns = 3001;
    const Array<TestType, 2> x = cast<TestType>(reshape(arange(rows * columns) % 1009, rows, columns));
    const Array<TestType, 2> shifts = cast<TestType>(reshape(arange(rows), rows, 1));
    Array<TestType, 1> buffer(shape(x.size() + 2));
    const auto y = view(buffer.data() + 1, x.shape());
    const Expr<TestType, 2> moved = x * 2 + shifts;
    y = where(moved > 900, moved * 3 - x, moved + 1) * 2 - x;
    Index wrong = 0;
    for (Index k = 0; k < x.size(); ++k) {
        const Index own = k % 1009, total = own * 2 + k / columns;
        wrong += buffer(k + 1) == static_cast<TestType>((total > 900 ? total * 3 - own : total + 1) * 2 - own)
                     ? 0
                     : 1;
    }
    CHECK(wrong == 0);
    CHECK(buffer(0) == 0);
    CHECK(buffer(x.size() + 1) == 0);
}

TEMPLATE_TEST_CASE("so are those of the interpreter, and of operands that are packed", "[large]", float,
                   double) {
    using Complex = std::complex<TestType>;
    constexpr Index rows = 2051, columns = 2053;
    const auto x = eval(generate(shape(rows, columns), [](Index i, Index j) {
        return Complex(static_cast<TestType>(i), static_cast<TestType>(j));
    }));
    Array<Complex, 1> buffer(shape(x.size() + 2));
    const auto count_wrong = [&](const auto& expression, const auto& expected) {
        const auto y = view(buffer.data() + 1, expression.shape());
        y = expression;
        Index wrong = 0;
        for (Index i = 0; i < y.shape()[0]; ++i) {
            for (Index j = 0; j < y.shape()[1]; ++j)
                wrong += y(i, j) == expected(static_cast<TestType>(i), static_cast<TestType>(j)) ? 0 : 1;
        }
        return wrong;
    };
    CHECK(count_wrong(+x, [](auto i, auto j) { return Complex(i, j); }) == 0);
    CHECK(count_wrong(transpose(x), [](auto i, auto j) { return Complex(j, i); }) == 0);
    CHECK(count_wrong(x + conj(x), [](auto i, auto) { return Complex(2 * i, 0); }) == 0);
    CHECK(count_wrong(flip<1>(x) + x, [](auto i, auto) { return Complex(2 * i, columns - 1); }) == 0);
    CHECK(buffer(0) == Complex());
    CHECK(buffer(x.size() + 1) == Complex());
}

TEST_CASE("folds of arrays that come from memory read each element once", "[large]") {
    // Long rows, short rows, a single line, and counts of rows that nothing divides.
    const auto [rows, columns] =
        GENERATE(std::pair<Index, Index>{3301, 4099}, std::pair<Index, Index>{44'021, 307},
                 std::pair<Index, Index>{1, 13'500'007}, std::pair<Index, Index>{11, 1'230'001});
    CAPTURE(rows, columns);
    const auto x = eval(generate(shape(rows, columns), [](Index i, Index j) {
        return static_cast<float>((i * 31 + j * j) % 1009 + i % 7);
    }));
    Array<double, 1> sums(shape(rows)), variances(shape(rows));
    Array<Index, 1> whole_sums(shape(rows));
    for (Index i = 0; i < rows; ++i) {
        const std::span row(&x(i, 0), static_cast<std::size_t>(columns));
        sums(i) = std::accumulate(row.begin(), row.end(), 0.0);
        whole_sums(i) = static_cast<Index>(sums(i));
        const double centre = sums(i) / static_cast<double>(columns);
        for (const double value : row)
            variances(i) += (value - centre) * (value - centre) / static_cast<double>(columns);
    }
    const Index total = std::accumulate(whole_sums.begin(), whole_sums.end(), Index{0});
    CHECK(item(sum(cast<Index>(x))) == total);
    CHECK(same(sum<1>(cast<Index>(x)), plain(whole_sums)));
    CHECK(same(sum<1>(Expr<Index, 2>(cast<Index>(flip<0>(x)))), plain(flip(whole_sums))));
    CHECK(near(sum(x), single(static_cast<double>(total)), {1e-6}));
    CHECK(near(sum<1>(x), plain(sums), {1e-6}));
    CHECK(near(var<1>(x), plain(variances), {1e-5}));
    const Plain on_all_threads = plain(sum<1>(sqrt(x)));
    const ThreadLimit one(1);
    CHECK(same(sum<1>(sqrt(x)), on_all_threads));
}

TEST_CASE("a hundred thousand arrays stack", "[large]") {
    constexpr int count = 100'000;
    std::vector<Array<int, 1>> pieces;
    for (int k = 0; k < count; ++k) pieces.push_back({2 * k, 2 * k + 1});
    CHECK(array_equal(flatten(stack<0>(pieces)), arange<int>(2 * count)));
}

TEST_CASE("a schedule of thousands of statements runs each once", "[large]") {
    constexpr Index count = 2000;
    Array<int, 1> x(shape(count + 1));
    Schedule chain;
    for (Index k = 0; k < count; ++k) chain.add(narrow<0>(x, k + 1, 1), narrow<0>(x, k, 1) + 1);
    chain.run();
    CHECK(array_equal(x, arange<int>(count + 1)));
}

TEST_CASE("an array of the highest rank transposes, multiplies and sums", "[large]") {
    const Indices extents(16, 2);
    const auto x = tensor<int, 16>(counting(extents));
    const auto reversed = eval(transpose(x));
    CHECK(reversed.data()[1] == x.data()[1 << 15]);
    CHECK(array_equal(matmul(x, eye<int>(2)), x));
    CHECK(item(sum(reversed)) == std::accumulate(x.begin(), x.end(), std::int64_t{0}));
}
