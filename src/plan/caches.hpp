// Decides what a loop fetches early, and what it writes past the caches.
#pragma once

#include "plan/plan.hpp"

namespace weft::detail {

/// Whether so many bytes, or input `k` of `step`, are too many to stay in the L2 caches.
bool is_distant(Index bytes);
bool is_distant(const Step& step, std::size_t k);

/// Whether the result would have left the caches by the end of the loop anyway.
bool outgrows_caches(const Loop& loop);

/// A step that reads a distant operand first would wait for memory, and leave it idle in the others.
/// So the longest step that reads it too fetches the next tile's part.
void choose_lookahead(Loop& loop);

}  // namespace weft::detail
