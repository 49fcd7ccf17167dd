// What the engine knows of the processor, and the caps that the environment sets.
#pragma once

#include <weft/engine/block.hpp>

#include "core/axes.hpp"

namespace weft::detail {

struct Machine {
    Isa isa;
    Index vector_bytes;
    Index l1_bytes;  // of data cache for one core, as is the next
    Index l2_bytes;
    Index l3_bytes;  // that one program can count on
    int thread_cap;
    bool is_early_zen;  // AMD's with AVX2 and no AVX-512, whose caches and prefetcher want other tuning
    bool is_late_zen;   // AMD's with AVX-512

    /// The rest goes to the stack and to conflicts.
    Index usable_l1_bytes() const { return l1_bytes * 2 / 3; }

    EvalLoop pick(const std::array<EvalLoop, isa_count>& loops) const {
        return loops[static_cast<std::size_t>(isa)];
    }
};

/// Throws `ValueError` if WEFT_ISA or WEFT_NUM_THREADS holds something else than it may.
Machine inspect_machine();

inline const Machine& machine() {
    static const Machine inspected = inspect_machine();
    return inspected;
}

const char* name_of(Isa isa);

/// How far `stride` is beyond the nearest multiple of half a way of the L1 cache.
constexpr Index skew_of(Index stride) {
    constexpr Index half_way = 2048;
    return ((stride + half_way / 2) & (half_way - 1)) - half_way / 2;
}

/// Whether some rows that are `stride` bytes apart fall into a few sets of that cache, and evict each other.
inline bool crowds_sets(Index stride) {
    constexpr Index quarter_way = 1024, most_skew = 4;
    return std::abs(stride) >= quarter_way &&
           (stride % quarter_way == 0 || std::abs(skew_of(stride)) <= most_skew);
}

/// `stride`, or a line more if rows of a buffer that far apart would share an eighth of the sets or fewer.
inline Index padded_stride(Index stride) {
    constexpr Index eighth_way = 512;
    return stride % eighth_way == 0 || crowds_sets(stride) ? stride + cache_line : stride;
}

}  // namespace weft::detail
