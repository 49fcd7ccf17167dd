// Copies between strided matrices. Included once per instruction set.

template <class T>
WEFT_INLINE void copy_element(std::byte* to, const std::byte* from) {
    store(to, load<T>(from));
}

/// Of three vectors in a row, no two have a wanted element in one lane, so blends bring those together.
template <class V, std::size_t... Lane>
WEFT_INLINE V every_third(const std::byte* from, std::index_sequence<Lane...>) {
    constexpr std::size_t lanes = sizeof...(Lane);
    const V a = load<V>(from), b = load<V>(from + sizeof(V)), c = load<V>(from + 2 * sizeof(V));
    const V some = __builtin_shufflevector(a, b, (Lane % 3 == 0 ? Lane : lanes + Lane)...);
    const V all = __builtin_shufflevector(some, c, ((2 * lanes + Lane) % 3 == 0 ? lanes + Lane : Lane)...);
    return __builtin_shufflevector(all, all, (3 * Lane % lanes)...);
}

/// Of two vectors of 32 bytes in a row, with one shuffle that crosses their halves.
template <class V>
WEFT_INLINE V every_other(const std::byte* from) {
    using Floats = Vector<float, 8>;
    const auto pairs = as<Vector<double, 4>>(pinned(__builtin_shufflevector(
        load<Floats>(from), load<Floats>(from + sizeof(V)), 0, 2, 8, 10, 4, 6, 12, 14)));
    return as<V>(__builtin_shufflevector(pairs, pairs, 0, 2, 1, 3));
}

// The compiler vectorises the next three with shuffles, since their strides are constants.

template <class T, Index Stride>
void copy_spaced(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index size = sizeof(T);
    for (Index row = 0; row < rows; ++row) {
        std::byte* __restrict out = to.data + row * to.row_stride;
        const std::byte* __restrict in = from.data + row * from.row_stride;
        Index k = 0;
        if constexpr (Stride == 2 && size == 4 && vector_bytes == 32) {
            for (; k + Index{lanes_of<Vector<T>>} < columns; k += Index{lanes_of<Vector<T>>})
                store(out + k * size, every_other<Vector<T>>(in + k * Stride * size));
        }
        if constexpr (Stride == 3 && size >= 4 && vector_bytes == 32) {
            // The loads run on into the next element's place, so the last one is left.
            constexpr std::size_t lanes = lanes_of<Vector<T>>;
            for (; k + Index{lanes} < columns; k += Index{lanes})
                store(out + k * size,
                      every_third<Vector<T>>(in + k * Stride * size, std::make_index_sequence<lanes>{}));
        }
        for (; k < columns; ++k) copy_element<T>(out + k * size, in + k * Stride * size);
    }
}

template <class T, Index Columns>
void interleave(std::byte* __restrict to, const std::byte* __restrict from, Index stride, Index rows) {
    constexpr Index size = sizeof(T);
    for (Index row = 0; row < rows; ++row) {
        WEFT_UNROLL
        for (Index k = 0; k < Columns; ++k) {
            copy_element<T>(to + (row * Columns + k) * size, from + k * stride + row * size);
        }
    }
}

template <class T, Index Rows>
[[gnu::noinline]] void deinterleave(std::byte* __restrict first, std::byte* __restrict second,
                                    std::byte* __restrict third, std::byte* __restrict fourth,
                                    const std::byte* __restrict from, Index columns) {
    constexpr Index size = sizeof(T);
    for (Index k = 0; k < columns; ++k) {
        copy_element<T>(first + k * size, from + k * Rows * size);
        copy_element<T>(second + k * size, from + (k * Rows + 1) * size);
        if constexpr (Rows > 2) copy_element<T>(third + k * size, from + (k * Rows + 2) * size);
        if constexpr (Rows > 3) copy_element<T>(fourth + k * size, from + (k * Rows + 3) * size);
    }
}

/// A transposition one of whose sides is `Count` long, and dense.
template <class T, Index Count>
bool copy_channels(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index dense = Count * Index{sizeof(T)};
    if (columns == Count && to.row_stride == dense) {
        interleave<T, Count>(to.data, from.data, from.column_stride, rows);
        return true;
    }
    if (rows != Count || from.column_stride != dense) return false;
    deinterleave<T, Count>(to.data, to.data + to.row_stride,
                           Count > 2 ? to.data + 2 * to.row_stride : nullptr,
                           Count > 3 ? to.data + 3 * to.row_stride : nullptr, from.data, columns);
    return true;
}

