// Reading and reducing at positions that data gives, and selecting by a mask.
#pragma once

#include <weft/arrays/eval.hpp>
#include <weft/nodes/gather.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <class X>
Operand stored_mask(const X& x) {
    if constexpr (std::same_as<ValueOf<X>, bool>) {
        return in_row_major(x);
    } else {
        return in_row_major(weft::cast<bool>(x));
    }
}

template <std::size_t Rank, Index First, Index... Rest>
constexpr std::size_t first_of_adjacent() {
    check_axes<Rank, First, Rest...>();
    constexpr Extents<sizeof...(Rest)> others{static_cast<Index>(axis_of<Rest, Rank>)...};
    static_assert(std::is_sorted(others.begin(), others.end()) && others[0] == axis_of<First, Rank> + 1 &&
                      others.back() == axis_of<First, Rank> + sizeof...(Rest),
                  "the indexed axes must be adjacent, and in order");
    return axis_of<First, Rank>;
}

/// The row-major positions, within those axes of `shape`, that the indices name.
template <Index... Axes, class S, class... Indices>
auto flat_indices(const char* name, const S& shape, const Indices&... indices) {
    broadcast_shapes(name, indices.shape()...);
    constexpr std::size_t last = first_of_adjacent<S::rank, Axes...>() + sizeof...(Axes) - 1;
    const auto part = [&]<class Given>(const Given& given, std::size_t axis) {
        using Wide =
            std::conditional_t<std::same_as<Fixed<ValueOf<Given>>, std::uint64_t>, std::uint64_t, Index>;
        Index stride = 1;
        for (std::size_t later = axis + 1; later <= last; ++later) stride *= shape[later];
        const auto check = std::make_shared<const IndexCheck>(name, static_cast<Index>(axis), shape[axis],
                                                              element_type_of<Wide>());
        return map_callable<Index, Wide>(
                   name, nullptr, [&]() -> std::shared_ptr<const Callable> { return check; }, lazy(given)) *
               stride;
    };
    return (part(indices, axis_of<Axes, S::rank>) + ...);
}

template <class T, class X>
auto by_segments(const char* name, ScatterKind kind, const X& x, const auto& ids, Index count) {
    return staged<T, ShapeFrom<with_extent(ShapeOf<X>::static_extents, 0, dyn)>>(
        make_segments(name, kind, operand_as<Computed<T>>(x), index_operand(ids), count));
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The elements at the `indices` along adjacent `Axes`, which broadcast and replace those axes: NumPy's
/// `x[rows, columns]`. Evaluating it throws `IndexError` for a bad index.
template <Index... Axes, Expression X, IntegerExpression... Indices>
    requires(sizeof...(Axes) > 1 && sizeof...(Axes) == sizeof...(Indices))
auto take(const X& x, const Indices&... indices) {
    const auto positions = detail::flat_indices<Axes...>("take", x.shape(), indices...);
    constexpr std::size_t axis = detail::first_of_adjacent<X::rank, Axes...>();
    constexpr auto merged = [] {
        detail::Extents<X::rank + 1 - sizeof...(Axes)> extents{};
        for (std::size_t k = 0; k < extents.size(); ++k)
            extents[k] = X::shape_type::static_extents[k <= axis ? k : k + sizeof...(Axes) - 1];
        return extents;
    }();
    using S = detail::ShapeFrom<detail::taken_extents(merged, axis,
                                                      decltype(positions)::shape_type::static_extents)>;
    using Moved = detail::MovedAs<X>;
    return detail::staged<detail::ValueOf<X>, S, Moved>(detail::make_take_over_axes(
        detail::operand_as<Moved>(x), axis, sizeof...(Axes), detail::index_operand(positions)));
}

/// Row `k` of `count` is the sum of the rows of `x` whose id is `k`. Throws `ShapeError` unless each row has
/// an id. Evaluating it throws `IndexError` for one that is out of range.
template <Expression X, IntegerExpression Ids>
    requires(X::rank > 0 && Ids::rank == 1)
auto segment_sum(const X& x, const Ids& ids, Index count) {
    return detail::by_segments<detail::Summed<detail::ValueOf<X>>>("segment_sum", detail::ScatterKind::sum, x,
                                                                   ids, count);
}

/// The same with the greatest. A segment with no row gets -inf, or the type's lowest value.
template <RealExpression X, IntegerExpression Ids>
    requires(X::rank > 0 && Ids::rank == 1)
auto segment_max(const X& x, const Ids& ids, Index count) {
    return detail::by_segments<detail::ValueOf<X>>("segment_max", detail::ScatterKind::maximum, x, ids,
                                                   count);
}

/// For each of 0 to `count - 1`, the sum of the `weights` whose index it is. Negative indices count
/// from the end. Evaluating it throws `IndexError` for one that is out of range.
template <IntegerExpression Indices, ExpressionOrScalar Weights = Index>
auto bincount(const Indices& indices, Index count, const Weights& weights = 1) {
    using T = detail::Summed<detail::ValueOf<Weights>>;
    return detail::staged<T, Shape<dyn>>(
        detail::make_bincount(detail::index_operand(indices), count,
                              detail::value_operand<detail::Computed<T>>("bincount", weights)));
}

/// A `std::array` of one tensor per axis: the indices of the elements other than 0, in row-major order.
template <Expression X>
    requires(X::rank > 0)
std::array<Array<Index, 1>, X::rank> nonzero(const X& x) {
    const std::vector<detail::Operand> lists = detail::true_coordinates(detail::stored_mask(x));
    std::array<Array<Index, 1>, X::rank> indices;
    for (std::size_t axis = 0; axis != X::rank; ++axis)
        indices[axis] = detail::adopted<Index, 1>(lists[axis]);
    return indices;
}

/// A new tensor of the slices of `x` along `Axis` for which the vector `mask` is true.
/// Throws `ShapeError` unless `mask` is as long as that axis.
template <Index Axis, Expression Mask, Expression X>
    requires(Mask::rank == 1 && X::rank > 0)
auto compress(const Mask& mask, const X& x) {
    if (mask.size() != x.shape()[Axis]) {
        detail::fail<ShapeError>("compress: a mask of ", mask.size(), " for axis ", Axis, " of shape ",
                                 x.shape().extents());
    }
    return weft::eval(weft::take<Axis>(x, weft::nonzero(mask)[0]));
}

/// NumPy's `x[mask]`, as a new vector. `mask` has the shape of `x` or of `flatten(x)`, or it throws
/// `ShapeError`.
template <Expression Mask, Expression X>
    requires(Mask::rank == 1 || Mask::rank == X::rank)
auto compress(const Mask& mask, const X& x) {
    if (Mask::rank == 1 ? mask.size() != x.size() : mask.shape() != x.shape()) {
        detail::fail<ShapeError>("compress: a mask of shape ", mask.shape().extents(), " for shape ",
                                 x.shape().extents());
    }
    return detail::adopted<detail::ValueOf<X>, 1>(
        detail::chosen_elements(detail::stored_mask(mask), detail::in_row_major(x)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
