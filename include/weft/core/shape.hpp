// Shapes, whose extents are each known at compile time or only at run time.
#pragma once

#include <iosfwd>
#include <utility>
#include <weft/core/promotion.hpp>

namespace weft {

/// An extent that is part of the shape's type: `shape(known<2>, n)` is a `Shape<2, dyn>`.
template <Index Extent>
    requires(Extent >= 0)
inline constexpr std::integral_constant<Index, Extent> known{};

namespace detail {

template <std::size_t Rank>
using Extents = std::array<Index, Rank>;

/// Selects the constructor that trusts its extents.
struct Unchecked {};

[[noreturn]] WEFT_EXPORT void fail_bad_extents(const PerAxis& extents);
[[noreturn]] WEFT_EXPORT void fail_static_extents(const PerAxis& extents, const PerAxis& pattern);
[[noreturn]] WEFT_EXPORT void fail_bad_axis(const char* operation, Index axis, Index rank);
WEFT_EXPORT std::ostream& print_tuple(std::ostream& out, const PerAxis& values);

/// Throws `ShapeError` for a negative extent, or extents whose product overflows.
constexpr void check_extents(const auto& extents) {
    Index count = 1;
    for (const Index extent : extents) {
        // Zeros are skipped because the strides of an empty array must not overflow either.
        if (extent < 0 || (extent > 0 && __builtin_mul_overflow(count, extent, &count))) {
            fail_bad_extents(extents);
        }
    }
}

/// Counts a negative `axis` from the end. Throws `ShapeError` if there is no such axis.
constexpr std::size_t checked_axis(const char* operation, Index axis, std::size_t rank) {
    const auto count = static_cast<Index>(rank);
    if (axis < -count || axis >= count) fail_bad_axis(operation, axis, count);
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

template <std::size_t Rank>
constexpr Extents<Rank> row_major_strides(const Extents<Rank>& extents) {
    Extents<Rank> strides{};
    Index stride = 1;
    for (std::size_t axis = Rank; axis-- > 0; stride *= extents[axis]) strides[axis] = stride;
    return strides;
}

/// Whether two lists of static extents could describe one shape.
template <std::size_t A, std::size_t B>
constexpr bool may_be_equal(const Extents<A>& a, const Extents<B>& b) {
    bool same = A == B;
    for (std::size_t axis = 0; same && axis < a.size(); ++axis) {
        same = a[axis] == b[axis] || a[axis] == dyn || b[axis] == dyn;
    }
    return same;
}

}  // namespace detail

/// The extents of an array. Each of `Static` is a number or `dyn`.
template <Index... Static>
class Shape {
public:
    static constexpr std::size_t rank = sizeof...(Static);
    static constexpr detail::Extents<rank> static_extents{Static...};
    static constexpr bool is_static = ((Static != dyn) && ...);

    static_assert(rank <= detail::max_rank, "the rank of an array is at most 16");
    static_assert(((Static >= 0 || Static == dyn) && ...), "an extent is a number from 0, or dyn");

    /// Run-time extents are 0.
    constexpr Shape() = default;

    /// Throws `ShapeError` for a negative extent, an overflow, or a clash with a static extent.
    constexpr explicit Shape(const std::array<Index, rank>& extents) : extents_(extents) {
        detail::check_extents(extents);
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            if (static_extents[axis] != dyn && static_extents[axis] != extents[axis]) {
                detail::fail_static_extents(extents, static_extents);
            }
        }
    }
    constexpr Shape(detail::Unchecked, const std::array<Index, rank>& extents) : extents_(extents) {}

    /// Throws `ShapeError` if an extent clashes with a static one.
    template <Index... Other>
        requires(detail::may_be_equal(static_extents, Shape<Other...>::static_extents))
    constexpr Shape(const Shape<Other...>& other) : Shape(other.extents()) {}

    /// The extent of `axis`, which may be negative. Throws `ShapeError` if there is no such axis.
    template <std::integral Axis>
    constexpr Index operator[](Axis axis) const {
        return extents()[detail::checked_axis("shape", detail::to_index(axis), rank)];
    }

    constexpr const std::array<Index, rank>& extents() const { return is_static ? static_extents : extents_; }

    /// The number of elements.
    constexpr Index size() const {
        Index count = 1;
        for (const Index extent : extents()) count *= extent;
        return count;
    }

    template <Index... Other>
    constexpr bool operator==(const Shape<Other...>& other) const {
        bool same = rank == sizeof...(Other);
        for (std::size_t axis = 0; same && axis < extents_.size(); ++axis) {
            same = extents()[axis] == other.extents()[axis];
        }
        return same;
    }

    friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
        return detail::print_tuple(out, shape.extents());
    }

private:
    std::array<Index, rank> extents_{(Static == dyn ? 0 : Static)...};
};

namespace detail {

template <class T>
inline constexpr Index static_extent_of = dyn;
template <Index Extent>
inline constexpr Index static_extent_of<std::integral_constant<Index, Extent>> = Extent;

template <class T>
concept ExtentArgument = std::integral<T> || static_extent_of<T> != dyn;

template <class T>
inline constexpr bool is_shape = false;
template <Index... Static>
inline constexpr bool is_shape<Shape<Static...>> = true;

template <auto Static, std::size_t... Axis>
Shape<Static[Axis]...> shape_from(std::index_sequence<Axis...>);

/// The shape type whose static extents are the array `Static`.
template <auto Static>
using ShapeFrom = decltype(shape_from<Static>(std::make_index_sequence<Static.size()>{}));

template <std::size_t Rank>
constexpr Extents<Rank> filled(Index value) {
    Extents<Rank> values{};
    for (Index& entry : values) entry = value;
    return values;
}

template <std::size_t Rank>
using DynamicShape = ShapeFrom<filled<Rank>(dyn)>;

}  // namespace detail

/// Any `Shape<...>`.
template <class T>
concept AnyShape = detail::is_shape<T>;

/// A shape of these extents. Throws `ShapeError` if one is negative or their product overflows.
template <detail::ExtentArgument... Arguments>
constexpr auto shape(Arguments... extents) {
    return Shape<detail::static_extent_of<Arguments>...>(
        detail::Extents<sizeof...(Arguments)>{detail::to_index(+extents)...});
}

}  // namespace weft
