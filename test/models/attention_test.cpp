// Attention, whether by its name or as a user composes it, against plain loops.
#include <numeric>

#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

/// What the product of a query and a key becomes, at a head, a query and a key.
using Scoring = std::function<double(double product, Index head, Index query, Index key)>;

Plain attended(const Plain& q, const Plain& k, const Plain& v, const Scoring& scoring) {
    Plain result = oracle::filled({q.extent(0), q.extent(1), v.extent(2)}, 0);
    const Index keys = k.extent(1), depth = q.extent(2), width = v.extent(2);
    for (Index row = 0; row < q.extent(0) * q.extent(1); ++row) {
        const Index head = row / q.extent(1), first = head / (q.extent(0) / k.extent(0)) * keys;
        Line scores;
        for (Index key = 0; key < keys; ++key) {
            const double* const query = q.values.data() + row * depth;
            const double product =
                std::inner_product(query, query + depth, k.values.data() + (first + key) * depth, 0.0);
            scores.push_back(scoring(product, head, row % q.extent(1), key));
        }
        const double peak = std::ranges::max(scores);
        for (double& score : scores) score = std::exp(score - peak);
        const double total = oracle::sum(scores);
        for (Index at = 0; at < keys * width; ++at)
            result.values.data()[row * width + at % width] +=
                scores.data()[at / width] / total * v.values.data()[first * width + at];
    }
    return result;
}

Verdict streams(const Expression auto& e, std::string_view stage = "attention(") {
    const Explanation plan = explain(e);
    return {plan.text.find(stage) != std::string::npos, plan.text};
}

/// `formula` takes the scores and the positions of the queries and of the keys.
void check_formula(const auto& formula, const Scoring& scoring, bool streams_gradient = true) {
    Draw draw(2);
    auto q = drawn<3>(draw, {2, 131, 5}), k = drawn<3>(draw, {2, 401, 5}), v = drawn<3>(draw, {2, 401, 3});
    const auto e =
        matmul(softmax(formula(matmul(q, matrix_transpose(k)), expand_dims<1>(arange(131)), arange(401))), v);
    CHECK(streams(e));
    CHECK(always(e, attended(plain(q), plain(k), plain(v), scoring), {1e-11, 1e-12}));
    CHECK(differentiates(e, q, k, v));
    CHECK(streams(std::get<0>(lazy_grad(sum(e), k)), "attention_gradient(").passed == streams_gradient);
}

}  // namespace

TEST_CASE("attention is that of plain loops, for any heads and positions") {
    for (int seed = 0; seed < 24; ++seed) {
        Draw draw(seed);
        const Index shared = draw.between(1, 2), heads = shared * draw.between(1, 3);
        const Index queries = draw.one_of({1, 7, 32, 65, 150}), keys = queries + draw.one_of({0, 0, 33, 300});
        const Index depth = draw.one_of({1, 8, 19}), width = draw.one_of({1, 8, 35});
        const bool causal = !draw.one_in(3);
        CAPTURE(seed, heads, shared, queries, keys, depth, width, causal);
        auto q = drawn<3>(draw, {heads, queries, depth}, -2, 2), k = drawn<3>(draw, {shared, keys, depth}),
             v = drawn<3>(draw, {shared, keys, width});
        const Plain expected =
            attended(plain(q), plain(k), plain(v), [&](double product, Index, Index i, Index j) {
                return causal && j > i + keys - queries ? -infinity
                                                        : product / std::sqrt(static_cast<double>(depth));
            });
        const auto e = attention(q, k, v, {.causal = causal});
        CHECK(streams(e).passed == (queries >= 32 && keys >= 64));
        CHECK(always(e, expected, {1e-11, 1e-12}));
        CHECK(near(attention(cast<float>(q), cast<float>(k), cast<float>(v), {.causal = causal}), expected,
                   {1e-5, 1e-5}));
        if (seed < 10) CHECK(differentiates(e, q, k, v));
    }
}

