// Reduces small windows, whose rows are too short for the blocks of a fold, by a list of their taps.
#include "cpu/sweep/window_sweep.hpp"

#include <weft/functions/functions.hpp>

#include "core/element_dispatch.hpp"

namespace weft::detail {
namespace {

/// With fewer results in a row, most lanes would be idle.
constexpr Index least_columns = 4;
/// A longer run is folded as fast along its taps.
constexpr Index most_taps_in_run = 32;
/// Of each buffer: for weights that are strided along the columns, for totals, and for those converted.
constexpr Index buffer_bytes = 16 << 10;
/// A block that is transposed has at least so many columns, and at most so many.
constexpr Index least_transposed_columns = 16;
constexpr Index most_transposed_columns = 128;
static_assert(least_transposed_columns * most_transposed_columns * Index{sizeof(double)} <= buffer_bytes);

/// Whether the reduced axes of `operand` are one run, which a fold takes in one block.
bool is_one_run(const Placed& operand, const PerAxis& extents, Index first) {
    Index run = 0;
    for (Index axis = extents.size(); axis-- > first;) {
        if (extents[axis] == 1) continue;
        if (run != 0 && operand.byte_strides[axis] != run) return false;
        run = operand.byte_strides[axis] * extents[axis];
    }
    return true;
}

double taps_of(const Stage& stage) { return volume(stage.extents.part(stage.rank, stage.extents.size())); }

/// Whether windows of a few taps start at every other element of long rows, which a fold would transpose.
bool steps_by_two(const Stage& stage, const Work& work) {
    const Index last = stage.rank - 1;
    return last >= 0 && work.extents[last] >= least_transposed_columns &&
           taps_of(stage) <= most_taps_in_run &&
           std::ranges::any_of(work.operands, [&](const Placed& operand) {
               return operand.byte_strides[last] == 2 * operand.size;
           });
}

/// Integers of one size wrap alike.
bool are_stored_alike(ElementType a, ElementType b) {
    return size_of(a) == size_of(b) && is_floating(a) == is_floating(b);
}

class WindowSweep {
public:
    WindowSweep(const Stage& stage, WindowFold fold, const Folder& folder, const Work& work)
        : stage_(stage),
          folder_(folder),
          work_(work),
          kernel_(kernels().windows(stage.inputs[0].source.type, fold)),
          kept_(work.extents.part(0, stage.rank)),
          operands_(fold == WindowFold::dot ? 2 : 1),
          converts_(fold <= WindowFold::maximum && !are_stored_alike(kernel_.total, stage.type)) {}

    /// False if the kernel does not suit this box.
    bool choose_axes() {
        const PerAxis order = axes_by(kept_, work_.result.byte_strides);
        if (!kernel_.reduce || order.empty() || work_.result.byte_strides[order[0]] != stage_.size)
            return false;
        column_ = order[0];
        row_ = order.size() > 1 ? order[1] : column_;
        const bool has_buffers = work_.workspace_bytes >= 2 * buffer_bytes;
        if (operands_ == 1 && has_buffers) follow_values(order);
        const Placed& values = work_.operands[0];
        return kept_[column_] >= std::max(least_columns, kernel_.least_adjacent_columns) &&
               (kernel_.least_adjacent_columns == 0 || values.byte_strides[column_] == values.size) &&
               (has_buffers || !converts_);
    }

    void run() {
        // The kernel lets only its first operand have any step.
        const Placed& given = work_.operands[0];
        const std::size_t first =
            operands_ == 2 && (given.byte_strides[column_] == 0 || given.byte_strides[row_] == 0) ? 1 : 0;
        WindowBlock block{row_ == column_ ? 1 : kept_[row_], kept_[column_], list_taps(), {}, {}};
        const bool packs = operands_ == 2 && is_worth_packing(work_.operands[1 - first], block);
        const PerAxis outer = with_entry(with_entry(kept_, row_, 1), column_, 1);
        PerAxis index(kept_.size(), 0);
        do {
            const auto plane = [&](const Placed& array) {
                return Plane{pointer_to(array.at(index)), array.byte_strides[row_],
                             array.byte_strides[column_]};
            };
            for (std::size_t k = 0; k < operands_; ++k)
                block.operands[k ^ first] = {plane(work_.operands[k]), offsets_[k]};
            if (packs) pack_weights(block);
            block.out = plane(work_.result);
            if (converts_ || transposes_) {
                reduce_through_buffers(block);
            } else {
                kernel_.reduce(block);
                divide(block.out, block.rows, block.columns);
            }
        } while (advance(index, outer));
    }

private:
    /// If the values are adjacent only along another axis than the results, the vectors run along that.
    void follow_values(const PerAxis& order) {
        const Placed& values = work_.operands[0];
        if (std::abs(values.byte_strides[column_]) <= 2 * values.size) return;
        const auto* const adjacent = std::ranges::find_if(order, [&](Index axis) {
            return values.byte_strides[axis] == values.size && kept_[axis] >= least_transposed_columns;
        });
        transposes_ = adjacent != order.end();
        if (transposes_) row_ = std::exchange(column_, *adjacent);
    }

