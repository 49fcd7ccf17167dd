// Transposes matrices by shuffling small blocks in registers. Included once per instruction set.

/// Transposes each square that `Run` lanes of the `Run` vectors form.
template <std::size_t Run, class V>
WEFT_INLINE void transpose_runs(V (&vectors)[Run]) {
    constexpr std::make_index_sequence<lanes_of<V>> lanes;
    constexpr int rounds = std::countr_zero(Run);
    WEFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
        V next[Run];
        WEFT_UNROLL
        for (std::size_t k = 0; k < Run / 2; ++k) {
            next[2 * k] = zipped<Run, 0>(vectors[k], vectors[k + Run / 2], lanes);
            next[2 * k + 1] = zipped<Run, 1>(vectors[k], vectors[k + Run / 2], lanes);
        }
        WEFT_UNROLL
        for (std::size_t k = 0; k < Run; ++k) vectors[k] = next[k];
    }
}

/// Elements of 16 bytes need no shuffles.
template <class T, std::size_t Rows, std::size_t Columns>
    requires(sizeof(T) == 16)
WEFT_INLINE void transpose_block(std::byte* to, Index to_stride, const std::byte* from, Index from_stride) {
    WEFT_UNROLL
    for (Index k = 0; k < Index{Rows * Columns}; ++k) {
        const Index row = k / Index{Columns}, column = k % Index{Columns};
        store(to + row * to_stride + column * 16, load<T>(from + column * from_stride + row * 16));
    }
}

/// Writes `Rows` rows of `Columns`, which is as many or twice as many.
template <class T, std::size_t Rows, std::size_t Columns>
WEFT_INLINE void transpose_block(std::byte* to, Index to_stride, const std::byte* from, Index from_stride) {
    using Part = Vector<T, Rows>;
    Vector<T, Columns> vectors[Rows];
    WEFT_UNROLL
    for (std::size_t k = 0; k < Rows; ++k, from += from_stride) {
        if constexpr (Columns == Rows) {
            vectors[k] = load<Part>(from);
        } else {
            // Loading into the upper half saves the shuffles across halves, which AVX2 does slowly.
            vectors[k] = side_by_side(load<Part>(from), load<Part>(from + Index{Rows} * from_stride));
        }
    }
    transpose_runs(vectors);
    WEFT_UNROLL
    for (std::size_t k = 0; k < Rows; ++k, to += to_stride) store(to, vectors[k]);
}

/// So many bytes ahead cover the latency of memory while blocks are shuffled.
inline constexpr Index transposing_lead = 4096;

/// Writes a square whose rows are as long as a cache line, each of them in one go.
template <class T, std::size_t Rows, std::size_t Columns>
WEFT_INLINE void transpose_lines(std::byte* to, Index to_stride, const std::byte* from, Index from_stride) {
    constexpr Index size = sizeof(T), line = line_bytes, side = line / size;
    if constexpr (Index{Columns} == side) {
        transpose_block<T, Rows, Columns>(to, to_stride, from, from_stride);
    } else {
        alignas(line_bytes) std::byte square[side * line];
        for (Index column = 0; column < side; column += Index{Columns}) {
            for (Index row = 0; row < side; row += Index{Rows})
                transpose_block<T, Rows, Columns>(square + row * line + column * size, line,
                                                  from + column * from_stride + row * size, from_stride);
        }
        for (Index row = 0; row < side; ++row) {
            WEFT_UNROLL
            for (Index at = 0; at < line; at += Index{vector_bytes})
                store(to + row * to_stride + at, load<Vector<std::uint8_t>>(square + row * line + at));
        }
    }
}

