// Tensors: construction, element access, assignment, and who owns their storage.
#include <numeric>

#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

template <class T, std::size_t Rank>
std::size_t deduced(const Array<T, Rank>&) {
    return sizeof(T) * 100 + Rank;
}

auto doubled_local() {
    const Array<float, 1> local{1, 2, 3};
    return local * 2;
}

auto centred(const Array<float, 1>& x) {
    auto middle = eval(mean(x));
    return x - middle;
}

}  // namespace

TEST_CASE("a tensor starts as zeros, with its run-time extents 0") {
    CHECK(same(Tensor<float, 2, 3>(), oracle::filled({2, 3}, 0)));
    CHECK(Tensor<float, 2, dyn>().shape() == shape(2, 0));
    CHECK(same(Array<int, 2>(shape(700, 900)), oracle::filled({700, 900}, 0)));
    CHECK(same(Tensor<double>(), single(0)));
    CHECK_THROWS_AS((Tensor<float, 2, dyn>(shape(3, 3))), ShapeError);
    CHECK(deduced(Array<double, 3>()) == 803);
}

TEST_CASE("nested braces give the shape and the values") {
    const Array<float, 2> a{{1, 2, 3}, {4, 5, 6}};
    CHECK(same(a, counting({2, 3}, 1)));
    CHECK(a.strides() == std::array<Index, 2>{3, 1});
    CHECK(a.size() == 6);
    CHECK(same(Array<int, 2>{{7}}, table({{7}})));
    CHECK(same(Array<int, 2>{{1}, {2}}, table({{1}, {2}})));
    CHECK(same(Array<int, 2>{{1, 2}}, table({{1, 2}})));
    CHECK(same(Array<int, 1>{7}, list({7})));
    CHECK(same(Tensor<float>(2.5F), single(2.5)));
    CHECK_THROWS_AS((Array<int, 2>{{1, 2}, {3}}), ShapeError);
    CHECK_THROWS_AS((Array<int, 3>{{{1}, {2}}, {{3}, {4, 5}}}), ShapeError);
    CHECK_THROWS_AS((Tensor<int, 3>{1, 2}), ShapeError);
}

