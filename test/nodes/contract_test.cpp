// Dense products: matmul, gemm, batch_matmul, einsum and outer.
#include "run/fusion_off.hpp"
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

template <class A, class B, class Result>
constexpr bool multiply_to = has_elements<decltype(matmul(Array<A, 2>(), Array<B, 2>())), Result>;

template <class... Extents>
auto blank(Extents... extents) {
    return Array<float, sizeof...(Extents)>(shape(extents...));
}

}  // namespace

TEST_CASE("matmul takes vectors, matrices and batches, as NumPy's does") {
    const auto batch = tensor<float, 3>(counting({2, 3, 4}, 1));
    const auto matrix = tensor<float, 2>(counting({4, 2}, 1));
    const Array<float, 1> vector{1, 0, 0, 2};
    CHECK(
        same(matmul(batch, matrix), {{2, 3, 2}, {50, 60, 114, 140, 178, 220, 242, 300, 306, 380, 370, 460}}));
    CHECK(same(matmul(vector, vector), single(5)));
    CHECK(same(matmul(vector, matrix), list({15, 18})));
    CHECK(same(matmul(batch, vector), table({{9, 21, 33}, {45, 57, 69}})));
    CHECK(same(matmul(vector, matrix_transpose(batch)), table({{9, 21, 33}, {45, 57, 69}})));
}

TEST_CASE("batches broadcast across ranks that differ by two or more") {
    const Plain a = counting({2, 1, 3, 2, 4});
    const Plain b = counting({3, 4, 5});
    CHECK(same(matmul(tensor<float, 5>(a), tensor<float, 3>(b)), oracle::matmul(a, b)));
    CHECK(same(matmul(tensor<float, 2>(counting({6, 2})), tensor<float, 5>(a)),
               oracle::matmul(counting({6, 2}), a)));
}

TEST_CASE("operands that do not fit are refused when the product is built") {
    CHECK_THROWS_AS(matmul(blank(3, 2, 2), blank(2, 2, 2)), ShapeError);
    CHECK_THROWS_AS(matmul(blank(2, 1), blank(3, 2)), ShapeError);
    CHECK_THROWS_AS(matmul(blank(2), blank(3)), ShapeError);
    CHECK_THROWS_WITH(matmul(blank(2, 3), blank(4, 5)), "matmul: inner extents differ: (2, 3) times (4, 5)");
}

TEST_CASE("a product over no depth is zeros") {
    const Index n = GENERATE(2, 600);
    Array<float, 2> result = ones<float>(shape(n, n + 1));
    result = matmul(blank(n, 0), blank(0, n + 1));
    CHECK(same(result, oracle::filled({n, n + 1}, 0)));
    CHECK(same(matmul(blank(0, n), blank(n, 3)), oracle::filled({0, 3}, 0)));
}

TEST_CASE("a product of bool matrices is the or of ands") {
    const Array<bool, 2> a{{true, true}, {false, true}};
    CHECK(same(matmul(a, a), table({{1, 1}, {0, 1}})));
    CHECK(
        always(matmul(ones<bool>(shape(67, 512)), ones<bool>(shape(512, 65))), oracle::filled({67, 65}, 1)));
}

TEST_CASE("products of narrow integers are wide and exact") {
    STATIC_REQUIRE(multiply_to<std::int8_t, std::uint8_t, std::int32_t>);
    STATIC_REQUIRE(multiply_to<std::uint8_t, std::uint8_t, std::int32_t>);
    STATIC_REQUIRE(multiply_to<std::int16_t, std::int16_t, std::int64_t>);
    STATIC_REQUIRE(multiply_to<std::int32_t, float, float>);
    STATIC_REQUIRE(multiply_to<float16, float16, float16>);
    const Index depth = GENERATE(3, 1031);
    const auto product = [&](auto a, auto b) {
        return matmul(eval(full(shape(9, depth), a)), eval(full(shape(depth, 67), b)));
    };
    const auto all_are = [&](double term) {
        return oracle::filled({9, 67}, term * static_cast<double>(depth));
    };
    CHECK(same(product(std::int8_t{-128}, std::int8_t{-128}), all_are(16384)));
    CHECK(same(product(std::uint8_t{255}, std::int8_t{-128}), all_are(-32640)));
    CHECK(same(product(std::uint8_t{255}, std::uint8_t{255}), all_are(65025)));
    CHECK(same(product(std::int16_t{-32768}, std::int16_t{-32768}), all_are(0x1p30)));
}

