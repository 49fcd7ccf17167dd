// Finds out that no index comes so often that its sum needs care. Counting the indices in buckets takes far
// less time than tracking the errors of the sums does.
#pragma once

#include <cstdint>
#include <weft/core/index.hpp>

namespace weft::detail {

/// The buckets that `count` indices into `extent` elements are counted in.
Index bucket_count(Index count, Index extent);

/// If it holds, all the indices, which are `step` bytes apart, are from `-extent` to below `extent`, and none
/// comes more than `longest_run` times.
bool are_spread_out(const std::byte* indices, Index step, Index count, Index extent, std::uint8_t* buckets);

}  // namespace weft::detail
