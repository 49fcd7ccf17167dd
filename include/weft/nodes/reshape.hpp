// The Reshape node: the same elements in row-major order, under other extents.
#pragma once

#include <weft/arrays/view.hpp>

namespace weft {
namespace detail {

template <Index From, Index To>
constexpr void check_same_size() {
    static_assert(From == To, "reshape: the numbers of elements differ");
}

/// The static extents of `From` reshaped by `Arguments`. One that alone is not known follows from the rest.
template <class From, class... Arguments>
constexpr auto reshaped_extents() {
    Extents<sizeof...(Arguments)> extents{static_extent_of<Arguments>...};
    Index rest = 1;
    for (const Index extent : extents) rest *= extent == dyn ? 1 : extent;
    if (From::is_static && rest > 0 && std::count(extents.begin(), extents.end(), dyn) == 1) {
        *std::find(extents.begin(), extents.end(), dyn) = From().size() / rest;
    }
    return extents;
}

inline namespace WEFT_BUILD {

template <class S, class X>
auto reshape_to(X&& x, const Extents<S::rank>& wanted) {
    if constexpr (S::is_static && ShapeOf<X>::is_static) check_same_size<ShapeOf<X>().size(), S().size()>();
    const S shape(resolve_reshape(x.shape().extents(), wanted).template to_array<S::rank>());
    if constexpr (AnyTensor<X>) {
        return ViewOf<PointeeOf<X>, S>(shape, {access_of(x).source, row_major_strides(shape.extents())});
    } else if constexpr (StaysInline<S, X>) {
        return InlineValue<ValueOf<X>, S>([&](Index i) { return x.data()[i]; });
    } else {
        return staged<ValueOf<X>, S, MovedAs<X>>(make_reshape(lent_as<MovedAs<X>>(lazy(x)), shape.extents()));
    }
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// The elements of `x`, in row-major order, under `shape`. Writable if `x` is a tensor.
/// Throws `ShapeError` if the numbers of elements differ.
template <Expression X, AnyShape S>
auto reshape(X&& x, const S& shape) {
    return detail::reshape_to<S>(std::forward<X>(x), shape.extents());
}

/// The same, with the extents listed. One may be -1, and is then worked out.
template <Expression X, detail::ExtentArgument... Arguments>
auto reshape(X&& x, Arguments... extents) {
    using S = detail::ShapeFrom<detail::reshaped_extents<detail::ShapeOf<X>, Arguments...>()>;
    return detail::reshape_to<S>(std::forward<X>(x), {detail::to_index(+extents)...});
}

/// The elements of `x` in row-major order. Writable if `x` is a tensor.
template <Expression X>
auto flatten(X&& x) {
    return weft::reshape(std::forward<X>(x), -1);
}

}  // namespace WEFT_BUILD
}  // namespace weft