TEST_CASE("a user's own masks and biases stream too") {
    check_formula([](auto s, auto, auto) { return s; }, [](double s, Index, Index, Index) { return s; });
    check_formula(
        [](auto s, auto i, auto j) { return where(abs(3 * i - j) < 40, s / -4, -infinity); },
        [](double s, Index, Index i, Index j) { return std::abs(3 * i - j) < 40 ? s / -4 : -infinity; });
    check_formula([](auto s, auto i,
                     auto j) { return s * 9 + where(i / 50 == j / 100 || j % 200 == 199, 0, -infinity); },
                  [](double s, Index, Index i, Index j) {
                      return i / 50 == j / 100 || j % 200 == 199 ? s * 9 : -infinity;
                  });
    check_formula([](auto s, auto i, auto j) { return where(j > i, -infinity, s - 0.1 * (i - j)); },
                  [](double s, Index, Index i, Index j) {
                      return j > i ? -infinity : s - 0.1 * static_cast<double>(i - j);
                  });
    check_formula([](auto s, auto i, auto j) { return where(j < i, 2 * tanh(s), -1e9); },
                  [](double s, Index, Index i, Index j) { return j < i ? 2 * std::tanh(s) : -1e9; }, false);
    // Integers that wrap are not taken for a mask that rises with the position.
    check_formula(
        [](auto s, auto, auto j) { return where(cast<std::int8_t>(j) < 0, s, -infinity); },
        [](double s, Index, Index, Index j) { return static_cast<std::int8_t>(j) < 0 ? s : -infinity; });
    const Array<Index, 3> lengths{{{3}}, {{250}}};
    check_formula(
        [&](auto s, auto, auto j) { return where(j < lengths, s, -infinity); },
        [&](double s, Index head, Index, Index j) { return j < lengths(head, 0, 0) ? s : -infinity; });
}

TEST_CASE("streamed attention has gradients for a bias, and second derivatives") {
    Draw draw(3);
    auto q = drawn<2>(draw, {40, 4}), k = drawn<2>(draw, {70, 4}), v = drawn<2>(draw, {70, 3});
    auto bias = drawn<1>(draw, {70});
    const auto e = matmul(softmax(matmul(q, transpose(k)) * 0.5 + bias), v);
    CHECK(streams(e));
    CHECK(differentiates(e, q, k, v, bias));
    const auto [dq, dk, dv] = lazy_grad(sum(square(e)), q, k, v);
    CHECK(differentiates(dq, q, k, v, bias));
    CHECK(differentiates(dk, q, k, v));
    CHECK(differentiates(dv, q, k, v));
    CHECK(differentiates(recompute(attention(q * 2, q, q, {.causal = true})), q));
}

