// One call of a stage: a box of its axes, and where its operands and result are.
#pragma once

#include <span>

#include <weft/engine/formula.hpp>

#include "core/axes.hpp"

namespace weft::detail {

/// An operand or a result, placed in memory.
struct Placed {
    Index address;              // of the element at the box's first index; of positions, that position
    const Index* byte_strides;  // over the stage's axes; of positions, in positions
    Index size;                 // of an element
    bool positions = false;
    bool stable = false;   // holds the same values for every tile of the loop
    bool distant = false;  // comes from beyond the L2 cache, and is worth fetching early
    /// Distant, in a loop that outgrows the L3 cache, on a processor where fetching pays. Workspaces are
    /// sized without it, since it only makes a sweep pack less.
    bool uncached = false;

    /// The address at `index`, which counts from the box's first along the first axes.
    Index at(const PerAxis& index) const { return address + offset_by(index, byte_strides); }
};

/// Hands out parts of a block of memory. With a null block it only adds up their sizes.
class Bump {
public:
    explicit Bump(std::byte* block = nullptr) : start_(address_of(block)) {}

    template <class T = std::byte>
    T* take(Index count) {
        T* const part = pointer_to<T>(start_ + used_);
        used_ += (count * Index{sizeof(T)} + cache_line - 1) & -cache_line;
        return part;
    }
    Index used() const { return used_; }

private:
    Index start_;
    Index used_ = 0;
};

struct Work {
    PerAxis begin;
    PerAxis extents;
    std::span<const Placed> operands;
    Placed result;
    std::byte* workspace;  // this stage's own, on this thread
    Index workspace_bytes;
    const Word* constants = nullptr;  // of the stage's formula
    bool once = false;                // no later call will use what this one prepares
    bool same_extents = false;        // as in the last call, whose workspace is untouched
    bool streaming = false;           // the result will not be read while it is in cache
    bool beyond_caches = false;  // the result is large, and with its loop's operands outgrows the L3 cache
    bool crowds_l3 = false;  // that, or the result alone is so large that operands come partly from memory
    bool apart = false;      // the result is known to overlap no operand
    bool partial = false;    // the box holds only part of the reduced axes, so leave states
    bool reads_from_memory =
        false;             // one operand comes from memory, which serves several runs faster than one
    bool fetches = false;  // the loop's arrays outgrow the L3 cache, and fetching pays here
    bool trusts_prefetcher = false;  // as its loop does
    Index next_tile = 0;  // if not 0, how many bytes on the next tile reads the first distant operand

    /// The same, without the first `bytes` of its workspace.
    Work after(Index bytes) const {
        Work rest = *this;
        rest.workspace += bytes;
        rest.workspace_bytes -= bytes;
        return rest;
    }
};

}  // namespace weft::detail
