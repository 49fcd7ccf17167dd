// The row operation of Gaussian elimination. Included once per instruction set.

/// Of `Count` vectors, of which the last has `last` columns. They stay in registers over all the rows.
template <Index Count>
WEFT_INLINE void subtract_from_vectors(double* row, const double* others,
                                       const RowMultiples<double>& multiples, Index last) {
    using V = Vector<double>;
    constexpr Index lanes = lanes_of<V>;
    const auto is_whole = [last](Index k) { return k + 1 < Count || last == lanes; };
    V values[Count];
    WEFT_UNROLL
    for (Index k = 0; k < Count; ++k)
        values[k] = is_whole(k) ? load<V>(row + k * lanes) : load_first<V>(row + k * lanes, last);
    for (Index other = 0; other < multiples.count; ++other, others += multiples.stride) {
        const V factor = splat<V>(multiples.factors[other]);
        WEFT_UNROLL
        for (Index k = 0; k < Count; ++k)
            values[k] -= times(
                factor, is_whole(k) ? load<V>(others + k * lanes) : load_first<V>(others + k * lanes, last));
    }
    WEFT_UNROLL
    for (Index k = 0; k < Count; ++k)
        is_whole(k) ? store(row + k * lanes, values[k]) : store_first(row + k * lanes, values[k], last);
}

inline void subtract_multiples(double* row, Index width, const RowMultiples<double>& multiples) {
    constexpr Index lanes = lanes_of<Vector<double>>, together = 4;
    const double* others = multiples.rows;
    for (; width >= together * lanes;
         width -= together * lanes, row += together * lanes, others += together * lanes)
        subtract_from_vectors<together>(row, others, multiples, lanes);
    const Index vectors = ceil_div(width, lanes), last = width - (vectors - 1) * lanes;
    switch (vectors) {
        case 0: return;
        case 1: return subtract_from_vectors<1>(row, others, multiples, last);
        case 2: return subtract_from_vectors<2>(row, others, multiples, last);
        case 3: return subtract_from_vectors<3>(row, others, multiples, last);
        default: return subtract_from_vectors<together>(row, others, multiples, last);
    }
}
