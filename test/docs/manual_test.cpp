// The code in the tutorial and in the manual's pages on lifetime, threads, products, models and extending.
#include "support/check.hpp"

using namespace weft;
using support::list;
using support::same;
using support::table;

namespace {

template <Expression X>
auto standardised(const X& x) {
    return (x - mean<0>(x, keepdims)) / stddev<0>(x, keepdims);
}

void clear_top_and_bottom(ArrayView<float, 2> image) {
    slice(image, 0) = 0;
    slice(image, -1) = 0;
}

auto centred_ramp(Index count) {
    const Array<double, 1> ramp = arange<double>(count);
    return ramp - mean(ramp);  // keeps the storage of `ramp` alive
}

}  // namespace

TEST_CASE("the tutorial's values are what it says") {
    Array<float, 2> a{{1, 2, 3}, {4, 5, 6}};  // rank 2, with extents known at run time
    Tensor<float, 3> b{10, 20, 30};           // an extent known at compile time
    Array<float, 2> c(shape(2, 3));           // zeros
    a(0, 0) = 0;                              // checked

    const auto e = a * 2 + b;  // b broadcasts over the rows; nothing runs yet
    c = e;                     // one loop: [[10 24 36] [18 30 42]]
    b = 0;
    const auto d = eval(e);  // runs again, into a new tensor: [[0 4 6] [8 10 12]]
    CHECK(same(c, table({{10, 24, 36}, {18, 30, 42}})));
    CHECK(same(d, table({{0, 4, 6}, {8, 10, 12}})));

    slice(c, all, range(1, none)) = 1;       // c[:, 1:] = 1
    slice(c, 0) += flip(slice(a, -1));       // c[0] += a[-1][::-1]
    const Array<float, 2> t = transpose(c);  // [[16 18] [6 1] [5 1]]
    CHECK(same(t, table({{16, 18}, {6, 1}, {5, 1}})));

    const float total = item(sum(a));                    // 20
    const auto columns = eval(sum<0>(a));                // [4 7 9]
    const auto shares = eval(a / sum<1>(a, keepdims));   // each row sums to 1
    const auto gram = eval(matmul(a, transpose(a)));     // [[13 28] [28 77]]
    const auto same_gram = eval(einsum<"ik,jk">(a, a));  // the same
    CHECK(total == 20);
    CHECK(same(columns, list({4, 7, 9})));
    CHECK(shares(0, 1) == Approx(0.4));
    CHECK(same(gram, table({{13, 28}, {28, 77}})));
    CHECK(same(same_gram, table({{13, 28}, {28, 77}})));

    const Array<float, 2> x = random_normal<float>(shape(4096, 64), /*seed=*/1);
    const Array<float, 2> w = random_normal<float>(shape(64, 10), /*seed=*/2);
    const auto probabilities = softmax(matmul(x, w));
    const Explanation plan = explain(probabilities);  // 1 loop, no temporary
    CHECK(plan.loops == 1);
    CHECK(plan.temporary_bytes == 0);

    const auto [dw] = grad(mean(square(matmul(x, w))), w);
    CHECK(allclose(dw, matmul(transpose(x), matmul(x, w)) * (2.0 / 40960), 1e-4, 1e-5));

    std::string message;
    try {
        c = matmul(a, a);
    } catch (const ShapeError& error) {
        message = error.what();  // matmul: inner extents differ: (2, 3) times (2, 3)
    }
    CHECK(message == "matmul: inner extents differ: (2, 3) times (2, 3)");

    CHECK(same(standardised(a), table({{-1, -1, -1}, {1, 1, 1}})));
    clear_top_and_bottom(transpose(a));
    CHECK(same(a, table({{0, 2, 0}, {0, 5, 0}})));
}

TEST_CASE("the manual's lifetimes and overlaps are what it says") {
    CHECK(same(centred_ramp(3), list({-1, 0, 1})));

    Array<double, 1> w{1, 2};
    const auto total = sum(w);
    w = eval(w + 1);                   // the same shape, so the same storage
    const double now = item(total);    // 5
    w = Array<double, 1>{7, 8, 9};     // another shape, so other storage
    const double still = item(total);  // 5
    CHECK(now == 5);
    CHECK(still == 5);

    Array<double, 2> m{{1, 2}, {3, 4}};
    m += transpose(m);                           // [[2 5] [5 8]]
    m -= slice(m, all, range(0, 1));             // [[0 3] [0 3]]
    const auto plan = explain(m, transpose(m));  // plans view(m) = transpose(m), with a temporary
    CHECK(same(m, table({{0, 3}, {0, 3}})));
    CHECK(plan.temporary_bytes == 4 * sizeof(double));
}

TEST_CASE("the manual's limit on threads holds") {
    const Array<double, 1> x(shape(1 << 22));
    const ThreadLimit limit(1);  // until the end of the scope
    const double total = item(sum(x));
    CHECK(total == 0);
    CHECK_THAT(explain(sum(x)).text, ContainsSubstring("on 1 thread"));
}

