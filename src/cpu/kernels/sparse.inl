// Rows of a sparse matrix times a dense vector or matrix. Included once per instruction set.

template <class T>
WEFT_INLINE T plus(T a, T b) {
    return std::conditional_t<std::same_as<T, bool>, LogicalOr, Add>::scalar(a, b);
}

template <class T>
WEFT_INLINE T plus_product(T total, T a, T b) {
    if constexpr (std::floating_point<T> && has_fma) {
        return sizeof(T) == 4 ? static_cast<T>(__builtin_fmaf(static_cast<float>(a), static_cast<float>(b),
                                                              static_cast<float>(total)))
                              : static_cast<T>(__builtin_fma(a, b, total));
    } else {
        return plus(total, std::conditional_t<std::same_as<T, bool>, LogicalAnd, Multiply>::scalar(a, b));
    }
}

/// The sum over the entries from `k` up to `last`.
template <class T, class I>
WEFT_INLINE T sparse_run(const SparseBlock& block, const std::byte* dense, Index stride, Index k,
                         Index last) {
    const auto* const indices = static_cast<const I*>(block.indices);
    const auto* const values = static_cast<const T*>(block.values);
    // Two totals overlap their additions.
    T even{};
    T odd{};
    for (; k + 1 < last; k += 2) {
        even = plus_product(even, values[k], read<T>(dense + indices[k] * stride));
        odd = plus_product(odd, values[k + 1], read<T>(dense + indices[k + 1] * stride));
        asm("" : "+r"(k));  // vectorised with gathers, short rows are slower
    }
    if (k < last) even = plus_product(even, values[k], read<T>(dense + indices[k] * stride));
    return plus(even, odd);
}

template <class T, class I, bool Adjacent>
void sparse_times_column(const SparseBlock& given, Index column) {
    const SparseBlock block = given;  // a copy, which no store can change
    const std::byte* const dense = block.dense.data + column * block.dense.column_stride;
    const Index stride = Adjacent ? Index{sizeof(T)} : block.dense.row_stride;
    std::byte* out = block.out.data + column * Index{sizeof(T)};
    for (Index row = 0; row < block.rows; ++row, out += block.out.row_stride) {
        const Index first = block.offsets[row];
        const Index last = block.offsets[row + 1];
        T total{};
        if (kind_of<T> < 2 || last - first <= longest_run) [[likely]] {
            total = sparse_run<T, I>(block, dense, stride, first, last);
        } else if constexpr (kind_of<T> >= 2) {
            T excess{};
            for (Index k = first; k < last; k += longest_run) {
                add_compensated(total, excess,
                                sparse_run<T, I>(block, dense, stride, k, std::min(k + longest_run, last)));
            }
        }
        *reinterpret_cast<T*>(out) = total;
    }
}

/// The vector form of `add_compensated`.
template <class V>
WEFT_INLINE void add_compensated_lanes(V& total, V& excess, V value) {
    const V corrected = value - excess;
    const V sum = total + corrected;
    const V error = (sum - total) - corrected;
    total = sum;
    excess = error - error == V{} ? error : V{};
}

template <class T, class I, Index Vectors, bool Partial>
void sparse_times_strip(const SparseBlock& block, Index column, Index count) {
    using V = Vector<T>;
    constexpr Index width = sizeof(V);
    const auto* const indices = static_cast<const I*>(block.indices);
    const auto* const values = static_cast<const T*>(block.values);
    const std::byte* const dense = block.dense.data + column * Index{sizeof(T)};
    std::byte* out = block.out.data + column * Index{sizeof(T)};
    for (Index row = 0; row < block.rows; ++row, out += block.out.row_stride) {
        V totals[Vectors] = {};
        V excesses[Vectors] = {};
        const Index last = block.offsets[row + 1];
        for (Index k = block.offsets[row]; k < last;) {
            V runs[Vectors] = {};
            for (const Index end = std::min(k + longest_run, last); k < end; ++k) {
                const std::byte* const from = dense + indices[k] * block.dense.row_stride;
                WEFT_UNROLL
                for (Index v = 0; v < Vectors; ++v) {
                    runs[v] = multiply_add(splat<V>(values[k]),
                                           load_columns<V>(from + v * width, Partial, count), runs[v]);
                }
            }
            WEFT_UNROLL
            for (Index v = 0; v < Vectors; ++v) add_compensated_lanes(totals[v], excesses[v], runs[v]);
        }
        WEFT_UNROLL
        for (Index v = 0; v < Vectors; ++v) {
            Partial ? store_first(out, totals[v], count) : store(out + v * width, totals[v]);
        }
    }
}

template <class T, class I>
void sparse_times_dense(const SparseBlock& block) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4) {
        constexpr Index lanes = lanes_of<Vector<T>>;
        if (block.columns > 1 && block.dense.column_stride == sizeof(T)) {
            for (Index column = 0; column < block.columns;) {
                const Index left = block.columns - column;
                const Index vectors = left >= 4 * lanes ? 4 : left >= 2 * lanes ? 2 : 1;
                (vectors == 4    ? sparse_times_strip<T, I, 4, false>
                 : vectors == 2  ? sparse_times_strip<T, I, 2, false>
                 : left >= lanes ? sparse_times_strip<T, I, 1, false>
                                 : sparse_times_strip<T, I, 1, true>)(block, column, left);
                column += vectors * lanes;
            }
            return;
        }
        if (block.columns == 1 && block.dense.row_stride == sizeof(T)) {
            return sparse_times_column<T, I, true>(block, 0);
        }
    }
    for (Index column = 0; column < block.columns; ++column) sparse_times_column<T, I, false>(block, column);
}

template <class T>
void sparse_product_of(const SparseBlock& block) {
    block.wide_indices ? sparse_times_dense<T, Index>(block) : sparse_times_dense<T, std::int32_t>(block);
}

inline void sparse_product(ElementType type, const SparseBlock& block) {
    switch (type) {
        case ElementType::boolean: return sparse_product_of<bool>(block);
        case ElementType::int32:
        case ElementType::uint32: return sparse_product_of<std::uint32_t>(block);
        case ElementType::float32: return sparse_product_of<float>(block);
        case ElementType::float64: return sparse_product_of<double>(block);
        case ElementType::complex64: return sparse_product_of<std::complex<float>>(block);
        case ElementType::complex128: return sparse_product_of<std::complex<double>>(block);
        default: return sparse_product_of<std::uint64_t>(block);
    }
}
