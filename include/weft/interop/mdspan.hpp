// Converts between views and `std::mdspan`, where the standard library has it.
#pragma once

#include <version>

#ifdef __cpp_lib_mdspan

#include <algorithm>
#include <mdspan>
#include <weft/interop/lend.hpp>

namespace weft {
namespace detail {

/// `strides` as `std::layout_stride` requires them: positive, and each past the span of the smaller.
template <std::size_t Rank>
Extents<Rank> nested_strides(const Extents<Rank>& extents, Extents<Rank> strides) {
    if (std::ranges::count(extents, 0) > 0) return filled<Rank>(1);
    std::array<std::size_t, Rank> order{};
    for (std::size_t axis = 0; axis != Rank; ++axis) order[axis] = axis;
    std::ranges::sort(order, {}, [&](std::size_t axis) { return strides[axis]; });
    Index covered = 1;
    for (const std::size_t axis : order) {
        if (extents[axis] == 1) strides[axis] = covered;
        if (strides[axis] < covered) {
            fail<ValueError>("to_mdspan: std::layout_stride cannot hold strides ", strides, " of shape ",
                             extents, "; eval makes a copy that it can");
        }
        covered = strides[axis] * extents[axis];
    }
    return strides;
}

}  // namespace detail

/// Borrows the elements of a strided `std::mdspan`, and keeps its static extents.
template <ViewElement T, class Integer, std::size_t... Extents, class Layout>
    requires(std::mdspan<T, std::extents<Integer, Extents...>, Layout>::is_always_strided())
auto view(const std::mdspan<T, std::extents<Integer, Extents...>, Layout>& span) {
    detail::Extents<sizeof...(Extents)> extents{};
    detail::Extents<sizeof...(Extents)> strides{};
    Index first = 0;
    if constexpr (sizeof...(Extents) > 0) {
        for (std::size_t axis = 0; axis != extents.size(); ++axis) {
            extents[axis] = detail::to_index(span.extent(axis));
            strides[axis] = detail::to_index(span.stride(axis));
        }
    }
    if (!span.empty()) first = detail::to_index(span.mapping()(static_cast<Integer>(Extents * 0)...));
    using S = Shape<(Extents == std::dynamic_extent ? dyn : static_cast<Index>(Extents))...>;
    return view(span.data_handle() + first, S(extents), strides);
}

/// A `std::mdspan` that borrows `x`. Throws `ValueError` for strides that `std::layout_stride` does
/// not allow, and for a temporary view that is the last owner of its data.
template <detail::Lendable X>
auto to_mdspan(X&& x) {
    detail::check_lendable<X>("to_mdspan", x);
    const auto extents = x.shape().extents();
    return std::mdspan(x.data(),
                       std::layout_stride::mapping(std::dextents<Index, detail::rank_of<X>>(extents),
                                                   detail::nested_strides(extents, x.strides())));
}

}  // namespace weft

#endif
