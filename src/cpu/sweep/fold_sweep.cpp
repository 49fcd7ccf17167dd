// Runs the Eval loops of a reduction over a box with any strides.
#include "cpu/sweep/fold_sweep.hpp"

#include <bit>
#include <limits>

#include "cpu/machine.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "cpu/sweep/one_block.hpp"
#include "cpu/sweep/stacked_rows.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {
namespace {

/// The rows far apart that are read side by side. The L1 cache has at least this many ways.
constexpr Index most_streams = 8;

/// A state that is wider than a value takes long to merge, so it gets this many times the rows.
constexpr Index more_streams_for_wide_states = 4;
/// Rows this many bytes apart are separate streams to the prefetcher.
constexpr Index far_rows = 1024;
constexpr Index most_rows_along = 256;
/// From memory, a block takes a short run from each of a few places. Nearer ones gain nothing.
constexpr Index usual_streams = 4;
constexpr Index stream_counts[] = {usual_streams, 5, 3, 6, 7, 2};  // the first that divides an axis is taken
constexpr Index stream_run_bytes = 2048;
constexpr Index least_stream_run_bytes = 1024;
constexpr Index least_stream_distance = 16 << 10;
/// The side of the largest block that is transposed in registers.
constexpr Index least_transposed_rows = 16;
/// Rows of this many elements fill whole vectors of any type.
constexpr Index full_row = 64;
constexpr Index narrowest_lane = 4;
constexpr Index widest_copied_element = 16;
constexpr Index accumulators = 4;
// In cycles.
constexpr double per_instruction = 0.4;
constexpr double addition_latency = 3;
constexpr double per_block = 60;
constexpr double per_folded_row = 12;
constexpr double per_adjacent_result = 0.1;
constexpr double per_strided_result = 2;
constexpr double per_transposed_element = 0.35;
constexpr double per_gathered_element = 1.2;

/// The reduced axes come first, and then the kept ones. A block spans one of each, or two reduced ones.
class FoldSweep : Sweep {
public:
    /// Returns the bytes that it uses, which are at most `capacity`.
    Index prepare(const Folder& folder, const Work& work, Bump memory, Index capacity) {
        take_axes(work, order_of(work), false, memory);
        values_ = operands().first(operands().size() - (folder.numbered ? 1 : 0));
        reduced_ = std::count(result().byte_strides, result().byte_strides + rank, 0);
        if (reduced_ == rank) insert_axis(rank);
        if (reduced_ == 0) insert_axis(reduced_++);

        double least = std::numeric_limits<double>::max();
        for (Index axis = 0; axis < rank; ++axis) {
            if (const double cost = cost_of_columns(folder, axis); cost < least) {
                least = cost;
                column_ = axis;
            }
        }
        row_ = row_axis_for(column_);
        for (Track& track : values_) {
            track.packed = needs_packing(track, column_);
            if (track.packed && along() && !track.positions) follow_rows_of(track);
        }
        // A search for positions pays too much for each run.
        const bool in_streams = work.reads_from_memory && !folder.numbered && arrange_streams(work);
        for (Index budget = machine().l1_bytes / 2;; budget /= 2) {
            Bump buffers = memory;
            choose_chunks(folder, budget);
            if (in_streams) shorten_runs(folder);
            for (Track& track : values_) {
                if (track.packed) give_buffer(track, column_, 1, buffers);
            }
            blocks_ = 1;
            for (Index axis = 0; axis < reduced_; ++axis) blocks_ *= ceil_div(extents[axis], chunks[axis]);
            level_bytes_ = round_up(chunks[along() ? row_ : column_] * folder.loops.state_size, cache_line);
            const Index levels = 1 + static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(blocks_)));
            levels_ = buffers.take(levels * level_bytes_);
            if (buffers.used() <= capacity) return buffers.used();
        }
    }

    void run(const Folder& folder, const Work& work) {
        start(work);
        const Index stride = result().byte_strides[kept()];
        const bool finishes = folder.loops.finish && !work.partial;
        const bool is_adjacent = stride == result().size;
        const bool skips_states = finishes && folder.loops.across_to_results && !along() && !stacks() &&
                                  blocks_ == 1 && is_adjacent;
        const bool in_place =
            blocks_ == 1 && !merges_rows() &&
            (finishes ? is_adjacent && stride == folder.loops.state_size : along() || is_adjacent);
        const CopyKernel copy = kernels().copy(std::min<Index>(result().size, widest_copied_element));
        do {
            const Index count = length(kept());
            if (skips_states) {
                folder.loops.across_to_results(&folder.divisor,
                                               block_to(folder, pointer_to(result().address), stride));
                continue;
            }
            if (in_place) {
                run_block(folder, work, pointer_to(result().address), stride);
                if (finishes) folder.finish(pointer_to(result().address), count);
                continue;
            }
            fold_blocks(folder, work, count);
            if (finishes) folder.finish(levels_, count);
            if (result().size <= widest_copied_element) {
                copy({pointer_to(result().address), 0, stride}, {levels_, 0, result().size}, 1, count);
                continue;
            }
            for (Index k = 0; k < count; ++k) {
                std::copy_n(levels_ + k * result().size, result().size,
                            pointer_to(result().address + k * stride));
            }
        } while (advance(reduced_, rank));
    }

