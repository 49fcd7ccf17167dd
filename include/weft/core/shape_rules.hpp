// The rules that shapes and axes obey, each stated once for compile time and run time.
#pragma once

#include <algorithm>
#include <weft/core/shape.hpp>

namespace weft::detail {

/// The extent of `extents` that lines up with `axis` of a shape of `rank`; 1 where there is none.
template <std::size_t Rank>
constexpr Index aligned_extent(const Extents<Rank>& extents, std::size_t axis, std::size_t rank) {
    return axis + Rank < rank ? 1 : extents[axis + Rank - rank];
}

/// The extents to which `parts` broadcast, if they do. Any of them may be `dyn`.
template <std::size_t... Ranks>
constexpr auto broadcast_extents(const Extents<Ranks>&... parts) {
    Extents<std::max({Ranks...})> result{};
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        Index widest = 1;
        for (const Index extent : {aligned_extent(parts, axis, result.size())...}) {
            if (extent != 1 && (widest == 1 || widest == dyn)) widest = extent;
        }
        result[axis] = widest;
    }
    return result;
}

/// Whether `from` can be broadcast to `to`, as far as their known extents tell.
template <std::size_t From, std::size_t To>
constexpr bool broadcasts_to(const Extents<From>& from, const Extents<To>& to) {
    bool fit = From <= To;
    for (std::size_t axis = 0; fit && axis < to.size(); ++axis) {
        const Index extent = aligned_extent(from, axis, To);
        fit = extent == 1 || extent == to[axis] || extent == dyn || to[axis] == dyn;
    }
    return fit;
}

template <class... Shapes>
using BroadcastShape = ShapeFrom<broadcast_extents(Shapes::static_extents...)>;

template <std::size_t Rank>
constexpr Extents<Rank> with_extent(Extents<Rank> extents, std::size_t axis, Index extent) {
    extents[axis] = extent;
    return extents;
}

/// `extents` with `extent` inserted before `axis`.
template <std::size_t Rank>
constexpr Extents<Rank + 1> with_new_axis(const Extents<Rank>& extents, std::size_t axis, Index extent) {
    Extents<Rank + 1> result{};
    for (std::size_t from = 0; from != Rank; ++from) result[from < axis ? from : from + 1] = extents[from];
    result[axis] = extent;
    return result;
}

/// The extents before the last two.
template <std::size_t Rank>
constexpr auto batch_extents(const Extents<Rank>& extents) {
    Extents<(Rank > 2 ? Rank - 2 : 0)> batch{};
    std::copy_n(extents.begin(), batch.size(), batch.begin());
    return batch;
}

template <class S>
using BatchShape = ShapeFrom<batch_extents(S::static_extents)>;

// The checks below are functions so that the compiler prints their arguments: the sizes at fault.

template <class... Shapes>
constexpr void check_shapes_broadcast() {
    static_assert((broadcasts_to(Shapes::static_extents, BroadcastShape<Shapes...>::static_extents) && ...),
                  "these shapes do not broadcast together");
}

template <class From, class To>
constexpr void check_broadcasts_to() {
    static_assert(broadcasts_to(From::static_extents, To::static_extents),
                  "the first shape does not broadcast to the second");
}

template <class From, class To>
constexpr void check_same_shape() {
    static_assert(may_be_equal(From::static_extents, To::static_extents), "these shapes differ");
}

template <std::size_t Rank, Index... Axes>
constexpr bool are_distinct_axes() {
    constexpr auto count = static_cast<Index>(Rank);
    std::array<bool, Rank + 1> seen{};
    for (const Index axis : Extents<sizeof...(Axes)>{Axes...}) {
        if (axis < -count || axis >= count) return false;
        if (std::exchange(seen[checked_axis("", axis, Rank)], true)) return false;
    }
    return true;
}

template <std::size_t Rank, Index... Axes>
constexpr void check_axes() {
    static_assert(are_distinct_axes<Rank, Axes...>(), "an axis is out of range for the rank, or repeated");
}

/// `Axis` counted from the front. A bad one gives 0, so that `check_axes` is the only complaint.
template <Index Axis, std::size_t Rank>
inline constexpr std::size_t axis_of = are_distinct_axes<Rank, Axis>() ? checked_axis("", Axis, Rank) : 0;

/// `axes` counted from the front. Throws `ShapeError` if one is out of range or repeated.
WEFT_EXPORT PerAxis checked_axes(const char* operation, const PerAxis& axes, std::size_t rank);

[[noreturn]] WEFT_EXPORT void fail_broadcast(const char* operation, std::initializer_list<PerAxis> shapes);
[[noreturn]] WEFT_EXPORT void fail_broadcast_to(const char* operation, const PerAxis& from,
                                                const PerAxis& to);

/// The shape to which `shapes` broadcast. Throws `ShapeError` if there is none.
template <class... Shapes>
constexpr BroadcastShape<Shapes...> broadcast_shapes(const char* operation, const Shapes&... shapes) {
    const auto extents = broadcast_extents(shapes.extents()...);
    if (!(broadcasts_to(shapes.extents(), extents) && ...)) {
        fail_broadcast(operation, {PerAxis(shapes.extents())...});
    }
    if constexpr (BroadcastShape<Shapes...>::rank > 1) check_extents(extents);
    return {Unchecked{}, extents};
}

template <std::integral Int, std::size_t Count>
PerAxis to_per_axis(const std::array<Int, Count>& values) {
    PerAxis result;
    for (const Int value : values) result.push_back(to_index(value));
    return result;
}

}  // namespace weft::detail
