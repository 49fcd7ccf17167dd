// Closed forms for the adjugates of small matrices, one matrix to a lane. Included once per
// instruction set.

/// The `k`-th index other than `skipped`.
constexpr Index other_than(Index skipped, Index k) { return k < skipped ? k : k + 1; }

/// The determinant of `m` without one row and column. The compiler shares the products among calls.
template <Index Size, class V>
WEFT_INLINE V minor_of(const V (&m)[Size][Size], Index row, Index column) {
    if constexpr (Size == 1) {
        return splat<V>(1);
    } else if constexpr (Size == 2) {
        return m[1 - row][1 - column];
    } else {
        const V* const a = m[other_than(row, 0)];
        const V* const b = m[other_than(row, 1)];
        const Index i = other_than(column, 0);
        const Index j = other_than(column, 1);
        if constexpr (Size == 3) {
            return a[i] * b[j] - a[j] * b[i];
        } else {
            const V* const c = m[other_than(row, 2)];
            const Index k = other_than(column, 2);
            return a[i] * (b[j] * c[k] - b[k] * c[j]) - a[j] * (b[i] * c[k] - b[k] * c[i]) +
                   a[k] * (b[i] * c[j] - b[j] * c[i]);
        }
    }
}

template <Index Size>
void adjugates_of(SmallMatrices& matrices) {
    using V = Vector<double>;
    for (Index lane = 0; lane < small_matrix_lanes; lane += Index{lanes_of<V>}) {
        V m[Size][Size];
        V bound = splat<V>(1);
        WEFT_UNROLL
        for (Index row = 0; row < Size; ++row) {
            V norm{};
            WEFT_UNROLL
            for (Index column = 0; column < Size; ++column) {
                m[row][column] = load<V>(matrices.elements[row * Size + column] + lane);
                norm += magnitude(m[row][column]);
            }
            bound *= norm;
        }
        V determinant{};
        WEFT_UNROLL
        for (Index k = 0; k < Size * Size; ++k) {
            const Index row = k / Size;
            const Index column = k % Size;
            const V value = minor_of(m, row, column);
            const V cofactor = (row + column) % 2 == 0 ? value : V{} - value;
            store(matrices.adjugates[column * Size + row] + lane, cofactor);
            if (row == 0) determinant += m[0][column] * cofactor;
        }
        store(matrices.determinants + lane, determinant);
        store(matrices.bounds + lane, bound);
    }
}

inline void adjugates(Index size, SmallMatrices& matrices) {
    switch (size) {
        case 1: return adjugates_of<1>(matrices);
        case 2: return adjugates_of<2>(matrices);
        case 3: return adjugates_of<3>(matrices);
        default: return adjugates_of<4>(matrices);
    }
}
