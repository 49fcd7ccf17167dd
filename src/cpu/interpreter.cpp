// Runs a formula for which no loop was compiled, on one piece of a block after another.
#include "cpu/interpreter.hpp"

namespace weft::detail {
namespace {

/// Few enough that the loads of one piece overlap the stores of the one before.
constexpr Index streamed_piece_bytes = 2048;
/// Whole strips of any instruction set.
constexpr Index least_folded_row_bytes = 1024;

/// Some columns of some rows, from the current row on.
struct Piece {
    Index column, columns, rows;
};

Rows rows_of(const Location& location, const Piece& piece) {
    const bool is_buffer = location.column_step == 0 && !location.constant;
    return {location.data + piece.column * location.column_step,
            is_buffer ? piece.columns * location.size : location.row_step, location.constant};
}

void run_passes(const Routine& routine, std::span<const Pass> passes, const Piece& piece) {
    for (const Pass& pass : passes) {
        if (pass.chain) {
            routine.links->run(pass.chain, piece.column, piece.column + piece.columns);
            continue;
        }
        const std::span arguments(routine.rows, static_cast<std::size_t>(pass.argument_count));
        for (std::size_t k = 0; k < arguments.size(); ++k) arguments[k] = rows_of(*pass.arguments[k], piece);
        const Rows result = rows_of(*pass.result, piece);
        auto* out = const_cast<std::byte*>(result.data);
        if (pass.loop) {
            pass.loop(nullptr, {piece.rows, piece.columns, routine.rows, out, result.stride, false});
            continue;
        }
        const auto& callable = *reinterpret_cast<const Callable*>(pass.callable->data);
        for (Index row = 0; row < piece.rows; ++row, out += result.stride) {
            callable.loop(callable, out, routine.rows, piece.columns);
            for (Rows& argument : arguments) argument.data += argument.stride;
        }
    }
}

void fetch(const std::byte* first, Index bytes) {
    constexpr int into_l2 = 2;
    keep_fetches();
    for (Index at = 0; at < bytes; at += cache_line) __builtin_prefetch(first + at, 0, into_l2);
}

/// Does for a piece of row `row` what a compiled loop does as it goes. It fetches every operand, since the
/// processor's own prefetcher does not keep up with one that is read from memory in bursts.
void fetch_ahead(const Routine& routine, const Block& block, Index row, const Piece& piece) {
    const Lookahead& ahead = block.ahead;
    if (!routine.fetches) return;
    if (ahead.lead != 0) {
        for (const auto& load : routine.loads) {
            const Index step = load.location->column_step;
            fetch(load.location->data + piece.column * step + ahead.lead, piece.columns * step);
        }
    } else if (ahead.data) {
        fetch(ahead.data + row * ahead.stride + piece.column * ahead.size, piece.columns * ahead.size);
    }
}

void skip_columns(const Routine& routine, Index columns) {
    for (const auto& load : routine.loads) load.location->data += columns * load.location->column_step;
    routine.result->data += columns * routine.result->column_step;
}

void run_row_in_strips(const Routine& routine, const Block& block, Index row) {
    const Index strip = routine.links->strip;
    const Index head =
        block.streaming ? (-address_of(routine.result->data) & (cache_line - 1)) / routine.result->size : 0;
    if (head > 0) {
        run_passes(routine, routine.passes, {0, head, 1});
        skip_columns(routine, head);  // so that pieces start where their buffers do
    }
    const Index columns = block.columns - head, strips_end = columns & -strip;
    const bool fetches = routine.fetches && block.ahead.data;
    if (routine.chained_passes.size() == 1) {
        const Index leg = fetches ? strip : strips_end;
        for (Index column = 0; column < strips_end; column += leg) {
            if (fetches) fetch_ahead(routine, block, row, {column, strip, 1});
            routine.links->run(routine.chained_passes[0].chain, column, column + leg);
        }
    } else {
        // The call of a function's own loop takes as long as its work on one strip.
        for (Index column = 0; column < strips_end; column += routine.piece_size) {
            const Piece piece{column, std::min(routine.piece_size, strips_end - column), 1};
            if (fetches) fetch_ahead(routine, block, row, piece);
            run_passes(routine, routine.chained_passes, piece);
        }
    }
    if (strips_end < columns && routine.chained_passes.size() == 1 && block.apart && !block.streaming) {
        // One more strip, which ends with the row, takes less time than a call of each function's own loop.
        skip_columns(routine, columns - strip);
        routine.links->run(routine.chained_passes[0].chain, 0, strip);
        skip_columns(routine, strip - columns);
    } else if (strips_end < columns) {
        run_passes(routine, routine.passes, {strips_end, columns - strips_end, 1});
    }
    if (head > 0) skip_columns(routine, -head);
}

void run_rows_in_pieces(const Routine& routine, const Block& block, Index row, Index rows) {
    for (Index column = 0; column < block.columns; column += routine.piece_size) {
        const Piece piece{column, std::min(routine.piece_size, block.columns - column), rows};
        if (routine.passes.size() > 1) fetch_ahead(routine, block, row, piece);
        run_passes(routine, routine.passes, piece);
    }
}

/// Computes a row into a buffer, piece by piece, and sends each from there past the caches.
void stream_row_in_pieces(const Routine& routine, const Block& block, Index row) {
    alignas(cache_line) std::byte buffer[streamed_piece_bytes];
    const Location result = *routine.result;
    const EvalLoop copy = kernels().copy_loop(result.size);
    const Rows computed{buffer, 0, false};
    const Index piece_size = std::min(routine.piece_size, streamed_piece_bytes / result.size);
    *routine.result = {buffer, 0, 0, result.size, false};
    for (Piece piece{0, 0, 1}; (piece.column += piece.columns) < block.columns;) {
        std::byte* const out = result.data + piece.column * result.size;
        // The first piece ends where a line does, so that the others are whole lines.
        piece.columns =
            std::min(piece_size - address_of(out) % cache_line / result.size, block.columns - piece.column);
        fetch_ahead(routine, block, row, piece);
        run_passes(routine, routine.passes, piece);
        copy(nullptr, {1, piece.columns, &computed, out, 0, true});
    }
    *routine.result = result;
}

void bind(const Routine& routine, const Block& block, Index row, Index column) {
    for (const auto& [location, operand] : routine.loads) {
        const Rows& rows = block.operands[operand];
        location->row_step = rows.stride;
        location->column_step = rows.constant ? 0 : location->size;
        location->constant = rows.constant;
        location->column_mask = rows.constant ? 0 : ~Index{};
        location->data =
            const_cast<std::byte*>(rows.data) + row * rows.stride + column * location->column_step;
    }
}

/// Writes the values of all of `block`, whose operands are bound.
void run_bound(const Routine& routine, const Block& block) {
    if (block.columns == 0) return;
    Location& result = *routine.result;
    result = {block.out, block.out_stride, result.size, result.size, false};
    // A single function is faster in its own loop, but that cannot stream.
    const bool in_strips = !routine.chained_passes.empty() && block.columns >= routine.links->strip &&
                           (routine.passes.size() > 1 || block.streaming);
    if (routine.result_link) {
        routine.result_link->function =
            block.streaming ? routine.links->finish_streaming : routine.links->finish;
    }
    const bool streams_pieces = block.streaming && !in_strips;
    const Index together = in_strips || streams_pieces || block.rows == 1
                               ? 1
                               : std::max<Index>(routine.piece_size / block.columns, 1);
    for (Index row = 0; row < block.rows; row += together) {
        const Index rows = std::min(together, block.rows - row);
        if (in_strips) {
            run_row_in_strips(routine, block, row);
        } else if (streams_pieces) {
            stream_row_in_pieces(routine, block, row);
        } else {
            run_rows_in_pieces(routine, block, row, rows);
        }
        for (const auto& load : routine.loads) load.location->data += rows * load.location->row_step;
        result.data += rows * result.row_step;
    }
}

/// Writes the values at some rows and columns of `block` to `out`, with no gaps.
void compute_part(const InterpretedFold& fold, const Block& block, Index row, const Piece& part,
                  std::byte* out) {
    Block computed{part.rows, part.columns, nullptr, out, part.columns * fold.stored.value_size,
                   false,     block.ahead};
    computed.apart = true;
    if (block.ahead.data) computed.ahead.data += row * block.ahead.stride + part.column * block.ahead.size;
    bind(fold.routine, block, row, part.column);
    const auto runs_on = [&](const Routine::Load& load) {
        return load.location->row_step == part.columns * load.location->column_step;
    };
    // One long row takes fewer passes than short ones.
    if (std::ranges::all_of(fold.routine.loads, runs_on)) computed.columns *= std::exchange(computed.rows, 1);
    run_bound(fold.routine, computed);
}

void fold_along(const void* closure, const Block& block) {
    const auto& fold = *static_cast<const InterpretedFold*>(closure);
    const Rows values{fold.buffer, block.columns * fold.stored.value_size, false};
    const Index together = InterpretedFold::buffer_bytes / std::max<Index>(values.stride, 1);
    for (Index row = 0; row < block.rows; row += together) {
        const Index rows = std::min(together, block.rows - row);
        compute_part(fold, block, row, {0, block.columns, rows}, fold.buffer);
        fold.stored.loops.along(
            fold.stored.closure,
            {rows, block.columns, &values, block.out + row * block.out_stride, block.out_stride, false});
    }
}

/// Rows that are long enough for the chains do not all fit the buffer. The totals so far are then its first
/// row, which keeps the order of the fold.
void fold_across(const void* closure, const Block& block) {
    const auto& fold = *static_cast<const InterpretedFold*>(closure);
    const Index size = fold.stored.value_size;
    const Index width = std::max<Index>(
        std::bit_floor(static_cast<unsigned>(InterpretedFold::buffer_bytes / (block.rows * size))),
        least_folded_row_bytes / size);
    for (Index column = 0; column < block.columns; column += width) {
        const Index columns = std::min(width, block.columns - column);
        const Rows values{fold.buffer, columns * size, false};
        std::byte* const totals = block.out + column * size;
        for (Index row = 0, carried = 0; row < block.rows; carried = 1) {
            const Index rows =
                std::min(InterpretedFold::buffer_bytes / values.stride - carried, block.rows - row);
            std::copy_n(totals, carried * values.stride, fold.buffer);
            compute_part(fold, block, row, {column, columns, rows}, fold.buffer + carried * values.stride);
            fold.stored.loops.across(fold.stored.closure,
                                     {carried + rows, columns, &values, totals, block.out_stride, false});
            row += rows;
        }
    }
}

}  // namespace

void interpret(const void* routine, const Block& block) {
    bind(*static_cast<const Routine*>(routine), block, 0, 0);
    run_bound(*static_cast<const Routine*>(routine), block);
}

Folder interpreting(const InterpretedFold& fold) {
    Folder folder = fold.stored;
    folder.loops.along = fold_along;
    folder.loops.across = fold_across;
    folder.closure = &fold;
    return folder;
}

void run_function(Opcode op, ElementType type, void* out, const Rows* arguments, Index count) {
    function_loop(op, type)(nullptr, {1, count, arguments, static_cast<std::byte*>(out), 0, false});
}

}  // namespace weft::detail