private:
    bool along() const { return column_ < reduced_; }
    Index kept() const { return !along() ? column_ : merges_rows() ? reduced_ : row_; }
    bool stacks() const { return stacked_ > 1 && chunks[column_] == extents[column_]; }
    bool merges_rows() const { return along() && row_ < reduced_; }
    Index row_axis_for(Index column) const { return column < reduced_ ? reduced_ : 0; }

    /// An operand that is contiguous along another reduced axis is packed by transposing, if a block spans
    /// that.
    void follow_rows_of(const Track& track) {
        for (Index axis = 0; axis < reduced_ && track.byte_strides[row_] != track.size; ++axis) {
            if (track.byte_strides[axis] == track.size && extents[axis] >= least_transposed_rows) row_ = axis;
        }
    }

    /// Makes the rows of a block lie far apart in the distant operand. False if they cannot.
    bool arrange_streams(const Work& work) {
        if (!along() || std::ranges::any_of(values_, &Track::packed)) return false;
        const Track& distant =
            tracks.data()[std::ranges::find_if(work.operands, &Placed::distant) - work.operands.begin()];
        if (extents[column_] * distant.byte_strides[column_] < least_stream_run_bytes) return false;
        if (extents[row_] > 1 && std::abs(distant.byte_strides[row_]) >= least_stream_distance) return true;
        const Index axis = extents[row_] > 1 ? row_ : column_;
        const Index span = extents[axis] * std::abs(distant.byte_strides[axis]);
        for (const Index count : stream_counts) {
            if (extents[axis] % count != 0 || span / count < least_stream_distance) continue;
            split_axis(axis, count);
            if (axis < reduced_) ++reduced_;
            row_ = axis + 1;
            return true;
        }
        return false;
    }

    void shorten_runs(const Folder& folder) {
        if (extents[row_] > most_streams) chunks[row_] = std::min(chunks[row_], usual_streams);
        chunks[column_] = std::min(
            chunks[column_], even_piece(extents[column_], stream_run_bytes / folder.value_size, full_row));
    }

    /// Within each kind, the order in which the largest operand lies in memory.
    static PerAxis order_of(const Work& work) {
        const Index rank = work.extents.size();
        PerAxis keys(rank, 0);
        Index largest = 0;
        for (const Placed& operand : work.operands) {
            Index volume = operand.positions ? 0 : 1;
            for (Index axis = 0; axis < rank; ++axis)
                volume *= operand.byte_strides[axis] != 0 ? work.extents[axis] : 1;
            if (volume <= largest) continue;
            largest = volume;
            for (Index axis = 0; axis < rank; ++axis) {
                keys[axis] = operand.byte_strides[axis] != 0 ? operand.byte_strides[axis]
                                                             : std::numeric_limits<Index>::max();
            }
        }
        const PerAxis sorted = axes_by(work.extents, keys.begin());
        PerAxis order;
        for (const bool reduced : {true, false}) {
            for (const Index axis : sorted) {
                if ((work.result.byte_strides[axis] == 0) == reduced) order.push_back(axis);
            }
        }
        return order;
    }

    static bool needs_packing(const Track& track, Index column) {
        return track.positions ||
               (track.byte_strides[column] != 0 && track.byte_strides[column] != track.size);
    }

    Index stacked_for(const Folder& folder, Index column) const {
        return rows_to_stack(folder, values_, column, column < reduced_ ? 0 : extents[0], extents[column]);
    }

    /// Cycles for one element, if the vectors run along `column`.
    double cost_of_columns(const Folder& folder, Index column) const {
        const Index row = row_axis_for(column);
        const Index lanes = std::max<Index>(machine().vector_bytes / folder.value_size, 1);
        const Index width = extents[column] * stacked_for(folder, column);
        const double columns = as_double(width);
        const double height = as_double(std::min(extents[row], longest_run));
        // With few vectors in a row, each waits for the one before.
        const double step =
            std::max(per_instruction * folder.cost, width < accumulators * lanes ? addition_latency : 0.0);
        double cost = step * as_double(ceil_div(width, lanes)) / columns + per_block / (columns * height);
        cost += column < reduced_ ? per_folded_row / columns
                                  : (result().byte_strides[column] == result().size ? per_adjacent_result
                                                                                    : per_strided_result) /
                                        height;
        for (const Track& track : values_) {
            if (!needs_packing(track, column)) continue;
            double share = track.byte_strides[row] == 0 ? 1 / height : 1;
            if (extents[column] * extents[row] * track.size <= machine().l1_bytes / 2) {
                bool moves = false;
                double blocks = 1;
                for (Index axis = 0; axis < rank; ++axis) {
                    if (axis == column || axis == row) continue;
                    moves = moves || track.byte_strides[axis] != 0;
                    blocks *= as_double(extents[axis]);
                }
                if (!moves) share /= blocks;
            }
            cost += share * (track.byte_strides[row] == track.size || track.positions ? per_transposed_element
                                                                                      : per_gathered_element);
        }
        return cost;
    }

    void choose_chunks(const Folder& folder, Index budget) {
        const Index lanes =
            std::max<Index>(machine().vector_bytes / std::max<Index>(folder.value_size, narrowest_lane), 1);
        const Index states = std::max<Index>(budget / 2 / folder.loops.state_size, 1);
        Index height = along() ? std::min<Index>(states, most_rows_along) : longest_run;
        Index width = along() ? longest_run * 2 * lanes : states;
        Index packed_bytes = 0;
        for (const Track& track : values_) {
            if (track.packed) packed_bytes += track.size;
            const bool far_apart =
                std::abs(track.byte_strides[row_]) > far_rows && track.byte_strides[column_] != 0;
            if (!along() && !track.packed && far_apart) {
                height = folder.loops.state_size > folder.value_size
                             ? more_streams_for_wide_states * most_streams
                             : most_streams;
            }
        }
        height = std::min(height, extents[row_]);
        if (packed_bytes > 0) {
            const Index elements = std::max<Index>(budget / packed_bytes, 1);
            height = std::clamp<Index>(elements / std::min<Index>(extents[column_], full_row), 1, height);
            width = std::min(width, elements / height);
        }
        std::fill_n(chunks, rank, 1);
        chunks[row_] = height;
        chunks[column_] = std::min(extents[column_], width >= full_row ? width / full_row * full_row : width);
        stacked_ = stacked_for(folder, column_);
        if (stacks()) chunks[row_] = even_piece(extents[row_], longest_run * stacked_, stacked_);
    }

    /// Packs what the current block needs.
    FoldBlock block_to(const Folder& folder, std::byte* out, Index out_stride) {
        Rows* next = rows;
        for (Track& track : values_) {
            if (track.packed) pack(track);
            *next++ = {track.data(), track.stride(row_), track.stride(column_) == 0};
        }
        FoldBlock block{{length(row_), length(column_), rows, out, out_stride, false}, 0, 0, 0};
        if (folder.numbered) {
            const Track& positions = operands().back();
            block.position = positions.address;
            block.row_step = positions.byte_strides[row_];
            block.column_step = positions.byte_strides[column_];
        }
        return block;
    }

    void run_block(const Folder& folder, const Work& work, std::byte* out, Index out_stride) {
        FoldBlock block = block_to(folder, out, out_stride);
        if (stacks()) return fold_stacked(folder, values_, stacked_, rows, block);
        if (along()) block.ahead = lookahead(work, block.columns);
        // From memory, a sum that fetches ahead takes Zen 3 a third longer. Zen 5 gains from it.
        if (block.ahead.lead == fetching_lead && machine().is_early_zen) block.ahead = {};
        (along() ? folder.loops.along : folder.loops.across)(folder.closure, block);
    }

    static void merge_into_first(const Folder& folder, std::byte* states, Index count) {
        while (count > 1) {
            const Index half = count / 2;
            count -= half;
            folder.merge(states, states + count * folder.loops.state_size, half);
        }
    }

    /// Leaves the states of all the reduced blocks in the first level. Levels merge like the digits
    /// of a binary counter, so that the tree depends on the extents alone.
    void fold_blocks(const Folder& folder, const Work& work, Index count) {
        std::byte* top = levels_;
        std::uint64_t done = 0;
        for (bool more = true; more; top += level_bytes_) {
            run_block(folder, work, top, folder.loops.state_size);
            if (merges_rows()) merge_into_first(folder, top, length(row_));
            if (folder.decisive && std::count(top, top + count, *folder.decisive) == count) {
                std::fill_n(levels_, count, *folder.decisive);
                return rewind(0, reduced_);
            }
            more = advance(0, reduced_);
            for (int carries = std::countr_one(done++); top != levels_ && (carries > 0 || !more); --carries) {
                folder.merge(top - level_bytes_, top, count);
                top -= level_bytes_;
            }
        }
    }

    std::span<Track> values_;
    Index reduced_;
    Index column_;
    Index row_;
    Index stacked_;  // rows that go side by side
    Index blocks_;   // that go into each result
    std::byte* levels_;
    Index level_bytes_;
};

