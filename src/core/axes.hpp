// Arithmetic on lists of extents and strides whose rank is known at run time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <weft/engine/operand.hpp>

namespace weft::detail {

inline constexpr Index cache_line = 64;

/// One bit for each axis.
using AxisSet = std::uint64_t;

constexpr AxisSet bit(Index axis) { return AxisSet{1} << axis; }
constexpr bool has(AxisSet set, Index axis) { return (set & bit(axis)) != 0; }
/// The axes from `first` up to `last`.
constexpr AxisSet axes_between(Index first, Index last) { return bit(last) - bit(first); }

constexpr Index ceil_div(Index a, Index b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }
constexpr double as_double(Index value) { return static_cast<double>(value); }

/// The length of the pieces if `extent` is cut evenly into as few as are at most about `limit` long.
constexpr Index even_piece(Index extent, Index limit, Index multiple = 1) {
    if (extent <= limit) return extent;
    return round_up(ceil_div(extent, ceil_div(extent, limit)), limit >= multiple ? multiple : 1);
}

// Addresses are integers, since the origin of a tile's scratch may lie outside any object.
inline Index address_of(const void* pointer) { return reinterpret_cast<Index>(pointer); }
template <class T = std::byte>
T* pointer_to(Index address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The sum of `index` times `strides`, over the axes of `index`.
inline Index offset_by(const PerAxis& index, const Index* strides) {
    Index offset = 0;
    for (Index axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
    return offset;
}

/// Steps `index` through `extents` in row-major order, `steps` at a time. False after the last.
inline bool advance(PerAxis& index, const PerAxis& extents, const Index* steps = nullptr) {
    for (Index axis = index.size(); axis-- > 0;) {
        index[axis] += steps ? steps[axis] : 1;
        if (index[axis] < extents[axis]) return true;
        index[axis] = 0;
    }
    return false;
}

/// The number of elements, which need not fit in an `Index`.
inline double volume(std::span<const Index> extents) {
    double product = 1;
    for (const Index extent : extents) product *= as_double(extent);
    return product;
}

inline double volume_along(std::span<const Index> extents, AxisSet axes) {
    double product = 1;
    for (Index axis = 0; const Index extent : extents) product *= has(axes, axis++) ? as_double(extent) : 1;
    return product;
}

/// The axes longer than 1, by rising magnitude of `keys`. Of equal ones, the later axis comes first.
PerAxis axes_by(const PerAxis& extents, const Index* keys);

PerAxis dense_strides(const PerAxis& extents, Index unit = 1);
PerAxis scaled(PerAxis values, Index factor);
PerAxis joined(PerAxis first, const PerAxis& second);
PerAxis with_entry(PerAxis values, Index axis, Index value);
PerAxis inserted(const PerAxis& values, Index axis, Index value);
PerAxis without(const PerAxis& values, Index axis);
/// 0, 1, ... up to `count`.
PerAxis first_axes(Index count);
/// The permutation that undoes `order`.
PerAxis undoing(const PerAxis& order);

/// The axes of an array, longest stride first; those of extent 1 keep their places. Nothing if it is
/// broadcast, or is positions.
std::optional<PerAxis> order_in_memory(const Operand& array);

/// The extents that `a` and `b` broadcast to. Throws `ShapeError`.
PerAxis common_extents(const char* operation, const PerAxis& a, const PerAxis& b);

/// The strides that read an array of `extents` and `strides` as one of shape `to`. Throws `ShapeError`.
PerAxis strides_over(const char* operation, const PerAxis& extents, const PerAxis& strides,
                     const PerAxis& to);

Operand broadcast_operand(const char* operation, const Operand& operand, const PerAxis& to);
Operand permuted(const Operand& operand, const PerAxis& axes);
Operand last_two_transposed(const Operand& operand);
Operand with_new_axis(const Operand& operand, Index axis);
/// `count` indices of `axis`, `step` apart from `start` on.
Operand narrowed(Operand operand, Index axis, Index start, Index count, Index step = 1);

/// The strides that give the elements of `operand`, in row-major order, under `extents`, if any do.
std::optional<PerAxis> reshaped_strides(const Operand& operand, const PerAxis& extents);

/// The address of the first element of an operand in memory.
inline Index first_address(const Source& source) {
    return address_of(source.base) + source.offset * source.size;
}

/// A new row-major array whose elements are not yet written.
Operand new_array(ElementType type, const PerAxis& extents, Place place = Place::host);
/// Each is one element for all time, so that stages which read it can be found equal.
Operand zeros_of(ElementType type, const PerAxis& extents = {});
Operand ones_of(ElementType type, const PerAxis& extents = {});

}  // namespace weft::detail
