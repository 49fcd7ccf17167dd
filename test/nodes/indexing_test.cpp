// Reading and writing at positions that data gives, sorting, and joining.
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

TEST_CASE("take puts the axes of the indices in place of the one it reads along") {
    const auto x = tensor<float, 2>(counting({2, 3}));
    const Array<int, 2> indices{{2, -3}, {1, 1}};
    CHECK(same(take<1>(x, indices), {{2, 2, 2}, {2, 0, 1, 1, 5, 3, 4, 4}}));
    CHECK(same(take<0>(x * 2, Array<std::uint8_t, 1>{1}), table({{6, 8, 10}})));
    CHECK(same(take<0>(x, Tensor<int>(-1)), list({3, 4, 5})));
    CHECK(same(take(transpose(x), indices), table({{1, 4}, {3, 3}})));
    CHECK(same(take<0>(x, Array<int, 1>()), oracle::filled({0, 3}, 0)));
}

TEST_CASE("an index out of range is an error that names it") {
    const Index count = GENERATE(1, 200'001);
    const Index bad = GENERATE(as<Index>{}, 3, -4, Index{1} << 40);
    Array<float, 1> x{1, 2, 3};
    Array<Index, 1> indices(shape(count));
    indices(count - 1) = bad;
    CHECK_THROWS_AS(eval(take<0>(x, indices)), IndexError);
    CHECK_THROWS_WITH(eval(take<0>(x, indices)), ContainsSubstring(std::to_string(bad)));
    CHECK_THROWS_AS(eval(take_along_axis<0>(x, indices)), IndexError);
    CHECK_THROWS_AS(eval(bincount(indices, 3)), IndexError);
    CHECK_THROWS_AS(scatter_add<0>(x, indices, 1), IndexError);
    CHECK(same(x, list({1, 2, 3})));
}

TEST_CASE("a huge unsigned index does not count from the end, and an empty axis has no index") {
    CHECK_THROWS_AS(eval(take<0>(Array<float, 1>{1, 2}, Array<std::uint64_t, 1>{~std::uint64_t{0}})),
                    IndexError);
    CHECK_THROWS_AS(eval(take<0>(Array<float, 1>(), Array<int, 1>{0})), IndexError);
}

TEST_CASE("with a Fill, any index outside the axis gives that value") {
    const Array<int, 1> indices{0, -1, 2, 1};
    CHECK(same(take<0>(Array<float, 1>{5, 6}, indices, Fill{0.5}), list({5, 0.5, 0.5, 6})));
    CHECK(
        same(take<0>(Array<float16, 2>{{1, 2}}, indices, Fill{9}), table({{1, 2}, {9, 9}, {9, 9}, {9, 9}})));
    CHECK(same(take<0>(Array<float, 1>(), indices, Fill{7}), list({7, 7, 7, 7})));
    CHECK_THROWS_AS(take<0>(Array<std::uint8_t, 1>{1}, indices, Fill{-1}), ValueError);
}

TEST_CASE("take_along_axis reads each line at its own indices") {
    const Array<float, 2> x{{1, 9, 3}, {8, 5, 6}};
    CHECK(same(take_along_axis<1>(x, argmax<1>(x, keepdims)), table({{9}, {8}})));
    CHECK(same(take_along_axis<0>(x, Array<int, 2>{{1, -2, 1}}), table({{8, 9, 6}})));
    CHECK(same(take_along_axis<1>(x, Array<int, 2>{{2, 0}}), table({{3, 1}, {6, 8}})));
    CHECK_THROWS_AS(take_along_axis<1>(x, Array<int, 2>(shape(3, 1))), ShapeError);
}

TEST_CASE("scatter_add sums repeated indices") {
    Array<float, 1> totals(shape(3));
    scatter_add<0>(totals, Array<int, 1>{0, 2, 0, -1}, Array<float, 1>{1, 2, 3, 4});
    CHECK(same(totals, list({4, 0, 6})));
    scatter_add<0>(totals, Array<int, 1>{1, 2, 0}, totals);
    CHECK(same(totals, list({10, 4, 6})));
    CHECK_THROWS_AS(scatter_add<0>(totals, Array<int, 1>{0, 1}, totals), ShapeError);

    Array<float16, 2> grid(shape(3, 2));
    scatter_add<1>(transpose(grid), full(shape(3000), 2), Array<float16, 2>{{1}, {2}});
    CHECK(same(grid, table({{0, 0}, {0, 0}, {3000, 6000}})));

    Array<Index, 1> own{1, 2, 0};
    scatter_add<0>(own, own, 10);
    CHECK(same(own, list({11, 12, 10})));
}

TEST_CASE("a large scatter_add has the same bits on any number of threads") {
    const Index width = GENERATE(1, 67);
    const Index count = 300'000 / width;
    Draw draw(1);
    const Plain indices = draw.integers({count}, 0, 99);
    const Plain values = draw.fractions({count, width});
    Plain expected = oracle::filled({100, width}, 0);
    oracle::for_each_index(values.extents, [&](const Indices& at) {
        const auto row = static_cast<Index>(indices.at({at[0]}));
        expected.values[static_cast<std::size_t>(row * width + at[1])] += values.at(at);
    });
    const auto scatter = [rows = tensor<int, 1>(indices), addends = tensor<float, 2>(values), width] {
        Array<float, 2> totals(shape(100, width));
        scatter_add<0>(totals, rows, addends);
        return plain(totals);
    };
    CHECK(compare_every_way(scatter, expected, {0, 1e-3}));
}

TEST_CASE("bincount counts, or sums weights") {
    const Array<int, 2> indices{{0, 2}, {2, -1}};
    CHECK(same(bincount(indices, 4), list({1, 0, 2, 1})));
    CHECK(same(bincount(indices, 4, Array<float, 1>{0.5, 2}), list({0.5, 0, 2.5, 2})));
    CHECK(same(bincount(Array<int, 1>(), 2), list({0, 0})));
    CHECK(always(bincount(arange(300'000) % 3, 3), list({1e5, 1e5, 1e5})));
    CHECK_THROWS_AS(bincount(indices, -1), ShapeError);
}

TEMPLATE_TEST_CASE("sorting is stable and puts NaN last", "", float16, float, double) {
    const auto x =
        tensor<TestType, 1>(list({3, not_a_number, 0.0, 3, -infinity, -not_a_number, -0.0, infinity}));
    CHECK(same(sort<0>(x), list({-infinity, 0, 0, 3, 3, infinity, not_a_number, not_a_number})));
    CHECK(same(argsort<0>(x), list({4, 2, 6, 0, 3, 7, 1, 5})));
    const auto [values, indices] = topk<0>(x, 5);
    CHECK(same(values, list({not_a_number, not_a_number, infinity, 3, 3})));
    CHECK(same(indices, list({1, 5, 7, 0, 3})));
}

TEST_CASE("integers and bool sort by their own values") {
    CHECK(
        same(argsort<0>(Array<std::uint64_t, 1>{~std::uint64_t{0}, 1, ~std::uint64_t{1}}), list({1, 2, 0})));
    CHECK(same(sort<0>(Array<std::int8_t, 2>{{5, -128}, {-1, 127}}), table({{-1, -128}, {5, 127}})));
    CHECK(same(argsort<0>(Array<bool, 1>{true, false, true, false}), list({1, 3, 0, 2})));
}

TEST_CASE("ties in a long line keep their order on any number of threads") {
    constexpr Index half = 100'000;
    const Array<float, 1> alternating = arange(2 * half) % 2;
    const Plain evens = counting({half}) * single(2);
    CHECK(always(argsort<0>(alternating), oracle::concatenate({evens, evens + single(1)}, 0)));
    CHECK(compare_every_way([&] { return plain(std::get<1>(topk<0>(alternating, 3))); }, list({1, 3, 5})));
}

TEST_CASE("topk takes from none to all of an axis") {
    const Array<int, 2> x{{1, 9}, {7, 2}, {4, 9}};
    const auto [values, indices] = topk<0>(x, 2);
    CHECK(same(values, table({{7, 9}, {4, 9}})));
    CHECK(same(indices, table({{1, 0}, {2, 2}})));
    CHECK(std::get<0>(topk<1>(x, 0)).shape() == shape(3, 0));
    CHECK_THROWS_AS(topk<0>(x, 4), ValueError);
    CHECK_THROWS_AS(topk<0>(x, -1), ValueError);
}

TEST_CASE("searchsorted finds where a value would go") {
    const Array<double, 1> sorted{1, 2, 2, 4, not_a_number};
    const Array<double, 2> keys{{0, 2}, {5, not_a_number}};
    CHECK(same(searchsorted(sorted, keys), table({{0, 1}, {4, 4}})));
    CHECK(same(searchsorted(sorted, keys, Side::right), table({{0, 3}, {4, 5}})));
    CHECK(same(searchsorted(Array<int, 1>{1, 2, 3}, 2.5), single(2)));
    CHECK(same(searchsorted(Array<double, 1>(), keys), oracle::filled({2, 2}, 0)));
    CHECK(always(searchsorted(arange(100'001), arange(100'001)), counting({100'001})));
}

TEST_CASE("compress and nonzero select in row-major order") {
    const Array<int, 2> x{{0, 5, 0}, {7, 0, -2}};
    const auto [rows, columns] = nonzero(x);
    CHECK(same(rows, list({0, 1, 1})));
    CHECK(same(columns, list({1, 0, 2})));
    CHECK(same(compress(x > 0, x), list({5, 7})));
    CHECK(same(compress(x > 9, x), list({})));
    CHECK(same(compress<1>(Array<bool, 1>{true, false, true}, x), table({{0, 0}, {7, -2}})));
    CHECK_THROWS_AS(compress(Array<bool, 1>{true, false}, x), ShapeError);
    CHECK_THROWS_AS(compress<1>(Array<bool, 1>{true, false}, x), ShapeError);
    CHECK(same(compress(arange(900'000) % 3 == 0, arange(900'000)), counting({300'000}) * single(3)));
}

TEST_CASE("concatenate and stack join expressions of any types") {
    const Array<int, 2> a{{1, 2}, {3, 4}};
    const Array<float, 2> b{{0.5, 1.5}};
    STATIC_REQUIRE(has_elements<decltype(concatenate<0>(a, b)), float>);
    CHECK(same(concatenate<0>(a, b, Array<int, 2>(shape(0, 2))), table({{1, 2}, {3, 4}, {0.5, 1.5}})));
    CHECK(same(concatenate<-1>(a * 2, transpose(b)), table({{2, 4, 0.5}, {6, 8, 1.5}})));
    CHECK(same(stack<2>(a, -a), {{2, 2, 2}, {1, -1, 2, -2, 3, -3, 4, -4}}));
    CHECK(same(stack<0>(sum(a), max(a)), list({10, 4})));
    CHECK_THROWS_AS(concatenate<1>(a, b), ShapeError);
    CHECK_THROWS_AS(stack<0>(a, b), ShapeError);
}

TEST_CASE("a vector of arrays joins too") {
    const std::vector<Array<int, 1>> pieces{Array<int, 1>{1, 2}, Array<int, 1>{3, 4}};
    CHECK(same(concatenate<0>(pieces), list({1, 2, 3, 4})));
    CHECK(same(stack<1>(pieces), table({{1, 3}, {2, 4}})));
    CHECK_THROWS_AS(concatenate<0>(std::vector<Array<int, 1>>()), ValueError);
}

TEST_CASE("pad continues an array in four ways, as far as it is asked to") {
    const Array<int, 1> x{1, 2, 3};
    CHECK(same(pad(x, {{1, 2}}, 9), list({9, 1, 2, 3, 9, 9})));
    CHECK(same(pad(x, {{2, 1}}, Pad::edge), list({1, 1, 1, 2, 3, 3})));
    CHECK(same(pad(x, {{4, 4}}, Pad::reflect), list({1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3})));
    CHECK(same(pad(x, {{4, 4}}, Pad::wrap), list({3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1})));
    CHECK(same(pad(Array<int, 1>{5}, {{2, 1}}, Pad::reflect), list({5, 5, 5, 5})));
    CHECK(same(pad(Array<int, 2>{{1, 2}}, {{1, 0}, {0, 1}}), table({{0, 0, 0}, {1, 2, 0}})));
    CHECK(same(pad(Array<int, 1>(), {{1, 1}}, 4), list({4, 4})));
    CHECK_THROWS_AS(pad(x, {{-1, 0}}), ValueError);
    CHECK_THROWS_AS(pad(Array<int, 1>(), {{1, 0}}, Pad::wrap), ValueError);
    CHECK_THROWS_AS(pad(x, {{std::numeric_limits<Index>::max(), 1}}), ShapeError);
}

TEST_CASE("roll wraps around by any distance") {
    const Array<int, 2> x{{1, 2, 3}, {4, 5, 6}};
    CHECK(same(roll<1>(x, 1), table({{3, 1, 2}, {6, 4, 5}})));
    CHECK(same(roll<-1>(x, -7), table({{2, 3, 1}, {5, 6, 4}})));
    CHECK(same(roll<0>(x, 2), plain(x)));
    CHECK(same(roll(x, 1), table({{6, 1, 2}, {3, 4, 5}})));
    CHECK(same(roll<0>(Array<int, 1>(), 3), list({})));
}

TEST_CASE("joins and gathers need no temporary") {
    const Array<float, 2> x(shape(600, 600));
    const Array<Index, 1> indices(shape(900));
    CHECK(is_one_loop(concatenate<1>(x * 2, transpose(x))));
    CHECK(is_one_loop(pad(x, {{1, 1}}, Pad::wrap) * 2));
    CHECK(is_one_loop(roll<0>(x, 1) + roll<1>(x, -1) - x));
    CHECK(is_one_loop(take<0>(x, indices + 1) * 2));
}
