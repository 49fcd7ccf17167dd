// Chooses the two axes that each block of a reduction spans.
#include "cpu/sweep/fold_axes.hpp"

#include <limits>

#include "cpu/machine.hpp"
#include "cpu/sweep/stacked_rows.hpp"

namespace weft::detail {
namespace {

/// The side of the largest block that is transposed in registers.
constexpr Index least_transposed_rows = 16;
constexpr Index accumulators = 4;
constexpr double most_overlapped_rows = 16;
// In cycles.
constexpr double per_instruction = 0.4;
constexpr double addition_latency = 3;
constexpr double per_block = 60;
constexpr double per_batched_block = 20;
constexpr double per_folded_row = 12;
constexpr double per_short_row = 2.5;
constexpr double per_lane_of_wide_state = 1;  // as of a variance, which folds the lanes of three sums
constexpr double per_adjacent_result = 0.1;
constexpr double per_strided_result = 2;
constexpr double per_transposed_element = 0.35;
constexpr double per_transposed_wide_element = 0.6;
constexpr double per_gathered_element = 1.2;
/// Packing from memory overlaps with no arithmetic.
constexpr double per_awaited_element = 0.45;

/// Within each kind, the order in which the largest operand lies in memory.
PerAxis order_of(const Work& work) {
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

bool needs_packing(const Track& track, Index column) {
    return track.positions || (track.byte_strides[column] != 0 && track.byte_strides[column] != track.size);
}

}  // namespace

void FoldAxes::arrange(const Folder& folder, const Work& work, Bump& memory) {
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
}

Index FoldAxes::stacked_for(const Folder& folder, Index column) const {
    return rows_to_stack(folder, values_, column, column < reduced_ ? 0 : extents[0], extents[column]);
}

bool FoldAxes::can_batch(const Folder& folder, Index column) const {
    const auto is_packed = [&](const Track& track) { return needs_packing(track, column); };
    return reduced_ == 1 && column == 1 && rank > 2 && extents[0] <= longest_run && !folder.numbered &&
           result().byte_strides[column] == folder.loops.state_size &&
           std::ranges::none_of(values_, is_packed);
}

/// The block's other axis: a reduced one if `column` is kept, and else a kept one. If there is only one
/// result, it is a second reduced axis, so that a block still has several rows.
Index FoldAxes::row_axis_for(Index column) const {
    if (column >= reduced_) return 0;
    if (extents[reduced_] > 1 || reduced_ == 1) return reduced_;
    return column == 0 ? 1 : 0;
}

/// An operand that is contiguous along another reduced axis is packed by transposing, if a block spans
/// that.
void FoldAxes::follow_rows_of(const Track& track) {
    for (Index axis = 0; axis < reduced_ && track.byte_strides[row_] != track.size; ++axis) {
        if (track.byte_strides[axis] == track.size && extents[axis] >= least_transposed_rows) row_ = axis;
    }
}

/// Cycles for one element.
double FoldAxes::cost_of_packing(const Track& track, Index row) {
    if (track.positions) return per_transposed_element;
    const double transposing =
        track.size > narrowest_lane ? per_transposed_wide_element : per_transposed_element;
    return (track.byte_strides[row] == track.size ? transposing : per_gathered_element) +
           (track.uncached ? per_awaited_element : 0);
}

/// Cycles for one element, if the vectors run along `column`.
double FoldAxes::cost_of_columns(const Folder& folder, Index column) const {
    const Index row = row_axis_for(column);
    const Index lanes = std::max<Index>(machine().vector_bytes / folder.value_size, 1);
    const Index width = extents[column] * stacked_for(folder, column);
    const double columns = as_double(width);
    const double height = as_double(std::min(extents[row], longest_run));
    const bool is_batched = width == extents[column] && can_batch(folder, column);
    const bool is_short =
        folder.loops.suits_short_rows && column < reduced_ && width <= short_fold_vectors * lanes;
    // With few vectors in a row, each waits for the one before, unless the processor overlaps short blocks.
    const bool waits =
        width < accumulators * lanes && !is_short && !(is_batched && height <= most_overlapped_rows);
    const double step = std::max(per_instruction * folder.cost, waits ? addition_latency : 0.0);
    const bool folds_several_sums = folder.has_wide_state() && !folder.numbered;
    const double per_row = (is_short ? per_short_row : per_folded_row) +
                           (folds_several_sums ? per_lane_of_wide_state * as_double(lanes) : 0);
    double cost = step * as_double(ceil_div(width, lanes)) / columns +
                  (is_batched ? per_batched_block : per_block) / (columns * height);
    cost += column < reduced_ ? per_row / columns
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
        cost += share * cost_of_packing(track, row);
    }
    return cost;
}

}  // namespace weft::detail
