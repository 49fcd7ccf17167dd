// Runs a small box as a single block, in less time than a sweep takes to prepare.
#include "cpu/sweep/one_block.hpp"

namespace weft::detail {
namespace {

/// Beyond this many elements, a sweep's better choices repay the time that it takes to make them.
constexpr Index most_elements = 4096;
/// So they do with more than a few rows that are this short.
constexpr Index short_row = 8;
constexpr Index few_short_rows = 16;

/// Axes that every array steps through as one. `axis` is the innermost of them.
struct Run {
    Index axis = -1;
    Index extent = 1;

    Index stride_of(const Placed& array) const { return axis < 0 ? 0 : array.byte_strides[axis]; }

    /// Takes in `outer`, if it goes on where this ends.
    bool absorb(const Work& work, Index outer) {
        if (axis >= 0) {
            const auto goes_on = [&](const Placed& array) {
                return array.byte_strides[outer] == stride_of(array) * extent;
            };
            if (!goes_on(work.result) || !std::ranges::all_of(work.operands, goes_on)) return false;
        } else {
            axis = outer;
        }
        extent *= work.extents[outer];
        return true;
    }
};

bool suits_one_block(const Run& rows, const Run& columns) {
    return rows.extent * columns.extent <= most_elements &&
           (columns.extent >= short_row || rows.extent <= few_short_rows);
}

bool is_in_rows(const Placed& array, const Run& columns) {
    return !array.positions && (columns.stride_of(array) == array.size || columns.stride_of(array) == 0);
}

Plane plane_of(const Placed& array, const Run& rows, const Run& columns) {
    return {pointer_to(array.address), rows.stride_of(array),
            columns.axis < 0 ? array.size : columns.stride_of(array)};
}

/// The operands as an Eval loop reads them, packed into `memory` where they must be. Null if they do not
/// fit, with `spare` bytes left over.
const Rows* rows_of_operands(const Work& work, const Run& rows, const Run& columns, Bump& memory,
                             Index spare) {
    Rows* const all = memory.take<Rows>(std::ssize(work.operands));
    Rows* next = all;
    for (const Placed& operand : work.operands) {
        if (is_in_rows(operand, columns)) {
            *next++ = {pointer_to(operand.address), rows.stride_of(operand), columns.stride_of(operand) == 0};
            continue;
        }
        const Index height = rows.stride_of(operand) == 0 ? 1 : rows.extent;
        const Index row_bytes = columns.extent * operand.size;
        const Plane buffer{memory.take(height * row_bytes), height == 1 ? 0 : row_bytes, operand.size};
        if (memory.used() + spare > work.workspace_bytes) return nullptr;
        if (operand.positions) {
            kernels().positions(buffer, operand.address, rows.stride_of(operand), columns.stride_of(operand),
                                height, columns.extent);
        } else {
            kernels().copy(operand.size)(buffer, plane_of(operand, rows, columns), height, columns.extent);
        }
        *next++ = {buffer.data, buffer.row_stride, false};
    }
    return memory.used() + spare <= work.workspace_bytes ? all : nullptr;
}

}  // namespace

bool map_one_block(const Mapper& mapper, const Work& work) {
    Run columns, rows;
    for (Index axis = work.extents.size(); axis-- > 0;) {
        if (work.extents[axis] == 1 || (rows.axis < 0 && columns.absorb(work, axis))) continue;
        if (!rows.absorb(work, axis)) return false;
    }
    const Placed& result = work.result;
    if (rows.stride_of(result) == result.size) std::swap(rows, columns);
    if (!suits_one_block(rows, columns)) return false;

    const Plane out = plane_of(result, rows, columns);
    if (mapper.copies && !work.operands[0].positions) {
        kernels().copy(result.size)(out, plane_of(work.operands[0], rows, columns), rows.extent,
                                    columns.extent);
        return true;
    }
    const Index buffer_bytes =
        out.column_stride == result.size ? 0 : rows.extent * columns.extent * result.size;
    Bump memory(work.workspace);
    const Rows* const operands = rows_of_operands(work, rows, columns, memory, buffer_bytes);
    if (!operands) return false;
    const Plane to =
        buffer_bytes == 0 ? out : Plane{memory.take(buffer_bytes), columns.extent * result.size, result.size};
    mapper.loop(mapper.closure, {rows.extent, columns.extent, operands, to.data, to.row_stride, false});
    if (buffer_bytes > 0) kernels().copy(result.size)(out, to, rows.extent, columns.extent);
    return true;
}

bool fold_one_block(const Folder& folder, const Work& work) {
    const Placed& result = work.result;
    if (folder.loops.state_size != result.size || folder.numbered) return false;
    Run reduced, kept;
    for (Index axis = work.extents.size(); axis-- > 0;) {
        if (work.extents[axis] == 1) continue;
        if (!(result.byte_strides[axis] == 0 ? reduced : kept).absorb(work, axis)) return false;
    }
    if (kept.axis >= 0 && kept.stride_of(result) != result.size) return false;

    const auto all_in_rows = [&](const Run& columns) {
        return std::ranges::all_of(work.operands,
                                   [&](const Placed& operand) { return is_in_rows(operand, columns); });
    };
    const bool along = kept.axis < 0 || all_in_rows(reduced) || !all_in_rows(kept);
    const Run& rows = along ? kept : reduced;
    const Run& columns = along ? reduced : kept;
    const Index lanes =
        std::max<Index>(machine().vector_bytes / std::max<Index>(folder.value_size, sizeof(float)), 1);
    if (!suits_one_block(rows, columns) || reduced.extent > longest_run * (along ? 2 * lanes : 1))
        return false;

    Bump memory(work.workspace);
    const Rows* const operands = rows_of_operands(work, rows, columns, memory, 0);
    if (!operands) return false;
    std::byte* const out = pointer_to(result.address);
    (along ? folder.loops.along : folder.loops.across)(
        folder.closure, {rows.extent, columns.extent, operands, out, result.size, false});
    folder.finish(out, kept.extent);
    return true;
}

bool multiply_one_block(const Product& product, const Work& work) {
    if (work.extents.size() != 3 || product.rank != 2 || product.column != 1 || product.kernel.group > 1)
        return false;
    const Placed& a = work.operands[0];
    const Placed& b = work.operands[1];
    const Index rows = work.extents[0];
    const Index columns = work.extents[1];
    const Index depth = work.extents[2];
    if (b.byte_strides[0] != 0 || b.byte_strides[1] != b.size ||
        std::max(rows, columns) * depth > most_elements)
        return false;
    product.kernel.multiply({.rows = rows,
                             .columns = columns,
                             .depth = depth,
                             .a = pointer_to(a.address),
                             .a_row = a.byte_strides[0],
                             .a_depth = a.byte_strides[2],
                             .b = pointer_to(b.address),
                             .b_depth = b.byte_strides[2],
                             .b_strip = product.kernel.strip * b.size,
                             .c = pointer_to(work.result.address),
                             .c_row = work.result.byte_strides[0],
                             .accumulate = false});
    return true;
}

}  // namespace weft::detail
