// What a user can rely on of a plan: which chains are one loop, and what is computed only once.
#include <atomic>
#include <iostream>
#include <sstream>

#include "run/fusion_off.hpp"
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

/// Passes values through, and counts them.
struct Counted {
    std::atomic<Index>* calls;

    float operator()(float value) const {
        ++*calls;
        return value;
    }
};

auto attended(const auto& queries, const auto& keys, const auto& values) {
    return matmul(softmax<-1>(matmul(queries, matrix_transpose(keys)) * 0.125F), values);
}

template <class... Extents>
auto blank(Extents... extents) {
    return Array<float, sizeof...(Extents)>(shape(extents...));
}

}  // namespace

TEST_CASE("building and explaining an expression runs nothing") {
    std::atomic<Index> calls = 0;
    const auto total = sum(cache(elementwise(Counted{&calls}, blank(5))));
    std::ostringstream printed;
    printed << explain(total);
    CHECK_THAT(printed.str(), ContainsSubstring("sum"));
    CHECK(calls == 0);
    CHECK(item(total) + item(total) == 0);
    CHECK(calls == 10);
}

TEST_CASE("views and element-wise work fuse into a product, before and after it") {
    Draw draw(1);
    const Plain x = draw.integers({3, 64, 301});
    const Plain w = draw.integers({64, 10});
    const Plain bias = draw.integers({10});
    const auto scores = relu(matmul(transpose<0, 2, 1>(tensor<float, 3>(x) * 2), tensor<float, 2>(w)) +
                             tensor<float, 1>(bias));
    const Plain expected = oracle::relu(oracle::matmul(oracle::transpose(x + x, {0, 2, 1}), w) + bias);
    CHECK(is_one_loop(scores));
    CHECK(always(scores, expected));
    CHECK(is_one_loop(transpose(flip<1>(scores))));
    CHECK(is_one_loop(matmul(blank(500, 300), blank(300, 400)) * matmul(blank(500, 30), blank(30, 400))));
}

TEST_CASE("transpose, transpose_indices, matmul and broadcast make one loop") {
    const auto stored = blank(300, 64);
    const auto positions = transpose_indices<1, 0>(reshape(arange(300 * 64), 64, 300), shape(64, 300));
    const auto gathered = take<0>(flatten(stored), positions);
    CHECK(is_one_loop(matmul(transpose(gathered), blank(64, 200)) + broadcast(blank(200), shape(300, 200))));
}

TEST_CASE("the operand of a reduction is never written out") {
    const auto x = blank(300, 200, 100);
    CHECK(is_one_loop(sum<1>(x * x)));
    CHECK(is_one_loop(var<0, 2>(x * x)));
    CHECK(is_one_loop(argmax<2>(x * x)));
    CHECK(is_one_loop(sum(x * x)));
    CHECK(is_one_loop(sum<1>(matmul(blank(2000, 64), blank(64, 2000)))));
}

TEST_CASE("normalisations are one loop, also as a user writes them") {
    const auto x = blank(2048, 768);
    const auto gain = blank(768);
    CHECK(is_one_loop(softmax<1>(x)));
    CHECK(is_one_loop(softmax<0>(blank(64, 16384))));
    CHECK(is_one_loop(log_softmax<1>(x)));
    CHECK(is_one_loop(logsumexp<1>(x)));
    CHECK(is_one_loop(layer_norm(x, gain, gain, 1e-5)));

    const auto weights = exp(x - max<1>(x, keepdims));
    CHECK(is_one_loop(weights / sum<1>(weights, keepdims)));
    CHECK(is_one_loop((x - mean<1>(x, keepdims)) / sqrt(var<1>(x, keepdims) + 1e-5) * gain));
    CHECK(is_one_loop(x * rsqrt(mean<1>(square(x), keepdims) + 1e-5) * gain));
}

TEST_CASE("attention is one loop, with a mask or another function in place of softmax too") {
    const auto q = blank(12, 512, 64);
    const auto scores = matmul(q, matrix_transpose(blank(12, 512, 64)));
    CHECK(is_one_loop(attended(q, q, q)));
    CHECK(is_one_loop(matmul(softmax<-1>(where(tril(ones<bool>(shape(512, 512))), scores, -1e30F)), q)));
    CHECK(is_one_loop(matmul(relu(scores) / sum<-1>(relu(scores), keepdims), q)));
}

TEST_CASE("attention needs no memory that grows with the square of its positions") {
    const auto bytes_for = [](Index positions) {
        const ThreadLimit limit(2);
        const auto q = blank(positions, 64);
        const Explanation plan = explain(attended(q, q, q));
        return plan.temporary_bytes + plan.scratch_bytes;
    };
    CHECK(bytes_for(8192) < sizeof(float) * 8192 * 8192 / 8);
    CHECK(bytes_for(16384) < 3 * bytes_for(8192));
}

