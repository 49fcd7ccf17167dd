// The Gather node: reads along one axis at the positions that another array holds.
#pragma once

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

/// `fill` points at one element of the table's type, or is null if a bad index is an error.
Operand make_take(const Operand& table, Index axis, const Operand& indices, const void* fill);
Operand make_take_along_axis(const Operand& table, Index axis, const Operand& indices);

/// `table` with the extent of `axis` replaced by all of `indices`.
template <std::size_t Table, std::size_t Indices>
constexpr auto taken_extents(const Extents<Table>& table, std::size_t axis, const Extents<Indices>& indices) {
    Extents<Table + Indices - 1> result{};
    const auto split = table.begin() + axis;
    std::copy(split + 1, table.end(),
              std::copy(indices.begin(), indices.end(), std::copy(table.begin(), split, result.begin())));
    return result;
}

inline namespace WEFT_MATH {

/// Indices as 64-bit integers. Unsigned ones stay so, or a huge one would count from the end.
template <class I>
auto index_operand(const I& indices) {
    constexpr bool stays_unsigned = std::is_unsigned_v<ValueOf<I>> && sizeof(ValueOf<I>) == sizeof(Index);
    return operand_as<std::conditional_t<stays_unsigned, ValueOf<I>, Index>>(indices, "indices");
}

template <Index Axis, class X, class I>
auto take_or_fill(const X& x, const I& indices, const HeldAs<X>* fill) {
    check_axes<X::rank, Axis>();
    constexpr std::size_t axis = axis_of<Axis, X::rank>;
    using S = ShapeFrom<taken_extents(ShapeOf<X>::static_extents, axis, ShapeOf<I>::static_extents)>;
    if constexpr (StaysInline<S, X, I>) {
        constexpr Index extent = ShapeOf<X>::static_extents[axis];
        constexpr Index inner = row_major_strides(ShapeOf<X>::static_extents)[axis];
        return InlineValue<ValueOf<X>, S>([&](Index i) {
            const Index index = to_index(indices.data()[i / inner % indices.size()]);
            if (fill && (index < 0 || index >= extent)) return *fill;
            const Index row =
                i / inner / indices.size() * extent + checked_index("take", index, extent, axis);
            return x.data()[row * inner + i % inner];
        });
    } else {
        const auto table = operand_as<HeldAs<X>>(x);
        const auto positions = index_operand(indices);
        return staged<ValueOf<X>, S, HeldAs<X>>(make_take(table, axis, positions, fill), table, positions);
    }
}

}  // namespace WEFT_MATH
}  // namespace detail

inline namespace WEFT_MATH {

/// The slices of `x` along `Axis` at `indices`, whose axes replace that one. Negative indices count
/// from the end. Evaluating it throws `IndexError` for one that is out of range.
template <Index Axis, Expression X, IntegerExpression I>
    requires(X::rank > 0)
auto take(const X& x, const I& indices) {
    return detail::take_or_fill<Axis>(x, indices, nullptr);
}

/// The same, but any index outside [0, extent), negative ones too, gives `fill.value`.
template <Index Axis, Expression X, IntegerExpression I, detail::ConvertsWithoutCast<detail::ValueOf<X>> T>
    requires(X::rank > 0)
auto take(const X& x, const I& indices, Fill<T> fill) {
    const auto value = detail::adapt<detail::HeldAs<X>>("take", fill.value);
    return detail::take_or_fill<Axis>(x, indices, &value);
}

/// With no axis, the indices are flat positions.
template <Expression X, IntegerExpression I, Element... T>
auto take(const X& x, const I& indices, Fill<T>... fill) {
    return weft::take<0>(weft::flatten(x), indices, fill...);
}

/// Element `i...` is that of `x` with `indices(i...)` in place of the index along `Axis`. The other
/// axes broadcast, or it throws `ShapeError`. Evaluating it throws `IndexError` for a bad index.
template <Index Axis = -1, Expression X, IntegerExpression I>
    requires(X::rank == I::rank && X::rank > 0)
auto take_along_axis(const X& x, const I& indices) {
    detail::check_axes<X::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    using Others = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axis, 1)>;
    detail::check_shapes_broadcast<Others, detail::ShapeOf<I>>();
    const auto table = detail::operand_as<detail::HeldAs<X>>(x);
    const auto positions = detail::index_operand(indices);
    return detail::staged<detail::ValueOf<X>, detail::BroadcastShape<Others, detail::ShapeOf<I>>,
                          detail::HeldAs<X>>(detail::make_take_along_axis(table, axis, positions), table,
                                             positions);
}

}  // namespace WEFT_MATH
}  // namespace weft
