// Decides what a loop fetches early, which stage first writes its output, and what goes past the caches.
#pragma once

#include "cpu/plan/plan.hpp"

namespace weft::detail {

/// How much of input `k` the whole stage reads.
Index bytes_read(const Stage& stage, std::size_t k);

/// How much the stages of `group` read that they do not compute.
Index bytes_read(const Program& program, const Group& group);

/// Whether so many bytes are too many to stay in the L2 caches.
bool is_distant(const Machine& machine, Index bytes);

/// Whether the result of `stage` would have left the caches by the end of the loop anyway.
bool outgrows_caches(const Machine& machine, const Loop& loop, const Stage& stage);

/// Whether the loop is one map, whose bits do not depend on its tiles, and no tile is cut to suit a cache or
/// a large buffer.
bool can_join_tiles(const Loop& loop);

/// A step that reads a distant operand first would wait for memory, and leave it idle in the others.
/// So the longest step that reads it too fetches the next tile's part. A sole reader may be told to read
/// several runs side by side.
void choose_lookahead(const Machine& machine, Loop& loop);

/// The member whose result goes where the root, a map, then overwrites it, or `no_node`. Its arithmetic hides
/// the wait for those cache lines, which a cheap last stage would spend idle.
Index choose_early_writer(const Machine& machine, const Program& program, const Group& group,
                          const Loop& loop);

}  // namespace weft::detail