/// Copies rows of at most twice `Piece` bytes, as two pieces that may overlap.
template <Index Piece>
void copy_short_rows(Plane to, Plane from, Index rows, Index bytes) {
    if constexpr (Piece > 1) {
        if (bytes < Piece) return copy_short_rows<Piece / 2>(to, from, rows, bytes);
    }
    for (const Index last = bytes - Piece; rows > 0;
         --rows, to.data += to.row_stride, from.data += from.row_stride) {
        std::memcpy(to.data, from.data, Piece);
        std::memcpy(to.data + last, from.data + last, Piece);
    }
}

/// Rows that are contiguous or, with `Fill`, constant.
template <class T, bool Fill>
void copy_rows(Plane to, Plane from, Index rows, Index columns) {
    using V = Vector<T>;
    constexpr Index size = sizeof(T);
    constexpr Index lanes = lanes_of<V>;
    if (!Fill && columns > 0 && columns < lanes)
        return copy_short_rows<vector_bytes / 2>(to, from, rows, columns * size);
    for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
        const V value = splat<V>(load<T>(from.data));
        if (columns < lanes) {
            store_first(to.data, value, columns);
            continue;
        }
        const Index last = (columns - lanes) * size;
        for (Index at = 0; at < last; at += lanes * size) {
            store(to.data + at, Fill ? value : load<V>(from.data + at));
        }
        store(to.data + last, Fill ? value : load<V>(from.data + last));
    }
}

/// `v` backwards, in two shuffles that every instruction set has.
template <class V, std::size_t... Lane, std::size_t... Word>
WEFT_INLINE V reversed(V v, std::index_sequence<Lane...>, std::index_sequence<Word...>) {
    constexpr std::size_t run = 8 / sizeof(LaneOf<V>);
    const auto words = as<Vector<std::uint64_t>>(__builtin_shufflevector(v, v, (Lane ^ (run - 1))...));
    return as<V>(__builtin_shufflevector(words, words, (sizeof...(Word) - 1 - Word)...));
}

template <class T>
void copy_reversed(Plane to, Plane from, Index rows, Index columns) {
    using V = Vector<T>;
    constexpr Index size = sizeof(T);
    if (columns < Index{lanes_of<V>}) return copy_spaced<T, -1>(to, from, rows, columns);
    const Index last = columns * size - Index{vector_bytes};
    for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
        // The reads go up, since a processor follows them from one row into the next.
        const std::byte* const lowest = from.data - (columns - 1) * size;
        for (Index next = 0; next < columns * size; next += Index{vector_bytes}) {
            const Index at = std::min(next, last);
            __builtin_prefetch(to.data + to.row_stride + at);
            store(to.data + last - at, reversed(load<V>(lowest + at), std::make_index_sequence<lanes_of<V>>{},
                                                std::make_index_sequence<vector_bytes / 8>{}));
        }
    }
}

/// A shorter row does not pay for a loop of its own.
inline constexpr Index few_columns = 8;

/// What `transpose_spaced` takes at a time: so many columns of the result, of so many bytes each.
inline constexpr Index spaced_piece_columns = 16;
inline constexpr Index spaced_piece_bytes = 256;
/// Wider elements are copied as fast one by one.
inline constexpr Index widest_spaced_element = 4;

template <class T>
void copy_plane(Plane to, Plane from, Index rows, Index columns);

/// A transposition whose source runs backwards or has small gaps. Pieces of it are first made dense.
template <class T>
[[gnu::noinline]] void transpose_spaced(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index size = sizeof(T), most_height = spaced_piece_bytes / size;
    alignas(line_bytes) std::byte dense[spaced_piece_columns * spaced_piece_bytes];
    for (Index column = 0; column < columns; column += spaced_piece_columns) {
        for (Index row = 0; row < rows; row += most_height) {
            const Index height = std::min(most_height, rows - row),
                        width = std::min(spaced_piece_columns, columns - column);
            // The runs are too short and too many for the processor's own prefetcher.
            const std::byte* next = from.data + (column + width) * from.column_stride +
                                    (from.row_stride < 0 ? row + height - 1 : row) * from.row_stride;
            for (Index k = 0; k < width && column + width < columns; ++k, next += from.column_stride) {
                for (Index at = 0; at < height * std::abs(from.row_stride); at += Index{line_bytes})
                    __builtin_prefetch(next + at, 0, 2);
            }
            copy_plane<T>({dense, spaced_piece_bytes, size},
                          {from.data + row * from.row_stride + column * from.column_stride,
                           from.column_stride, from.row_stride},
                          width, height);
            copy_plane<T>({to.data + row * to.row_stride + column * size, to.row_stride, size},
                          {dense, size, spaced_piece_bytes}, height, width);
        }
    }
}

