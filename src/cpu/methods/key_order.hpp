// Finds the order of one line of keys, or its first places.
#pragma once

#include <cstdint>
#include <span>
#include <weft/core/index.hpp>

namespace weft::detail {

/// The length of the runs that are searched for so few winners; 0 if they are not few.
Index run_for_winners(Index length, Index wanted);

/// Fills `order` with the indices of the least keys, rising and stable. `items` has room for all the keys,
/// and `least` for two of each run. `Key` is an unsigned integer.
template <class Key>
void find_order(std::span<const Key> keys, std::span<Index> order, std::uint64_t* items, std::uint64_t* least,
                Index threads);

}  // namespace weft::detail
