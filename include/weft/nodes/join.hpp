// The Join node: an array made of pieces, each of which is copied as a whole.
#pragma once

#include <vector>
#include <weft/inline/operations.hpp>
#include <weft/nodes/reindex.hpp>

namespace weft {
namespace detail {

/// What is known of the extents that all of `shapes` share, apart from that of `axis`.
template <std::size_t Rank, class... Others>
constexpr Extents<Rank> joined_extents(std::size_t axis, Extents<Rank> result, const Others&... others) {
    for (const Extents<Rank>& other : std::array<Extents<Rank>, sizeof...(Others)>{others...}) {
        for (std::size_t k = 0; k != Rank; ++k) {
            const bool both_known = result[k] != dyn && other[k] != dyn;
            result[k] = k != axis ? std::max(result[k], other[k]) : both_known ? result[k] + other[k] : dyn;
        }
    }
    return result;
}

template <std::size_t Axis, class... Shapes>
constexpr void check_shapes_join() {
    constexpr auto joined = joined_extents(Axis, Shapes::static_extents...);
    constexpr auto others = Axis < joined.size() ? with_extent(joined, Axis, dyn) : joined;
    static_assert((may_be_equal(Shapes::static_extents, others) && ...),
                  "these shapes differ off the joined axis");
}

template <class First, class... Rest>
constexpr auto promoted_of_all() {
    if constexpr (sizeof...(Rest) == 0) {
        return First{};
    } else {
        return Promoted<First, decltype(promoted_of_all<Rest...>())>{};
    }
}

template <class... X>
using PromotedOfAll = decltype(promoted_of_all<ValueOf<X>...>());

inline namespace WEFT_BUILD {

template <class S, std::size_t Axis, class... X>
auto join(bool new_axis, const X&... xs) {
    using T = PromotedOfAll<X...>;
    if constexpr (StaysInline<S, X...>) {
        return join_inline<T, S, Axis>(xs...);
    } else {
        const Operand pieces[] = {operand_as<Computed<T>>(xs)...};
        return staged<T, S>(make_concatenation(pieces, Axis, new_axis));
    }
}

template <class S, class X>
auto join_all(const std::vector<X>& xs, std::size_t axis) {
    using T = ValueOf<X>;
    std::vector<Operand> pieces;
    pieces.reserve(xs.size());
    for (const X& x : xs) pieces.push_back(operand_as<Computed<T>>(x));
    return staged<T, S>(make_concatenation(pieces, static_cast<Index>(axis), S::rank > X::rank));
}

template <class X, std::size_t Count, class T>
auto padded(const X& x, const Index (&widths)[Count][2], Pad mode, T value) {
    PerAxis before;
    PerAxis after;
    for (const auto& width : widths) {
        before.push_back(width[0]);
        after.push_back(width[1]);
    }
    return staged<ValueOf<X>, DynamicShape<X::rank>, MovedAs<X>>(
        make_pad(operand_as<MovedAs<X>>(x), before, after, mode, value_operand<MovedAs<X>>("pad", value)));
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// The arrays end to end along `Axis`. Throws `ShapeError` if their other extents differ.
template <Index Axis = 0, Expression X, Expression... Rest>
    requires(X::rank > 0 && ((Rest::rank == X::rank) && ...))
auto concatenate(const X& x, const Rest&... rest) {
    detail::check_axes<X::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    detail::check_shapes_join<axis, detail::ShapeOf<X>, detail::ShapeOf<Rest>...>();
    constexpr auto extents =
        detail::joined_extents(axis, X::shape_type::static_extents, Rest::shape_type::static_extents...);
    return detail::join<detail::ShapeFrom<extents>, axis>(false, x, rest...);
}

/// The arrays side by side along a new `Axis`. Throws `ShapeError` if their shapes differ.
template <Index Axis = 0, Expression X, Expression... Rest>
    requires((Rest::rank == X::rank) && ...)
auto stack(const X& x, const Rest&... rest) {
    detail::check_axes<X::rank + 1, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank + 1>;
    detail::check_shapes_join<X::rank, detail::ShapeOf<X>, detail::ShapeOf<Rest>...>();
    constexpr auto each =
        detail::joined_extents(X::rank, X::shape_type::static_extents, Rest::shape_type::static_extents...);
    return detail::join<detail::ShapeFrom<detail::with_new_axis(each, axis, 1 + sizeof...(Rest))>, axis>(
        true, x, rest...);
}

/// The same of a list of arrays. Throws `ValueError` if it is empty.
template <Index Axis = 0, Expression X>
    requires(X::rank > 0)
auto concatenate(const std::vector<X>& xs) {
    detail::check_axes<X::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    return detail::join_all<detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axis, dyn)>>(
        xs, axis);
}
template <Index Axis = 0, Expression X>
auto stack(const std::vector<X>& xs) {
    detail::check_axes<X::rank + 1, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank + 1>;
    return detail::join_all<
        detail::ShapeFrom<detail::with_new_axis(X::shape_type::static_extents, axis, dyn)>>(xs, axis);
}

/// `x` with `{before, after}` copies of `value` at the ends of each axis; one pair serves all axes.
/// Throws `ValueError` for a negative width.
template <Expression X, std::size_t Count, Scalar T = bool>
    requires((Count == X::rank || Count == 1) && detail::ConvertsWithoutCast<T, detail::ValueOf<X>>)
auto pad(const X& x, const Index (&widths)[Count][2], T value = {}) {
    return detail::padded(x, widths, Pad::constant, value);
}

/// The same, continuing `x` by `mode`. Also throws `ValueError` if an empty axis must be continued.
template <Expression X, std::size_t Count>
    requires(Count == X::rank || Count == 1)
auto pad(const X& x, const Index (&widths)[Count][2], Pad mode) {
    return detail::padded(x, widths, mode, false);
}

}  // namespace WEFT_BUILD
}  // namespace weft
