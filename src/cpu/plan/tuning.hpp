// The numbers that steer the planner. Each method, and each sweep, has its own beside it.
#pragma once

#include <weft/core/index.hpp>

namespace weft::detail::tuning {

// Costs, in cycles.

/// To move a byte from the L1 cache, and what each further level adds.
inline constexpr double per_l1_byte = 0.008;
inline constexpr double per_l2_byte = 0.022;
inline constexpr double per_l3_byte = 0.06;
inline constexpr double per_memory_byte = 0.06;
/// To write a byte of a result, whose line must first be owned.
inline constexpr double per_written_byte = 0.05;
/// For the system to clear a byte of a fresh page.
inline constexpr double per_fresh_byte = 0.4;
/// To start a stage on a tile, and a loop.
inline constexpr double per_call = 300;
inline constexpr double per_loop = 1500;
/// To merge one part's partial results, besides a cycle for each byte.
inline constexpr double per_part = 40;
/// Waking another thread and waiting for it takes a good part of this.
inline constexpr double least_parallel_cycles = 20'000;
/// Work under this is one tile with everything fused, and nothing is searched.
inline constexpr double least_searched_cycles = least_parallel_cycles / 2;
/// Tiles cheaper than this spend too much of their time on getting started.
inline constexpr double least_tile_cycles = 1500;
/// Where the tiles of a map can be joined, each of several threads is left about this many.
inline constexpr Index joined_maps_per_thread = 4;

// Caches.

/// The parts of the L2 and L3 caches that one array can count on.
inline constexpr double usable_l2 = 0.75;
inline constexpr double usable_l3 = 0.5;
/// The prefetcher takes this many lines to find a run in memory, and to stop past its end.
inline constexpr Index lines_wasted_per_run = 6;
/// What exceeds this many L2 caches comes from further away, however the threads share it out.
inline constexpr Index l2_caches_in_reach = 2;
/// What exceeds this many L3 caches comes from memory. Zen has one for every few cores, which a virtual
/// machine may hide. Under its limit, Zen 3 takes up to three times as long for a result that it streams.
inline constexpr double l3_reach = 1;
inline constexpr double l3_reach_of_early_zen = 1.5;
/// A result is streamed if it and the operands exceed that, and it alone fills this part of the L3 cache.
inline constexpr double streamed_alone = 1.0 / 8;
/// Streaming sends all of it to memory, and other stores only what does not fit. So its size counts for less.
inline constexpr double counted_of_result = 0.5;
/// Shorter runs of an output are slower to read again than a panel.
inline constexpr Index least_early_run_bytes = 4096;
/// The next tile is fetched only if the loop's scratch leaves room, by taking at most this part of the L2.
inline constexpr double most_l2_beside_fetching = 0.25;
/// Panels are reused, so about this many are alive at once.
inline constexpr double live_panels = 3;
/// Each thread packs an operand for itself, so only so many tiles can be counted on to share that.
inline constexpr double most_tiles_sharing = 16;

// Limits.

/// The tiles, panels and packed operands of one thread should stay under this.
inline constexpr double most_scratch_bytes = 3.5 * (1 << 20);
/// The partial results of a split reduction, which one thread merges, must stay under this.
inline constexpr double most_partial_bytes = 2 << 20;
/// A temporary over this size comes as fresh pages. If it also dwarfs the operands and the result by the
/// second number, it may not fit in memory at the next size.
inline constexpr Index large_temporary_bytes = 32 << 20;
inline constexpr double dwarfing_ratio = 8;
/// One that dwarfs them and has this size is rather computed again for each reader. The others bound the
/// time that planning this takes.
inline constexpr Index least_recomputed_bytes = 128 << 20;
inline constexpr int most_recomputing_rounds = 3;
inline constexpr Index most_recomputed_values = 64;
/// Each further so many bytes of a temporary cost one more cycle for each byte, since memory is finite.
inline constexpr double unwelcome_bytes = 256 << 20;
/// A large loop should have work for a large machine too, unless its tiles are already smaller than this.
inline constexpr double enough_tiles = 64;
inline constexpr double large_tile_cycles = 80'000;

// Preferences, as factors on an estimate. Only the order of two estimates matters.

/// At its end a loop idles for about this many tiles, while its threads wait for each other.
inline constexpr double idle_tiles = 2;
inline constexpr double for_too_few_tiles = 1.1;
inline constexpr double for_one_thread = 1.5;
/// It grows by 1 each time the scratch doubles again.
inline constexpr double for_too_much_scratch = 1.5;
inline constexpr double for_dwarfing_temporary = 16;
inline constexpr double forbidden = 1e6;
/// The estimates are rough, so a loop of its own must promise a clear gain.
inline constexpr double for_separate_loop = 1.1;
/// So must a plan that shares values, since the estimates know nothing of the interpreter.
inline constexpr double for_interpreting = 1.2;
/// A later axis is cut only if it is better by more than rounding, which leaves the rows long.
inline constexpr double for_inner_axis = 1.0001;
/// Estimates this close differ by how evenly the axes divide. The tile with the longer runs is then better.
inline constexpr double for_even_cuts = 1.05;
/// The search stops once smaller tiles are this much worse than the best.
inline constexpr double hopeless = 2;

}  // namespace weft::detail::tuning
