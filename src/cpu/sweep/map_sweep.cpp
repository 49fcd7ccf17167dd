// Runs an Eval loop that stores its values, over a box with any strides.
#include "cpu/sweep/map_sweep.hpp"

#include <functional>
#include <numeric>

#include "cpu/machine.hpp"
#include "cpu/sweep/one_block.hpp"
#include "cpu/sweep/prefetcher.hpp"

namespace weft::detail {
namespace {

/// A transposition reads and writes runs this long. The prefetcher needs several lines to start.
constexpr Index run_bytes = 512;
/// From memory, longer ones are faster still, up to a page.
constexpr Index longest_run_bytes = 4096;

/// Streaming stores pay only for whole cache lines, so the rows must be long or aligned.
constexpr Index long_row_bytes = 2048;

/// Scattered rows that are shorter are fetched a block ahead wherever they come from.
constexpr Index timely_row_bytes = 256;

/// The copying kernels start a row in less time than an Eval loop, which matters if it is shorter than this.
constexpr Index short_copied_row_bytes = 256;

/// For a shorter row, starting a burst of fetches costs more than it saves.
constexpr Index least_fetched_row_bytes = 512;

/// A store waits for its line to be read, so that is fetched this far ahead, into the L1 cache.
constexpr Index store_lead = 2048;

/// A packed operand whose columns are further apart would come in longer bursts than the processor can
/// follow.
constexpr Index widest_fetched_column = 32;

/// The buffers of a block take at most this part of the L1 cache, and a scattered block this of the L2.
constexpr Index l1_divisor = 3;
constexpr Index l2_divisor = 16;
/// Runs are cut as if elements had at least this size, and at multiples of so many, which fill a vector.
constexpr Index narrowest_element = 4;
constexpr Index run_multiple = 16;
/// Rows of this many elements fill whole vectors of any type.
constexpr Index full_row = 64;
constexpr Index widest_lane = 8;
// In cycles.
constexpr double per_instruction = 0.5;
constexpr double per_vector = 2;
constexpr double per_row = 7;
constexpr double per_constant = 6;  // an operand with one value for each row
constexpr double per_partial_vector = 8;
constexpr double per_packed_row = 1.5;
constexpr double per_packed_vector = 1.3;
/// Packing once for so many rows costs nothing to speak of.
constexpr Index many_rows = 256;

class MapSweep : Sweep {
public:
    /// Returns the bytes that it uses, which are at most `capacity`.
    Index prepare(const Mapper& mapper, const Work& work, Bump memory, Index capacity) {
        take_axes(work, axes_by(work.extents, work.result.byte_strides), true, memory);
        if (rank == 0) {
            insert_axis(0);
            result().byte_strides[0] = result().size;
        }
        column_axes_ = 1;
        const bool copies_short_rows = mapper.copies && rank > 1 && !tracks[0].positions &&
                                       tracks[0].byte_strides[0] == result().size &&
                                       extents[0] * result().size < short_copied_row_bytes;
        while (!copies_short_rows && worth_lengthening_rows(mapper, work)) ++column_axes_;
        Index packed_bytes = 0;
        for (Track& track : tracks) {
            track.packed = !fits_rows(track, column_axes_);
            if (track.packed) packed_bytes += track.size;
        }
        copies_ = copies_short_rows || (mapper.copies && packed_bytes > 0 && !tracks[0].positions &&
                                        (!work.streaming || result().packed));
        for (Index axis = 0; axis < rank; ++axis) chunks[axis] = extents[axis];
        scattered_count_ = 0;
        for (std::size_t k = 0; k < work.operands.size() && scattered_count_ < most_scattered; ++k) {
            if (work.operands[k].distant && is_scattered(tracks[k]) && !comes_in_time(tracks[k], work))
                scattered_[scattered_count_++] = &tracks[k];
        }
        if (packed_bytes == 0 && scattered_count_ == 0) return memory.used();
        // An operand in order needs help too, once the blocks cut it into short runs.
        for (std::size_t k = 0; k < work.operands.size() && scattered_count_ == 1; ++k) {
            if (work.operands[k].distant && scattered_[0] != &tracks[k])
                scattered_[scattered_count_++] = &tracks[k];
        }

        find_twins(work);
        for (const Track& track : tracks) packed_bytes -= track.twin ? track.size : 0;
        const Index volume = block_volume();
        Index least = scattered_count_ == 0 && has_only_small_buffers()
                          ? volume
                          : machine().l1_bytes / l1_divisor / std::max(packed_bytes, result().size);
        Index side = run_bytes / std::max<Index>(result().size, narrowest_element);
        for (; volume > least && scattered_count_ > 0 && side * result().size < longest_run_bytes;
             side *= 2) {
            choose_chunks(2 * side, least);
            if (block_volume() * result().size > machine().l2_bytes / l2_divisor) break;
        }
        for (;; side /= 2, least /= 2) {
            if (volume > least) choose_chunks(side, least);
            if (column_axes_ == 1 && 2 * side >= mapper.least_columns) widen_rows(mapper.least_columns);
            Bump buffers = memory;
            for (Track& track : tracks) {
                if (track.packed && !copies_) give_buffer(track, 0, column_axes_, buffers);
            }
            if (buffers.used() <= capacity) return buffers.used();
            if (side <= 1 && least <= 1) shorten_rows(work);
        }
    }

