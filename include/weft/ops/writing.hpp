// Writes, at once, at positions that data gives or where a mask holds.
#pragma once

#include <weft/ops/compound.hpp>
#include <weft/ops/indexing.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

/// What can be written so that it shows.
template <class D>
concept Destined = Writable<D> && !TemporaryTensor<D>;

template <Index Axis, class D>
void scatter(const auto& write, const char* name, ScatterKind kind, D& destination, const auto& indices,
             const auto& values) {
    check_axes<rank_of<D>, Axis>();
    write(Scattering{name, kind, axis_of<Axis, rank_of<D>>}, stored_operand(weft::view(destination)),
          index_operand(indices), value_operand<Computed<ValueOf<D>>>(name, values));
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

// Each combines `values` with the elements that `take<Axis>(destination, indices)` would read, to whose shape
// they broadcast. Before anything is written, it throws `IndexError` for an index out of range, and
// `ShapeError` if `values` do not fit.
#define WEFT_SCATTER(name, kind, Elements)                                                                  \
    template <Index Axis = 0, detail::Writable D, IntegerExpression Indices, class V>                       \
        requires(Elements<D> && !detail::TemporaryTensor<D> && detail::rank_of<D> > 0 &&                    \
                 detail::Assignable<V, detail::ValueOf<D>, detail::rank_of<D> + Indices::rank - 1>)         \
    void name(D&& destination, const Indices& indices, const V& values) {                                   \
        detail::scatter<Axis>(detail::scatter_into, #name, detail::ScatterKind::kind, destination, indices, \
                              values);                                                                      \
    }                                                                                                       \
    template <Index Axis = 0, detail::TemporaryTensor D, IntegerExpression Indices, ExpressionOrScalar V>   \
    WEFT_WRITES_TO_TEMPORARY void name(D&& destination, const Indices& indices, const V& values) {          \
        weft::name<Axis>(destination, indices, values);                                                     \
    }

/// Repeated indices add up.
WEFT_SCATTER(scatter_add, sum, Expression)
/// Keeps the greatest, or NaN if there is one.
WEFT_SCATTER(scatter_max, maximum, RealExpression)
WEFT_SCATTER(scatter_min, minimum, RealExpression)
/// Of repeated indices the last wins.
WEFT_SCATTER(put, replace, Expression)
#undef WEFT_SCATTER

/// The same for two adjacent axes: NumPy's `destination[rows, columns] = values`.
template <Index First, Index Second, detail::Destined D, IntegerExpression Rows, IntegerExpression Columns,
          detail::ConvertsWithoutCast<detail::ValueOf<D>> V>
void put(D&& destination, const Rows& rows, const Columns& columns, const V& values) {
    constexpr Index axis = detail::first_of_adjacent<detail::rank_of<D>, First, Second>();
    detail::scatter_over_axes_into(
        {"put", detail::ScatterKind::replace, axis}, 2, detail::stored_operand(weft::view(destination)),
        detail::index_operand(detail::flat_indices<First, Second>("put", destination.shape(), rows, columns)),
        detail::value_operand<detail::Computed<detail::ValueOf<D>>>("put", values));
}

/// The same for the elements that `take_along_axis` would read.
template <Index Axis = -1, detail::Destined D, IntegerExpression Indices,
          detail::Assignable<detail::ValueOf<D>, Indices::rank> V>
    requires(detail::rank_of<D> == Indices::rank && Indices::rank > 0)
void put_along_axis(D&& destination, const Indices& indices, const V& values) {
    detail::scatter<Axis>(detail::scatter_along_into, "put_along_axis", detail::ScatterKind::replace,
                          destination, indices, values);
}

/// What `masked` returns. Each operator assigns `where(mask, new, old)` to the whole of the view, and throws
/// `ShapeError` unless the mask and its argument broadcast to that.
template <class V, class Mask>
class [[nodiscard]] Masked {
public:
    Masked(const V& destination, Mask mask) : destination_(destination), mask_(std::move(mask)) {}

    template <detail::Assignable<detail::ValueOf<V>, V::rank> X>
    void operator=(const X& x) const {  // NOLINT(misc-unconventional-assign-operator)
        destination_ = weft::where(mask_, x, destination_);
    }
    void operator=(const Masked&) const = delete;

#define WEFT_MASKED(symbol)                                      \
    template <detail::Assignable<detail::ValueOf<V>, V::rank> X> \
    void operator symbol##=(const X& x) const {                  \
        *this = destination_ symbol x;                           \
    }
    WEFT_MASKED(+)
    WEFT_MASKED(-)
    WEFT_MASKED(*)
    WEFT_MASKED(/)
    WEFT_MASKED(%)
    WEFT_MASKED(&)
    WEFT_MASKED(|)
    WEFT_MASKED(^)
    WEFT_MASKED(<<)
    WEFT_MASKED(>>)
#undef WEFT_MASKED

private:
    V destination_;
    Mask mask_;
};

/// The elements of `destination` where `mask` holds, to assign to: NumPy's `destination[mask] = x`.
template <detail::Destined D, Expression Mask>
    requires(Mask::rank <= detail::rank_of<D>)
auto masked(D&& destination, const Mask& mask) {
    return Masked<decltype(weft::view(destination)), detail::LazyOf<Mask>>(weft::view(destination),
                                                                           detail::lazy(mask));
}

}  // namespace WEFT_BUILD
}  // namespace weft
