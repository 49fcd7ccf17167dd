// The Reindex node: an affine map of axes. It costs nothing to evaluate, since it is pushed at
// once to the operands, where it is only new strides and an offset.
#pragma once

#include <weft/arrays/view.hpp>

namespace weft::detail::inline WEFT_BUILD {

/// Result index `i` reads the source at `start + i[0] * steps[0] + i[1] * steps[1] + ...`.
template <std::size_t From, std::size_t To>
struct AxisMap {
    Extents<To> extents{};
    Extents<From> start{};
    std::array<Extents<From>, To> steps{};

    /// Makes axis `to` of the result run along axis `from` of the source.
    constexpr void link(std::size_t to, std::size_t from, Index extent, Index step = 1) {
        extents[to] = extent;
        steps[to][from] = step;
    }

    constexpr Extents<To> strides(const Extents<From>& source) const {
        Extents<To> result{};
        for (std::size_t axis = 0; axis != To; ++axis) result[axis] = offset_of(steps[axis], source);
        return result;
    }

    Access<To> operator()(Access<From> access) const {
        // The start of an empty view may lie outside the storage.
        if (std::find(extents.begin(), extents.end(), 0) == extents.end()) {
            access.source.offset += offset_of(start, access.strides);
        }
        return {std::move(access.source), strides(access.strides)};
    }
};

template <std::size_t Rank>
constexpr AxisMap<Rank, Rank> identity_map(const Extents<Rank>& extents) {
    AxisMap<Rank, Rank> map;
    for (std::size_t axis = 0; axis != Rank; ++axis) map.link(axis, axis, extents[axis]);
    return map;
}

/// `x` seen through `map`, with the shape type `S`. Stored data gives a view.
template <class S, class X, std::size_t From>
constexpr auto reindex(X&& x, const AxisMap<From, S::rank>& map) {
    if constexpr (Stored<X>) {
        return ViewOf<PointeeOf<X>, S>(S(map.extents), map(access_of(x)));
    } else if constexpr (StaysInline<S, X>) {
        constexpr auto source = row_major_strides(ShapeOf<X>::static_extents);
        const Index start = offset_of(map.start, source);
        const auto strides = map.strides(source);
        return InlineValue<ValueOf<X>, S>(
            [&](Index i) { return x.data()[start + offset_at<S>(i, strides)]; });
    } else {
        LazyOf<X> source = lazy(std::forward<X>(x));
        Lazy<ValueOf<X>, S, TreeOf<X>> result{S(map.extents)};
        result.constants = source.constants;
        auto* next = result.operands.data();
        for (auto& access : source.operands) *next++ = map(std::move(access));
        return result;
    }
}

/// `x`, whose extents are known to fit the shape type `S`.
template <class S, class X>
constexpr auto with_shape(const X& x) {
    return reindex<S>(x, identity_map(x.shape().extents()));
}

/// `x` with axes of extent 1 in front, up to `Rank`.
template <std::size_t Rank, class X>
constexpr auto with_rank(const X& x) {
    constexpr auto map_of = [](const Extents<X::rank>& extents) {
        AxisMap<X::rank, Rank> map{filled<Rank>(1)};
        for (std::size_t axis = 0; axis != X::rank; ++axis)
            map.link(Rank - X::rank + axis, axis, extents[axis]);
        return map;
    };
    return reindex<ShapeFrom<map_of(ShapeOf<X>::static_extents).extents>>(x, map_of(x.shape().extents()));
}

/// `x` in a form that `reindex` makes nothing writable of.
template <Expression X>
constexpr decltype(auto) read_only(X&& x) {
    if constexpr (Stored<X>) {
        return ViewOf<const ValueOf<X>, ShapeOf<X>>(x);
    } else {
        return std::forward<X>(x);
    }
}

}  // namespace weft::detail::inline WEFT_BUILD