    void run(const Mapper& mapper, const Work& work) {
        start(work);
        do {
            if (copies_) {
                copy_block(result(), tracks[0], false);
                continue;
            }
            for (Track& track : operands()) {
                if (track.packed) pack(track);
            }
            run_block(mapper.loop, mapper.closure, work);
            if (result().packed) copy_block(result(), result(), true);
        } while (advance(0, rank));
    }

private:
    /// Whether the first `count` axes are one contiguous or constant row of `track`.
    bool fits_rows(const Track& track, Index count) const {
        Index expected = track.byte_strides[0] == 0 ? 0 : track.size;
        for (Index axis = 0; axis < count; expected *= extents[axis++]) {
            if (track.byte_strides[axis] != expected) return false;
        }
        return !track.positions;
    }

    Index block_volume() const { return std::accumulate(chunks, chunks + rank, Index{1}, std::multiplies()); }

    /// Whether all that is packed is repeated, as a row of positions is, and is best packed whole and once.
    bool has_only_small_buffers() const {
        Bump buffers;
        for (Track track : tracks) {
            if (!track.packed || track.twin) continue;
            if (std::count(track.byte_strides, track.byte_strides + rank, 0) == 0) return false;
            give_buffer(track, 0, column_axes_, buffers);
        }
        return !copies_ && buffers.used() <= machine().l2_bytes / l2_divisor;
    }

    /// Whether sweeping in the result's order would read `track` in short runs.
    bool is_scattered(const Track& track) const {
        Index run = track.size;
        for (Index axis = 0; axis < rank && run < long_row_bytes; ++axis) {
            const Index stride = std::abs(track.byte_strides[axis]);
            if (stride > run + cache_line) return true;
            run += stride * (extents[axis] - 1);
        }
        return false;
    }

    /// From the L3 cache, fetching blocks of rows that are read in place takes Zen 3 a quarter longer.
    bool comes_in_time(const Track& track, const Work& work) const {
        return machine().is_early_zen && work.result.distant && !work.beyond_caches && !track.packed &&
               extents[0] * track.byte_strides[0] >= timely_row_bytes;
    }
    std::span<const Track* const> scattered() const { return {scattered_, scattered_count_}; }

    /// Short rows waste lanes. Taking in the next axis cures that, but more operands must be packed.
    bool worth_lengthening_rows(const Mapper& mapper, const Work& work) const {
        Index columns = 1;
        for (Index axis = 0; axis < column_axes_; ++axis) columns *= extents[axis];
        if (column_axes_ == rank || columns >= std::max(full_row, mapper.least_columns)) return false;
        const Index lanes = machine().vector_bytes / std::min<Index>(result().size, widest_lane);
        const double step =
            per_instruction * mapper.cost + per_vector;  // in cycles for one row, as is the next
        // As in `map_loop`, whose whole steps are two vectors.
        const bool steps_back =
            machine().vector_bytes < 64 && work.apart && mapper.passes == 1 && columns >= 2 * lanes;
        const Index vectors = steps_back ? 2 * ceil_div(columns, 2 * lanes) : ceil_div(columns, lanes);
        const Index partial_vectors = steps_back ? 0 : ceil_div(columns % (2 * lanes), lanes);
        const Index constants = std::ranges::count_if(operands(), [&](const Track& track) {
            return track.byte_strides[0] == 0 && track.byte_strides[column_axes_] != 0;
        });
        // A row starts while the arithmetic of the one before is still going on.
        const double start = per_row + per_constant * as_double(constants) -
                             per_instruction * mapper.cost * as_double(vectors);
        double saved = std::max(start, 0.0) + per_row * (mapper.passes - 1) +
                       per_partial_vector * mapper.passes * as_double(partial_vectors) +
                       step * (as_double(vectors) - as_double(columns) / as_double(lanes));
        for (const Track& track : tracks) {
            if (!fits_rows(track, column_axes_) || fits_rows(track, column_axes_ + 1)) continue;
            // One that no other axis moves is packed only once.
            const bool moves = std::any_of(track.byte_strides + column_axes_, track.byte_strides + rank,
                                           [](Index stride) { return stride != 0; });
            saved -= moves || extents[column_axes_] < many_rows
                         ? per_packed_row + per_packed_vector * as_double(ceil_div(columns * track.size,
                                                                                   machine().vector_bytes))
                         : 0;
        }
        return saved > 0;
    }

