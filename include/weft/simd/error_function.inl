// The error function on vectors, with FMA. Included once per instruction set.

/// `erfc(size)` for `size >= 0`, given its square as the exact sum of `square` and `error`.
template <class V>
WEFT_INLINE V normal_tail(V size, V square, V error) {
    const V t = pinned(3 / (3 + size));
    const V scaled = times(t, fitted(polynomial(t, LaneOf<V>{2}, LaneOf<V>{-1}), erfc_fit));
    return times(multiply_add(scaled, -error, scaled), exponential(-square));
}

/// Beyond this, `erfc` is 0 in any type.
inline constexpr int end_of_tail = 28;

template <class V>
WEFT_INLINE V normal_tail(V size) {
    size = at_most(size, splat<V>(end_of_tail));
    const V square = times(size, size);
    return normal_tail(size, square, multiply_add(size, size, -square));
}

/// `erf(x)` for `|x| <= 1`.
template <class V>
WEFT_INLINE V small_erf(V x) {
    return multiply_add(fitted(x * x, erf_fit), x, x);
}

/// `erf(size)` of a `double`, for `size >= 1`. The tail needs only the digits that show beside 1.
template <class V>
WEFT_INLINE V large_erf(V size) {
    const V rounds_to_one = splat<V>(6);
    return 1 - value_of(scaled_exp(polynomial_of(pinned(at_most(size, rounds_to_one) - 1), log_erfc_fit)));
}

/// `erf(size)` of a `float`, for `size >= 0`. Each lane looks up the polynomial of its piece.
template <class V>
WEFT_INLINE V piecewise_erf(V size) {
    constexpr float rounds_to_one = 3.95F;
    size = at_most(size, splat<V>(rounds_to_one));
    const V piece = pinned(size - 0.5F) + shifter_of<V>;
    const V offset = pinned(size - looked_up(erf_pieces.centres, piece));
    V sum = looked_up(erf_pieces.coefficients[0], piece);
    WEFT_UNROLL
    for (std::size_t k = 1; k < ErfPieces::terms; ++k)
        sum = multiply_add(sum, offset, looked_up(erf_pieces.coefficients[k], piece));
    // In the first piece this is `size`, so that the largest term is exact there too.
    const V leading = at_most(size, looked_up(erf_pieces.leading, piece));
    return multiply_add(sum, offset, leading);
}
