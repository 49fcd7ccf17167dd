// The Gather node: reads along one axis at the positions that another array holds.
#pragma once

#include <weft/inline/operations.hpp>
#include <weft/nodes/reshape.hpp>

namespace weft {

/// The value that `take` gives for an index outside [0, extent).
template <Element T>
struct Fill {
    T value;
};
template <Element T>
Fill(T) -> Fill<T>;

namespace detail {

/// `table` with the extent of `axis` replaced by all of `indices`.
template <std::size_t Table, std::size_t Indices>
constexpr auto taken_extents(const Extents<Table>& table, std::size_t axis, const Extents<Indices>& indices) {
    Extents<Table + Indices - 1> result{};
    const auto split = table.begin() + axis;
    std::copy(split + 1, table.end(),
              std::copy(indices.begin(), indices.end(), std::copy(table.begin(), split, result.begin())));
    return result;
}

inline namespace WEFT_BUILD {

/// Indices as 64-bit integers. Unsigned ones stay so, or a huge one would count from the end.
template <class Indices>
Operand index_operand(const Indices& indices) {
    constexpr bool stays_unsigned =
        std::is_unsigned_v<ValueOf<Indices>> && sizeof(ValueOf<Indices>) == sizeof(Index);
    return operand_as<std::conditional_t<stays_unsigned, ValueOf<Indices>, Index>>(indices, Role::indices);
}

template <Index Axis, class X, class Indices>
auto take_or_fill(const X& x, const Indices& indices, const MovedAs<X>* fill) {
    check_axes<X::rank, Axis>();
    constexpr std::size_t axis = axis_of<Axis, X::rank>;
    using S = ShapeFrom<taken_extents(ShapeOf<X>::static_extents, axis, ShapeOf<Indices>::static_extents)>;
    if constexpr (StaysInline<S, X, Indices>) {
        return take_inline<S, axis>(x, indices, fill);
    } else {
        return staged<ValueOf<X>, S, MovedAs<X>>(
            make_take(operand_as<MovedAs<X>>(x), axis, index_operand(indices), fill));
    }
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// The slices of `x` along `Axis` at `indices`, whose axes replace that one. Negative indices count
/// from the end. Evaluating it throws `IndexError` for one that is out of range.
template <Index Axis, Expression X, IntegerExpression Indices>
    requires(X::rank > 0)
auto take(const X& x, const Indices& indices) {
    return detail::take_or_fill<Axis>(x, indices, nullptr);
}

/// The same, but any index outside [0, extent), negative ones too, gives `fill.value`.
template <Index Axis, Expression X, IntegerExpression Indices,
          detail::ConvertsWithoutCast<detail::ValueOf<X>> T>
    requires(X::rank > 0)
auto take(const X& x, const Indices& indices, Fill<T> fill) {
    const auto value = detail::adapt<detail::MovedAs<X>>("take", fill.value);
    return detail::take_or_fill<Axis>(x, indices, &value);
}

/// With no axis, the indices are flat positions.
template <Expression X, IntegerExpression Indices, Element... T>
auto take(const X& x, const Indices& indices, Fill<T>... fill) {
    return weft::take<0>(weft::flatten(x), indices, fill...);
}

/// Element `i...` is that of `x` with `indices(i...)` in place of the index along `Axis`. The other
/// axes broadcast, or it throws `ShapeError`. Evaluating it throws `IndexError` for a bad index.
template <Index Axis = -1, Expression X, IntegerExpression Indices>
    requires(X::rank == Indices::rank && X::rank > 0)
auto take_along_axis(const X& x, const Indices& indices) {
    detail::check_axes<X::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    using Others = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axis, 1)>;
    detail::check_shapes_broadcast<Others, detail::ShapeOf<Indices>>();
    using Moved = detail::MovedAs<X>;
    return detail::staged<detail::ValueOf<X>, detail::BroadcastShape<Others, detail::ShapeOf<Indices>>,
                          Moved>(
        detail::make_take_along_axis(detail::operand_as<Moved>(x), axis, detail::index_operand(indices)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