TEST_CASE("a tensor may have 16 axes") {
    const Plain values = counting({2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 3});
    const auto x = tensor<float, 16>(values);
    const Indices reversed{15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    CHECK(same(transpose(x) * 2, oracle::transpose(values + values, reversed)));
    CHECK(same(sum<0, 14>(x), oracle::reduce(values, {0, 14}, oracle::sum)));
}

TEST_CASE("element access is checked, and only `at` counts from the end") {
    Array<int, 2> a{{1, 2, 3}, {4, 5, 6}};
    a(1, 2) = 60;
    a.unchecked(0, 0) = 10;
    CHECK(std::accumulate(a.begin(), a.end(), 0) == 84);
    CHECK(a.data()[5] == 60);
    CHECK(a.at(-1, 0) == 4);
    CHECK((a * 2).at(0, -1) == 6);
    CHECK_THROWS_AS(a(2, 0), IndexError);
    CHECK_THROWS_AS(a(0, -1), IndexError);
    CHECK_THROWS_AS(a(std::numeric_limits<std::size_t>::max(), 0), IndexError);
    CHECK_THROWS_WITH(a(0, 3), ContainsSubstring("(0, 3)") && ContainsSubstring("(2, 3)"));
    CHECK_THROWS_AS((a * 2).at(0, 3), IndexError);
}

TEST_CASE("item needs exactly one element") {
    CHECK(item(Array<int, 2>{{7}} + 1) == 8);
    CHECK_THROWS_AS(item(Array<int, 1>{1, 2}), ShapeError);
    CHECK_THROWS_AS(item(Array<int, 1>()), ShapeError);
}

TEST_CASE("copies are deep") {
    const Array<float, 1> a{1, 2};
    Array<float, 1> constructed = a;
    Array<float, 1> assigned;
    assigned = a;
    auto evaluated = eval(a);
    constructed(0) = assigned(0) = evaluated(0) = 9;
    CHECK(same(a, list({1, 2})));
    CHECK(same(assigned, list({9, 2})));
}

TEST_CASE("assignment takes the shape of an equal rank, and broadcasts a lower one") {
    Array<float, 2> a(shape(2, 2));
    a = Array<float, 1>{1, 2};
    CHECK(same(a, table({{1, 2}, {1, 2}})));
    a = 7;
    CHECK(same(a, oracle::filled({2, 2}, 7)));
    a = ones<float>(shape(1, 3));
    CHECK(same(a, table({{1, 1, 1}})));
    CHECK_THROWS_AS((a = Array<float, 1>{1, 2}), ShapeError);

    Tensor<float, 2, dyn> fixed(shape(2, 1));
    CHECK_THROWS_AS(fixed = a, ShapeError);
    CHECK(fixed.shape() == shape(2, 1));
}

TEST_CASE("compound assignment broadcasts into the destination and never resizes it") {
    Array<float, 2> a{{2, 4}, {6, 8}};
    a += Array<float, 1>{1, 2};
    a -= 1;
    a *= Array<int, 2>{{2}, {4}};
    a /= 4;
    CHECK(same(a, table({{1, 2.5}, {6, 9}})));
    Array<float, 2> row{{1, 2}};
    CHECK_THROWS_AS(row += a, ShapeError);
    CHECK(same(row, table({{1, 2}})));
}

TEST_CASE("assignment widens, and only a cast narrows") {
    CHECK(same(Array<double, 1>(Array<std::int8_t, 1>{-1, 2}), list({-1, 2})));
    STATIC_REQUIRE(std::is_assignable_v<Array<float, 1>&, Array<int, 1>>);
    STATIC_REQUIRE(!std::is_assignable_v<Array<float, 1>&, Array<double, 1>>);
    STATIC_REQUIRE(!std::is_assignable_v<Array<int, 1>&, double>);
    STATIC_REQUIRE(!std::is_assignable_v<Tensor<int>&, double>);
    STATIC_REQUIRE(!std::is_assignable_v<InlineTensor<int>&, double>);
    STATIC_REQUIRE(!std::is_assignable_v<Array<unsigned, 1>&, Array<int, 1>>);
    STATIC_REQUIRE(!std::is_assignable_v<Array<float, 1>&, Array<float, 2>>);
    STATIC_REQUIRE(!std::is_constructible_v<Array<int, 1>, Array<float, 1>>);
    STATIC_REQUIRE(!std::is_constructible_v<Array<float, 2>, Array<float, 1>>);
    Array<std::uint8_t, 1> bytes{1};
    CHECK_THROWS_AS(bytes = 256, ValueError);
}

TEST_CASE("an expression reads its tensors each time it is evaluated") {
    Array<float, 1> w{1, 2, 3};
    const auto loss = sum(w);
    CHECK(item(loss) == 6);
    w(0) = 2;
    CHECK(item(loss) == 7);
    w = eval(w - 1);
    CHECK(item(loss) == 4);
    w = Array<float, 1>{5, 5, 5};
    CHECK(item(loss) == 15);
}

TEST_CASE("a buffer is taken over only when nothing shares the destination's") {
    Array<float, 1> destination{0, 0};
    Array<float, 1> source{1, 2};
    const float* const buffer = source.data();
    destination = std::move(source);
    CHECK(destination.data() == buffer);
}

TEST_CASE("what was built earlier stays with the old storage after a resize or a swap") {
    Array<float, 1> a{1, 2};
    Array<float, 1> b{3, 4};
    const auto on_a = a * 2;
    swap(a, b);
    CHECK(same(a, list({3, 4})));
    CHECK(same(on_a, list({2, 4})));
    std::swap(a, b);
    CHECK(same(a, list({1, 2})));
    CHECK(same(b, list({3, 4})));
    a = ones<float>(shape(5));
    CHECK(same(on_a, list({2, 4})));
}

TEST_CASE("an expression outlives its tensors") {
    CHECK(same(doubled_local(), list({2, 4, 6})));
    const auto kept = centred(Array<float, 1>{1, 2, 6});
    CHECK(same(kept, list({-2, -1, 3})));

    std::vector<Array<float, 1>> growing{Array<float, 1>{1, 2}};
    const auto on_first = growing[0] * 2;
    growing.resize(100);
    growing[0](1) = 5;
    CHECK(same(on_first, list({2, 10})));
    growing.clear();
    CHECK(same(on_first, list({2, 10})));
}

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is what these test
TEST_CASE("a moved-from tensor is empty, or throws until it is assigned to") {
    Array<float, 1> dynamic{1, 2};
    const auto taken = std::move(dynamic);
    CHECK(same(dynamic * 2, list({})));
    dynamic = taken;
    CHECK(same(dynamic, list({1, 2})));

    Tensor<float, 2> fixed{1, 2};
    const auto also_taken = std::move(fixed);
    CHECK_THROWS_AS(fixed(0), ValueError);
    CHECK_THROWS_AS(eval(fixed * 2), ValueError);
    fixed = also_taken * 2;
    CHECK(same(fixed, list({2, 4})));
}

TEST_CASE("a moved-from expression throws, and never reads freed memory") {
    auto expression = doubled_local();
    auto staged = cumsum<0>(doubled_local());
    CHECK(same(std::move(expression) * std::move(staged), list({4, 24, 72})));
    CHECK_THROWS_AS(eval(expression), ValueError);
    CHECK_THROWS_AS(eval(staged), ValueError);
}
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

TEST_CASE("static extents survive every operation that can know them") {
    const Tensor<float, 2, dyn, 4> x(shape(2, 3, 4));
    const Tensor<float, 4, 5> w;
    STATIC_REQUIRE(has_shape<decltype(x + Tensor<float, 3, 1>()), 2, 3, 4>);
    STATIC_REQUIRE(has_shape<decltype(eval(transpose(x))), 4, dyn, 2>);
    STATIC_REQUIRE(has_shape<decltype(matmul(x, w)), 2, dyn, 5>);
    STATIC_REQUIRE(has_shape<decltype(einsum<"bij,jk->kb">(x, w)), 5, 2>);
    STATIC_REQUIRE(has_shape<decltype(sum<1>(x, keepdims)), 2, 1, 4>);
    STATIC_REQUIRE(has_shape<decltype(argmax<0>(x)), dyn, 4>);
    STATIC_REQUIRE(has_shape<decltype(slice(x, newaxis, all, 0)), 1, 2, 4>);
    STATIC_REQUIRE(has_shape<decltype(flatten(w)), 20>);
    STATIC_REQUIRE(has_shape<decltype(concatenate<2>(x, x)), 2, dyn, 8>);
    STATIC_REQUIRE(has_shape<decltype(stack<1>(w, w, w)), 4, 3, 5>);
    STATIC_REQUIRE(has_shape<decltype(take<1>(x, Tensor<int, 7>())), 2, 7, 4>);
    STATIC_REQUIRE(has_shape<decltype(diagonal(w)), 4>);
    STATIC_REQUIRE(has_shape<decltype(roll<0>(w, 1)), 4, 5>);
    STATIC_REQUIRE(has_shape<decltype(diff(w)), 4, 4>);
    STATIC_REQUIRE(has_shape<decltype(split<0, 2>(w)[0]), 2, 5>);
    STATIC_REQUIRE(has_shape<decltype(outer(w, w)), 20, 20>);
    STATIC_REQUIRE(decltype(x * 2)::rank == 3);
    STATIC_REQUIRE((Expression<decltype(x * 2)> && !Expression<float>));
}