TEST_CASE("every size of product is right, with either operand transposed") {
    const Indices size =
        GENERATE(Indices{1, 600, 700}, Indices{8, 600, 700}, Indices{700, 600, 1}, Indices{13, 20'011, 17},
                 Indices{520, 16, 530}, Indices{131, 1031, 263}, Indices{1, 200'003, 1});
    CAPTURE(size);
    Draw draw(1);
    const Plain a = draw.fractions({size[0], size[1]});
    const Plain b = draw.fractions({size[1], size[2]});
    const Plain expected = oracle::matmul(a, b);
    const auto left = tensor<float, 2>(a);
    const auto right = tensor<float, 2>(b);
    const Tolerance tolerance{0, 1e-5 * std::sqrt(size[1])};
    CHECK(always(matmul(left, right), expected, tolerance));
    CHECK(always(matmul(transpose(eval(transpose(left))), right), expected, tolerance));
    CHECK(always(matmul(left, transpose(eval(transpose(right)))), expected, tolerance));
}

TEST_CASE("gemm updates in place, and with a beta of 0 does not read its destination") {
    const Index n = GENERATE(2, 257);
    Draw draw(1);
    const Plain values = draw.integers({n, n});
    const Plain squared = oracle::matmul(values, values);
    auto a = tensor<float, 2>(values);
    auto c = tensor<float, 2>(oracle::filled({n, n}, not_a_number));
    gemm(2, a, a, 0, c);
    CHECK(same(c, squared * single(2)));
    gemm(1.0F, a, a, 0.5, c);
    CHECK(same(c, squared * single(2)));
    CHECK(explain(c, 2 * matmul(a, a) + 3 * c).temporary_bytes == 0);
    gemm(1, a, a, 1, a);
    CHECK(same(a, squared + values));
    CHECK_THROWS_AS(gemm(1, blank(n + 1, 2), blank(2, n), 0, c), ShapeError);
    CHECK(c.shape() == shape(n, n));
}

TEMPLATE_TEST_CASE("batch_matmul transposes or takes the adjugate of either operand", "", float, float16,
                   std::int8_t) {
    Draw draw(1);
    const Plain x = draw.integers({2, 1, 3, 3}, -3, 3);
    const Plain y = draw.integers({4, 3, 3}, -3, 3);
    const auto product = [&](const BatchMatMulOptions& options) {
        return batch_matmul(tensor<TestType, 4>(x), tensor<TestType, 3>(y), options);
    };
    CHECK(same(product({}), oracle::matmul(x, y)));
    CHECK(same(product({.transpose_x = true}), oracle::matmul(oracle::transpose(x, {0, 1, 3, 2}), y)));
    CHECK(same(product({false, true, true, false}),
               oracle::matmul(oracle::adjugate(x), oracle::transpose(y, {0, 2, 1}))));
    CHECK(same(product({.adjoint_y = true, .layout_x = Layout::ncdhw}),
               oracle::matmul(x, oracle::adjugate(y))));
}

TEST_CASE("the adjugate of bytes is not cut to a byte") {
    const Plain x = table({{100, -7, 3}, {5, 120, -9}, {11, 2, -128}});
    const auto bytes = tensor<std::int8_t, 2>(x);
    CHECK(same(batch_matmul(bytes, bytes, {.adjoint_x = true}), oracle::matmul(oracle::adjugate(x), x)));
}

TEST_CASE("with channels last, the channel is a batch axis") {
    Draw draw(1);
    const Plain x = draw.integers({2, 5, 3, 3});
    const Plain y = draw.integers({1, 5, 3, 4});
    const Plain z = draw.integers({3, 2, 1, 4, 3});
    const auto last = [](const Plain& values) {
        return tensor<float, 4>(oracle::transpose(values, {0, 2, 3, 1}));
    };
    BatchMatMulOptions options{.layout_x = Layout::nhwc, .layout_y = Layout::nhwc};
    CHECK(same(batch_matmul(last(x), last(y), options), plain(last(oracle::matmul(x, y)))));
    options.adjoint_x = true;
    CHECK(same(batch_matmul(last(x), last(y), options), plain(last(oracle::matmul(oracle::adjugate(x), y)))));

    const Indices to_last{0, 1, 3, 4, 2};
    CHECK(same(batch_matmul(last(x), tensor<float, 5>(oracle::transpose(z, to_last)),
                            {.transpose_y = true, .layout_x = Layout::nhwc, .layout_y = Layout::ndhwc}),
               oracle::transpose(oracle::matmul(x, oracle::transpose(z, {0, 1, 2, 4, 3})), to_last)));
}

TEST_CASE("batch_matmul refuses options that contradict each other or the shapes") {
    const auto square = blank(2, 2, 2, 2);
    CHECK_THROWS_AS(batch_matmul(blank(2), blank(2, 2)), ShapeError);
    CHECK_THROWS_AS(batch_matmul(square, square, {.transpose_x = true, .adjoint_x = true}), ShapeError);
    CHECK_THROWS_AS(batch_matmul(square, square, {.transpose_y = true, .adjoint_y = true}), ShapeError);
    CHECK_THROWS_AS(batch_matmul(blank(3, 2), blank(2, 2), {.adjoint_x = true}), ShapeError);
    CHECK_THROWS_AS(batch_matmul(square, square, {.layout_y = Layout::nhwc}), ShapeError);
    CHECK_THROWS_AS(batch_matmul(square, square, {.layout_x = Layout::ndhwc, .layout_y = Layout::ndhwc}),
                    ShapeError);
    CHECK_THROWS_AS(
        batch_matmul(blank(2, 2, 2), square, {.layout_x = Layout::nhwc, .layout_y = Layout::nhwc}),
        ShapeError);
    CHECK_THROWS_AS(batch_matmul(blank(2, 3), blank(2, 3)), ShapeError);
    CHECK_THROWS_AS(batch_matmul(blank(3, 2, 2), square), ShapeError);
}

TEST_CASE("einsum of one operand is a view or a sum") {
    const auto m = tensor<float, 2>(counting({3, 3}, 1));
    CHECK(same(einsum<"ii->i">(m), list({1, 5, 9})));
    CHECK(same(einsum<"ii">(m), single(15)));
    CHECK(same(einsum<"ij->j">(m), list({12, 15, 18})));
    CHECK(same(einsum<"ba">(m), plain(transpose(m))));
    CHECK(same(einsum<"i...->...">(m), list({12, 15, 18})));
    CHECK_THROWS_AS(einsum<"ii->i">(blank(2, 3)), ShapeError);
}

TEST_CASE("einsum follows NumPy's grammar") {
    const Plain a = counting({2, 3, 4});
    const Plain b = counting({4, 3});
    const auto x = tensor<float, 3>(a);
    const auto y = tensor<float, 2>(b);
    CHECK(same(einsum<" bij , jk -> bik ">(x, y), oracle::matmul(a, b)));
    CHECK(same(einsum<"...ij,...jk">(x, y), oracle::matmul(a, b)));
    CHECK(same(einsum<"zij,jA">(x, y), oracle::einsum({"zij", "jA"}, "Aiz", {a, b})));
    CHECK(same(einsum<"bij,ji->">(x, y), oracle::einsum({"bij", "ji"}, "", {a, b})));
    CHECK(same(einsum<"bii,jk->kb">(narrow<2>(x, 0, 3), y),
               oracle::einsum({"bii", "jk"}, "kb", {oracle::stepped(a, 2, 0, 3), b})));
    CHECK(same(einsum<"bij,jk->bik">(x, narrow<0>(y, 1, 1)),
               oracle::einsum({"bij", "jk"}, "bik", {a, table({{3, 4, 5}})})));
    CHECK(same(einsum<",ij->ji">(Tensor<int>(2), y), oracle::transpose(b + b, {1, 0})));
    CHECK_THROWS_AS((einsum<"bij,ik->bjk">(x, y)), ShapeError);
}

TEST_CASE("einsum multiplies in the cheapest order") {
    constexpr Index n = 1000;
    const auto m = blank(n, n);
    const auto v = blank(n);
    constexpr std::size_t matrix_bytes = sizeof(float) * n * n;
    const detail::FusionOff every_stage_written_out;
    CHECK(explain(einsum<"ij,jk,k->i">(m, m, v)).temporary_bytes < matrix_bytes);
    CHECK(explain(einsum<"jk,kl,i,ij->l">(m, m, v, m)).temporary_bytes < matrix_bytes);
    CHECK(explain(matmul(matmul(m, m), v)).temporary_bytes >= matrix_bytes);
}

TEST_CASE("a convolution is an einsum over sliding windows, with no copy") {
    Draw draw(1);
    const auto image = tensor<float, 3>(draw.integers({5, 40, 43}));
    const Plain weights = draw.integers({7, 5, 3, 3});
    const auto windows = sliding_window<1, 2>(image, {3, 3});
    const auto convolved = einsum<"chwij,ocij->ohw">(windows, tensor<float, 4>(weights));
    CHECK(always(convolved, oracle::einsum({"chwij", "ocij"}, "ohw", {plain(windows), weights})));
    CHECK(is_one_loop(convolved));
}

TEST_CASE("outer multiplies each element with each") {
    CHECK(same(outer(Array<int, 2>{{1}, {2}}, Array<float, 1>{3, 4, 5}), table({{3, 4, 5}, {6, 8, 10}})));
}