TEST_CASE("the manual's products are what it says") {
    const Array<float, 3> x = ones<float>(shape(8, 3, 5));  // [batch, features, time]
    const Array<float, 2> w = ones<float>(shape(3, 4));
    const auto y = eval(relu(matmul(matrix_transpose(x), w) - 1));   // (8, 5, 4), in one loop
    const auto z = eval(batch_matmul(x, w, {.transpose_x = true}));  // the product alone
    CHECK(same(y, oracle::filled({8, 5, 4}, 2)));
    CHECK(same(z, oracle::filled({8, 5, 4}, 3)));

    const Array<double, 2> a{{2, 1}, {1, 3}};
    const auto solution = eval(solve(a, Array<double, 1>{3, 4}));  // [1 1]
    CHECK(support::near(solution, list({1, 1}), {.relative = 1e-15}));

    const Array<std::int8_t, 2> q{{10, 20}, {30, 40}};
    const auto exact = eval(matmul(q, q));  // int32: [[700 1000] [1500 2200]]
    const auto values = dequantize(q, 0.125F, 10);
    const auto requantised =
        eval(quantize<std::int8_t>(matmul(values, values), 0.125F));  // [[25 38] [75 127]]
    CHECK(same(exact, table({{700, 1000}, {1500, 2200}})));
    CHECK(same(requantised, table({{25, 38}, {75, 127}})));

    const auto s =
        Csr<double>::from_triplets(shape(2, 2), /*rows=*/{0, 1, 1}, /*columns=*/{1, 0, 0}, {5, 1, 2});
    const auto product = eval(matmul(s, a) + 1);  // [[6 16] [7 4]]
    CHECK(same(product, table({{6, 16}, {7, 4}})));
}

// As they would stand in the library.
namespace weft {

template <FloatingExpression X>
auto rms_norm(const X& x, double epsilon = 1e-6) {
    const auto input = weft::cache(x);
    return input * weft::cache(weft::rsqrt(weft::mean<-1>(weft::square(input), keepdims) + epsilon));
}

/// The elements from the top right corner of a matrix, down and to the left.
template <Expression X>
    requires(detail::rank_of<X> == 2)
auto antidiagonal(X&& x) {
    const Index count = std::min(x.shape()[0], x.shape()[1]);
    const detail::AxisMap<2, 1> map{.extents = {count}, .start = {0, x.shape()[1] - 1}, .steps = {{{1, -1}}}};
    return detail::reindex<Shape<dyn>>(std::forward<X>(x), map);
}

}  // namespace weft

TEST_CASE("the manual's extensions work, and have gradients") {
    const Array<double, 2> m{{1, -1}, {3, 3}};
    CHECK(support::near(rms_norm(m), table({{1, -1}, {1, 1}}), {.relative = 1e-6}));
    CHECK(same(antidiagonal(square(m)), list({1, 9})));
    CHECK(same(std::get<0>(grad(sum(antidiagonal(square(m))), m)), table({{0, -2}, {6, 0}})));
}

TEST_CASE("the manual's convolution has the shapes that it says") {
    const Array<float, 4> x = ones<float>(shape(8, 3, 32, 32));           // (batch, channels, rows, columns)
    const Array<float, 4> w = ones<float>(shape(16, 3, 3, 3));            // (outputs, inputs, rows, columns)
    const auto features = relu(conv(x, w, {.stride = 2, .padding = 1}));  // (8, 16, 16, 16)
    const auto pooled = max_pool(features, {2, 4});                       // (8, 16, 8, 4)
    CHECK(features.shape() == shape(8, 16, 16, 16));
    CHECK(array_equal(pooled, full(shape(8, 16, 8, 4), 27.0F)));
}

TEST_CASE("the manual's attention streams") {
    const Array<float, 3> q = random_normal<float>(shape(8, 200, 16), 1);  // (heads, positions, width)
    const Array<float, 3> k = random_normal<float>(shape(2, 200, 16), 2);  // each serves 4 heads of q
    const Array<float, 3> v = random_normal<float>(k.shape(), 3);
    const auto mixed = attention(q, k, v, {.causal = true});
    CHECK_THAT(explain(mixed).text, ContainsSubstring("attention"));
    CHECK(allclose(slice(mixed, all, 0), repeat<0>(slice(v, all, 0), 4)));

    const auto behind = expand_dims<1>(arange(200)) - arange(200);  // the query's position less the key's
    const auto scores = matmul(q, matrix_transpose(q)) / 4;
    const auto local = matmul(softmax(where(behind >= 0 && behind < 32, scores, -INFINITY)), q);
    CHECK_THAT(explain(local).text, ContainsSubstring("attention"));
    const auto last = matmul(softmax(slice(scores, 0, -1, range(-32, none))), slice(q, 0, range(-32, none)));
    CHECK(allclose(slice(local, 0, -1), last, 1e-5, 1e-6));
}

TEST_CASE("the manual's quantised weights are read as they are stored") {
    const Array<float, 2> w = random_uniform<float>(shape(256, 512), 1), x = ones<float>(shape(1, 512));
    const Array<float, 2> scale = max<1>(abs(w), keepdims) / 127;  // w is (outputs, inputs)
    const Array<std::int8_t, 2> bytes = quantize<std::int8_t>(w, scale);
    const auto y = matmul(x, transpose(dequantize(bytes, scale)));
    CHECK(allclose(y, matmul(x, transpose(w)), 2e-3));
    CHECK_THAT(explain(y).text, ContainsSubstring("as it is stored"));
    CHECK(explain(y).temporary_bytes == 0);
}
