// Matrix products: a tile of the result stays in registers for the whole depth. Included once per
// instruction set.

/// With six rows, the totals take 24 of AVX-512's 32 registers, and 12 of the others' 16.
inline constexpr Index strip_vectors = vector_bytes == 64 ? 4 : 2;

/// The tiles that one call computes: those of a batch, or those side by side in the same rows.
struct Tiles {
    const std::byte* a;
    const std::byte* b;
    std::byte* c;
    Index count;
    Index a_step, b_step, c_step;

    Tiles only(Index k) const { return {a + k * a_step, b + k * b_step, c + k * c_step, 1, 0, 0, 0}; }
};

[[gnu::noinline]] inline void fetch_for_rows(const ProductBlock& block, Index batch, Index row, Index rows) {
    keep_fetches();
    const std::byte* const matrices[] = {block.a + batch * block.a_batch, block.b + batch * block.b_batch,
                                         block.c + batch * block.c_batch};
    const ProductFetch* fetch = block.fetches;
    for (const std::byte* const matrix : matrices) {
        const auto [lead, share] = *fetch++;
        for (Index at = row * share; at < (row + rows) * share; at += Index{line_bytes})
            __builtin_prefetch(matrix + lead + at, 0, into_l1);
    }
}

template <class V>
WEFT_INLINE V load_columns(const std::byte* address, bool partial, Index count) {
    return partial ? load_first<V>(address, count) : load<V>(address);
}

/// With `Partial`, only `last_lanes` of each tile's last vector are columns.
template <class Multiplier, Index Rows, Index Vectors, bool Partial>
[[gnu::noinline]] void multiply_tiles(const ProductBlock& block, const Tiles& tiles, Index last_lanes) {
    using V = typename Multiplier::V;
    constexpr Index width = sizeof(V);
    constexpr Index parts = parts_of<Multiplier>;
    const Index a_row = block.a_row;
    const Index a_depth = block.a_depth;
    const Index b_depth = block.b_depth;
    const Index a_gap = block.a_run - block.depth * a_depth;
    for (Index tile = 0; tile < tiles.count; ++tile) {
        const std::byte* a = tiles.a + tile * tiles.a_step;
        const std::byte* b = tiles.b + tile * tiles.b_step;
        V totals[Rows][Vectors];
        WEFT_UNROLL
        for (Index k = 0; k < Rows * Vectors; ++k) totals[k / Vectors][k % Vectors] = V{};
        for (Index runs = block.runs; runs > 0; --runs, a += a_gap) {
            for (Index left = block.depth; left > 0; --left, a += a_depth, b += b_depth) {
                V columns[Vectors];
                WEFT_UNROLL
                for (Index v = 0; v < Vectors; ++v) {
                    columns[v] = load_columns<V>(b + v * width, Partial && v == Vectors - 1, last_lanes);
                }
                WEFT_UNROLL
                for (Index row = 0; row < Rows; ++row) {
                    const V factor = splat<V>(
                        load<LaneOf<V>>(a + row / parts * a_row + row % parts * Index{sizeof(LaneOf<V>)}));
                    WEFT_UNROLL
                    for (Index v = 0; v < Vectors; ++v) {
                        totals[row][v] = Multiplier::step(totals[row][v], factor, columns[v]);
                    }
                }
            }
        }
        std::byte* c = tiles.c + tile * tiles.c_step;
        const Index c_row = block.c_row;
        const bool accumulate = block.accumulate;
        // Where short rows follow one another, the next one overwrites what a whole vector spills.
        const bool spills = Partial && Vectors == 1 && parts == 1 && !accumulate && 2 * c_row >= width &&
                            c_row == last_lanes * Index{sizeof(LaneOf<V>)};
        WEFT_UNROLL
        for (Index row = 0; row < Rows; row += parts, c += c_row) {
            WEFT_UNROLL
            for (Index v = 0; v < Vectors; ++v) {
                const bool partial = Partial && v == Vectors - 1;
                V total = totals[row][v];
                if constexpr (parts == 2) total = Multiplier::combined(total, totals[row + 1][v]);
                if (accumulate) {
                    const V before = load_columns<V>(c + v * width, partial, last_lanes);
                    if constexpr (sizeof(LaneOf<V>) == 1) {
                        total |= before;
                    } else {
                        total += before;
                    }
                }
                partial && !(spills && row + 1 < Rows) ? store_first(c + v * width, total, last_lanes)
                                                       : store(c + v * width, total);
            }
        }
    }
}

