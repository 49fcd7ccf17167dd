// Walks a box block by block, and packs the operands that an Eval loop cannot read where they are.
#pragma once

#include <weft/engine/block.hpp>

#include "cpu/sweep/work.hpp"

namespace weft::detail {

inline constexpr AxisSet nothing_packed = ~AxisSet{0};

/// How one operand, or the result, moves with the axes of a sweep.
struct Track {
    Index size;
    bool positions;
    bool uncached;
    bool packed;
    Index shift;    // of its first element, from reversing axes
    Index address;  // at the current block
    std::byte* buffer;
    const Track* twin;  // an earlier operand with the same strides, whose buffer serves where both are alike
    // What the buffer holds: the block's address, and the axes on which it is cut short.
    Index packed_address;
    AxisSet packed_edges;
    Index byte_strides[max_axes + 2];
    Index buffer_strides[max_axes + 2];

    /// As the Eval loop sees it.
    Index stride(Index axis) const { return packed ? buffer_strides[axis] : byte_strides[axis]; }
    std::byte* data() const { return !packed ? pointer_to(address) : borrows() ? twin->buffer : buffer; }
    bool borrows() const { return twin && twin->address == address; }
    void use_buffer(std::byte* other) {
        buffer = other;
        packed_edges = nothing_packed;
    }
};

/// So many bytes cover the latency of memory at one core's bandwidth.
inline constexpr Index fetching_lead = 2048;

/// The distance to what a pass over rows of `bytes`, `stride` apart, reaches `lead` bytes later.
inline Index lead_for(Index lead, Index bytes, Index stride) {
    constexpr Index leads_in_long_row = 4;
    const bool runs_on =
        stride == 0 || std::abs(stride - bytes) < cache_line || bytes > leads_in_long_row * lead;
    return runs_on ? lead : ceil_div(lead, bytes) * stride;
}

/// Axis 0 is the innermost. It lives in a workspace, and is kept for tiles of the same extents.
class Sweep {
public:
    Index rank;
    Index extents[max_axes + 2];
    Index chunks[max_axes + 2];  // the extents of a block
    Index index[max_axes + 2];   // of the current block's first element
    std::span<Track> tracks;     // the operands, then the result
    Rows* rows;                  // one for each operand

    /// The bytes that `take_axes` needs.
    static constexpr Index bytes_for(Index operands) {
        return (operands + 1) * Index{sizeof(Track) + sizeof(Rows)} + 2 * cache_line;
    }

    /// Takes the axes of `work` that are longer than 1, in `order`, and merges those that can be.
    /// With `forward`, an axis along which the result runs backwards is reversed.
    void take_axes(const Work& work, const PerAxis& order, bool forward, Bump& memory);
    /// Adds an axis of extent 1.
    void insert_axis(Index at);
    /// Cuts `axis` into `count` equal parts, which a new axis after it numbers.
    void split_axis(Index axis, Index count);

    /// Gives `track` a buffer for a block, in which the `count` axes from `first` form the rows.
    void give_buffer(Track& track, Index first, Index count, Bump& memory) const;

    /// Finds the packed operands that `work` has more than once. Their buffers must have one layout.
    void find_twins(const Work& work);

    /// Goes to the first block of `work`.
    void start(const Work& work);

    void move(Index axis, Index step) {
        index[axis] += step;
        for (Track& track : tracks) track.address += step * track.byte_strides[axis];
    }

    /// Goes to the next block along the axes from `first` up to `last`, or back to their start.
    bool advance(Index first, Index last) {
        for (Index axis = first; axis < last; ++axis) {
            const bool more = index[axis] + chunks[axis] < extents[axis];
            const Index step = more ? chunks[axis] : -index[axis];
            if (step == 0) continue;
            move(axis, step);
            if (more) return true;
        }
        return false;
    }

    /// Goes back to the start of those axes.
    void rewind(Index first, Index last) {
        for (Index axis = first; axis < last; ++axis) move(axis, -index[axis]);
    }

    Index length(Index axis) const { return std::min(chunks[axis], extents[axis] - index[axis]); }

    /// Fills the track's buffer, unless it holds this block already, or a larger one from the same place.
    void pack(Track& track) const {
        if (track.borrows()) return;
        AxisSet edges = 0;
        for (Index axis = 0; axis < rank; ++axis) {
            if (index[axis] + chunks[axis] > extents[axis] && track.buffer_strides[axis] != 0) {
                edges |= bit(axis);
            }
        }
        if (track.packed_address == track.address && (track.packed_edges & ~edges) == 0) return;
        track.packed_address = track.address;
        track.packed_edges = edges;
        fill_buffer(track);
    }

    /// Copies the current block of `from`, or its buffer, to that of `to`.
    void copy_block(const Track& to, const Track& from, bool from_buffer) const;

    /// What a block whose rows have `columns` should fetch of a distant operand, as seen in `rows`.
    Lookahead lookahead(const Work& work, Index columns) const;

    Track& result() const { return tracks.back(); }
    std::span<Track> operands() const { return tracks.first(tracks.size() - 1); }

private:
    void fill_buffer(const Track& track) const;
};

}  // namespace weft::detail
