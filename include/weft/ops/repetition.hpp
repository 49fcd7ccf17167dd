// Repeats arrays and their elements.
#pragma once

#include <weft/arrays/places.hpp>
#include <weft/nodes/scan.hpp>
#include <weft/ops/generators.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/sorting.hpp>
#include <weft/ops/views.hpp>

namespace weft {

/// Which axis of `meshgrid` its first vector runs along.
enum class Indexing {
    xy,  ///< the second, and the second vector along the first
    ij,  ///< the first
};

namespace detail::inline WEFT_BUILD {

template <class X>
concept GridArgument = (Expression<X> && rank_of<X> == 1) || std::same_as<X, Indexing>;

template <class X>
auto repetition(const char* name, const X& x, const PerAxis& outer, const PerAxis& inner) {
    return staged<ValueOf<X>, DynamicShape<X::rank>, MovedAs<X>>(
        make_repetition(name, operand_as<MovedAs<X>>(x), outer, inner));
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `x` repeated `counts` times along its last axes, with more axes if there are more counts. Throws
/// `ShapeError` for a negative count.
template <Expression X, std::size_t Count>
auto tile(const X& x, const Index (&counts)[Count]) {
    constexpr std::size_t rank = std::max(X::rank, Count);
    detail::PerAxis outer(rank, 1);
    std::copy_backward(counts, counts + Count, outer.end());
    return detail::repetition("tile", detail::with_rank<rank>(x), outer, detail::PerAxis(rank, 1));
}

/// Each slice of `x` along `Axis`, `count` times in a row. Throws `ShapeError` for a negative count.
template <Index Axis, Expression X>
auto repeat(const X& x, Index count) {
    detail::check_axes<X::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    using S = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axis, dyn)>;
    const auto result = detail::repetition("repeat", x, detail::filled<X::rank>(1),
                                           detail::with_extent(detail::filled<X::rank>(1), axis, count));
    return detail::with_shape<S>(result);
}

/// The same with a count for each slice. The counts are read at once.
template <Index Axis, Expression X, IntegerExpression Counts>
    requires(Counts::rank == 1)
auto repeat(const X& x, const Counts& counts) {
    const Array<Index, 1> each =
        weft::to_host(weft::broadcast(weft::cast<Index>(counts), shape(x.shape()[Axis])));
    if (weft::item(weft::any_of(each < 0)))
        detail::fail<ShapeError>("repeat: a count is ", weft::item(weft::min(each)));
    Index total = 0;
    for (const Index count : each) {
        if (__builtin_add_overflow(total, count, &total))
            detail::fail<ShapeError>("repeat: the result has too many elements to count");
    }
    auto indices = weft::empty<Index>(shape(total));
    Index* next = indices.data();
    for (Index k = 0; const Index count : each) next = std::fill_n(next, count, k++);
    if (weft::on_device(x)) indices = weft::to_device(indices);
    return weft::take<Axis>(x, indices);
}

/// With no axis, of the elements in row-major order.
template <Expression X, class Counts>
    requires std::integral<Counts> || IntegerExpression<Counts>
auto repeat(const X& x, const Counts& counts) {
    return weft::repeat<0>(weft::flatten(x), counts);
}

/// A `std::tuple` of the vectors, each broadcast over the grid that they span. An `Indexing` may come last.
template <class... X>
    requires(sizeof...(X) > 0 && (detail::GridArgument<X> && ...))
auto meshgrid(const X&... xs) {
    constexpr std::size_t rank = (std::size_t{Expression<X>} + ...);
    const std::tuple<const X&...> given(xs...);
    Indexing indexing = Indexing::xy;
    if constexpr (rank < sizeof...(X)) indexing = std::get<rank>(given);
    const auto axis_of = [&](std::size_t k) {
        return indexing == Indexing::xy && rank > 1 && k < 2 ? 1 - k : k;
    };
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
        detail::AxisMap<1, rank> grid;
        ((grid.extents[axis_of(K)] = std::get<K>(given).size()), ...);
        const auto spread = [&](const auto& x, std::size_t k) {
            auto map = grid;
            map.steps[axis_of(k)][0] = 1;
            return detail::reindex<detail::DynamicShape<rank>>(detail::read_only(x), map);
        };
        return std::tuple(spread(std::get<K>(given), K)...);
    }(std::make_index_sequence<rank>{});
}

}  // namespace WEFT_BUILD
}  // namespace weft