template <class Multiplier, Index Rows, Index Vectors = strip_vectors>
void multiply_strip(const ProductBlock& block, const Tiles& tiles, Index columns) {
    constexpr Index lanes = lanes_of<typename Multiplier::V>;
    if constexpr (Vectors > 1) {
        if (columns <= (Vectors - 1) * lanes) {
            return multiply_strip<Multiplier, Rows, Vectors - 1>(block, tiles, columns);
        }
    }
    const Index last_lanes = columns - (Vectors - 1) * lanes;
    if (last_lanes < lanes) return multiply_tiles<Multiplier, Rows, Vectors, true>(block, tiles, last_lanes);
    multiply_tiles<Multiplier, Rows, Vectors, false>(block, tiles, lanes);
}

template <class Multiplier, Index Rows, Index Vectors = strip_vectors>
Index multiply_rows(const ProductBlock& block, Index row) {
    constexpr Index strip = Vectors * Index{lanes_of<typename Multiplier::V>};
    constexpr Index strip_bytes = Vectors * Index{vector_bytes};
    const std::byte* const a = block.a + row * block.a_row;
    std::byte* const c = block.c + row * block.c_row;
    Index done = 0;
    // A call for each strip would take a tenth of the time of a shallow product.
    if (block.batches == 1 && block.columns >= strip) {
        done = block.columns / strip;
        if (block.fetches) fetch_for_rows(block, 0, row, Rows / parts_of<Multiplier>);
        multiply_strip<Multiplier, Rows, Vectors>(block, {a, block.b, c, done, 0, block.b_strip, strip_bytes},
                                                  strip);
    }
    for (; done * strip < block.columns; ++done) {
        const Tiles batch{a,
                          block.b + done * block.b_strip,
                          c + done * strip_bytes,
                          block.batches,
                          block.a_batch,
                          block.b_batch,
                          block.c_batch};
        const Index columns = std::min(block.columns - done * strip, strip);
        if (done > 0 || !block.fetches) [[likely]] {
            multiply_strip<Multiplier, Rows, Vectors>(block, batch, columns);
            continue;
        }
        for (Index k = 0; k < batch.count; ++k) {
            fetch_for_rows(block, k, row, Rows / parts_of<Multiplier>);
            multiply_strip<Multiplier, Rows, Vectors>(block, batch.only(k), columns);
        }
    }
    return Rows;
}

template <class Multiplier, Index Vectors = strip_vectors>
void multiply(const ProductBlock& block) {
    // A single vector of columns needs eight rows to cover the latency of two multiply-add units.
    const bool narrow = block.columns <= Index{lanes_of<typename Multiplier::V>};
    for (Index row = 0; row < block.rows;) {
        const Index left = block.rows - row;
        row += narrow && left >= 8      ? multiply_rows<Multiplier, 8, 1>(block, row)
               : left >= 6 && left != 8 ? multiply_rows<Multiplier, 6, Vectors>(block, row)
               : left >= 4              ? multiply_rows<Multiplier, 4, Vectors>(block, row)
               : narrow && left == 3    ? multiply_rows<Multiplier, 3, 1>(block, row)
               : left >= 2              ? multiply_rows<Multiplier, 2, Vectors>(block, row)
                                        : multiply_rows<Multiplier, 1, Vectors>(block, row);
    }
}

template <class T>
void multiply_complex(const ProductBlock& given) {
    ProductBlock block = given;
    block.columns *= 2;
    for (Index row = 0; row < block.rows;) {
        const Index left = block.rows - row;
        row += (left >= 3 && left != 4 ? multiply_rows<MultiplyComplex<T>, 6>(block, row)
                : left >= 2            ? multiply_rows<MultiplyComplex<T>, 4>(block, row)
                                       : multiply_rows<MultiplyComplex<T>, 2>(block, row)) /
               2;
    }
}

/// A few columns go in a shorter vector, which needs no mask or crosses fewer cache lines.
template <class T, std::size_t Bytes = 16>
void multiply_floating(const ProductBlock& block) {
    if constexpr (Bytes == vector_bytes) {
        multiply<MultiplyAdd<T>>(block);
    } else if (block.columns <= Index{Bytes / sizeof(T)}) {
        multiply<MultiplyAdd<T, Bytes>, 1>(block);
    } else {
        multiply_floating<T, 2 * Bytes>(block);
    }
}

