// Inline tensors, whose expressions are evaluated at once and without the planner.
#include "support/check.hpp"

using namespace weft;
using namespace support;

TEST_CASE("an inline tensor holds its elements in the object") {
    InlineTensor<float, 2, 2> a{{1, 2}, {3, 4}};
    STATIC_REQUIRE(sizeof a == 4 * sizeof(float));
    STATIC_REQUIRE(std::is_trivially_copyable_v<decltype(a)>);
    a(1, 0) = 5;
    CHECK(same(a, table({{1, 2}, {5, 4}})));
    CHECK(a.at(-1, -1) == 4);
    CHECK(same(InlineTensor<int, 3>(), list({0, 0, 0})));
    CHECK_THROWS_AS(a(2, 0), IndexError);
    CHECK_THROWS_AS((InlineTensor<int, 3>{1, 2}), ShapeError);
    CHECK_THROWS_AS((a = Array<float, 2>(shape(2, 3))), ShapeError);
}

TEST_CASE("an expression copies an inline tensor, as it does a scalar") {
    InlineTensor<float, 2> offset{1, 2};
    const auto alone = offset * 2;
    const auto mixed = Array<float, 2>{{10, 20}} + offset;
    offset = 0;
    CHECK(same(alone, list({2, 4})));
    CHECK(same(mixed, table({{11, 22}})));
    STATIC_REQUIRE(std::same_as<decltype(eval(alone)), InlineTensor<float, 2>>);
}

TEST_CASE("inline tensors can be updated from themselves, and through a view") {
    InlineTensor<float, 3, 3> m{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    m = matmul(m, m);
    CHECK(same(m, table({{30, 36, 42}, {66, 81, 96}, {102, 126, 150}})));
    m -= transpose(m);
    CHECK(same(m, table({{0, -30, -60}, {30, 0, -30}, {60, 30, 0}})));
    slice(view(m), 0) = 1;
    m += Array<float, 1>{0, 0, 1};
    CHECK(same(m, table({{1, 1, 2}, {30, 0, -29}, {60, 30, 1}})));
}

TEST_CASE("arithmetic on inline tensors works in constant expressions") {
    constexpr InlineTensor<int, 2, 2> a{{1, 2}, {3, 4}};
    constexpr InlineTensor<int, 2, 2> b = matmul(a, transpose(a)) + 1;
    STATIC_REQUIRE(b(1, 0) == 12);
}

TEST_CASE("an operation gives the same inline as through the planner") {
    const InlineTensor<double, 3, 3> small{{2, -1, 0}, {4, 1, 4}, {-3, 5, 2}};
    const Tensor<double, 3, 3> stored = small;
    const auto agree = [&](const auto& operation) {
        STATIC_REQUIRE(detail::Inline<decltype(operation(small))>);
        STATIC_REQUIRE(
            has_elements<decltype(operation(small)), typename decltype(operation(stored))::value_type>);
        return near(operation(small), plain(operation(stored)), {1e-14, 1e-14});
    };
    CHECK(agree([](const auto& x) { return where(x > 0, exp(x), -x) + slice(x, 1); }));
    CHECK(agree([](const auto& x) { return flip<0>(x) * expand_dims<1>(diagonal(x)); }));
    CHECK(agree([](const auto& x) { return matmul(stack(x, -x), transpose(x)); }));
    CHECK(agree([](const auto& x) { return matmul(slice(x, 0), x) + matmul(x, slice(x, 1)); }));
    CHECK(agree([](const auto& x) { return einsum<"ij,kj,k->i">(x, x, diagonal(x)); }));
    CHECK(agree([](const auto& x) { return sum<0>(x) + max<1>(x, keepdims) + var<1>(x) + trace(x); }));
    CHECK(agree([](const auto& x) { return argmax<1>(x) + argmin(x); }));
    CHECK(agree([](const auto& x) { return softmax<0>(x) + logsumexp<1>(x) + layer_norm(x, 2, 1); }));
    CHECK(agree([](const auto& x) { return cumsum<1>(concatenate<1>(x, x)); }));
    CHECK(agree([](const auto& x) { return take<1>(x, InlineTensor<int, 2>{-1, 0}); }));
    CHECK(agree([](const auto& x) { return outer(x, slice(x, 2)); }));
    CHECK(agree([](const auto& x) { return inverse(x) + adjugate(x) * det(x) + solve(x, slice(x, 0)); }));
}

TEST_CASE("16-bit inline tensors are rounded when stored, like the others") {
    const InlineTensor<float16, 2> x{2048, 4096};
    CHECK(same((x + 1) - x, list({1, 1})));
    CHECK(same(x + 1, list({2048, 4096})));
    CHECK(same(take<0>(x, InlineTensor<int, 2>{1, 5}, Fill{3}), list({4096, 3})));
}
