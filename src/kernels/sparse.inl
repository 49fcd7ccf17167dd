// Rows of a sparse matrix times a dense vector or matrix. Included once per instruction set.

template <class T>
WEFT_INLINE T multiply_add(T total, T a, T b) {
    if constexpr (std::same_as<T, bool>) {
        return total || (a && b);
    } else {
        return Add{}(total, Multiply{}(a, b));
    }
}

template <class T, class I, bool Adjacent>
void sparse_times_column(const SparseBlock& block, Index column) {
    const auto* const indices = static_cast<const I*>(block.indices);
    const auto* const values = static_cast<const T*>(block.values);
    const std::byte* const dense = block.dense.data + column * block.dense.column_stride;
    const Index stride = Adjacent ? Index{sizeof(T)} : block.dense.row_stride;
    std::byte* out = block.out.data + column * Index{sizeof(T)};
    for (Index row = 0; row < block.rows; ++row, out += block.out.row_stride) {
        // Two totals overlap their additions.
        T even{};
        T odd{};
        Index k = block.offsets[row];
        const Index last = block.offsets[row + 1];
        for (; k + 1 < last; k += 2) {
            even = multiply_add(even, values[k], read<T>(dense + indices[k] * stride));
            odd = multiply_add(odd, values[k + 1], read<T>(dense + indices[k + 1] * stride));
            asm("" : "+r"(k));  // vectorised with gathers, short rows are slower
        }
        if (k < last) even = multiply_add(even, values[k], read<T>(dense + indices[k] * stride));
        *reinterpret_cast<T*>(out) = std::same_as<T, bool> ? multiply_add(even, odd, odd) : Add{}(even, odd);
    }
}

template <class T, class I, Index Vectors, bool Partial>
void sparse_times_panel(const SparseBlock& block, Index column, Index count) {
    using V = Vector<T>;
    constexpr Index width = sizeof(V);
    const auto* const indices = static_cast<const I*>(block.indices);
    const auto* const values = static_cast<const T*>(block.values);
    const std::byte* const dense = block.dense.data + column * Index{sizeof(T)};
    std::byte* out = block.out.data + column * Index{sizeof(T)};
    for (Index row = 0; row < block.rows; ++row, out += block.out.row_stride) {
        V totals[Vectors] = {};
        for (Index k = block.offsets[row]; k < block.offsets[row + 1]; ++k) {
            const std::byte* const from = dense + indices[k] * block.dense.row_stride;
            WEFT_UNROLL
            for (Index v = 0; v < Vectors; ++v) {
                totals[v] += values[k] * load_columns<V>(from + v * width, Partial, count);
            }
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
                (vectors == 4    ? sparse_times_panel<T, I, 4, false>
                 : vectors == 2  ? sparse_times_panel<T, I, 2, false>
                 : left >= lanes ? sparse_times_panel<T, I, 1, false>
                                 : sparse_times_panel<T, I, 1, true>)(block, column, left);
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
