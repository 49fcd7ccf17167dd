// `one_hot` and `cross_entropy`, against plain loops and differences.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

double plain_cross_entropy(const Plain& logits, const Plain& labels, double ignored = not_a_number) {
    const Plain probabilities = oracle::softmax(logits, logits.rank() - 1);
    const auto classes = static_cast<std::size_t>(logits.extents.back());
    Line losses;
    for (std::size_t row = 0; row < labels.values.size(); ++row) {
        const double label = labels.values[row];
        if (label != ignored)
            losses.push_back(
                -std::log(probabilities.values[row * classes + static_cast<std::size_t>(label)]));
    }
    return oracle::mean(losses);
}

template <class Error, class E>
std::string error_of(const E& e) {
    try {
        static_cast<void>(eval(e));
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing was thrown";
}

}  // namespace

TEST_CASE("one_hot adds an axis that is 1 at the label") {
    const Indices extents =
        GENERATE(Indices{2, 3, 4}, Indices{31, 67, 129}, Indices{0, 2, 3}, Indices{1, 2, 1});
    const Plain labels = Draw(1).integers({extents[0], extents[1]}, 0, extents[2] - 1);
    const Plain expected = oracle::tabulate(extents, [&](const Indices& at) {
        return labels.at({at[0], at[1]}) == static_cast<double>(at[2]);
    });
    const auto hot = one_hot<float>(tensor<std::uint8_t, 2>(labels), extents[2]);
    STATIC_REQUIRE(has_elements<decltype(hot), float>);
    CHECK(always(hot, expected));
    CHECK(same(one_hot<bool>(tensor<Index, 2>(labels), extents[2]), expected));
}

TEST_CASE("one_hot takes a single label, and inline ones") {
    const Tensor<int> label = 1;
    CHECK(same(one_hot(label, 3), list({0, 1, 0})));
    CHECK(same(one_hot<int>(InlineTensor<int, 2>{1, 0}, 2), table({{0, 1}, {1, 0}})));
}

TEST_CASE("a label that is no class is an IndexError") {
    const Array<double, 2> logits(shape(2, 3));
    const int bad = GENERATE(-1, -100, 3);
    const Array<int, 1> labels{0, bad};
    const std::string cause = ": label " + std::to_string(bad) + " is out of range for 3 classes";
    CHECK(error_of<IndexError>(one_hot(labels, 3)) == "one_hot" + cause);
    CHECK(error_of<IndexError>(cross_entropy(logits, labels)) == "cross_entropy" + cause);
    CHECK(error_of<IndexError>(cross_entropy(logits, labels, Ignore{7})) == "cross_entropy" + cause);
    CHECK_THROWS_AS(grad(cross_entropy(logits, labels), logits), IndexError);
}

TEST_CASE("a huge unsigned label is not taken for a negative one") {
    const Array<std::uint64_t, 1> labels{std::numeric_limits<std::uint64_t>::max()};
    CHECK_THAT(error_of<IndexError>(cross_entropy(zeros(shape(1, 3)), labels, Ignore{-1})),
               ContainsSubstring("label 18446744073709551615"));
}

TEST_CASE("labels and counts that do not fit are a ShapeError") {
    const Array<double, 2> logits(shape(2, 3));
    CHECK_THROWS_WITH(cross_entropy(logits, Array<int, 1>(shape(1))),
                      "cross_entropy: labels of shape (1,) for logits of shape (2, 3)");
    CHECK_THROWS_AS(cross_entropy(logits, Array<int, 1>(shape(3)), Ignore{0}), ShapeError);
    CHECK_THROWS_AS(one_hot(Array<int, 1>(shape(3)), -1), ShapeError);
}

TEST_CASE("cross_entropy is the mean loss of the labels that count") {
    const Indices extents =
        GENERATE(Indices{2, 3, 4}, Indices{7, 43, 1031}, Indices{1, 1, 1}, Indices{0, 2, 3});
    Draw draw(2);
    const Plain logits = draw.fractions(extents) * single(8);
    const Plain labels = draw.integers({extents[0], extents[1]}, 0, extents[2] - 1);
    const auto x = tensor<float, 3>(logits);
    const auto loss = cross_entropy(x, tensor<int, 2>(labels));
    STATIC_REQUIRE(has_elements<decltype(loss), float> && has_shape<decltype(loss)>);
    CHECK(always(loss, single(plain_cross_entropy(logits, labels)), {.relative = 2e-6}));

    const double ignored = GENERATE(-100, 0);
    const Plain some =
        oracle::map(labels, [&](double label) { return std::fmod(label, 3) == 0 ? ignored : label; });
    const auto partial = cross_entropy(x, tensor<int, 2>(some), Ignore{static_cast<Index>(ignored)});
    STATIC_REQUIRE(has_elements<decltype(partial), float>);
    CHECK(always(partial, single(plain_cross_entropy(logits, some, ignored)), {.relative = 2e-6}));
}

TEST_CASE("cross_entropy is safe for large and masked logits") {
    const auto logits = tensor<float, 1>(list({1e7, 1e7 + 1, -infinity}));
    Tensor<int> label = 0;
    const auto loss = cross_entropy(logits, label);
    CHECK(near(loss, single(std::log1p(std::exp(1.0))), {.relative = 1e-6}));
    CHECK(near(std::get<0>(grad(loss, logits)), list({-0.7310586, 0.7310586, 0}), {.relative = 1e-6}));
    label = 2;
    CHECK(same(loss, single(infinity)));
}

TEST_CASE("cross_entropy counts more labels than a 16-bit float holds") {
    constexpr Index rows = 70000;
    const auto loss =
        cross_entropy(Array<float16, 2>(shape(rows, 2)), Array<int, 1>(shape(rows)), Ignore{-1});
    STATIC_REQUIRE(has_elements<decltype(loss), float16>);
    CHECK(near(loss, single(std::log(2.0)), {.relative = 1e-3}));
}

TEST_CASE("an ignored row reaches neither the loss nor the gradient, whatever it holds") {
    const auto logits = tensor<double, 2>(table({{0, 0}, {not_a_number, 1}, {-infinity, -infinity}}));
    Array<int, 1> labels{1, -100, -100};
    const auto loss = cross_entropy(logits, labels, Ignore{-100});
    CHECK(near(loss, single(std::log(2.0)), {.relative = 1e-15}));
    CHECK(same(std::get<0>(grad(loss, logits)), table({{0.5, -0.5}, {0, 0}, {0, 0}})));
    labels = -100;
    CHECK(same(loss, single(not_a_number)));
    CHECK(same(std::get<0>(grad(loss, logits)), oracle::filled({3, 2}, 0)));
}

TEST_CASE("the gradient of cross_entropy agrees with differences") {
    const Index rows = GENERATE(5, 301);
    Draw draw(3);
    auto x = drawn<2>(draw, {rows, 6});
    auto w = drawn<2>(draw, {6, 67}, -2, 2);
    const auto labels = tensor<Index, 1>(draw.integers({rows}, 0, 3));
    CHECK(differentiates(cross_entropy(matmul(x, w), labels), x, w));
    CHECK(differentiates(cross_entropy(matmul(x, w), labels, Ignore{2}), x, w));
    CHECK(differentiates(std::get<0>(lazy_grad(cross_entropy(x, labels), x)), x));
}
