// Transpositions, of arrays and of flat positions, and the other operations that only move indices.
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

TEST_CASE("axis i of a transposition is axis axes[i] of its operand") {
    const Indices extents = GENERATE(Indices{2, 3, 4}, Indices{67, 3, 1031}, Indices{300, 301, 3});
    const Plain values = counting(extents);
    const auto x = tensor<float, 3>(values);
    const Plain rotated = oracle::transpose(values, {1, 2, 0});
    CHECK(always(transpose<1, 2, 0>(x) * 1, rotated));
    CHECK(same(transpose(x, {1, -1, 0}), rotated));
    CHECK(same(transpose(x * 1, std::array{1, 2, 0}), rotated));
    CHECK(always(transpose(x), oracle::transpose(values, {2, 1, 0})));
    CHECK(always(matrix_transpose(x), oracle::transpose(values, {0, 2, 1})));
    CHECK(same(transpose<2, 0, 1>(eval(transpose<1, 2, 0>(x))), values));
    CHECK(transpose(x).data() == x.data());
}

TEST_CASE("run-time axes that repeat or do not exist are refused") {
    const Array<float, 2> x(shape(2, 3));
    CHECK_THROWS_AS(transpose(x, {0, 0}), ShapeError);
    CHECK_THROWS_AS(transpose(x, {0, -2}), ShapeError);
    CHECK_THROWS_AS(transpose(x, {0, 2}), ShapeError);
    CHECK_THROWS_AS(transpose_indices(arange(6), x.shape(), {1, 1}), ShapeError);
}

TEST_CASE("transpose_indices maps flat positions exactly") {
    CHECK(same(transpose_indices(arange(6), shape(2, 3), {1, 0}), list({0, 2, 4, 1, 3, 5})));
    CHECK(same(transpose_indices<1, 2, 0>(Array<int, 1>{1, 4, 12, 23, 7}, shape(2, 3, 4)),
               list({2, 8, 1, 23, 14})));
    const Index count = GENERATE(1, 67);
    const auto all_of_them = [&](auto value) { return eval(full(shape(count), value)); };
    CHECK(same(transpose_indices<1, 0>(all_of_them(8193), shape(4097, 4097)),
               oracle::filled({count}, 16781313)));
    CHECK(same(transpose_indices<1, 0>(all_of_them(69999), shape(70000, 70000)),
               oracle::filled({count}, 4899930000)));
}

TEST_CASE("transpose_indices is exact for shapes of any size") {
    const Indices extents = GENERATE(Indices{1, 7, 1}, Indices{1290, 1291, 1289}, Indices{2, 1 << 29, 2},
                                     Indices{1291, 1291, 1291}, Indices{2097143, 2097169, 2097133},
                                     Indices{3, 1, (Index{1} << 61) + 1});
    const auto whole = as_shape<3>(extents);
    Draw draw(1);
    Array<Index, 1> positions(shape(1001));
    Array<Index, 1> expected(shape(1001));
    for (Index k = 0; k < positions.size(); ++k) {
        const auto coordinate = [&](Index extent) {
            return k % 3 == 0 ? extent - 1 : draw.between(0, extent - 1);
        };
        const std::array at{coordinate(whole[0]), coordinate(whole[1]), coordinate(whole[2])};
        positions(k) = (at[0] * whole[1] + at[1]) * whole[2] + at[2];
        expected(k) = (at[2] * whole[0] + at[0]) * whole[1] + at[1];
    }
    CHECK(std::ranges::equal(eval(transpose_indices<2, 0, 1>(positions, whole)), expected));
}

TEST_CASE("transpose_indices finds each element in the transposed array") {
    const auto x = tensor<float, 3>(counting({37, 41, 129}));
    const auto moved = transpose_indices<1, 2, 0>(arange(x.size()), x.shape());
    CHECK(always(take(flatten(transpose<1, 2, 0>(x)), moved), counting({x.size()})));
}