    void shorten_rows(const Work& work) {
        column_axes_ = 1;
        for (Track& track : tracks) {
            track.packed = !fits_rows(track, 1);
            track.twin = nullptr;
        }
        find_twins(work);
    }

    /// Makes a block hold `wanted` elements in a row of `track`.
    void lengthen_runs(const Track& track, Index wanted) {
        PerAxis moving;
        for (Index axis = 0; axis < rank; ++axis)
            moving.push_back(track.byte_strides[axis] == 0 ? 1 : extents[axis]);
        for (const Index axis : axes_by(moving, track.byte_strides)) {
            chunks[axis] = std::max(chunks[axis], even_piece(extents[axis], wanted, run_multiple));
            chunks[axis] = std::min(chunks[axis], extents[axis]);
            wanted /= chunks[axis];
            if (wanted <= 1) return;
        }
    }

    void choose_chunks(Index side, Index least) {
        for (Index axis = 0; axis < rank; ++axis) chunks[axis] = axis + 1 < column_axes_ ? extents[axis] : 1;
        for (const Track& track : tracks) {
            if (side > 1 && !track.positions && (track.packed || &track == &result()))
                lengthen_runs(track, side);
        }
        for (const Track* track : scattered()) lengthen_runs(*track, std::max<Index>(side, 1));
        Index volume = block_volume();
        for (Index axis = 0; axis < rank && 2 * volume <= least; ++axis) {
            volume /= chunks[axis];
            const Index allowed =
                least / volume >= full_row ? least / volume / full_row * full_row : least / volume;
            chunks[axis] = std::clamp(allowed, chunks[axis], extents[axis]);
            volume *= chunks[axis];
        }
    }

    void widen_rows(Index least_columns) {
        if (chunks[0] >= least_columns) return;
        chunks[0] = ceil_div(extents[0], std::max<Index>(extents[0] / least_columns, 1));
    }

    /// Runs the loop on a few rows at a time, and fetches a share of the next blocks in between.
    void run_fetching(EvalLoop loop, const void* closure, Block block, std::span<Prefetcher> next,
                      double share_per_row) const {
        constexpr Index burst = 16;  // of lines, which the processor can have on their way at once
        const Index height = std::max<Index>(burst * cache_line / (block.columns * result().size), 1);
        const auto step_operands = [&](Index count) {
            for (Rows& operand : std::span(rows, tracks.size() - 1)) operand.data += count * operand.stride;
        };
        const Index total = block.rows;
        for (Index left = total; left > 0; left -= block.rows) {
            block.rows = std::min(height, left);
            for (Prefetcher& each : next) each.fetch(share_per_row * as_double(block.rows));
            loop(closure, block);
            step_operands(block.rows);
            block.out += block.rows * block.out_stride;
        }
        step_operands(-total);
    }

    /// Where the next block of a distant operand is, if that is packed and lies in order. The loop fetches
    /// it, or packing would wait for memory while nothing is computed or stored.
    Lookahead next_block_to_pack(const Work& work, const Block& block) const {
        std::size_t k = 0;
        while (k < work.operands.size() && !(work.operands[k].distant && tracks[k].packed)) ++k;
        if (k == work.operands.size()) return {};
        const Track& track = tracks[k];
        Index cut = 0;
        while (cut + 1 < rank && chunks[cut] >= extents[cut]) ++cut;
        Index first = track.address + length(cut) * track.byte_strides[cut], span = track.size;
        for (Index axis = 0; axis < column_axes_; ++axis) {
            const Index reach = (length(axis) - 1) * track.byte_strides[axis];
            first += std::min<Index>(reach, 0);
            span += std::abs(reach);
        }
        const Index size = ceil_div(span, block.columns);
        if (size > widest_fetched_column || cut > column_axes_) return {};
        return {pointer_to(first), column_axes_ < rank ? track.byte_strides[column_axes_] : 0, size, 0};
    }

    /// Whether the rows that `block` fetches lie so that the processor's own prefetcher would lose them.
    static bool has_gaps(const Block& block) {
        return std::abs(block.ahead.stride - block.columns * block.ahead.size) >= cache_line;
    }

    /// Whether two distant operands pass over the same lines, as in a stencil. That misleads the prefetcher.
    static bool reads_neighbours(const Work& work) {
        return std::ranges::any_of(work.operands, [&](const Placed& one) {
            return one.distant && std::ranges::any_of(work.operands, [&](const Placed& other) {
                       return other.distant && other.address > one.address &&
                              other.address - one.address < machine().l2_bytes;
                   });
        });
    }

