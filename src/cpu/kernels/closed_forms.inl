// Closed forms for small matrices, one matrix to a lane. Included once per instruction set.
//
// They carry twice the digits of the element type, and say in which lanes even that is too few.

namespace closed_forms {

/// The determinant of columns `i` and `j` of two rows. Two exact products cancel without loss, so it
/// counts as one term of what follows.
template <class T>
WEFT_INLINE Sum<T> minor_of(const V* upper, const V* lower, Index i, Index j) {
    const Sum<T> difference = minus(product<T>(upper[i], lower[j]), product<T>(upper[j], lower[i]));
    if constexpr (!Sum<T>::compensated) return exactly<T>(difference.high);
    Sum<T> result = exactly<T>(rounded(difference));
    result.low = difference.low - (result.high - difference.high);
    return result;
}

template <class T>
WEFT_INLINE Sum<T> determinant_of(const V (&m)[1][1]) {
    return exactly<T>(m[0][0]);
}

template <class T>
WEFT_INLINE Sum<T> determinant_of(const V (&m)[2][2]) {
    return minor_of<T>(m[0], m[1], 0, 1);
}

template <class T>
WEFT_INLINE Sum<T> determinant_of(const V (&m)[3][3]) {
    return plus(plus(product(m[0][0], minor_of<T>(m[1], m[2], 1, 2)),
                     product(m[0][1], minor_of<T>(m[1], m[2], 2, 0))),
                product(m[0][2], minor_of<T>(m[1], m[2], 0, 1)));
}

/// Laplace's expansion along two rows at once, whose terms cancel less than those along one.
template <class T>
WEFT_INLINE Sum<T> determinant_of(const V (&m)[4][4]) {
    constexpr Index pairs = 6;
    // Two columns and the other two, in an order whose permutation is even where the term is added.
    constexpr Index columns[pairs][4] = {{0, 1, 2, 3}, {0, 3, 1, 2}, {1, 2, 0, 3},
                                         {2, 3, 0, 1}, {0, 2, 1, 3}, {1, 3, 0, 2}};
    constexpr Index added = 4;
    Sum<T> total{};
    WEFT_UNROLL
    for (Index k = 0; k < pairs; ++k) {
        const Sum<T> term = product(minor_of<T>(m[0], m[1], columns[k][0], columns[k][1]),
                                    minor_of<T>(m[2], m[3], columns[k][2], columns[k][3]));
        total = k == 0 ? term : k < added ? plus(total, term) : minus(total, term);
    }
    return total;
}

template <class T>
WEFT_INLINE void write_adjugate(const V (&)[1][1], Sum<T> (&adjugate)[1][1]) {
    adjugate[0][0] = exactly<T>(splat<V>(1));
}

template <class T>
WEFT_INLINE void write_adjugate(const V (&m)[2][2], Sum<T> (&adjugate)[2][2]) {
    adjugate[0][0] = exactly<T>(m[1][1]);
    adjugate[0][1] = exactly<T>(-m[0][1]);
    adjugate[1][0] = exactly<T>(-m[1][0]);
    adjugate[1][1] = exactly<T>(m[0][0]);
}

template <class T>
WEFT_INLINE void write_adjugate(const V (&m)[3][3], Sum<T> (&adjugate)[3][3]) {
    WEFT_UNROLL
    for (Index row = 0; row < 3; ++row) {
        WEFT_UNROLL
        for (Index column = 0; column < 3; ++column) {
            adjugate[column][row] =
                minor_of<T>(m[(row + 1) % 3], m[(row + 2) % 3], (column + 1) % 3, (column + 2) % 3);
        }
    }
}

/// The cofactors of two rows share the minors of the other two.
template <class T>
WEFT_INLINE void write_adjugate(const V (&m)[4][4], Sum<T> (&adjugate)[4][4]) {
    WEFT_UNROLL
    for (Index half = 0; half < 4; half += 2) {
        Sum<T> minors[4][4];
        WEFT_UNROLL
        for (Index i = 0; i < 4; ++i) {
            WEFT_UNROLL
            for (Index j = i + 1; j < 4; ++j) minors[i][j] = minor_of<T>(m[2 - half], m[3 - half], i, j);
        }
        WEFT_UNROLL
        for (Index row = 0; row < 2; ++row) {
            const V* const partner = m[half + 1 - row];
            WEFT_UNROLL
            for (Index column = 0; column < 4; ++column) {
                const Index i = column > 0 ? 0 : 1;
                const Index j = column > 1 ? 1 : 2;
                const Index k = column > 2 ? 2 : 3;
                const Sum<T> outer =
                    plus(product(partner[i], minors[j][k]), product(partner[k], minors[i][j]));
                const Sum<T> middle = product(partner[j], minors[i][k]);
                adjugate[column][half + row] =
                    (row + column) % 2 == 0 ? minus(outer, middle) : minus(middle, outer);
            }
        }
    }
}

/// The sum of the magnitudes of all the terms of the determinant of the last rows and of the columns in
/// the mask. Scaling a row or a column changes it just as it does the determinant.
template <Index Size, unsigned Columns = (1U << Size) - 1, unsigned Left = Columns>
WEFT_INLINE V permanent_of(const V (&m)[Size][Size]) {
    constexpr int column = std::countr_zero(Left);
    constexpr unsigned bit = 1U << column;
    constexpr Index row = Size - std::popcount(Columns);
    V total = magnitude(m[row][column]);
    if constexpr (Columns != bit) total *= permanent_of<Size, Columns ^ bit>(m);
    if constexpr (Left != bit) total += permanent_of<Size, Columns, Left ^ bit>(m);
    return total;
}

/// Gathers the reasons to doubt one vector of results.
template <class T>
struct Doubts {
    V total;  // of the magnitudes of the elements, which keeps a NaN
    V least;  // of those other than 0
    BitsOf<V> singular;
    V shortfall;  // positive once a sum has cancelled too far