/// For rows that share a few sets of the cache. Going down them, each store would wait for a way of its set,
/// so the squares follow diagonals.
template <class T, std::size_t Rows, std::size_t Columns>
void transpose_by_diagonals(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index size = sizeof(T), side = Index{line_bytes} / size;
    const Index width = round_up(columns, side);
    // A step against the skew would undo it.
    const Index step = skew_of(to.row_stride) < 0 ? width - side : side;
    for (Index first = 0; first < width; first += side) {
        for (Index next_row = 0, next_column = first; next_row < rows; next_row += side) {
            const Index row = std::min(next_row, rows - side), column = std::min(next_column, columns - side);
            transpose_lines<T, Rows, Columns>(to.data + row * to.row_stride + column * size, to.row_stride,
                                              from.data + column * from.column_stride + row * size,
                                              from.column_stride);
            next_column += next_column + step < width ? step : step - width;
        }
    }
}

/// The last block of each side overlaps the one before, so that there are no edges.
template <class T, std::size_t Rows, std::size_t Columns>
bool transpose_by_blocks(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index size = sizeof(T);
    constexpr Index height = Rows;
    constexpr Index width = Columns;
    if (rows < height || columns < width) return false;
    if (crowds_sets(to.row_stride) && std::min(rows, columns) * size >= Index{line_bytes}) {
        transpose_by_diagonals<T, Rows, Columns>(to, from, rows, columns);
        return true;
    }
    const bool far_apart = std::abs(from.column_stride) > 512;
    // Short, adjacent columns are read in an order that the processor's own prefetcher does not follow.
    const bool adjoin = !far_apart && from.column_stride < rows * size + Index{line_bytes};
    const Index fetched_bytes = from.uncached && adjoin ? width * from.column_stride : 0;
    for (Index next_column = 0; next_column < columns; next_column += width) {
        const Index column = std::min(next_column, columns - width);
        // After the last columns come the first ones of the next rows.
        const bool last = next_column + width >= columns;
        const Index ahead = last ? rows * size - column * from.column_stride : width * from.column_stride;
        for (Index at = 0; at < fetched_bytes; at += Index{line_bytes})
            __builtin_prefetch(from.data + column * from.column_stride + transposing_lead + at);
        for (Index next_row = 0; next_row < rows; next_row += height) {
            const Index row = std::min(next_row, rows - height);
            // The runs are too short and too many for the processor's own prefetcher.
            if (far_apart && next_row * size % 64 == 0) {
                const std::byte* next = from.data + column * from.column_stride + row * size + ahead;
                WEFT_UNROLL
                for (Index k = 0; k < width; ++k, next += from.column_stride) __builtin_prefetch(next, 0, 2);
            }
            transpose_block<T, Rows, Columns>(to.data + row * to.row_stride + column * size, to.row_stride,
                                              from.data + column * from.column_stride + row * size,
                                              from.column_stride);
        }
    }
    return true;
}

/// For fewer rows than a block has, of columns that follow one another. Each load runs on into the next
/// columns, so the last ones are left out. Returns how many it did.
template <class T>
Index transpose_few_rows(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index size = sizeof(T), side = 16 / size;
    using V = Vector<T, side>;
    if (rows >= side || from.column_stride != rows * size) return 0;
    Index column = 0;
    for (const Index reach = side - 1 + ceil_div(side, rows); column + reach <= columns; column += side) {
        V vectors[side];
        WEFT_UNROLL
        for (Index k = 0; k < side; ++k) vectors[k] = load<V>(from.data + (column + k) * from.column_stride);
        transpose_runs(vectors);
        WEFT_UNROLL
        for (Index k = 0; k < side; ++k) {
            if (k < rows) store(to.data + k * to.row_stride + column * size, vectors[k]);
        }
    }
    return column;
}

/// The rows of `from` and the columns of `to` are adjacent. False if the matrix is too narrow.
template <class T>
bool transpose_plane(Plane to, Plane from, Index rows, Index columns) {
    constexpr std::size_t side = 16 / sizeof(T);
    if constexpr (vector_bytes == 64 && sizeof(T) >= 4) {
        if (transpose_by_blocks<T, 4 * side, 4 * side>(to, from, rows, columns)) return true;
    }
    if constexpr (vector_bytes >= 32 && sizeof(T) >= 2) {
        if (transpose_by_blocks<T, side, 2 * side>(to, from, rows, columns)) return true;
    }
    return transpose_by_blocks<T, side, side>(to, from, rows, columns);
}
