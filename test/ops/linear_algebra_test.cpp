// Batched linear algebra, sparse matrices and quantisation.
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

TEST_CASE("the adjugate is right for one element, and for singular matrices") {
    const Index count = GENERATE(1, 5003);
    const auto gives = [&](const Plain& matrix, const Plain& expected) {
        const Indices extents{count, matrix.extent(0), matrix.extent(1)};
        return always(adjugate(tensor<float, 3>(oracle::broadcast(matrix, extents))),
                      oracle::broadcast(expected, extents));
    };
    CHECK(gives(table({{5}}), table({{1}})));
    CHECK(gives(table({{1, 2}, {3, 4}}), table({{4, -2}, {-3, 1}})));
    CHECK(gives(table({{1, 2}, {2, 4}}), table({{4, -2}, {-2, 1}})));
    CHECK(gives(counting({3, 3}, 1), table({{-3, 6, -3}, {6, -12, 6}, {-3, 6, -3}})));
}

TEST_CASE("a tiny pivot does not spoil the adjugate") {
    const Array<float, 2> x{{1e-8F, 1, 1, 0}, {1, 1, 2, 0}, {1, 3, 1, 0}, {0, 0, 0, 1}};
    CHECK(adjugate(x).at(3, 3) == Approx(3).epsilon(1e-6));
    Array<float, 2> larger = eye<float>(6);
    slice(larger, range(0, 4), range(0, 4)) = x;
    CHECK(adjugate(larger).at(3, 3) == Approx(3).epsilon(1e-6));
}

TEMPLATE_TEST_CASE("det, adjugate, inverse and solve agree with expansion in minors", "", float, double) {
    const Index n = GENERATE(1, 2, 3, 4, 5, 6);
    CAPTURE(n);
    Draw draw(1);
    const double epsilon = std::numeric_limits<TestType>::epsilon();
    // A heavy antidiagonal makes each matrix well conditioned, but only with pivoting.
    const Plain heavy =
        oracle::tabulate({n, n}, [&](const Indices& at) { return at[0] + at[1] == n - 1 ? 8 : 0; });
    const Plain values = draw.integers({2, 19, n, n}, -1, 1) + heavy;
    const Plain inverses = oracle::adjugate(values) / oracle::reshape(oracle::det(values), {2, 19, 1, 1});
    const Plain sides = draw.integers({19, n, 3});
    const auto x = tensor<TestType, 4>(values);
    CHECK(always(det(x), oracle::det(values), {16 * epsilon}));
    CHECK(always(det(matrix_transpose(x)), oracle::det(values), {16 * epsilon}));
    CHECK(always(adjugate(x), oracle::adjugate(values), {0, 16 * epsilon * std::pow(9, n - 1)}));
    CHECK(always(inverse(x), inverses, {0, 4 * epsilon}));
    CHECK(always(solve(x, tensor<TestType, 3>(sides)), oracle::matmul(inverses, sides), {0, 16 * epsilon}));
    CHECK(always(solve(x, ones<TestType>(shape(n))), oracle::reduce(inverses, {3}, oracle::sum),
                 {0, 16 * epsilon}));
}

TEST_CASE("the adjugate of a larger singular matrix is right, whatever its rank") {
    const Index repeats = GENERATE(1, 2);
    Draw draw(1);
    auto x = tensor<double, 2>(draw.integers({6, 6}));
    narrow<0>(x, 1, repeats) = slice(x, 5);
    CHECK(near(adjugate(x), oracle::adjugate(plain(x)), {0, 1e-9}));
    CHECK(near(det(x), single(0), {0, 1e-9}));
}

TEST_CASE("a singular matrix is an error that names its place in the batch") {
    const Index n = GENERATE(1, 2, 3, 4, 7);
    Array<float, 4> x = broadcast(eye<float>(n), shape(3, 900, n, n));
    slice(x, 2, 417, 0) = 0;
    CHECK_THROWS_AS(eval(inverse(x)), ValueError);
    CHECK_THROWS_WITH(eval(inverse(x)), ContainsSubstring("(2, 417)"));
    CHECK_THROWS_WITH(eval(solve(x, ones<float>(shape(n)))), ContainsSubstring("(2, 417)"));
    CHECK_THROWS_AS(inverse(InlineTensor<float, 2, 2>{{1, 2}, {2, 4}}), ValueError);
}

