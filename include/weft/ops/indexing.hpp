// Writing at positions that data gives, and selecting by a mask.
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

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The inverse of `take<Axis>(destination, indices)`: adds `values`, which broadcast to that shape,
/// where it would read. Repeated indices add up. Throws `IndexError`, before anything is written,
/// for an index out of range, and `ShapeError` if `values` do not fit.
template <Index Axis = 0, detail::Writable D, IntegerExpression Indices, class V>
    requires(!detail::TemporaryTensor<D> && detail::rank_of<D> > 0 &&
             detail::Assignable<V, detail::ValueOf<D>, detail::rank_of<D> + Indices::rank - 1>)
void scatter_add(D&& destination, const Indices& indices, const V& values) {
    detail::check_axes<detail::rank_of<D>, Axis>();
    using T = detail::ValueOf<D>;
    detail::scatter_add_into(detail::stored_operand(weft::view(destination)),
                             detail::axis_of<Axis, detail::rank_of<D>>, detail::index_operand(indices),
                             detail::value_operand<detail::Computed<T>>("scatter_add", values));
}

template <Index Axis = 0, detail::TemporaryTensor D, IntegerExpression Indices, ExpressionOrScalar V>
WEFT_WRITES_TO_TEMPORARY void scatter_add(D&& destination, const Indices& indices, const V& values) {
    weft::scatter_add<Axis>(destination, indices, values);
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
