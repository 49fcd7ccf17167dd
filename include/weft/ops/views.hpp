// The other views, each of which is one axis map.
#pragma once

#include <weft/nodes/reindex.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

/// The map that keeps, in order, the axes that are not `dropped`, as the first of `To`.
template <std::size_t To, std::size_t Rank>
constexpr AxisMap<Rank, To> dropping_map(const Extents<Rank>& extents,
                                         const std::array<bool, Rank>& dropped) {
    AxisMap<Rank, To> map;
    std::size_t next = 0;
    for (std::size_t axis = 0; axis != Rank && next != To; ++axis) {
        if (!dropped[axis]) map.link(next++, axis, extents[axis]);
    }
    return map;
}

template <std::size_t Rank>
constexpr auto diagonal_map(const Extents<Rank>& extents, std::size_t rows, std::size_t columns,
                            Index offset) {
    std::array<bool, Rank> dropped{};
    dropped[rows] = dropped[columns] = true;
    auto map = dropping_map<Rank - 1>(extents, dropped);
    Index length = dyn;
    if (extents[rows] != dyn && extents[columns] != dyn) {
        offset = std::clamp(offset, -extents[rows], extents[columns]);
        map.start[offset < 0 ? rows : columns] = offset < 0 ? -offset : offset;
        length = std::min(extents[rows] - map.start[rows], extents[columns] - map.start[columns]);
    }
    map.link(Rank - 2, rows, length);
    map.link(Rank - 2, columns, length);
    return map;
}

template <class S, Index... Axes>
constexpr std::array<bool, S::rank> squeezed_axes() {
    std::array<bool, S::rank> dropped{};
    for (std::size_t axis = 0; axis != S::rank; ++axis) {
        dropped[axis] =
            sizeof...(Axes) == 0 ? S::static_extents[axis] == 1 : ((axis == axis_of<Axes, S::rank>) || ...);
    }
    return dropped;
}

template <Index... Extents>
constexpr void check_squeezed_extents() {
    static_assert(((Extents == 1 || Extents == dyn) && ...), "squeeze: an extent is not 1");
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `x` repeated to `shape` by NumPy's rules; read-only. Throws `ShapeError` if it does not fit.
template <Expression X, AnyShape S>
    requires(detail::rank_of<X> <= S::rank)
constexpr auto broadcast(X&& x, const S& shape) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_broadcasts_to<detail::ShapeOf<X>, S>();
    const auto from = x.shape().extents();
    if (!detail::broadcasts_to(from, shape.extents()))
        detail::fail_broadcast_to("broadcast", from, shape.extents());
    detail::AxisMap<rank, S::rank> map{shape.extents()};
    for (std::size_t axis = 0; axis != rank; ++axis)
        map.steps[S::rank - rank + axis][axis] = from[axis] == 1 ? 0 : 1;
    return detail::reindex<S>(detail::read_only(std::forward<X>(x)), map);
}

/// `length` indices of `Axis` from `start`, which may count from the end. Throws `IndexError` if
/// they do not all exist. A `known<n>` length gives a static extent.
template <Index Axis = 0, Expression X, std::integral Start, detail::ExtentArgument Length>
    requires(detail::rank_of<X> > 0)
constexpr auto narrow(X&& x, Start start, Length length) {
    detail::check_axes<detail::rank_of<X>, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, detail::rank_of<X>>;
    auto map = detail::identity_map(x.shape().extents());
    const Index extent = map.extents[axis];
    const Index first = detail::to_index(start) + (detail::is_negative(start) ? extent : 0);
    const Index count = detail::to_index(+length);
    if (first < 0 || count < 0 || count > extent - first) {
        detail::fail<IndexError>("narrow: ", count, " elements from ", start, " do not fit in axis ", axis,
                                 " of extent ", extent);
    }
    map.start[axis] = first;
    map.extents[axis] = count;
    constexpr auto pattern =
        detail::with_extent(detail::ShapeOf<X>::static_extents, axis, detail::static_extent_of<Length>);
    return detail::reindex<detail::ShapeFrom<pattern>>(std::forward<X>(x), map);
}

/// `x` without `Axes`. Throws `ShapeError` unless their extents are 1. With no axes the shape must
/// be static, and all those of extent 1 go.
template <Index... Axes, Expression X>
    requires(sizeof...(Axes) > 0 || detail::ShapeOf<X>::is_static)
