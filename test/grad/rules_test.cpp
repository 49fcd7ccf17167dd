// Every rule of the backward pass agrees with central differences.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

// A failure prints the seed that repeats it.
#define DRAW_WITH_SEEDS(count)                                     \
    const int seed = GENERATE(Catch::Generators::range(0, count)); \
    CAPTURE(seed);                                                 \
    Draw draw(seed)

TEST_CASE("functions of one argument have their derivatives") {
    Draw draw(1);
    auto x = drawn<2>(draw, {3, 19}, -0.9, 0.9);
    auto p = drawn<2>(draw, {3, 19}, 1.1, 3);
    CHECK(differentiates(-x, x));
    CHECK(differentiates(abs(x), x));
    CHECK(differentiates(square(x), x));
    CHECK(differentiates(relu(x), x));
    CHECK(differentiates(exp(x) + expm1(x), x));
    CHECK(differentiates(sin(x) + cos(x) + tan(x), x));
    CHECK(differentiates(asin(x) - acos(x) + atan(x), x));
    CHECK(differentiates(sinh(x) + cosh(x) + tanh(x), x));
    CHECK(differentiates(asinh(x) + acosh(p) + atanh(x), x, p));
    CHECK(differentiates(log(p) + log2(p) + log10(p) + log1p(x), x, p));
    CHECK(differentiates(sqrt(p) + rsqrt(p), p));
    CHECK(differentiates(erf(x) + sigmoid(x) + imag(x), x));
    auto wide = drawn<2>(draw, {3, 19}, -6, 6);
    wide(0, 0) = 0;
    CHECK(differentiates(gelu(wide), wide));
    CHECK(differentiates(gelu_tanh(wide), wide));
}

TEST_CASE("functions of two arguments sum their gradients over what they broadcast") {
    DRAW_WITH_SEEDS(12);
    const Indices extents = draw.extents(3, 300, 1);
    auto a = drawn<3>(draw, draw.thinned(extents), 0.5, 3);
    auto b = drawn<3>(draw, draw.thinned(extents), 0.5, 3);
    CHECK(differentiates(a + b, a, b));
    CHECK(differentiates(a - b, a, b));
    CHECK(differentiates(a * b * a, a, b));
    CHECK(differentiates(a / b, a, b));
    CHECK(differentiates(pow(a, b), a, b));
    CHECK(differentiates(atan2(a, b) + hypot(a, b), a, b));
    CHECK(differentiates(fmod(-a, b) + mod(-a, b), a, b));
    CHECK(differentiates(minimum(a, b) - maximum(a, b), a, b));
    CHECK(differentiates(where(a < b, a * a, b), a, b));
}

TEST_CASE("a user's function has the derivatives that it is given") {
    Draw draw(2);
    auto a = drawn<2>(draw, {4, 5});
    auto b = drawn<1>(draw, {5});
    const double scale = 3;
    const auto f = with_derivative([=](double x, double y) { return scale * x * x * y; },
                                   [=](double x, double y) { return 2 * scale * x * y; },
                                   [=](double x, double) { return scale * x * x; });
    CHECK(differentiates(elementwise(f, a, b), a, b));
}

TEST_CASE("a gradient is added back through any view") {
    DRAW_WITH_SEEDS(25);
    auto x = drawn<3>(draw, draw.extents(3, 2000, 2));
    const auto some = [&](Index axis) {
        const Index extent = x.shape()[axis];
        const Index start = draw.between(0, extent - 1);
        return range(start, none, draw.one_of({1, 1, 2, 3, -1, -2}));
    };
    // `x` is read from memory, and `y` from a stage.
    const auto y = cache(square(x));
    const auto check = [&](const auto& viewed) {
        CHECK(differentiates(viewed(x), x));
        CHECK(differentiates(viewed(y), x));
    };
    const auto order = as_array<3>(draw.permutation(3));
    check([&](const auto& e) { return transpose(flip<1>(e), order); });
    check([&](const auto& e) { return transpose(slice(e, some(0), some(1), some(2)), order); });
    check([&](const auto& e) { return slice(e, -1, newaxis, some(1)); });
    check([&](const auto& e) { return diagonal<0, 2>(expand_dims<1>(e), draw.between(-1, 1)); });
    check([&](const auto& e) { return reshape(transpose(e, order), -1, 1, x.shape()[0]); });
    check([&](const auto& e) { return broadcast(slice(e, 1), shape(3, x.shape()[1], x.shape()[2])); });
    check([&](const auto& e) { return sliding_window<0, 2>(e, {2, draw.between(1, 2)}); });
    CHECK(differentiates(diff<1>(x) * slice(y, all, range(1, none)) + sum<1>(x, keepdims), x));
}

TEST_CASE("products have gradients in every layout") {
    DRAW_WITH_SEEDS(25);
    const auto extent = [&] { return draw.one_of({1, 2, 3, 7, 17, 40}); };
    const Index batch = draw.between(1, 3), rows = extent(), depth = extent(), columns = extent();
    auto a = drawn<3>(draw, {draw.one_of({1, batch}), rows, depth});
    auto b = drawn<3>(draw, {draw.one_of({1, batch}), depth, columns});
    auto turned = drawn<3>(draw, {columns, depth, batch});
    auto v = drawn<1>(draw, {depth});
    CHECK(differentiates(matmul(a, b), a, b));
    CHECK(differentiates(sum(matmul(a, b)), a, b));
    CHECK(differentiates(matmul(flip<2>(a), transpose(turned)), a, turned));
    CHECK(differentiates(matmul(a, matrix_transpose(a)), a));
    CHECK(differentiates(matmul(a, v), a, v));
    CHECK(differentiates(matmul(v, b), v, b));
    CHECK(differentiates(matmul(v, v), v));
    CHECK(differentiates(outer(v, v), v));
    CHECK(differentiates(einsum<"bik,jkb,k->ij">(a, turned, v), a, turned, v));
    CHECK(differentiates(einsum<"bik,k->k">(a, v), a, v));
    CHECK(differentiates(batch_matmul(b, a, {.transpose_x = true, .transpose_y = true}), a, b));
}

