// One call of a stage: a box of its axes, and where its operands and result are.
#pragma once

#include <span>

#include "core/axes.hpp"

namespace weft::detail {

/// An operand or a result, placed in memory.
struct Placed {
    Index address;         // of the element at the box's first index; of positions, that position
    const Index* strides;  // over the stage's axes, in bytes or in positions
    Index size;            // of an element
    bool positions = false;
    bool stable = false;   // holds the same values for every tile of the loop
    bool distant = false;  // comes from beyond the L2 cache, and is worth fetching early
};

/// Hands out parts of a block of memory. With a null block it only adds up their sizes.
class Arena {
public:
    explicit Arena(std::byte* block = nullptr) : start_(address_of(block)) {}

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
    bool same_extents = false;  // as in the last call, whose workspace is untouched
    bool streaming = false;     // the result will not be read while it is in cache
    bool partial = false;       // the box holds only part of the reduced axes, so leave states
    Index next_tile = 0;        // if not 0, how many bytes on the next tile reads the first distant operand
};

}  // namespace weft::detail
