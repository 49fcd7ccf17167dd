// `dropout` and `random_categorical`: their frequencies, and what their draws depend on.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

constexpr Index draws = 100000;
/// Five standard deviations of a frequency among that many draws.
const Tolerance by_chance{.absolute = 2.5 / std::sqrt(draws)};

}  // namespace

TEST_CASE("dropout zeroes its share of the elements, and scales up the others") {
    const double rate = GENERATE(0.1, 0.5, 0.9);
    const Plain x = counting({draws / 100, 100}, 1);
    const auto dropped = dropout(tensor<float, 2>(x), rate, 1);
    STATIC_REQUIRE(has_elements<decltype(dropped), float>);
    const Plain kept = plain(dropped != 0);
    CHECK(compare(single(oracle::mean(kept.values)), single(1 - rate), by_chance));
    CHECK(always(dropped, x * kept / single(1 - rate), {.relative = 2e-7}));
    CHECK(same(dropout(ones<float16>(shape(draws)), rate, 1) != 0, oracle::reshape(kept, {draws})));
}

TEST_CASE("dropout keeps all at rate 0, nothing at rate 1, and refuses other rates") {
    const Plain x = list({1, -2, infinity, not_a_number});
    const auto values = tensor<double, 1>(x);
    CHECK(same(dropout(values, 0, 1), x));
    CHECK(same(dropout(values, 1, 1), oracle::filled({4}, 0)));
    CHECK(same(std::get<0>(vjp(dropout(values, 1, 1), 1, values)), oracle::filled({4}, 0)));
    CHECK_THROWS_WITH(dropout(values, 1.5, 1), "dropout: the rate is 1.5, not from 0 to 1");
    CHECK_THROWS_AS(dropout(values, -0.1, 1), ValueError);
    CHECK_THROWS_AS(dropout(values, not_a_number, 1), ValueError);
}

TEST_CASE("the gradient of dropout has the same mask") {
    Draw draw(1);
    auto x = drawn<2>(draw, {67, 131});
    const Tensor<Index> seed = 3;
    CHECK(differentiates(dropout(square(x), 0.3, 2), x));
    CHECK(same(std::get<0>(vjp(dropout(x, 0.5, seed), 1, x)), plain(dropout(ones_like(x), 0.5, 3))));
}

TEST_CASE("draws are independent of those of other seeds, and of other generators with the same seed") {
    const auto heads = [](int seed) { return dropout(ones(shape(draws)), 0.5, seed) == 0; };
    const auto chosen = [](int seed) { return random_categorical(zeros(shape(draws / 2, 2)), seed) == 0; };
    const auto uniform = random_uniform(shape(draws / 2, 2), 1);
    CHECK(near(mean(heads(1) == heads(2)), single(0.5), by_chance));
    CHECK(near(mean(heads(1) == (flatten(uniform) < 0.5)), single(0.5), by_chance));
    CHECK(near(mean(chosen(1) == chosen(2)), single(0.5), by_chance));
    CHECK(near(mean(chosen(1) == (argmax<1>(uniform) == 0)), single(0.5), by_chance));
}

TEST_CASE("a seed that is a tensor is read at each evaluation") {
    const auto x = ones<float>(shape(50, 4));
    Tensor<int> seed = 0;
    const auto dropped = dropout(x, 0.5, seed);
    const auto chosen = random_categorical(x, seed);
    for (const int value : {7, -8}) {
        seed = value;
        CHECK(same(dropped, plain(dropout(x, 0.5, value))));
        CHECK(same(chosen, plain(random_categorical(x, value))));
    }
}

TEST_CASE("random_categorical draws each class as often as softmax says") {
    const Plain logits = list({-infinity, 1e6, 1e6 + 2, 1e6 - 1, -infinity, 1e6 + 0.5});
    const auto chosen = random_categorical(broadcast(tensor<float, 1>(logits), shape(draws, 6)), 1);
    STATIC_REQUIRE(has_elements<decltype(chosen), Index> && decltype(chosen)::rank == 1);
    const Plain classes = plain(chosen);
    CHECK(always(chosen, classes));
    Plain counts = oracle::filled({6}, 0);
    for (const double value : classes.values) ++counts.values.at(static_cast<std::size_t>(value));
    CHECK(compare(counts / single(draws), oracle::softmax(logits, 0), by_chance));
    CHECK(counts.values[0] + counts.values[4] == 0);
}

TEST_CASE("random_categorical of a line that is no distribution is its argmax") {
    const Plain logits =
        table({{0, infinity, infinity}, {9, 0, not_a_number}, {-infinity, -infinity, -infinity}});
    CHECK(same(random_categorical(tensor<float, 2>(logits), 1), list({1, 2, 0})));
}

TEST_CASE("random_categorical takes one line or none, but needs a class") {
    CHECK(same(random_categorical(Array<float, 1>{0, 100, 0}, 1), single(1)));
    CHECK(same(random_categorical(zeros(shape(0, 3)), 1), list({})));
    CHECK_THROWS_WITH(random_categorical(zeros(shape(3, 0)), 1),
                      ContainsSubstring("random_categorical: there is nothing"));
}