TEST_CASE("convolutions, channels-last and sparse products have gradients") {
    Draw draw(3);
    auto image = drawn<4>(draw, {2, 3, 9, 20});
    auto filters = drawn<4>(draw, {4, 3, 3, 3});
    CHECK(differentiates(einsum<"nchwij,ocij->nohw">(sliding_window<2, 3>(image, {3, 3}), filters), image,
                         filters));
    CHECK(differentiates(batch_matmul(filters, filters, {.layout_x = Layout::nhwc, .layout_y = Layout::nhwc}),
                         filters));
    CHECK(differentiates(batch_matmul(filters, filters, {.adjoint_x = true}), filters));
    CHECK(differentiates(einsum<"ocii->oi">(filters), filters));

    const auto sparse = Csr<double>::from_triplets(shape(3, 4), {0, 0, 2, 2}, {1, 3, 1, 0}, {2, -1, 4, 5});
    auto dense = drawn<2>(draw, {5, 4});
    CHECK(differentiates(matmul(sparse, transpose(dense)), dense));
    CHECK(differentiates(sum(matmul(sparse, slice(dense, 1))), dense));
}

TEST_CASE("linear algebra has gradients") {
    const Index order = GENERATE(1, 2, 3, 5, 33);
    Draw draw(static_cast<int>(order));
    auto a = drawn<3>(draw, {2, order, order}, -0.5 / static_cast<double>(order),
                      0.5 / static_cast<double>(order));
    for (Index k = 0; k < 2 * order; ++k) a(k / order, k % order, k % order) += 1;
    auto b = drawn<2>(draw, {order, 3});
    CHECK(differentiates(det(a), a));
    CHECK(differentiates(inverse(matrix_transpose(a)), a));
    CHECK(differentiates(adjugate(a), a));
    CHECK(differentiates(trace(a), a));
    CHECK(differentiates(solve(a, b), a, b));
    CHECK(differentiates(solve(a, slice(b, all, 1)), a, b));
}

TEST_CASE("a singular matrix has a determinant and an adjugate with gradients") {
    Array<double, 2> m{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    CHECK(differentiates(det(m), m));
    CHECK(differentiates(adjugate(m), m));
}

TEST_CASE("reductions have gradients along any axes") {
    DRAW_WITH_SEEDS(20);
    auto x = drawn<3>(draw, draw.extents(3, 200, 2));
    const auto order = as_array<3>(draw.permutation(3));
    const std::array two{order[0], order[1]};
    CHECK(differentiates(sum(x, two), x));
    CHECK(differentiates(mean(square(x), {order[0]}, keepdims), x));
    CHECK(differentiates(max(x, two), x));
    CHECK(differentiates(min(square(x), two), x));
    CHECK(differentiates(var(x, two, Ddof{1}), x));
    CHECK(differentiates(stddev(x, two) + norm(x, two), x));
    CHECK(differentiates(logsumexp(x, two), x));
    CHECK(differentiates(cumsum<1>(transpose(x, order)), x));
    CHECK(differentiates(softmax<1>(x), x));
    CHECK(differentiates(log_softmax<0>(x), x));
    auto gain = drawn<1>(draw, {x.shape()[2]});
    auto bias = drawn<1>(draw, {x.shape()[2]});
    CHECK(differentiates(layer_norm(x, gain, bias, 0.01), x, gain, bias));

    for (double& value : x) value = draw.one_in(6) ? 0 : 1 + value / 4;
    CHECK(differentiates(prod(x, two), x));
    CHECK(differentiates(cumprod<1>(transpose(x, order)), x));
}

TEST_CASE("indexing by data and joining have gradients") {
    DRAW_WITH_SEEDS(12);
    const Indices extents = draw.extents(3, 400, 1);
    auto x = drawn<3>(draw, extents);
    const Index n = extents[1];
    const auto picks = tensor<Index, 2>(draw.integers({3, 4}, -n, n - 1));
    const auto along =
        tensor<Index, 3>(draw.integers({draw.one_of({1, extents[0]}), 5, extents[2]}, 0, n - 1));
    CHECK(differentiates(take<1>(x, picks), x));
    CHECK(differentiates(take<1>(transpose(square(x)), picks, Fill{2.0}), x));
    CHECK(differentiates(take_along_axis<1>(x, along), x));
    CHECK(differentiates(sort<1>(x), x));
    auto weights = drawn<1>(draw, {4});
    CHECK(differentiates(bincount(picks, n, weights), weights));

    auto other = drawn<3>(draw, {extents[0], 2, extents[2]});
    CHECK(differentiates(concatenate<1>(x, other, square(x)), x, other));
    CHECK(differentiates(stack<2>(x, x), x));
    CHECK(differentiates(roll<1>(x, 3), x));
    CHECK(differentiates(triu(x), x));
    for (const Pad mode : {Pad::constant, Pad::edge, Pad::reflect, Pad::wrap}) {
        CHECK(differentiates(pad(x, {{1, 0}, {2, 3}, {0, 1}}, mode), x));
    }
}