constexpr auto squeeze(X&& x) {
    using From = detail::ShapeOf<X>;
    detail::check_axes<From::rank, Axes...>();
    detail::check_squeezed_extents<From::static_extents[detail::axis_of<Axes, From::rank>]...>();
    if (((x.shape()[Axes] != 1) || ...)) {
        detail::fail<ShapeError>("squeeze: axes ", detail::PerAxis{Axes...}, " of shape ",
                                 x.shape().extents(), " must have extent 1");
    }
    constexpr auto dropped = detail::squeezed_axes<From, Axes...>();
    constexpr auto rank = static_cast<std::size_t>(std::count(dropped.begin(), dropped.end(), false));
    using S = detail::ShapeFrom<detail::dropping_map<rank>(From::static_extents, dropped).extents>;
    return detail::reindex<S>(std::forward<X>(x), detail::dropping_map<rank>(x.shape().extents(), dropped));
}

/// `x` with an axis of extent 1 that is `Axis` of the result.
template <Index Axis, Expression X>
constexpr auto expand_dims(X&& x) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_axes<rank + 1, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, rank + 1>;
    detail::AxisMap<rank, rank + 1> map{detail::with_new_axis(x.shape().extents(), axis, 1)};
    for (std::size_t from = 0; from != rank; ++from) map.steps[from < axis ? from : from + 1][from] = 1;
    using S = detail::ShapeFrom<detail::with_new_axis(detail::ShapeOf<X>::static_extents, axis, 1)>;
    return detail::reindex<S>(std::forward<X>(x), map);
}

/// `x` reversed along `Axes`, or along all if there are none.
template <Index... Axes, Expression X>
constexpr auto flip(X&& x) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_axes<rank, Axes...>();
    auto map = detail::identity_map(x.shape().extents());
    for (std::size_t axis = 0; axis != rank; ++axis) {
        if (sizeof...(Axes) == 0 || ((axis == detail::axis_of<Axes, rank>) || ...)) {
            map.start[axis] = map.extents[axis] - 1;
            map.steps[axis][axis] = -1;
        }
    }
    return detail::reindex<detail::ShapeOf<X>>(std::forward<X>(x), map);
}

/// The elements whose index along `Columns` is that along `Rows` plus `offset`, as a new last axis.
template <Index Rows = 0, Index Columns = 1, Expression X, std::integral... Offset>
    requires(detail::rank_of<X> >= 2 && sizeof...(Offset) <= 1)
constexpr auto diagonal(X&& x, Offset... offset) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_axes<rank, Rows, Columns>();
    constexpr std::size_t rows = detail::axis_of<Rows, rank>;
    constexpr std::size_t columns = detail::axis_of<Columns, rank>;
    constexpr auto leading =
        detail::diagonal_map(detail::ShapeOf<X>::static_extents, rows, columns, 0).extents;
    using S =
        detail::ShapeFrom<sizeof...(Offset) == 0 ? leading : detail::with_extent(leading, rank - 2, dyn)>;
    return detail::reindex<S>(std::forward<X>(x), detail::diagonal_map(x.shape().extents(), rows, columns,
                                                                       (detail::to_index(offset) + ... + 0)));
}

/// Every window of `sizes` along `Axes` (all, if there are none), with the window's axes last; read-only.
/// Throws `ShapeError` if a size is negative or exceeds its axis.
template <Index... Axes, Expression X, std::integral Int, std::size_t Count>
    requires(Count == (sizeof...(Axes) == 0 ? detail::rank_of<X> : sizeof...(Axes)))
auto sliding_window(X&& x, const std::array<Int, Count>& sizes) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_axes<rank, Axes...>();
    constexpr std::array<std::size_t, Count> named{detail::axis_of<Axes, rank>...};
    auto map = detail::dropping_map<rank + Count>(x.shape().extents(), {});
    for (std::size_t k = 0; k != Count; ++k) {
        const std::size_t axis = sizeof...(Axes) == 0 ? k : named[k];
        const Index size = detail::to_index(sizes[k]);
        if (size < 0 || size > map.extents[axis]) {
            detail::fail<ShapeError>("sliding_window: a window of ", size, " does not fit in axis ", axis,
                                     " of extent ", map.extents[axis]);
        }
        map.extents[axis] -= size - 1;
        map.link(rank + k, axis, size);
    }
    constexpr auto pattern = [] {
        auto extents = detail::filled<rank + Count>(dyn);
        if constexpr (sizeof...(Axes) > 0)
            std::copy_n(detail::ShapeOf<X>::static_extents.begin(), rank, extents.begin());
        ((extents[detail::axis_of<Axes, rank>] = dyn), ...);
        return extents;
    }();
    return detail::reindex<detail::ShapeFrom<pattern>>(detail::read_only(std::forward<X>(x)), map);
}
template <Index... Axes, Expression X, std::size_t Count>
auto sliding_window(X&& x, const Index (&sizes)[Count]) {
    return weft::sliding_window<Axes...>(std::forward<X>(x), std::to_array(sizes));
}

}  // namespace WEFT_BUILD
}  // namespace weft
