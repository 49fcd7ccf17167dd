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

/// How many tiles each thread is left where neighbours may run as one, or else 0. That takes a lone map or
/// scatter, whose bits do not depend on its tiles.
Index joined_tiles_per_thread(const Loop& loop);

/// A step that reads a distant operand first would wait for memory, and leave it idle in the others.
/// So the longest step that reads it too fetches the next tile's part. A sole reader may be told to read
/// several runs side by side.
void choose_lookahead(const Machine& machine, Loop& loop);

/// The member whose result goes where the root, a map, then overwrites it, or `no_node`. Its arithmetic hides
/// the wait for those cache lines, which a cheap last stage would spend idle.
Index choose_early_writer(const Machine& machine, const Program& program, const Group& group,
                          const Loop& loop);

}  // namespace weft::detail
