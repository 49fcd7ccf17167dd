// Arrays work with the standard library's containers, algorithms and ranges.
#include <numeric>
#include <weft/interop/mdspan.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/transpose.hpp>

#include "support/catch.hpp"

using namespace weft;

namespace {

template <class R>
concept Borrowable = requires { view(std::declval<R>()); };

}  // namespace

TEST_CASE("vectors and spans are viewed in place") {
    std::vector<float> samples{1, 2, 3, 4, 5, 6};
    view(samples) *= 2;
    view(std::span(samples).last(2)) = 0;
    const auto rows = view(samples.data(), shape(2, 3));
    CHECK(samples == std::vector<float>{2, 4, 6, 8, 0, 0});
    CHECK(&rows(1, 0) == &samples[3]);
    STATIC_REQUIRE(std::same_as<decltype(view(std::as_const(samples))), ArrayView<const float, 1>>);
    STATIC_REQUIRE(!Borrowable<std::vector<float>>);
    STATIC_REQUIRE(!Borrowable<std::vector<bool>&>);
}

TEST_CASE("tensors are contiguous ranges, and views are random-access ones") {
    Array<int, 2> a{{6, 5, 4}, {3, 2, 1}};
    const auto columns = transpose(a);
    std::ranges::sort(columns);
    const std::span<int> flat(a);
    CHECK(std::ranges::equal(flat, std::vector{1, 3, 5, 2, 4, 6}));
    CHECK(std::accumulate(columns.begin(), columns.end(), 0) == 21);
    CHECK(*std::make_reverse_iterator(columns.end()) == 6);
    STATIC_REQUIRE(std::ranges::contiguous_range<Array<int, 2>>);
    STATIC_REQUIRE(std::ranges::random_access_range<ArrayView<const int, 3>>);
    STATIC_REQUIRE(std::ranges::sized_range<ArrayView<int, 0>>);
}

#ifdef __cpp_lib_mdspan
TEST_CASE("an mdspan and a view share their elements") {
    std::vector<int> values{1, 2, 3, 4, 5, 6};
    const std::mdspan<int, std::extents<int, 2, std::dynamic_extent>, std::layout_left> span(values.data(),
                                                                                             3);
    const View<int, 2, dyn> viewed = view(span);
    CHECK(std::ranges::equal(viewed, std::vector{1, 3, 5, 2, 4, 6}));
    CHECK(view(std::mdspan<int, std::extents<int>>(values.data()))() == 1);
    CHECK(&to_mdspan(transpose(viewed))[std::array{2, 0}] == &values[4]);
    CHECK(to_mdspan(view(values.data(), shape(1, 3), {0, 2}))[std::array{0, 1}] == 3);
    CHECK(to_mdspan(view(values.data(), shape(3, 0))).empty());
    CHECK_THROWS_AS(to_mdspan(view(values.data() + 1, shape(2), {-1})), ValueError);
    CHECK_THROWS_AS(to_mdspan(view(values.data(), shape(2, 2), {1, 1})), ValueError);
}
#endif
