// Runs the Eval loops of a reduction over a box with any strides.
#include "cpu/sweep/fold_sweep.hpp"

#include <bit>
#include <cstring>

#include "cpu/machine.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "cpu/sweep/fold_axes.hpp"
#include "cpu/sweep/one_block.hpp"
#include "cpu/sweep/stacked_rows.hpp"

namespace weft::detail {
namespace {

/// The rows far apart that are read side by side. The L1 cache has at least this many ways.
constexpr Index most_streams = 8;

/// A state that is wider than a value takes long to merge, so it gets this many times the rows.
constexpr Index more_streams_for_wide_states = 4;
/// Rows this many bytes apart are separate streams to the prefetcher.
constexpr Index far_rows = 1024;
constexpr Index most_rows_along = 256;
/// On rows this long, the processor's own prefetcher keeps ahead.
constexpr Index long_row_bytes = 4096;
/// From memory, a block takes a short run from each of a few places. Nearer ones gain nothing.
constexpr Index usual_streams = 4;
constexpr Index stream_counts[] = {usual_streams, 5, 3, 6, 7, 2};  // the first that divides an axis is taken
constexpr Index stream_run_bytes = 2048;
constexpr Index least_stream_run_bytes = 1024;
constexpr Index least_stream_distance = 16 << 10;
/// Rows of this many elements fill whole vectors of any type.
constexpr Index full_row = 64;
constexpr Index widest_copied_element = 16;

bool are_all(const std::byte* truths, Index count, std::byte truth) {
    return std::memchr(truths, truth == std::byte{} ? 1 : 0, static_cast<std::size_t>(count)) == nullptr;
}

class FoldSweep : FoldAxes {
public:
    /// Returns the bytes that it uses, which are at most `capacity`.
    Index prepare(const Folder& folder, const Work& work, Bump memory, Index capacity) {
        arrange(folder, work, memory);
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
            const Index states = along() ? chunks[row_] * ceil_div(chunks[column_], run_) : chunks[column_];
            level_bytes_ = round_up(states * folder.loops.state_size, cache_line);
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
            blocks_ == 1 && !merges_rows() && !cuts_row() &&
            (finishes ? is_adjacent && stride == folder.loops.state_size : along() || is_adjacent);
        if (in_place && runs_in_batches(folder)) return run_batches(folder, finishes);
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
    bool stacks() const { return stacked_ > 1 && chunks[column_] == extents[column_]; }
    bool cuts_row() const { return along() && chunks[column_] > run_; }

    bool runs_in_batches(const Folder& folder) const {
        return can_batch(folder, column_) && chunks[column_] == extents[column_] && !stacks();
    }

    /// Goes through the blocks along the next axis with little but the calls of their loop.
    void run_batches(const Folder& folder, bool finishes) {
        const Index axis = column_ + 1, count = extents[axis], step = result().byte_strides[axis];
        const bool is_one_run = step == extents[column_] * result().size;
        const EvalLoop across = folder.loops.across;
        do {
            std::byte* const first = pointer_to(result().address);
            FoldBlock block = block_to(folder, first, result().size);
            for (Index left = count; left > 0; --left, block.out += step) {
                across(folder.closure, block);
                if (finishes && !is_one_run) folder.finish(block.out, block.columns);
                for (std::size_t k = 0; k < values_.size(); ++k)
                    rows[k].data += values_[k].byte_strides[axis];
            }
            if (finishes && is_one_run) folder.finish(first, count * block.columns);
        } while (advance(axis + 1, rank));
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
            if (axis < column_) ++column_;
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
                height = folder.has_wide_state() ? more_streams_for_wide_states * most_streams : most_streams;
            }
        }
        // `any_of` and `all_of` can end only between blocks, so theirs stay as small as one run.
        if (folder.decisive && merges_rows() && packed_bytes == 0)
            height = std::clamp<Index>(width / extents[column_], 1, height);
        height = std::min(height, extents[row_]);
        if (packed_bytes > 0) {
            const Index elements = std::max<Index>(budget / packed_bytes, 1);
            height = std::clamp<Index>(elements / std::min<Index>(extents[column_], full_row), 1, height);
            width = std::min(width, elements / height);
        }
        std::fill_n(chunks, rank, 1);
        chunks[row_] = height;
        chunks[column_] = std::min(extents[column_], width >= full_row ? width / full_row * full_row : width);
        run_ = chunks[column_];
        if (along() && extents[row_] == 1 && packed_bytes == 0 && !folder.numbered && !folder.decisive)
            chunks[column_] = std::min(extents[column_], run_ * std::min(states, most_rows_along));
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
        if (!along()) return folder.loops.across(folder.closure, block);
        if (block.columns > run_) return fold_in_runs(folder, work, block);
        fold_along(folder, work, block);
    }

    /// From memory, a sum that fetches ahead takes Zen 3 a third longer. Later ones, as measured on Zen 5,
    /// lose as much around the size of the L3 cache, but only if every operand has long, adjacent rows.
    bool is_slowed_by_fetching(const Work& work, const Block& block) const {
        if (machine().is_early_zen) return true;
        if (!work.trusts_prefetcher) return false;
        return std::ranges::all_of(std::span(rows, values_.size()), [&](const Rows& operand) {
            const Index gap = operand.stride - block.columns * block.ahead.size;
            return gap >= 0 && gap < cache_line && operand.stride >= long_row_bytes;
        });
    }

    void fold_along(const Folder& folder, const Work& work, FoldBlock& block) const {
        block.ahead = lookahead(work, block.columns);
        if (block.ahead.lead == fetching_lead && is_slowed_by_fetching(work, block)) block.ahead = {};
        folder.loops.along(folder.closure, block);
    }

    /// Folds the runs of one long row as the rows of one block, and merges their states.
    void fold_in_runs(const Folder& folder, const Work& work, FoldBlock block) const {
        std::byte* const states = block.out;
        const Index whole = block.columns / run_, rest = block.columns % run_;
        for (std::size_t k = 0; k < values_.size(); ++k) rows[k].stride = run_ * values_[k].stride(column_);
        block.rows = whole;
        block.columns = run_;
        fold_along(folder, work, block);
        if (rest > 0) {
            for (Rows& operand : std::span(rows, values_.size())) operand.data += whole * operand.stride;
            block.rows = 1;
            block.columns = rest;
            block.out += whole * block.out_stride;
            fold_along(folder, work, block);
        }
        merge_into_first(folder, states, whole + (rest > 0 ? 1 : 0));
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
            if (folder.decisive && are_all(top, count, *folder.decisive)) {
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

    Index run_;      // the columns that go into one state, along a row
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