    // An implicit one would lie outside the region.
    WEFT_INLINE Doubts() : total{}, least(splat<V>(1)), singular{}, shortfall{} {}

    WEFT_INLINE V read(const T* lanes) {
        const V x = convert_lanes<double, T>(load<Vector<T, lanes_of<V>>>(lanes));
        total += magnitude(x);
        if constexpr (Sum<T>::compensated) {
            // The value just below. That of 0 is a NaN, which the comparison passes over.
            const V size = as<V>(as<BitsOf<V>>(magnitude(x)) - 1);
            least = size < least ? size : least;
        }
        return x;
    }

    WEFT_INLINE void compare(V size, V terms) {
        const V lack = terms * least_fraction<T> - size;
        shortfall = lack > shortfall ? lack : shortfall;
    }

    WEFT_INLINE BitsOf<V> out_of_range() const {
        return ~(total <= splat<V>(closed_form_range)) | (least < splat<V>(1 / closed_form_range));
    }
};

/// The bits of a mask of `DoubtfulLanes` for the vector that starts at `first`.
WEFT_INLINE std::uint32_t lane_bits(BitsOf<V> mask, Index first) {
    std::uint32_t bits = 0;
    if (!any_lane(mask)) [[likely]]
        return bits;
    for (Index lane = 0; lane < Index{lanes_of<V>}; ++lane)
        bits |= (mask[lane] != 0 ? 1U : 0U) << (first + lane);
    return bits;
}

/// One vector of the matrices, and what becomes of them.
template <class T, Index Size>
struct Bunch {
    SmallMatrices<T>& matrices;
    Index first;
    Doubts<T> doubts;
    V m[Size][Size];

    WEFT_INLINE Bunch(SmallMatrices<T>& all, Index first_lane) : matrices(all), first(first_lane) {
        WEFT_UNROLL
        for (Index k = 0; k < Size * Size; ++k)
            m[k / Size][k % Size] = doubts.read(matrices.elements[k] + first);
    }

    WEFT_INLINE void write(Index k, V value) {
        store(matrices.values[k] + first, convert_lanes<T, double>(value));
    }

    WEFT_INLINE void det() {
        const Sum<T> determinant = determinant_of<T>(m);
        if constexpr (Size > 2) doubts.compare(magnitude(rounded(determinant)), determinant.terms);
        write(0, rounded(determinant));
    }

    WEFT_INLINE void adjugate() {
        Sum<T> cofactors[Size][Size];
        write_adjugate(m, cofactors);
        WEFT_UNROLL
        for (Index k = 0; k < Size * Size; ++k) write(k, rounded(cofactors[k / Size][k % Size]));
        // Two exact products cancel without loss, so only cofactors of three rows can be in doubt.
        if constexpr (Size > 3) {
            V size{};
            V terms{};
            WEFT_UNROLL
            for (Index row = 0; row < Size; ++row) {
                const Sum<T>* const c = cofactors[row];
                size += (magnitude(c[0].high) + magnitude(c[1].high)) +
                        (magnitude(c[2].high) + magnitude(c[3].high));
                terms += (c[0].terms + c[1].terms) + (c[2].terms + c[3].terms);
            }
            doubts.compare(size, terms);
        }
        if constexpr (Size < 3) doubts = {};  // it only moves elements
    }