inline void pack_strips(Plane to, Plane from, Index rows, Index bytes) {
    using V = Vector<std::uint8_t>;
    constexpr Index width = vector_bytes;
    // Short rows far apart are more than the processor's own prefetcher can follow.
    const Index ahead = (4096 / bytes + 1) * from.row_stride;
    for (; rows > 0; --rows, to.data += to.row_stride, from.data += from.row_stride) {
        std::byte* out = to.data;
        for (Index first = 0; first < bytes; first += from.column_stride, out += to.column_stride) {
            const std::byte* const in = from.data + first;
            const Index count = std::min(from.column_stride, bytes - first);
            Index at = 0;
            for (; at + width <= count; at += width) {
                __builtin_prefetch(in + at + ahead, 0, 2);
                store(out + at, load<V>(in + at));
            }
            if (at < count) store_first(out + at, load_first<V>(in + at, count - at), count - at);
        }
    }
}

template <Index Group>
void pack_groups(Plane to, Plane from, Index rows, Index columns) {
    using T = std::make_unsigned_t<SignedOfSize<sizeof(std::uint32_t) / Group>>;
    constexpr Index size = sizeof(T), strip = strip_vectors * lanes_of<Vector<std::uint32_t>>;
    for (; rows > 0; rows -= Group, to.data += to.row_stride, from.data += Group * from.row_stride) {
        for (Index first = 0; first < columns; first += strip) {
            std::byte* const out = to.data + first / strip * to.column_stride;
            const std::byte* const in = from.data + first * size;
            const Index count = std::min(strip, columns - first);
            if (rows >= Group) {
                count == strip ? interleave<T, Group>(out, in, from.row_stride, strip)
                               : interleave<T, Group>(out, in, from.row_stride, count);
                continue;
            }
            for (Index k = 0; k < count * Group; ++k)
                store(out + k * size,
                      k % Group < rows ? load<T>(in + k % Group * from.row_stride + k / Group * size) : T{});
        }
    }
}

/// For one matrix, whose left factor has contiguous rows.
template <class Multiplier>
void multiply_shifted(const ProductBlock& block) {
    multiply<Multiplier>(block);
    for (Index row = 0, columns = block.columns; row < block.rows; ++row) {
        const std::uint32_t error =
            shift_error_of<Multiplier>(block.a + row * block.a_row, block.depth * block.a_depth);
        auto* const results = reinterpret_cast<std::uint32_t*>(block.c + row * block.c_row);
        for (Index column = 0; column < columns; ++column) results[column] -= error;
    }
}

template <class Multiplier>
ProductKernel vector_product(double cycles, void (*kernel)(const ProductBlock&) = multiply<Multiplier>) {
    constexpr Index lanes = lanes_of<typename Multiplier::V>;
    if constexpr (requires { Multiplier::group; }) {
        return {kernel, strip_vectors * lanes, lanes,
                cycles, Multiplier::group,     pack_groups<Multiplier::group>};
    } else {
        return {kernel, strip_vectors * lanes, lanes, cycles};
    }
}

inline ProductKernel byte_product_of(ElementType a, ElementType b) {
    return with_quads<ProductKernel>(a, b, []<class Quads>(Quads) {
        if constexpr (is_shifted<Quads>) {
            return vector_product<Quads>(0.5, multiply_shifted<Quads>);
        } else {
            return vector_product<Quads>(0.5);
        }
    });
}

inline ProductKernel product_kernel_of(ElementType factors) {
    constexpr Index bytes = vector_bytes;
    switch (factors) {
        case ElementType::float32: return vector_product<MultiplyAdd<float>>(0.5, multiply_floating<float>);
        case ElementType::float64: return vector_product<MultiplyAdd<double>>(0.5, multiply_floating<double>);
        case ElementType::int16:
#if WEFT_VECTOR_BYTES == 64
            if (__builtin_cpu_supports("avx512vnni")) return vector_product<MultiplyPairsVnni>(0.5);
#endif
            return vector_product<MultiplyPairs>(1);
        case ElementType::int32:
        case ElementType::uint32: return vector_product<MultiplyAdd<std::uint32_t>>(1.5);
        case ElementType::boolean: return vector_product<MultiplyTruths>(1);
        case ElementType::complex64:
            return {multiply_complex<float>, strip_vectors * bytes / 8, bytes / 8, 1};
        case ElementType::complex128:
            return {multiply_complex<double>, strip_vectors * bytes / 16, bytes / 16, 1};
        default: return vector_product<MultiplyAdd<std::uint64_t>>(3);
    }
}
