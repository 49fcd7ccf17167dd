// Transposing arrays, and the flat positions of their elements.
#pragma once

#include <weft/engine/positions.hpp>
#include <weft/nodes/map.hpp>
#include <weft/nodes/reindex.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <std::size_t Rank, std::size_t Count>
constexpr void check_axis_count() {
    static_assert(Rank == Count, "a transposition names each axis once");
}

/// `Axes` counted from the front; with none, all the axes in reverse.
template <std::size_t Rank, Index... Axes>
constexpr Extents<Rank> static_permutation() {
    if constexpr (sizeof...(Axes) == Rank) {
        return {static_cast<Index>(axis_of<Axes, Rank>)...};
    } else {
        Extents<Rank> reversed{};
        for (std::size_t axis = 0; axis != Rank; ++axis) reversed[axis] = static_cast<Index>(Rank - 1 - axis);
        return reversed;
    }
}

template <std::size_t Rank, Index... Axes>
constexpr void check_permutation() {
    check_axes<Rank, Axes...>();
    if constexpr (sizeof...(Axes) > 0) check_axis_count<Rank, sizeof...(Axes)>();
}

template <std::size_t Rank>
constexpr AxisMap<Rank, Rank> permutation_map(const Extents<Rank>& extents, const Extents<Rank>& axes) {
    AxisMap<Rank, Rank> map;
    for (std::size_t axis = 0; axis != Rank; ++axis) {
        const auto from = static_cast<std::size_t>(axes[axis]);
        map.link(axis, from, extents[from]);
    }
    return map;
}

template <auto Axes, class X>
constexpr auto permute(X&& x) {
    using S = ShapeFrom<permutation_map(ShapeOf<X>::static_extents, Axes).extents>;
    return reindex<S>(std::forward<X>(x), permutation_map(x.shape().extents(), Axes));
}

template <std::size_t Rank>
constexpr Extents<Rank> last_two_swapped() {
    Extents<Rank> axes = static_permutation<Rank>();
    std::reverse(axes.begin(), axes.end());
    std::swap(axes[Rank - 1], axes[Rank - 2]);
    return axes;
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// Axis `i` of the result is axis `Axes[i]` of `x`. With no axes, reverses them. Moves no data.
template <Index... Axes, Expression X>
constexpr auto transpose(X&& x) {
    detail::check_permutation<detail::rank_of<X>, Axes...>();
    return detail::permute<detail::static_permutation<detail::rank_of<X>, Axes...>()>(std::forward<X>(x));
}

/// The same with run-time axes. Throws `ShapeError` if one is out of range or repeated.
template <Expression X, std::integral Int, std::size_t Count>
auto transpose(X&& x, const std::array<Int, Count>& axes) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_axis_count<rank, Count>();
    const auto order =
        detail::checked_axes("transpose", detail::to_per_axis(axes), rank).template to_array<rank>();
    return detail::reindex<detail::DynamicShape<rank>>(std::forward<X>(x),
                                                       detail::permutation_map(x.shape().extents(), order));
}
template <Expression X, std::size_t Count>
auto transpose(X&& x, const Index (&axes)[Count]) {
    return weft::transpose(std::forward<X>(x), std::to_array(axes));
}

/// `x` with its axis `From` at `To`, and the others in their order.
template <Index From, Index To, Expression X>
constexpr auto moveaxis(X&& x) {
    constexpr std::size_t rank = detail::rank_of<X>;
    detail::check_axes<rank, From>();
    detail::check_axes<rank, To>();
    constexpr auto axes = [] {
        detail::Extents<rank> order{};
        for (std::size_t axis = 0, next = 0; axis != rank; ++axis) {
            if (next == detail::axis_of<From, rank>) ++next;
            order[axis] =
                static_cast<Index>(axis == detail::axis_of<To, rank> ? detail::axis_of<From, rank> : next++);
        }
        return order;
    }();
    return detail::permute<axes>(std::forward<X>(x));
}

/// Swaps the last two axes.
template <Expression X>
    requires(detail::rank_of<X> >= 2)
constexpr auto matrix_transpose(X&& x) {
    return detail::permute<detail::last_two_swapped<detail::rank_of<X>>()>(std::forward<X>(x));
}

/// Where each flat position in an array of `shape` lies once that array is transposed by `axes`.
/// Throws `ShapeError` for bad axes. Evaluating it throws `IndexError` for a position out of range.
template <IntegerExpression X, AnyShape S, std::integral Int, std::size_t Count>
auto transpose_indices(X&& positions, const S& shape, const std::array<Int, Count>& axes) {
    detail::check_axis_count<S::rank, Count>();
    const detail::PositionMap map(
        shape.extents(), detail::checked_axes("transpose_indices", detail::to_per_axis(axes), S::rank),
        std::is_signed_v<detail::ValueOf<X>>);
    using Position = std::conditional_t<std::is_signed_v<detail::ValueOf<X>>, Index, std::uint64_t>;
    return detail::map_callable<Index, Position>(
        "transpose_indices", [&](Position position) { return map(static_cast<std::uint64_t>(position)); },
        [&]() -> std::shared_ptr<const detail::Callable> {
            return std::make_shared<detail::PositionMap>(map);
        },
        std::forward<X>(positions));
}
template <IntegerExpression X, AnyShape S, std::size_t Count>
auto transpose_indices(X&& positions, const S& shape, const Index (&axes)[Count]) {
    return weft::transpose_indices(std::forward<X>(positions), shape, std::to_array(axes));
}
template <Index... Axes, IntegerExpression X, AnyShape S>
auto transpose_indices(X&& positions, const S& shape) {
    detail::check_permutation<S::rank, Axes...>();
    return weft::transpose_indices(std::forward<X>(positions), shape,
                                   detail::static_permutation<S::rank, Axes...>());
}

}  // namespace WEFT_BUILD
}  // namespace weft
