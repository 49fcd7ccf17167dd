// Finds the order of several short lines of keys at once, by a sorting network.
#pragma once

#include "cpu/kernels/kernels.hpp"

namespace weft::detail {

inline constexpr Index ordered_together = network_row_bytes / Index{sizeof(Index)};

/// The lines are the first `ordered_together` columns of `keys`, which are unsigned and of `size` bytes.
/// Their order goes to the columns of `order`. Both have `rows` of `network_row_bytes`. False if keys of 64
/// bits that differ only in their last bits came out in the wrong order.
bool order_columns(Index size, const std::byte* keys, Index rows, std::byte* order);

}  // namespace weft::detail
