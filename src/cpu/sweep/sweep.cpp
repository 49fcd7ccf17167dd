// Walks a box block by block, and packs the operands that an Eval loop cannot read where they are.
#include "cpu/sweep/sweep.hpp"

#include "cpu/machine.hpp"
#include "cpu/sweep/copy_box.hpp"

namespace weft::detail {

void Sweep::take_axes(const Work& work, const PerAxis& order, bool forward, Bump& memory) {
    const std::size_t count = work.operands.size();
    tracks = {memory.take<Track>(std::ssize(work.operands) + 1), count + 1};
    rows = memory.take<Rows>(std::ssize(work.operands));
    const auto placed = [&](std::size_t k) -> const Placed& {
        return k < count ? work.operands[k] : work.result;
    };
    for (std::size_t k = 0; k <= count; ++k) {
        Track& track = tracks[k];
        track.size = placed(k).size;
        track.positions = placed(k).positions;
        track.uncached = placed(k).uncached;
        track.packed = false;
        track.twin = nullptr;
        track.shift = 0;
        track.packed_address = 0;
        track.packed_edges = nothing_packed;
    }
    rank = 0;
    for (const Index axis : order) {
        const Index extent = work.extents[axis];
        const bool reversed = forward && work.result.byte_strides[axis] < 0;
        bool merges = rank > 0;
        for (std::size_t k = 0; k <= count; ++k) {
            Track& track = tracks[k];
            const Index stride = placed(k).byte_strides[axis];
            if (reversed) track.shift += (extent - 1) * stride;
            track.byte_strides[rank] = reversed ? -stride : stride;
            merges = merges && track.byte_strides[rank] == track.byte_strides[rank - 1] * extents[rank - 1];
        }
        if (!merges) extents[rank++] = 1;
        extents[rank - 1] *= extent;
    }
}

void Sweep::insert_axis(Index at) {
    for (Index axis = rank++; axis > at; --axis) {
        extents[axis] = extents[axis - 1];
        for (Track& track : tracks) track.byte_strides[axis] = track.byte_strides[axis - 1];
    }
    extents[at] = 1;
    for (Track& track : tracks) track.byte_strides[at] = 0;
}

void Sweep::split_axis(Index axis, Index count) {
    insert_axis(axis + 1);
    extents[axis] /= count;
    extents[axis + 1] = count;
    for (Track& track : tracks) track.byte_strides[axis + 1] = track.byte_strides[axis] * extents[axis];
}

void Sweep::give_buffer(Track& track, Index first, Index count, Bump& memory) const {
    bool constant = true;
    for (Index axis = first; axis < first + count; ++axis)
        constant = constant && track.byte_strides[axis] == 0;
    Index stride = track.size;
    for (Index axis = first; axis < first + count; ++axis) {
        track.buffer_strides[axis] = constant ? 0 : stride;
        if (!constant) stride *= chunks[axis];
    }
    for (Index axis = 0; axis < rank; ++axis) {
        if (axis >= first && axis < first + count) continue;
        const bool moves = track.byte_strides[axis] != 0 && chunks[axis] > 1;
        if (moves) stride = padded_stride(stride);
        track.buffer_strides[axis] = moves ? stride : 0;
        if (moves) stride *= chunks[axis];
    }
    track.buffer = memory.take(stride);
}

void Sweep::find_twins(const Work& work) {
    for (std::size_t k = 1; k < work.operands.size(); ++k) {
        Track& track = tracks[k];
        for (std::size_t earlier = 0; earlier < k && track.packed && !track.twin; ++earlier) {
            const Track& other = tracks[earlier];
            if (work.operands[earlier].address == work.operands[k].address && other.size == track.size &&
                other.positions == track.positions &&
                std::equal(track.byte_strides, track.byte_strides + rank, other.byte_strides))
                track.twin = &other;
        }
    }
}

void Sweep::start(const Work& work) {
    for (Index axis = 0; axis < rank; ++axis) index[axis] = 0;
    const Placed* placed = work.operands.data();
    for (Track& track : operands()) {
        track.address = placed->address + track.shift;
        if (!placed++->stable) track.packed_edges = nothing_packed;
    }
    result().address = work.result.address + result().shift;
}

Lookahead Sweep::lookahead(const Work& work, Index columns) const {
    const auto is_fetched = [&](std::size_t k) {
        return work.operands[k].distant && !tracks[k].packed && !rows[k].constant;
    };
    std::size_t first = 0;
    while (first < work.operands.size() && !is_fetched(first)) ++first;
    if (first == work.operands.size()) return {};
    // Of the views of a stencil, only the foremost meets new lines.
    for (std::size_t k = first + 1; k < work.operands.size() && work.next_tile == 0; ++k) {
        const Index beyond = work.operands[k].address - work.operands[first].address;
        if (is_fetched(k) && beyond > 0 && beyond < machine().l2_bytes) first = k;
    }
    const Index size = tracks[first].size;
    const Rows& operand = rows[first];
    const Index distance =
        work.next_tile != 0 ? work.next_tile : lead_for(fetching_lead, columns * size, operand.stride);
    return {pointer_to(address_of(operand.data) + distance), operand.stride, size,
            work.next_tile != 0 ? 0 : distance};
}

void Sweep::fill_buffer(const Track& track) const {
    Index lengths[max_axes + 2];
    for (Index axis = 0; axis < rank; ++axis)
        lengths[axis] = track.buffer_strides[axis] == 0 ? 1 : length(axis);
    copy_box({lengths, lengths + rank}, {address_of(track.buffer), track.buffer_strides, track.size},
             {.address = track.address,
              .byte_strides = track.byte_strides,
              .size = track.size,
              .positions = track.positions,
              .uncached = track.uncached});
}

void Sweep::copy_block(const Track& to, const Track& from, bool from_buffer) const {
    Index lengths[max_axes + 2];
    for (Index axis = 0; axis < rank; ++axis) lengths[axis] = length(axis);
    copy_box({lengths, lengths + rank}, {to.address, to.byte_strides, to.size},
             from_buffer ? Placed{address_of(from.buffer), from.buffer_strides, from.size}
                         : Placed{from.address, from.byte_strides, from.size});
}

}  // namespace weft::detail
