// Runs an Eval loop that stores its values, over a box with any strides.
#include "cpu/sweep/map_sweep.hpp"

#include "cpu/machine.hpp"
#include "cpu/sweep/map_blocks.hpp"
#include "cpu/sweep/one_block.hpp"
#include "cpu/sweep/prefetcher.hpp"

namespace weft::detail {
namespace {

/// For a shorter row, starting a burst of fetches costs more than it saves.
constexpr Index least_fetched_row_bytes = 512;

/// A store waits for its line to be read, so that is fetched this far ahead, into the L1 cache.
constexpr Index store_lead = 2048;

/// A packed operand whose columns are further apart would come in longer bursts than the processor can
/// follow.
constexpr Index widest_fetched_column = 32;

class MapSweep : MapBlocks {
public:
    using MapBlocks::prepare;

    void run(const Mapper& mapper, const Work& work) {
        start(work);
        do {
            if (copies_) {
                copy_block(result(), tracks[0], false);
                continue;
            }
            if (in_result_) in_result_->use_buffer(pointer_to(result().address));
            for (Track& track : operands()) {
                if (track.packed) pack(track);
            }
            const Index height = block_height();
            run_block(mapper, work, height);
            if (stacks_) move(column_axes_ - 1, (height - 1) * chunks[column_axes_ - 1]);
            if (result().packed) copy_block(result(), result(), true);
        } while (advance(0, rank));
    }

private:
    Index block_height() const {
        const Index last = column_axes_ - 1;
        if (stacks_) return std::max<Index>((extents[last] - index[last]) / chunks[last], 1);
        return column_axes_ < rank ? length(column_axes_) : 1;
    }

    /// Runs the loop on a few rows at a time, and fetches a share of the next blocks in between.
    void run_fetching(const Mapper& mapper, Block block, std::span<Prefetcher> next,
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
            mapper.loop(mapper.closure, block);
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
    /// In place, fetching is a quarter faster.
    bool needs_no_fetching(const Work& work, const Block& block) const {
        return work.trusts_prefetcher && work.apart && block.ahead.data &&
               (block.rows == 1 || !has_gaps(block)) && block.columns * result().size >= long_row_bytes &&
               (stacks_ || std::ranges::none_of(tracks, &Track::packed)) && !reads_neighbours(work);
    }

    void run_block(const Mapper& mapper, const Work& work, Index height) {
        const Index row_axis = column_axes_;
        const bool has_rows = row_axis < rank;
        Block block{height, 1, rows, result().data(), has_rows ? result().stride(row_axis) : 0, false};
        for (Index axis = 0; axis < row_axis; ++axis) block.columns *= length(axis);
        // A `complex<float>` may be aligned only to its parts, and then never reaches a vector's boundary.
        if (work.streaming && !result().packed && address_of(block.out) % result().size == 0) {
            const Index bytes = block.columns * result().size;
            block.streaming = bytes >= long_row_bytes ||
                              (address_of(block.out) | block.out_stride | bytes) % cache_line == 0;
        }
        block.apart = work.apart && !in_result_;
        const bool is_short = block.columns * result().size < least_fetched_row_bytes;
        // With nothing else to wait for, fetching takes Zen 5 a fifth longer, unless it only fills.
        const bool only_writes =
            machine().is_late_zen && !mapper.copies && std::ranges::none_of(work.operands, &Placed::distant);
        if (work.result.distant && !result().packed && !is_short && !only_writes)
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
                mapper.loop(mapper.closure, block);
            } else {
                run_fetching(mapper, block, {next_blocks, scattered_count_}, share_per_row);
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