TEST_CASE("attention and its gradient take memory in proportion to the positions") {
    const Array<float, 3> q(shape(1, 32'768, 64)), k(q.shape()), v(q.shape());
    const auto e = attention(q, k, v, {.causal = true});
    const auto [dq, dk, dv] = lazy_grad(sum(e * q), q, k, v);
    const Explanation plan = explain(dq + dk + dv);
    CAPTURE(plan.text);
    CHECK(streams(dk, "attention_gradient("));
    CHECK(plan.temporary_bytes + plan.scratch_bytes <
          20 * sizeof(float) * static_cast<std::size_t>(q.size()));
}

TEST_CASE("a costly mask or cap stays in attention where it is broadcast") {
    constexpr Index positions = 32'768;
    const Array<float, 3> q(shape(1, positions, 64));
    const auto i = expand_dims<1>(arange(positions));
    const auto mask = where(floor_divide(i, 256) == floor_divide(arange(positions), 256), 0.0F, -INFINITY);
    const auto e = matmul(softmax(matmul(q, matrix_transpose(q)) / 8 + mask), q);
    const Explanation plan = explain(std::get<0>(lazy_grad(sum(e * q), q)));
    CAPTURE(plan.text);
    CHECK(plan.temporary_bytes < 20 * sizeof(float) * static_cast<std::size_t>(q.size()));

    const Array<float, 2> k(shape(128, 8));
    const Array<bool, 3> is_kept(shape(2, 1, 128));
    CHECK(streams(matmul(softmax(where(is_kept, tanh(matmul(k, transpose(k)) / 30) * 30, -INFINITY)), k)));
}

TEST_CASE("a skipped tile hides its NaN, and a query with no key gives NaN") {
    const Array<float, 2> q = ones<float>(shape(400, 2));
    Array<float, 2> v = q;
    v(399, 0) = NAN;
    const Array<float, 2> result = attention(q, q, v, {.causal = true});
    CHECK(result(0, 0) == 1);
    CHECK(std::isnan(result(399, 0)));
    const auto scores = where(expand_dims<1>(arange(400)) < 100, -INFINITY, matmul(q, transpose(q)));
    CHECK(same(sum(isnan(matmul(softmax(scores), q))), single(200)));
}

TEST_CASE("queries that a where leaves out spoil no gradient") {
    Draw draw(4);
    auto q = drawn<2>(draw, {70, 4}), k = drawn<2>(draw, {90, 4}), v = drawn<2>(draw, {90, 3});
    const auto is_real = expand_dims<1>(arange(70)) < 60;
    const auto scores = where(is_real && arange(90) < 80, matmul(q, transpose(k)), -infinity);
    const auto e = where(is_real, matmul(softmax(scores), v), 0);
    CHECK(streams(e));
    CHECK(differentiates(e, q, k, v));
    CHECK(differentiates(std::get<0>(lazy_grad(sum(square(e)), k)), q, k, v));
    q(65, 1) = not_a_number;
    CHECK(differentiates(where(is_real, attention(q, k, v), 0), k, v));
}

TEST_CASE("the weights that a gradient computes again add up to one, however large the scores") {
    const Array<float, 2> q = 30'000 * random_normal<float>(shape(150, 16), 1),
                          k = 30'000 * random_normal<float>(shape(413, 16), 2), v(shape(413, 8));
    const auto total_for = [&](const auto& scores) {
        const auto masked = where(arange(413) <= expand_dims<1>(arange(263, 413)), scores, -INFINITY);
        return sum(std::get<0>(grad(sum(matmul(softmax(masked), v)), v)));
    };
    const auto s = matmul(q, transpose(k));
    CHECK(near(total_for(s / 3), single(150 * 8), {1e-5}));
    CHECK(near(total_for(s * 0.3 * 0.7), single(150 * 8), {1e-5}));
    CHECK(near(total_for(s * 0.3 / 4), single(150 * 8), {1e-5}));
}

TEST_CASE("attention keeps static extents, and names shapes that do not fit") {
    const Tensor<float, 2, 6, 5, 8> q;
    const Tensor<float, 1, 3, 7, 8> k;
    STATIC_REQUIRE(has_shape<decltype(attention(q, k, Tensor<float, 1, 3, 7, 4>())), 2, 6, 5, 4>);
    CHECK(eval(attention(q, k, k, {.scale = 2})).shape() == shape(2, 6, 5, 8));
    const Array<float, 3> x(shape(6, 5, 8));
    CHECK_THROWS_WITH(attention(x, narrow(x, 0, 4), narrow(x, 0, 4)), ContainsSubstring("divide those of q"));
    CHECK_THROWS_WITH(attention(x, narrow<2>(x, 0, 1), x), ContainsSubstring("differ in width"));
    CHECK_THROWS_WITH(attention(x, x, narrow<1>(x, 0, 4)), ContainsSubstring("differ in their positions"));
    CHECK_THROWS_WITH(attention(x, narrow<1>(x, 0, 4), narrow<1>(x, 0, 4), {.causal = true}),
                      ContainsSubstring("no key"));
}
