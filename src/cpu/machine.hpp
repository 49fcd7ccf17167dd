// What the engine knows of the processor, and the caps that the environment sets.
#pragma once

#include <weft/engine/block.hpp>

namespace weft::detail {

struct Machine {
    Isa isa;
    Index vector_bytes;
    Index l1_bytes;  // of data cache for one core, as is the next
    Index l2_bytes;
    Index l3_bytes;  // that one program can count on
    int thread_cap;
    bool is_zen;        // AMD's with AVX2
    bool is_early_zen;  // and no AVX-512, whose caches and prefetcher want other tuning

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

}  // namespace weft::detail
