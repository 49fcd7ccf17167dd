// Sorts unsigned keys.
#pragma once

#include <cstdint>
#include <weft/core/index.hpp>

namespace weft::detail {

/// The fewest lanes with which counting the lesser keys pays. Without AVX2, x86 has no quick comparison of
/// 64-bit integers.
inline constexpr Index least_counting_lanes = 4;

/// Whether keys of `size` bytes need spare room for as many again.
constexpr bool needs_spare_keys(Index size) { return size == 2; }

/// In place, and without `new`, since the keys may be in the destination. `Key` is an unsigned integer.
template <class Key>
void sort_rising(Key* keys, Index count, Index threads, Key* spare = nullptr);

/// Where element `k` of a sample is, in a line of `length`.
Index sampled_place(Index k, Index length);

}  // namespace weft::detail