    /// The determinant, or 1 in place of 0.
    WEFT_INLINE V divisor() {
        const V determinant = rounded(determinant_of<T>(m));
        doubts.compare(magnitude(determinant), permanent_of<Size>(m));
        doubts.singular = determinant == V{};
        return determinant == V{} ? splat<V>(1) : determinant;
    }

    WEFT_INLINE void inverse() {
        Sum<T> cofactors[Size][Size];
        write_adjugate(m, cofactors);
        const V determinant = divisor();
        WEFT_UNROLL
        for (Index k = 0; k < Size * Size; ++k)
            write(k, rounded(cofactors[k / Size][k % Size]) / determinant);
    }

    WEFT_INLINE void solve() {
        Sum<T> cofactors[Size][Size];
        write_adjugate(m, cofactors);
        const V determinant = divisor();
        const Index columns = matrices.columns;
        for (Index column = 0; column < columns; ++column) {
            V side[Size];
            WEFT_UNROLL
            for (Index i = 0; i < Size; ++i)
                side[i] = doubts.read(matrices.values[i * columns + column] + first);
            V size{};
            V terms{};
            WEFT_UNROLL
            for (Index i = 0; i < Size; ++i) {
                Sum<T> total = product(side[0], cofactors[i][0]);
                WEFT_UNROLL
                for (Index j = 1; j < Size; ++j) total = plus(total, product(side[j], cofactors[i][j]));
                write(i * columns + column, rounded(total) / determinant);
                size += magnitude(rounded(total));
                terms += total.terms;
            }
            if constexpr (Size > 2) doubts.compare(size, terms);  // two exact products cancel without loss
        }
    }
};

template <class T, Index Size, void (Bunch<T, Size>::*Function)()>
DoubtfulLanes apply_to_lanes(SmallMatrices<T>& matrices) {
    DoubtfulLanes lanes;
    for (Index first = 0; first < matrices.count; first += Index{lanes_of<V>}) {
        Bunch<T, Size> bunch(matrices, first);
        (bunch.*Function)();
        lanes.out_of_range |= lane_bits(bunch.doubts.out_of_range(), first);
        lanes.cancelled |= lane_bits(bunch.doubts.shortfall > V{}, first);
        lanes.singular |= lane_bits(bunch.doubts.singular, first);
    }
    // The last vector may reach past the matrices.
    const auto used = static_cast<std::uint32_t>((std::uint64_t{1} << matrices.count) - 1);
    return {lanes.out_of_range & used, lanes.cancelled & used, lanes.singular & used};
}

/// Writes `Rows` by `Columns` values from their transposition. The last blocks overlap the ones before.
template <class T, Index Rows, Index Columns>
void transpose_fixed(T* to, const T* from) {
    constexpr Index size = sizeof(T);
    constexpr Index height = 16 / size;
    constexpr Index width = vector_bytes > 16 && Columns >= 2 * height ? 2 * height : height;
    if constexpr (Rows == 1 || Columns == 1) {
        __builtin_memcpy(to, from, Rows * Columns * size);
    } else {
        for (Index next_row = 0; next_row < Rows; next_row += height) {
            const Index row = std::min(next_row, Rows - height);
            WEFT_UNROLL
            for (Index next_column = 0; next_column < Columns; next_column += width) {
                const Index column = std::min(next_column, Columns - width);
                transpose_block<T, height, width>(
                    reinterpret_cast<std::byte*>(to + row * Columns + column), Columns * size,
                    reinterpret_cast<const std::byte*>(from + column * Rows + row), Rows * size);
            }
        }
    }
}

template <class T, Index Size>
constexpr ClosedForms<T> of_size{apply_to_lanes<T, Size, &Bunch<T, Size>::det>,
                                 apply_to_lanes<T, Size, &Bunch<T, Size>::adjugate>,
                                 apply_to_lanes<T, Size, &Bunch<T, Size>::inverse>,
                                 apply_to_lanes<T, Size, &Bunch<T, Size>::solve>,
                                 transpose_fixed<T, Size * Size, SmallMatrices<T>::lanes>,
                                 transpose_fixed<T, SmallMatrices<T>::lanes, Size * Size>};

template <class T>
constexpr ClosedForms<T> by_size[largest_closed_form] = {of_size<T, 1>, of_size<T, 2>, of_size<T, 3>,
                                                         of_size<T, 4>};

}  // namespace closed_forms
