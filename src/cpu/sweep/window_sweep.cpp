// Reduces small windows, whose rows are too short for the blocks of a fold, by a list of their taps.
#include "cpu/sweep/window_sweep.hpp"

namespace weft::detail {
namespace {

constexpr Index most_taps = 64;
/// With fewer results in a row, most lanes would be idle.
constexpr Index least_columns = 4;
/// Weights that are strided along the columns are packed, if they take no more.
constexpr Index most_packed_weight_bytes = 16 << 10;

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

}  // namespace

Index packed_weight_bytes(const Stage& stage) {
    const bool has_window = stage.extents.size() >= stage.rank + 2 &&
                            volume(stage.extents.part(stage.rank, stage.extents.size())) <= most_taps;
    return has_window ? most_packed_weight_bytes : 0;
}

bool fold_windows(const Stage& stage, WindowFold fold, const Folder& folder, const Work& work) {
    if (work.extents.size() < stage.rank + 2 || work.partial || work.operands[0].positions) return false;
    const PerAxis kept = work.extents.part(0, stage.rank),
                  window = work.extents.part(stage.rank, work.extents.size());
    const PerAxis order = axes_by(kept, work.result.byte_strides);
    const WindowLoop loop = kernels().windows(stage.inputs[0].source.type, fold);
    if (!loop || volume(window) > most_taps || window.contains(0) ||
        window != stage.extents.part(stage.rank, work.extents.size()) || order.empty() ||
        kept[order[0]] < least_columns || work.result.byte_strides[order[0]] != stage.size ||
        is_one_run(work.operands[0], work.extents, stage.rank))
        return false;

    const Index column = order[0], row = order.size() > 1 ? order[1] : column;
    const std::size_t operands = fold == WindowFold::dot ? 2 : 1;
    // The kernel lets only its first operand have any step.
    const bool swaps = operands == 2 && (work.operands[0].byte_strides[column] == 0 ||
                                         work.operands[0].byte_strides[row] == 0);
    const std::size_t first = swaps ? 1 : 0;
    Index offsets[2][most_taps];
    WindowBlock block{row == column ? 1 : kept[row], kept[column], 0, {}, {}};
    PerAxis tap(window.size(), 0);
    do {
        for (std::size_t k = 0; k < operands; ++k)
            offsets[k][block.taps] = offset_by(tap, work.operands[k].byte_strides + stage.rank);
        ++block.taps;
    } while (advance(tap, window));

    const Placed& weights = work.operands[operands - 1 - first];
    const Index pitch = kept[column] * stage.size;
    const bool packs = operands == 2 && weights.byte_strides[row] == 0 && weights.byte_strides[column] != 0 &&
                       weights.byte_strides[column] != stage.size &&
                       block.taps * pitch <= std::min(most_packed_weight_bytes, work.workspace_bytes);
    std::byte* const packed = work.workspace;
    Index packed_offsets[most_taps];
    const std::byte* packed_from = nullptr;

    const PerAxis outer = with_entry(with_entry(kept, row, 1), column, 1);
    PerAxis index(kept.size(), 0);
    do {
        const auto plane = [&](const Placed& array) {
            return Plane{pointer_to(array.at(index)), array.byte_strides[row], array.byte_strides[column]};
        };
        for (std::size_t k = 0; k < operands; ++k)
            block.operands[k ^ first] = {plane(work.operands[k]), offsets[k]};
        if (packs) {
            const auto [from, strided_offsets] = block.operands[1];
            for (Index k = 0; k < block.taps && from.data != packed_from; ++k) {
                packed_offsets[k] = k * pitch;
                kernels().copy(stage.size)({packed + k * pitch, 0, stage.size},
                                           {from.data + strided_offsets[k], 0, from.column_stride}, 1,
                                           block.columns);
            }
            packed_from = from.data;
            block.operands[1] = {{packed, 0, stage.size}, packed_offsets};
        }
        block.out = plane(work.result);
        loop(block);
        for (Index k = 0; k < block.rows && folder.divisor != 1; ++k)
            folder.finish(block.out.at<std::byte>(k, 0), block.columns);
    } while (advance(index, outer));
    return true;
}

}  // namespace weft::detail
