// Sorting along an axis, and searching what is sorted. NaN counts as the greatest value.
#pragma once

#include <tuple>
#include <weft/nodes/gather.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/values/several.hpp>

namespace weft {
inline namespace WEFT_BUILD {

/// `x` in rising order along `Axis`.
template <Index Axis = -1, RealExpression X>
auto sort(const X& x) {
    detail::check_axes<X::rank, Axis>();
    const auto values = detail::operand_as<detail::Computed<detail::ValueOf<X>>>(x);
    return detail::staged<detail::ValueOf<X>, detail::ShapeOf<X>>(
        detail::make_sort(values, detail::axis_of<Axis, X::rank>));
}

/// The indices that sort `x` along `Axis`. Equal elements keep their order.
template <Index Axis = -1, RealExpression X>
auto argsort(const X& x) {
    detail::check_axes<X::rank, Axis>();
    const auto values = detail::operand_as<detail::Computed<detail::ValueOf<X>>>(x);
    return detail::staged<Index, detail::ShapeOf<X>>(
        detail::make_argsort(values, detail::axis_of<Axis, X::rank>));
}

/// A tuple of two tensors: the `k` greatest values along `Axis`, greatest first, and their indices.
/// Of equal values the first wins. Throws `ValueError` unless `k` is from 0 to the extent.
template <Index Axis = -1, RealExpression X>
auto topk(const X& x, Index k) {
    detail::check_axes<X::rank, Axis>();
    using T = detail::ValueOf<X>;
    constexpr std::size_t axis = detail::axis_of<Axis, X::rank>;
    using S = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axis, dyn)>;
    using Moved = detail::Computed<T>;
    const auto [values, indices] = detail::make_top(detail::operand_as<Moved>(x), axis, k);
    return weft::eval(detail::staged<T, S>(values), detail::staged<Index, S>(indices));
}

/// For each of `values`, the index before which it would go into the rising vector `sorted`.
template <RealExpression Sorted, ExpressionOrScalar Values>
    requires(Sorted::rank == 1 && detail::RealOperands<Sorted, Values>)
auto searchsorted(const Sorted& sorted, const Values& values, Side side = Side::left) {
    using T = detail::Computed<detail::Common<Sorted, Values>>;
    using Key =
        std::conditional_t<std::floating_point<T> || std::same_as<detail::Fixed<T>, std::uint64_t>, T, Index>;
    const auto table = detail::operand_as<detail::MovedAs<Sorted>>(sorted);
    const auto keys = detail::value_operand<Key>("searchsorted", values);
    return detail::staged<Index, detail::ShapeOf<Values>>(detail::make_search(table, keys, side));
}

}  // namespace WEFT_BUILD
}  // namespace weft
