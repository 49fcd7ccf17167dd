// Finds out that no index comes so often that its sum needs care. Counting the indices in buckets takes far
// less time than tracking the errors of the sums does.
#pragma once

#include <cstdint>
#include <span>
#include <weft/core/index.hpp>

namespace weft::detail {

/// The buckets that `count` indices into `extent` elements are counted in.
Index bucket_count(Index count, Index extent);

/// Indices that are `step` bytes apart.
struct IndexLine {
    const std::byte* first;
    Index step, count;
};

/// Counts the indices in the `buckets`, of which there are `bucket_count` for this line or a longer one. If
/// it returns true, all are from `-extent` to below `extent`, and no bucket has more than `longest_run`.
bool count_if_spread_out(IndexLine indices, Index extent, std::span<std::uint8_t> buckets);

}  // namespace weft::detail