TEST_CASE("transpose_indices refuses a position outside the shape") {
    const Index count = GENERATE(1, 100'001);
    const int bad = GENERATE(-1, 6);
    Array<int, 1> positions(shape(count));
    positions(count / 2) = bad;
    CHECK_THROWS_AS(eval(transpose_indices<1, 0>(positions, shape(2, 3))), IndexError);
    CHECK_THROWS_WITH(eval(transpose_indices<1, 0>(positions, shape(2, 3))),
                      ContainsSubstring("index " + std::to_string(bad)));
}

TEST_CASE("ranges are clipped as Python clips them") {
    constexpr Index most = std::numeric_limits<Index>::max();
    constexpr Index least = std::numeric_limits<Index>::min();
    const Array<int, 1> x{0, 1, 2, 3, 4};
    CHECK(same(slice(x, range(none, none, -2)), list({4, 2, 0})));
    CHECK(same(slice(x, range(3, 1)), list({})));
    CHECK(same(slice(x, range(-100, 100)), list({0, 1, 2, 3, 4})));
    CHECK(same(slice(x, range(3, 0, -1)), list({3, 2, 1})));
    CHECK(same(slice(x, range(100, -100, -3)), list({4, 1})));
    CHECK(same(slice(x, range(1, -1)), list({1, 2, 3})));
    CHECK(same(slice(x, range(least, most, most)), list({0})));
    CHECK(same(slice(x, range(most, least, least)), list({4})));
    CHECK_THROWS_AS(slice(x, range(0, 5, 0)), ValueError);
}

TEST_CASE("a slice mixes integers, ranges, new axes and the ellipsis") {
    auto x = tensor<int, 3>(counting({2, 3, 4}));
    CHECK(same(slice(x, -1, all, 2), list({14, 18, 22})));
    CHECK(same(slice(x + 1, ellipsis, 0), table({{1, 5, 9}, {13, 17, 21}})));
    CHECK(slice(x, newaxis, 1, ellipsis, range(0, 2), newaxis).shape() == shape(1, 3, 2, 1));
    CHECK(same(slice(x, 1, 2, 3), single(23)));
    CHECK_THROWS_AS(slice(x, 2), IndexError);
    CHECK_THROWS_AS(slice(x, all, -4), IndexError);
    slice(x, 0, 0, range(1, 3)) = -1;
    CHECK(same(slice(x, 0, 0), list({0, -1, -1, 3})));
}

TEST_CASE("narrow takes indices that exist, and no others") {
    const auto x = tensor<int, 2>(counting({2, 4}));
    CHECK(same(narrow<1>(x, 1, 2), table({{1, 2}, {5, 6}})));
    CHECK(same(narrow<-1>(x, -1, 1), table({{3}, {7}})));
    CHECK(narrow<0>(x, 2, 0).shape() == shape(0, 4));
    CHECK_THROWS_AS(narrow<1>(x, 3, 2), IndexError);
    CHECK_THROWS_AS(narrow<1>(x, -5, 1), IndexError);
    CHECK_THROWS_AS(narrow<1>(x, 0, -1), IndexError);
    CHECK_THROWS_AS(narrow<1>(x, 1, std::numeric_limits<Index>::max()), IndexError);
}

TEST_CASE("reshape keeps the row-major order of its argument") {
    const Index n = GENERATE(2, 302);
    const Plain values = counting({n, 3 * n});
    const auto x = tensor<float, 2>(values);
    CHECK(always(reshape(transpose(x), -1), oracle::reshape(oracle::transpose(values, {1, 0}), {3 * n * n})));
    CHECK(always(reshape(x + x, shape(3, n, n)), oracle::reshape(values + values, {3, n, n})));
    CHECK(always(reshape(slice(x, all, range(1, none, 2)), -1, 3),
                 oracle::reshape(oracle::stepped(values, 1, 1, 3 * n / 2, 2), {n * n / 2, 3})));
    CHECK(always(transpose(reshape(flip<0>(x), 2, -1)) + 0,
                 oracle::transpose(
                     oracle::reshape(oracle::stepped(values, 0, n - 1, n, -1), {2, 3 * n * n / 2}), {1, 0})));
    CHECK(always(flatten(broadcast(slice(x, 0), shape(2, 3 * n))),
                 oracle::concatenate({counting({3 * n}), counting({3 * n})}, 0)));
}

TEST_CASE("a reshaped tensor is writable, and keeps its number of elements") {
    Array<int, 2> x(shape(2, 3));
    reshape(x, 3, 2) = Array<int, 1>{1, 2};
    flatten(x)(5) = 9;
    CHECK(same(x, table({{1, 2, 1}, {2, 1, 9}})));
    CHECK_THROWS_AS(reshape(x, 4, 2), ShapeError);
    CHECK_THROWS_AS(reshape(x, 4, -1), ShapeError);
    CHECK_THROWS_AS(reshape(x, -1, -1), ShapeError);
    CHECK_THROWS_AS(reshape(x, -2, -3), ShapeError);
    CHECK_THROWS_AS(reshape(Array<int, 1>(), 0, -1), ShapeError);
    CHECK(same(reshape(Array<int, 1>() + 1, 3, -1), oracle::filled({3, 0}, 0)));
}

TEST_CASE("broadcast repeats along new axes and those of extent 1") {
    const Array<int, 2> column{{1}, {2}};
    CHECK(always(broadcast(column, shape(3, 2, 4)), oracle::broadcast(plain(column), {3, 2, 4})));
    CHECK(always(broadcast(sum<1>(column), shape(300, 2)), oracle::broadcast(list({1, 2}), {300, 2})));
    CHECK(broadcast(column, shape(2, 0)).size() == 0);
    CHECK_THROWS_AS(broadcast(column, shape(3, 4)), ShapeError);
    CHECK_THROWS_AS(broadcast(column, shape(1, 1)), ShapeError);
}

TEST_CASE("squeeze undoes expand_dims, and flip undoes itself") {
    const auto x = tensor<int, 2>(counting({2, 3}));
    CHECK(expand_dims<1>(x).shape() == shape(2, 1, 3));
    CHECK(same(squeeze<0, -1>(expand_dims<-1>(expand_dims<0>(x))), plain(x)));
    CHECK(squeeze(Tensor<int, 1, 3, 1>()).shape() == shape(3));
    CHECK_THROWS_AS(squeeze<0>(x), ShapeError);
    CHECK(same(flip<1>(x), table({{2, 1, 0}, {5, 4, 3}})));
    CHECK(same(flip(x + 0), table({{5, 4, 3}, {2, 1, 0}})));
    CHECK(same(flip<0, 1>(flip(x)), plain(x)));
}

TEST_CASE("a diagonal may lie off the main one, and is writable") {
    auto x = tensor<int, 2>(counting({3, 4}));
    CHECK(same(diagonal(x), list({0, 5, 10})));
    CHECK(same(diagonal(x, 2), list({2, 7})));
    CHECK(same(diagonal(x, -1), list({4, 9})));
    CHECK(same(diagonal(x, 9), list({})));
    CHECK(same(diagonal<0, 2>(reshape(x, 2, 3, 2)), table({{0, 7}, {2, 9}, {4, 11}})));
    diagonal(x) = 0;
    CHECK(item(sum(x)) == 66 - 15);
}

TEST_CASE("sliding windows are new last axes") {
    const auto x = tensor<int, 2>(counting({3, 4}));
    CHECK(same(sliding_window<0>(slice(x, 0), {3}), table({{0, 1, 2}, {1, 2, 3}})));
    CHECK(same(sum<2, 3>(sliding_window<0, 1>(x, {2, 3})), table({{18, 24}, {42, 48}})));
    CHECK(sliding_window(x, {2, 2}).shape() == shape(2, 3, 2, 2));
    CHECK_THROWS_AS(sliding_window<1>(x, {5}), ShapeError);
    CHECK_THROWS_AS(sliding_window<1>(x, {-1}), ShapeError);
}

TEST_CASE("split gives equal views") {
    auto x = tensor<int, 2>(counting({2, 6}));
    auto [left, middle, right] = split<1, 3>(x);
    CHECK(same(middle, table({{2, 3}, {8, 9}})));
    left = right;
    CHECK(same(slice(x, 0), list({4, 5, 2, 3, 4, 5})));
    CHECK(same(split<0, 2>(x + 1)[1], table({{11, 12, 9, 10, 11, 12}})));
    CHECK_THROWS_AS((split<1, 4>(x)), ShapeError);
}

TEST_CASE("tril and triu keep one side of a diagonal") {
    const auto x = tensor<int, 2>(counting({3, 3}, 1));
    CHECK(same(tril(x), table({{1, 0, 0}, {4, 5, 0}, {7, 8, 9}})));
    CHECK(same(triu(x, 1), table({{0, 2, 3}, {0, 0, 6}, {0, 0, 0}})));
    const auto batch = tensor<int, 3>(counting({2, 300, 301}));
    CHECK(always(tril(batch, -3) + triu(batch, -2), plain(batch)));
}

TEST_CASE("diff subtracts neighbours") {
    const Array<int, 2> x{{1, 4, 9}, {0, 5, 5}};
    CHECK(same(diff(x), table({{3, 5}, {5, 0}})));
    CHECK(same(diff<0>(x), table({{-1, 1, -4}})));
    CHECK(same(diff(Array<bool, 1>{true, false, false}), list({1, 0})));
    CHECK(same(diff(Array<int, 1>()), list({})));
}