TEST_CASE("a two-layer classifier and a nearest-neighbour search are one loop each") {
    const auto x = blank(1797, 64);
    const auto hidden = relu(matmul(x, transpose(blank(32, 64))) + blank(32));
    CHECK(is_one_loop(argmax<1>(matmul(hidden, transpose(blank(10, 32))) + blank(10))));
    CHECK(is_one_loop(argmin<1>(sum<2>(square(expand_dims<1>(x) - blank(100, 64))))));
}

TEST_CASE("a batch against one shared matrix packs that matrix once") {
    std::atomic<Index> calls = 0;
    const auto shared = elementwise(Counted{&calls}, blank(129, 67));
    CHECK(same(matmul(blank(40, 33, 129), shared), oracle::filled({40, 33, 67}, 0)));
    CHECK(calls == shared.size());
}

TEST_CASE("a reduction or a product is computed once, under a broadcast or used twice") {
    const Index n = GENERATE(3, 301);
    std::atomic<Index> calls = 0;
    const auto x = blank(n, n);
    const auto watched = elementwise(Counted{&calls}, x);
    const auto calls_of = [&](const auto& e) {
        calls = 0;
        static_cast<void>(eval(e));
        return calls.load();
    };
    const auto rows = sum<1>(watched, keepdims);
    const auto product = matmul(watched, x);
    const auto kept = cache(watched);
    CHECK(calls_of(x - rows) == n * n);
    CHECK(calls_of(x - sum<0>(watched)) == n * n);
    CHECK(calls_of(x - sum(watched)) == n * n);
    CHECK(calls_of(rows - transpose(rows)) == n * n);
    CHECK(calls_of(product - product) == n * n);
    CHECK(calls_of(product - transpose(product)) == n * n);
    CHECK(calls_of(blank(3, n, n) - product) == n * n);
    CHECK(calls_of(kept - transpose(kept)) == n * n);
    CHECK(calls_of(kept - sum<1>(kept, keepdims)) == n * n);
    CHECK(calls_of(softmax<1>(watched)) == n * n);
}

TEST_CASE("equal stages are merged, and those that differ in a scalar or a lambda's state are not") {
    const auto x = tensor<float, 2>(counting({300, 300}));
    const detail::FusionOff every_stage_written_out;
    CHECK(explain(sum<0>(x * 2) - sum<0>(x * 2)).temporary_bytes <
          explain(sum<0>(x * 2) - sum<0>(x * 3)).temporary_bytes);
    const Array<float, 1> v{1, 2};
    const auto scaled = [&](float factor) {
        return sum(elementwise([factor](float value) { return value * factor; }, v));
    };
    CHECK(item(sum(v * 2) - sum(v * 3)) == -3);
    CHECK(item(scaled(2) - scaled(3)) == -3);
    CHECK(item(sum(v) - mean(v)) == 1.5);
}

TEST_CASE("a deep chain of layers neither grows in type nor is walked once for each use") {
    const auto layer = [](const auto& x) { return cache(softmax<1>(x + x)); };
    const auto twice = [&](const auto& x) { return layer(layer(x)); };
    const auto four = twice(twice(blank(5, 4)));
    std::optional deep(four);
    STATIC_REQUIRE(std::same_as<decltype(layer(four)), decltype(twice(four))>);
    for (int depth = 0; depth < 60; ++depth) deep.emplace(layer(*deep));
    CHECK(same(*deep, oracle::filled({5, 4}, 0.25)));
}

TEST_CASE("a chain of stages can be longer than the stack could follow") {
    const Array<double, 1> x{1, 2};
    const auto first = cache(x + 1.0);
    std::optional chain(cache(first + 1.0));
    for (int count = 2; count < 50'000; ++count) chain.emplace(cache(*chain + 1.0));
    CHECK(same(*chain, list({50'001, 50'002})));
    CHECK(same(std::get<0>(grad(sum(*chain), x)), list({1, 1})));
}

TEST_CASE("the manual's plan, and the reason for each temporary that it lists") {
    std::ostringstream printed;
    std::streambuf* const console = std::cout.rdbuf(printed.rdbuf());
    const Array<float, 3> q(shape(12, 1024, 64)), k(q.shape()), v(q.shape());
    const auto attention = matmul(softmax(matmul(q, matrix_transpose(k)) / 8), v);
    std::cout << explain(attention);
    std::cout.rdbuf(console);
    CHECK_THAT(printed.str(),
               ContainsSubstring("1 loop, no temporary") && ContainsSubstring("in a panel of"));

    auto m = blank(1000, 1000);
    const auto p = matmul(m, m);
    CHECK_THAT(explain(m - sum(m)).text, ContainsSubstring("several tiles"));
    CHECK_THAT(explain(p - sum(p)).text, ContainsSubstring("several loops"));
    CHECK_THAT(explain(m, p).text, ContainsSubstring("overwrites"));
    const auto wide = blank(4096, 4096);
    const Explanation of_factor = explain(matmul(wide, tanh(wide)));
    CHECK((of_factor.loops == 1 || of_factor.temporary_bytes == std::size_t{64} << 20));
    CHECK_THAT(explain(matmul(relu(matmul(blank(256, 4096), wide)), wide)).text,
               ContainsSubstring("written out"));
}
