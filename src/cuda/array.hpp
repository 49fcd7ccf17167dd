// The arrays that kernels read and write, whose addresses are known only when a plan runs.
#pragma once

#include "program/program.hpp"

namespace weft::detail::cuda {

/// Where one run has its memory.
struct Frame {
    Arguments arguments;
    Index arena = 0;   // the temporaries
    Index faults = 0;  // one for each check
};

/// What a kernel writes of a bad value.
struct Fault {
    Word happened = 0;
    Index value = 0;
};

/// An address, or a position.
struct Address {
    enum class Base : std::uint8_t { none, slot, arena, faults };

    Base base = Base::none;
    Index slot = 0;
    Index offset = 0;
    Index residue = 0;  // of the base, over `widest_alignment`
    /// The position in this slot, times `shift_unit`, is added.
    Index shift_slot = 0;
    Index shift_unit = 0;

    Index in(const Frame& frame) const {
        const Index* const slots = frame.arguments.slots.data();
        const Index start = base == Base::slot     ? slots[slot]
                            : base == Base::arena  ? frame.arena
                            : base == Base::faults ? frame.faults
                                                   : 0;
        return start + offset + slots[shift_slot] * shift_unit;
    }
    bool is_aligned_to(Index bytes) const {
        return (residue + offset) % bytes == 0 && shift_unit % bytes == 0;
    }
    bool operator==(const Address&) const = default;
};

struct Array {
    enum class Kind : std::uint8_t {
        memory,
        positions,
        scalar,  // one element on the host, which is passed by value; 0 if it has no address
    };

    Kind kind = Kind::memory;
    ElementType type{};
    Address first;
    PerAxis strides;

    /// The same array from `elements` further on, by other strides.
    Array from(Index elements, const PerAxis& steps) const {
        Array moved{kind, type, first, steps};
        moved.first.offset += kind == Kind::positions ? elements : elements * size_of(type);
        return moved;
    }
    bool operator==(const Array&) const = default;
};

}  // namespace weft::detail::cuda