    /// Whether `block` reads and writes only long runs, unpacked, which the processor follows better alone.
    bool needs_no_fetching(const Work& work, const Block& block) const {
        return work.trusts_prefetcher && block.ahead.data && (block.rows == 1 || !has_gaps(block)) &&
               block.columns * result().size >= long_row_bytes &&
               std::ranges::none_of(tracks, &Track::packed) && !reads_neighbours(work);
    }

    void run_block(EvalLoop loop, const void* closure, const Work& work) {
        const Index row_axis = column_axes_;
        const bool has_rows = row_axis < rank;
        Block block{has_rows ? length(row_axis) : 1,          1,    rows, result().data(),
                    has_rows ? result().stride(row_axis) : 0, false};
        for (Index axis = 0; axis < row_axis; ++axis) block.columns *= length(axis);
        // A `complex<float>` may be aligned only to its parts, and then never reaches a vector's boundary.
        if (work.streaming && !result().packed && address_of(block.out) % result().size == 0) {
            const Index bytes = block.columns * result().size;
            block.streaming = bytes >= long_row_bytes ||
                              (address_of(block.out) | block.out_stride | bytes) % cache_line == 0;
        }
        block.apart = work.apart;
        const bool is_short = block.columns * result().size < least_fetched_row_bytes;
        if (work.result.distant && !result().packed && !is_short)
            block.out_lead = lead_for(store_lead, block.columns * result().size, block.out_stride);
        Rows* next = rows;
        for (const Track& track : operands()) {
            bool constant = true;
            for (Index axis = 0; axis < row_axis; ++axis) constant = constant && track.stride(axis) == 0;
            *next++ = {track.data(), has_rows ? track.stride(row_axis) : 0, constant};
        }

        Prefetcher next_blocks[most_scattered];
        std::ranges::transform(scattered(), next_blocks,
                               [&](const Track* track) { return next_block_of(*this, *track); });
        double share_per_row = 1;
        for (Index axis = row_axis; axis < rank && scattered_count_ > 0; ++axis)
            share_per_row /= as_double(length(axis));

        const Lookahead packed_ahead = scattered_count_ == 0 ? next_block_to_pack(work, block) : Lookahead{};

        Index done[max_axes + 2];
        for (Index axis = row_axis + 1; axis < rank; ++axis) done[axis] = 0;
        for (Index axis = 0; axis < rank;) {
            if (scattered_count_ == 0) {
                block.ahead = lookahead(work, block.columns);
                if (is_short && !(work.crowds_l3 && has_gaps(block))) block.ahead = {};
                if (needs_no_fetching(work, block)) {
                    block.ahead = {};
                    block.out_lead = 0;
                }
                if (!block.ahead.data) block.ahead = packed_ahead;
                loop(closure, block);
            } else {
                run_fetching(loop, closure, block, {next_blocks, scattered_count_}, share_per_row);
            }
            for (axis = row_axis + 1; axis < rank; ++axis) {
                const Index step = done[axis] + 1 < length(axis) ? 1 : -done[axis];
                done[axis] += step;
                block.out += step * result().stride(axis);
                next = rows;
                for (const Track& track : operands()) next++->data += step * track.stride(axis);
                if (step > 0) break;
            }
        }
    }

    static constexpr std::size_t most_scattered = 2;
    const Track* scattered_[most_scattered];  // distant operands that are fetched a block ahead
    std::size_t scattered_count_;
    Index column_axes_;  // that together form a row
    bool copies_;        // with no Eval loop and no buffer
};

}  // namespace

Index least_map_workspace(Index operands) {
    constexpr Index buffer_bytes = 1024;
    return Index{sizeof(MapSweep)} + cache_line + Sweep::bytes_for(operands) + (operands + 1) * buffer_bytes;
}

Index map_workspace(const Mapper& mapper, const Work& work) {
    const Index least = least_map_workspace(std::ssize(work.operands));
    const auto trial = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(least));
    Bump memory(trial.get());
    auto* const sweep = memory.take<MapSweep>(1);
    return std::max(least, sweep->prepare(mapper, work, memory, least + machine().l2_bytes / 2));
}

void run_map(const Mapper& mapper, const Work& work) {
    if (work.once && map_one_block(mapper, work)) return;
    Bump memory(work.workspace);
    auto* const sweep = memory.take<MapSweep>(1);
    if (!work.same_extents) sweep->prepare(mapper, work, memory, work.workspace_bytes);
    sweep->run(mapper, work);
}

}  // namespace weft::detail