Index least_fold_workspace(const Work& work) {
    constexpr Index levels = 64;
    const Index operands = std::ssize(work.operands);
    return Index{sizeof(FoldSweep)} + Sweep::bytes_for(operands) + (operands + levels + 2) * cache_line;
}

void fold_nothing(const Folder& folder, const Work& work) {
    Bump memory(work.workspace);
    std::byte* const state = memory.take(folder.loops.state_size);
    Rows* const rows = memory.take<Rows>(std::ssize(work.operands));
    std::fill_n(rows, work.operands.size(), Rows{state, 0, false});
    folder.loops.along(folder.closure, {1, 0, rows, state, 0, false});
    folder.finish(state, 1);
    PerAxis kept = work.extents;
    for (Index axis = 0; axis < kept.size(); ++axis)
        kept[axis] = work.result.byte_strides[axis] == 0 ? 1 : kept[axis];
    copy_box(kept, work.result, {address_of(state), PerAxis(kept.size(), 0).begin(), work.result.size});
}

}  // namespace

Index fold_workspace(const Folder& folder, const Work& work) {
    const Index least = least_fold_workspace(work);
    if (work.extents.contains(0)) return least;
    const auto trial = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(least));
    Bump memory(trial.get());
    auto* const sweep = memory.take<FoldSweep>(1);
    return std::max(least, sweep->prepare(folder, work, memory, least + machine().l2_bytes / 2));
}

void run_fold(const Folder& folder, const Work& work) {
    if (work.extents.contains(0)) return fold_nothing(folder, work);
    if (work.once && fold_one_block(folder, work)) return;
    Bump memory(work.workspace);
    auto* const sweep = memory.take<FoldSweep>(1);
    if (!work.same_extents) sweep->prepare(folder, work, memory, work.workspace_bytes);
    sweep->run(folder, work);
}

}  // namespace weft::detail
