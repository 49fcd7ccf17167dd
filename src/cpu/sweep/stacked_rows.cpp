// Folds many short rows that follow one another, such as the pixels of an image, with whole vectors.
#include "cpu/sweep/stacked_rows.hpp"

#include <bit>

#include "cpu/machine.hpp"

namespace weft::detail {
namespace {

/// Of a stacked row of any operand, and of its states.
constexpr Index most_row_bytes = 1024;
constexpr Index most_state_bytes = 4 * most_row_bytes;
/// Rows of this many bytes, or of whole steps of a loop, keep its accumulators busy by themselves.
constexpr Index full_row_bytes = 256;
constexpr Index vectors_in_step = 4;
/// Fewer stacked rows do not pay for merging the parts, which takes longer if a state is wider than a value.
constexpr Index least_height = 8;
constexpr Index least_height_for_wide_states = 64;
/// So many operands may have one row for all, which is then repeated in a buffer.
constexpr Index most_repeated = 4;

Index power_of_two_up_to(Index count) {
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::max<Index>(count, 1))));
}

}  // namespace

Index rows_to_stack(const Folder& folder, std::span<const Track> operands, Index column, Index rows,
                    Index columns) {
    Index widest = folder.value_size, repeated = 0;
    for (const Track& track : operands) {
        const Index step = track.byte_strides[column], pitch = track.byte_strides[0];
        if (track.positions || (step != 0 && step != track.size) || (pitch != 0 && pitch != step * columns))
            return 1;
        if (step != 0) widest = std::max(widest, track.size);
        repeated += step != 0 && pitch == 0 ? 1 : 0;
    }
    const Index row_bytes = columns * widest;
    if (folder.numbered || repeated > most_repeated || columns == 1 || row_bytes >= full_row_bytes ||
        row_bytes % (vectors_in_step * machine().vector_bytes) == 0)
        return 1;
    const Index state_size = folder.loops.state_size;
    const Index height = folder.has_wide_state() ? least_height_for_wide_states : least_height;
    return power_of_two_up_to(
        std::min({most_row_bytes / row_bytes, most_state_bytes / (columns * state_size), rows / height}));
}

void fold_stacked(const Folder& folder, std::span<const Track> operands, Index stacked, Rows* rows,
                  const Block& block) {
    const Index count = std::min(stacked, power_of_two_up_to(block.rows)), height = block.rows / count;
    const Index columns = block.columns;
    alignas(cache_line) std::byte copies[most_repeated][most_row_bytes];
    alignas(cache_line) std::byte states[most_state_bytes], rest[most_state_bytes];
    auto* free = copies;
    for (std::size_t k = 0; k < operands.size(); ++k) {
        Rows& operand = rows[k];
        if (const Index size = operands[k].size; operand.stride == 0 && !operand.constant) {
            kernels().copy(size)({*free, columns * size, size},
                                 {const_cast<std::byte*>(operand.data), 0, size}, count, columns);
            operand.data = *free++;
        }
        operand.stride *= count;
    }
    folder.loops.across(folder.closure, {height, count * columns, rows, states, 0, false});
    if (const Index left = block.rows - height * count; left > 0) {
        for (Rows& operand : std::span(rows, operands.size())) operand.data += height * operand.stride;
        folder.loops.across(folder.closure, {1, left * columns, rows, rest, 0, false});
        folder.merge(states, rest, left * columns);
    }
    const Index part_bytes = columns * folder.loops.state_size;
    for (Index half = count / 2; half > 0; half /= 2)
        folder.merge(states, states + half * part_bytes, half * columns);
    std::copy_n(states, part_bytes, block.out);
}

}  // namespace weft::detail