template <class T>
bool copy_with_vectors(Plane to, Plane from, Index rows, Index columns) {
    constexpr Index size = sizeof(T);
    const Index step = from.column_stride;
    if (to.column_stride != size) return false;
    if (step != size && from.row_stride == size && rows > 1) {
        if (copy_channels<T, 2>(to, from, rows, columns) || copy_channels<T, 3>(to, from, rows, columns) ||
            copy_channels<T, 4>(to, from, rows, columns) ||
            (step != 0 && transpose_plane<T>(to, from, rows, columns))) {
            return true;
        }
        if (const Index done = size <= 2 ? transpose_few_rows<T>(to, from, rows, columns) : 0; done > 0) {
            to.data += done * size;
            from.data += done * step;
            copy_plane<T>(to, from, rows, columns - done);
            return true;
        }
    }
    const Index down = from.row_stride;
    if (size <= widest_spaced_element &&
        (down == -size || down == 2 * size || down == 3 * size || down == 4 * size) &&
        std::abs(step) > Index{line_bytes} && std::min(rows, columns) >= spaced_piece_columns) {
        transpose_spaced<T>(to, from, rows, columns);
        return true;
    }
    // Only contiguous rows, and with AVX-512 constant ones, have a quick way for less than a vector.
    if (columns < (step == size || (vector_bytes == 64 && step == 0) ? 2 : few_columns)) return false;
    switch (step) {
        case size: copy_rows<T, false>(to, from, rows, columns); return true;
        case 0: copy_rows<T, true>(to, from, rows, columns); return true;
        case -size: copy_reversed<T>(to, from, rows, columns); return true;
        case 2 * size: copy_spaced<T, 2>(to, from, rows, columns); return true;
        case 3 * size: copy_spaced<T, 3>(to, from, rows, columns); return true;
        case 4 * size: copy_spaced<T, 4>(to, from, rows, columns); return true;
        default: return false;
    }
}

template <class T>
void copy_plane(Plane to, Plane from, Index rows, Index columns) {
    if constexpr (std::integral<T>) {
        if (copy_with_vectors<T>(to, from, rows, columns)) return;
    } else if (constexpr Index size = sizeof(T); to.column_stride == size && from.row_stride == size) {
        constexpr std::size_t in_line = line_bytes / sizeof(T);
        if (transpose_by_blocks<T, in_line, in_line>(to, from, rows, columns)) return;
    }
    // A few short columns are better walked down, a cacheful of rows at a time.
    constexpr Index strip = 256;
    if (columns < few_columns && rows > columns) {
        for (Index first = 0; first < rows; first += strip) {
            copy_plane<T>({to.data + first * to.row_stride, to.column_stride, to.row_stride},
                          {from.data + first * from.row_stride, from.column_stride, from.row_stride}, columns,
                          std::min(strip, rows - first));
        }
        return;
    }
    for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
#pragma GCC unroll 4
        for (Index k = 0; k < columns; ++k) {
            copy_element<T>(to.data + k * to.column_stride, from.data + k * from.column_stride);
        }
    }
}

inline CopyKernel copy_kernel_of(Index element_size) {
    switch (element_size) {
        case 1: return copy_plane<std::uint8_t>;
        case 2: return copy_plane<std::uint16_t>;
        case 4: return copy_plane<std::uint32_t>;
        case 8: return copy_plane<std::uint64_t>;
        default: return copy_plane<Vector<std::uint64_t, 2>>;
    }
}

inline void write_positions(Plane to, Index first, Index row_step, Index column_step, Index rows,
                            Index columns) {
    // Unsigned, since the step past the last position may overflow.
    using V = Vector<std::uint64_t>;
    constexpr Index lanes = lanes_of<V>, size = sizeof(Index);
    const V steps =
        lane_numbers<V>(std::make_index_sequence<lanes_of<V>>{}) * static_cast<std::uint64_t>(column_step);
    const V leap = splat<V>(lanes_of<V> * static_cast<std::uint64_t>(column_step));
    auto start = static_cast<std::uint64_t>(first);
    for (; rows > 0; --rows, to.data += to.row_stride, start += static_cast<std::uint64_t>(row_step)) {
        V positions = start + steps;
        Index k = 0;
        for (; k + lanes <= columns; k += lanes, positions += leap) store(to.data + k * size, positions);
        for (; k < columns; ++k)
            store(to.data + k * size,
                  start + static_cast<std::uint64_t>(k) * static_cast<std::uint64_t>(column_step));
    }
}