TEST_CASE("a matrix that rounding cannot tell from a singular one is refused as such") {
    const auto hilbert =
        generate(shape(14, 14), [](Index i, Index j) { return 1.0 / static_cast<double>(i + j + 1); });
    const auto says_so = ContainsSubstring("singular to working precision");
    CHECK_THROWS_WITH(eval(solve(hilbert, ones(shape(14)))), says_so);
    CHECK_THROWS_WITH(eval(inverse(tensor<double, 2>(counting({3, 3}, 1)) / 10)), says_so);
}

TEST_CASE("small matrices survive terms that cancel or overflow") {
    CHECK(same(det(eye(4) + 1e8), single(400000001)));
    const Array<double, 2> a{{2, 1, 0}, {1, 3, 1}, {0, 1, 2}};
    CHECK(near(solve(a * 1e100, Array<double, 1>{4, 10, 8} * 1e120), list({1e20, 2e20, 3e20}), {1e-15}));
}

TEST_CASE("an inverse is found even where the determinant leaves the range of float") {
    const Index n = GENERATE(2, 3, 4, 5);
    const float scale = GENERATE(0x1p-80F, 0x1p80F);
    CHECK(same(inverse(eye<float>(n) * scale), plain(eye<float>(n)) / single(scale)));
}

TEST_CASE("linear algebra needs square matrices, and gives double of integers") {
    const Array<int, 2> wide(shape(2, 3));
    const Array<int, 2> square{{1, 2}, {3, 4}};
    CHECK_THROWS_AS(det(wide), ShapeError);
    CHECK_THROWS_AS(inverse(wide), ShapeError);
    CHECK_THROWS_AS(solve(square, transpose(wide)), ShapeError);
    CHECK(same(inverse(square), table({{-2, 1}, {1.5, -0.5}})));
    CHECK(same(det(Array<int, 2>()), single(1)));
}

TEST_CASE("a sparse matrix takes unsorted columns, and sums repeats") {
    const Plain dense = table({{2, 0, 1}, {0, 0, 0}, {0, 7, 0}, {5, 0, 0}});
    const Csr<float> by_rows(shape(4, 3), {0, 2, 2, 4, 5}, {2, 0, 1, 1, 0}, {1, 2, 3, 4, 5});
    const auto by_triplets =
        Csr<float16>::from_triplets(shape(4, 3), {2, 0, 3, 0, 2}, {1, 2, 0, 0, 1}, {3, 1, 5, 2, 4});
    CHECK(same(to_dense(by_rows), dense));
    CHECK(same(to_dense(by_triplets), dense));
    CHECK(by_triplets.nonzeros() == 4);
    CHECK(transpose(by_rows).shape() == shape(3, 4));
    CHECK(same(matmul(by_rows, Array<float, 1>{1, 2, 3}), list({5, 0, 14, 5})));
    CHECK(same(matmul(transpose(by_triplets), Array<double, 1>{1, 2, 3, 4}), list({22, 21, 1})));
    CHECK(same(matmul(Csr<float>(shape(2, 0), {0, 0, 0}, {}, {}), Array<float, 1>()), list({0, 0})));
    CHECK_THROWS_AS(matmul(by_rows, Array<float, 1>{1, 2}), ShapeError);

    Array<float, 2> c = ones<float>(shape(4, 3));
    gemm(2, by_rows, eye<float>(3), 3, c);
    CHECK(same(c, dense * single(2) + single(3)));
}

