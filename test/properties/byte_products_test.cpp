// Products of bytes, whose kernels take the depth in twos or fours and may shift one factor.
#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

template <class T>
Plain any_values(const Indices& extents, Draw& draw) {
    return draw.integers(extents, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

/// Ends where its elements do, so that AddressSanitizer sees a step beyond.
template <class T>
std::vector<T> exactly(const Plain& x) {
    std::vector<T> elements(x.values.size());
    std::ranges::transform(x.values, elements.begin(), [](double value) { return static_cast<T>(value); });
    return elements;
}

}  // namespace

TEMPLATE_TEST_CASE("products of bytes are exact for any signs, depth and layout", "",
                   (std::pair<std::int8_t, std::int8_t>), (std::pair<std::uint8_t, std::int8_t>),
                   (std::pair<std::int8_t, std::uint8_t>), (std::pair<std::uint8_t, std::uint8_t>)) {
    using A = typename TestType::first_type;
    using B = typename TestType::second_type;
    Draw draw(1);
    for (int round = 0; round < 40; ++round) {
        const Index rows = draw.one_of({1, 2, 7, 16, 17, 53}), columns = draw.one_of({2, 9, 64, 70});
        const Index depth = draw.one_of({0, 4, 64, 140}) + draw.between(1, 4);
        CAPTURE(rows, columns, depth);
        const Plain a = any_values<A>({rows, depth}, draw), b = any_values<B>({depth, columns}, draw);
        const Plain expected = oracle::matmul(a, b);
        const std::vector<A> left = exactly<A>(a);
        const std::vector<B> right = exactly<B>(b), turned = exactly<B>(oracle::transpose(b, {1, 0}));
        const auto x = view(left.data(), shape(rows, depth));
        const auto w = view(right.data(), shape(depth, columns));
        CHECK(same(matmul(x, w), expected));
        CHECK(same(matmul(x, transpose(view(turned.data(), shape(columns, depth)))), expected));
        CHECK(same(matmul(scattered<A, 2>(a, draw), scattered<B, 2>(b, draw)), expected));
        CHECK(same(matmul(cast<A>(tensor<float, 2>(a)), cast<B>(tensor<int, 2>(b))), expected));
    }
}

TEST_CASE("a deep product of bytes is exact where its blocks and tiles end in a short group") {
    Draw draw(2);
    for (const Indices& size : {Indices{19, 9'001, 21}, Indices{3, 40'002, 9}, Indices{130, 259, 140}}) {
        CAPTURE(size);
        const Plain a = any_values<std::int8_t>({size[0], size[1]}, draw),
                    b = any_values<std::int8_t>({size[1], size[2]}, draw);
        const Plain expected = oracle::matmul(a, b);
        const auto left = tensor<std::int8_t, 2>(a), right = tensor<std::int8_t, 2>(b);
        CHECK(always(matmul(left, right), expected));
        CHECK(always(matmul(transpose(eval(transpose(left))), transpose(eval(transpose(right)))), expected));
    }
}

TEST_CASE("batches of bytes are multiplied, also by one matrix for all") {
    Draw draw(3);
    const Plain a = any_values<std::uint8_t>({5, 18, 39}, draw),
                b = any_values<std::uint8_t>({5, 39, 11}, draw),
                shared = any_values<std::uint8_t>({39, 11}, draw);
    const auto left = scattered<std::uint8_t, 3>(a, draw);
    CHECK(always(matmul(left, tensor<std::uint8_t, 3>(b)), oracle::matmul(a, b)));
    CHECK(always(matmul(left, tensor<std::uint8_t, 2>(shared)), oracle::matmul(a, shared)));
}