    /// Returns how many there are.
    Index list_taps() {
        const PerAxis window = work_.extents.part(stage_.rank, work_.extents.size());
        PerAxis tap(window.size(), 0);
        Index count = 0;
        do {
            for (std::size_t k = 0; k < operands_; ++k)
                offsets_[k][count] = offset_by(tap, work_.operands[k].byte_strides + stage_.rank);
            ++count;
        } while (advance(tap, window));
        return count;
    }

    bool is_worth_packing(const Placed& weights, const WindowBlock& block) const {
        const Index step = weights.byte_strides[column_];
        return weights.byte_strides[row_] == 0 && step != 0 && step != stage_.size &&
               block.taps * block.columns * stage_.size <= std::min(buffer_bytes, work_.workspace_bytes);
    }

    void pack_weights(WindowBlock& block) {
        const auto [from, offsets] = block.operands[1];
        for (Index k = 0; k < block.taps && from.data != packed_from_; ++k) {
            packed_offsets_[k] = k * block.columns * stage_.size;
            kernels().copy(stage_.size)({work_.workspace + packed_offsets_[k], 0, stage_.size},
                                        {from.data + offsets[k], 0, from.column_stride}, 1, block.columns);
        }
        packed_from_ = from.data;
        block.operands[1] = {{work_.workspace, 0, stage_.size}, packed_offsets_};
    }

    void divide(const Plane& results, Index rows, Index columns) const {
        for (Index row = 0; row < rows && folder_.divisor != 1; ++row)
            folder_.finish(results.at<std::byte>(row, 0), columns);
    }

    /// The last piece of a row goes over some columns again, so that none is too short for the kernel.
    void reduce_through_buffers(const WindowBlock& whole) const {
        const Index elements = buffer_bytes / std::max(stage_.size, size_of(kernel_.total));
        const Index width = ceil_div(
            whole.columns, ceil_div(whole.columns, transposes_ ? most_transposed_columns : elements));
        Index height = elements / width;
        if (transposes_) height -= height % least_transposed_columns;
        const Plane values = whole.operands[0].first_taps;
        WindowBlock piece = whole;
        piece.columns = width;
        for (Index next = 0; next < whole.columns; next += width) {
            const Index column = std::min(next, whole.columns - width);
            for (Index row = 0; row < whole.rows; row += height) {
                piece.rows = std::min(height, whole.rows - row);
                piece.operands[0].first_taps.data = values.at<std::byte>(row, column);
                reduce_piece(piece, {whole.out.at<std::byte>(row, column), whole.out.row_stride,
                                     whole.out.column_stride});
            }
        }
    }

    void reduce_piece(WindowBlock piece, const Plane& out) const {
        const auto buffer = [&](Index number, Index size) {
            return Plane{work_.workspace + number * buffer_bytes, piece.columns * size, size};
        };
        const Plane results = transposes_ ? buffer(0, stage_.size) : out;
        piece.out = converts_ ? buffer(1, size_of(kernel_.total)) : results;
        kernel_.reduce(piece);
        if (converts_) {
            const Rows totals{piece.out.data, piece.out.row_stride, false};
            function_loop(conversion_to(stage_.type), kernel_.total)(
                nullptr, {piece.rows, piece.columns, &totals, results.data, results.row_stride, false});
        }
        divide(results, piece.rows, piece.columns);
        if (!transposes_) return;
        kernels().copy(stage_.size)({out.data, out.column_stride, out.row_stride},
                                    {results.data, results.column_stride, results.row_stride}, piece.columns,
                                    piece.rows);
    }

    const Stage& stage_;
    const Folder& folder_;
    const Work& work_;
    WindowKernel kernel_;
    PerAxis kept_;
    std::size_t operands_;
    bool converts_;  // the kernel's totals to the type of the result
    bool transposes_ = false;
    Index column_ = 0, row_ = 0;
    Index offsets_[2][most_taps], packed_offsets_[most_taps];
    const std::byte* packed_from_ = nullptr;
};

}  // namespace

Index window_workspace(const Stage& stage) {
    return stage.extents.size() >= stage.rank + 2 && taps_of(stage) <= most_taps ? 2 * buffer_bytes : 0;
}

bool fold_windows(const Stage& stage, WindowFold fold, const Folder& folder, const Work& work) {
    const Index rank = stage.extents.size();
    if (rank == stage.rank || taps_of(stage) > most_taps || stage.extents.contains(0) || work.partial ||
        work.operands[0].positions ||
        work.extents.part(stage.rank, rank) != stage.extents.part(stage.rank, rank) ||
        (is_one_run(work.operands[0], work.extents, stage.rank) && !steps_by_two(stage, work)))
        return false;
    WindowSweep sweep(stage, fold, folder, work);
    if (!sweep.choose_axes()) return false;
    sweep.run();
    return true;
}

}  // namespace weft::detail