TEST_CASE("a sparse matrix checks its offsets and columns") {
    const auto two_by_two = [](const Indices& offsets, const Indices& columns) {
        return Csr<float>(shape(2, 2), offsets, columns, {1, 2});
    };
    CHECK_THROWS_AS(two_by_two({0, 2}, {0, 1}), ShapeError);
    CHECK_THROWS_AS(two_by_two({0, 1, 2}, {0}), ShapeError);
    CHECK_THROWS_AS(two_by_two({1, 1, 2}, {0, 1}), ValueError);
    CHECK_THROWS_AS(two_by_two({0, 3, 2}, {0, 1}), ValueError);
    CHECK_THROWS_AS(two_by_two({0, 1, 1}, {0, 1}), ValueError);
    CHECK_THROWS_AS(two_by_two({0, 1, 2}, {0, 2}), IndexError);
    CHECK_THROWS_AS(two_by_two({0, 1, 2}, {-1, 0}), IndexError);
    CHECK_THROWS_AS(Csr<float>::from_triplets(shape(2, 2), {2}, {0}, {1}), IndexError);
    CHECK_THROWS_AS(Csr<float>::from_triplets(shape(2, 2), {0, 1}, {0}, {1}), ShapeError);
}

TEST_CASE("work after a sparse product fuses with it") {
    const auto matrix = Csr<float>::from_triplets(shape(5000, 5000), {1}, {2}, {3});
    const Array<float, 2> x(shape(5000, 64));
    CHECK(is_one_loop(relu(matmul(matrix, x) + x)));
    CHECK(is_one_loop(matmul(transpose(matrix), slice(x, all, 0)) * 2));
}

TEST_CASE("quantize rounds halves either way, and saturates") {
    const Index rows = GENERATE(1, 30'001);
    const auto each_row = [&](const Line& row) {
        return oracle::broadcast(list(row), {rows, std::ssize(row)});
    };
    const auto x = tensor<float, 2>(each_row({0.5, 1.5, 2.5, -0.5, 300, -infinity, 0.49999997}));
    CHECK(same(quantize<std::int8_t>(x, 1, 0, Rounding::half_even), each_row({0, 2, 2, 0, 127, -128, 0})));
    CHECK(same(quantize<std::int8_t>(x, 1, 0, Rounding::half_away), each_row({1, 2, 3, -1, 127, -128, 0})));
    CHECK(same(quantize<std::uint8_t>(x, 1, 3, Rounding::half_even), each_row({3, 5, 5, 3, 255, 0, 3})));
    CHECK(same(quantize<std::int16_t>(x, 0x1p-7, -1, Rounding::half_even),
               each_row({63, 191, 319, -65, 32767, -32768, 63})));
}

TEST_CASE("dequantize does not wrap, and both take a scale for each axis") {
    CHECK(same(dequantize(Array<std::int8_t, 1>{-128, 127}, 0.5F, 127), list({-127.5, 0})));
    const Array<std::uint8_t, 2> q{{0, 255}, {10, 20}};
    const Array<float, 2> scales{{0.5}, {4}};
    const Array<std::uint8_t, 2> zero_points{{200}, {10}};
    const auto values = dequantize(q, scales, zero_points);
    CHECK(same(values, table({{-100, 27.5}, {0, 40}})));
    CHECK(same(quantize<std::uint8_t>(values, scales, zero_points, Rounding::half_even), plain(q)));
}

TEST_CASE("a scalar scale must be positive and finite") {
    const double scale = GENERATE(0.0, -1.0, infinity, not_a_number);
    CHECK_THROWS_AS(quantize<std::int8_t>(Array<float, 1>{1}, scale, 0), ValueError);
    CHECK_THROWS_AS(dequantize(Array<std::int8_t, 1>{1}, scale, 0), ValueError);
}

TEST_CASE("a quantised product makes no float copy of its result") {
    Draw draw(1);
    const Plain a = draw.integers({300, 129}, -128, 127);
    const Plain b = draw.integers({129, 257}, 0, 255);
    const auto product = quantize<std::int8_t>(matmul(dequantize(tensor<std::int8_t, 2>(a), 0.5F, 1),
                                                      dequantize(tensor<std::uint8_t, 2>(b), 0.25F, 128)),
                                               128, 5);
    const auto requantise = [](double sum) {
        return std::clamp(std::nearbyint(sum / 1024) + 5, -128.0, 127.0);
    };
    CHECK(always(product, oracle::map(oracle::matmul(a - single(1), b - single(128)), requantise)));
    CHECK(explain(product).temporary_bytes < 300 * 257 * sizeof(float) / 2);
}
