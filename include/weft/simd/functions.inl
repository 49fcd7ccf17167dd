// The vector forms of the scalar functions. Included once per instruction set.
//
// A function with no overload of `vectorised` here is called lane by lane.

template <class V>
WEFT_INLINE auto wrapping_lanes(V v) {
    if constexpr (IntegerVector<V>) {
        return as<UnsignedOf<V>>(v);
    } else {
        return v;
    }
}

template <class V>
WEFT_INLINE V magnitude(V x) {
    return as<V>(as<BitsOf<V>>(x) & std::numeric_limits<LaneOf<BitsOf<V>>>::max());
}

/// `chosen`, or NaN in the lanes where `other` is.
template <class V>
WEFT_INLINE V keep_nan(V chosen, V other) {
    if constexpr (FloatingVector<V>) return as<V>(as<BitsOf<V>>(chosen) | is_nan(other));
    return chosen;
}

// clang-format off
template <class V> WEFT_INLINE V vectorised(Add, V a, V b) { return as<V>(wrapping_lanes(a) + wrapping_lanes(b)); }
template <class V> WEFT_INLINE V vectorised(Subtract, V a, V b) { return as<V>(wrapping_lanes(a) - wrapping_lanes(b)); }
template <class V> WEFT_INLINE V vectorised(Multiply, V a, V b) { return as<V>(wrapping_lanes(a) * wrapping_lanes(b)); }
template <class V> WEFT_INLINE V vectorised(Negate, V x) { return as<V>(-wrapping_lanes(x)); }
template <class V> WEFT_INLINE V vectorised(Square, V x) { return vectorised(Multiply{}, x, x); }
template <class V> WEFT_INLINE V vectorised(Minimum, V a, V b) { return keep_nan(b < a ? b : a, b); }
template <class V> WEFT_INLINE V vectorised(Maximum, V a, V b) { return keep_nan(b > a ? b : a, b); }
template <class V> WEFT_INLINE V vectorised(Relu, V x) { return x < V{} ? V{} : x; }
template <class V> WEFT_INLINE V vectorised(StopGradient, V x) { return x; }
template <FloatingVector V> WEFT_INLINE V vectorised(Divide, V a, V b) { return a / b; }
template <FloatingVector V> WEFT_INLINE V vectorised(Abs, V x) { return magnitude(x); }
template <IntegerVector V> WEFT_INLINE V vectorised(Abs, V x) { return x < V{} ? vectorised(Negate{}, x) : x; }

template <class V> WEFT_INLINE auto vectorised(Less, V a, V b) { return to_mask(a < b); }
template <class V> WEFT_INLINE auto vectorised(LessEqual, V a, V b) { return to_mask(a <= b); }
template <class V> WEFT_INLINE auto vectorised(Equal, V a, V b) { return to_mask(a == b); }
template <class V> WEFT_INLINE auto vectorised(NotEqual, V a, V b) { return to_mask(a != b); }
template <class V> WEFT_INLINE auto vectorised(IsNan, V x) { return to_mask(is_nan(x)); }
template <class V> WEFT_INLINE V vectorised(LogicalAnd, V a, V b) { return a & b; }
template <class V> WEFT_INLINE V vectorised(LogicalOr, V a, V b) { return a | b; }
template <class V> WEFT_INLINE V vectorised(LogicalNot, V x) { return ~x; }
template <class V> WEFT_INLINE V vectorised(BitAnd, V a, V b) { return a & b; }
template <class V> WEFT_INLINE V vectorised(BitOr, V a, V b) { return a | b; }
template <class V> WEFT_INLINE V vectorised(BitXor, V a, V b) { return a ^ b; }
template <class V> WEFT_INLINE V vectorised(BitNot, V x) { return ~x; }
template <class M, class V> WEFT_INLINE V vectorised(Select, M mask, V a, V b) { return select(mask, a, b); }
// clang-format on

template <class F, class V>
WEFT_INLINE auto vectorised(CompareUnless<F> compare, V a, V b) {
    return compare.settled ? splat<Mask<lanes_of<V>>>(compare.outcome ? -1 : 0) : vectorised(F{}, a, b);
}

template <FloatingVector V>
WEFT_INLINE V vectorised(Sign, V x) {
    return x > V{} ? splat<V>(1) : x < V{} ? splat<V>(-1) : x == V{} ? V{} : x;
}

template <FloatingVector V>
WEFT_INLINE auto vectorised(IsInfinite, V x) {
    return to_mask(magnitude(x) > std::numeric_limits<LaneOf<V>>::max());
}

template <FloatingVector V>
WEFT_INLINE auto vectorised(IsFinite, V x) {
    return to_mask(magnitude(x) <= std::numeric_limits<LaneOf<V>>::max());
}

template <class V>
WEFT_INLINE V vectorised(ShiftLeft, V x, V count) {
    constexpr LaneOf<UnsignedOf<V>> last = 8 * sizeof(LaneOf<V>) - 1;
    const auto bits = as<UnsignedOf<V>>(count);
    return bits <= last ? as<V>(as<UnsignedOf<V>>(x) << (bits & last)) : V{};
}

template <class V>
WEFT_INLINE V vectorised(ShiftRight, V x, V count) {
    constexpr LaneOf<UnsignedOf<V>> last = 8 * sizeof(LaneOf<V>) - 1;
    const auto bits = as<UnsignedOf<V>>(count);
    return bits <= last ? x >> as<V>(bits & last) : as<V>(x < V{});
}

template <class To, class From, class V>
WEFT_INLINE auto vectorised(Convert<To, From>, V x) {
    return convert_lanes<To, From>(x);
}

template <class H, class V>
    requires std::same_as<LaneOf<V>, float>
WEFT_INLINE V vectorised(RoundTo<H>, V x) {
    return decode<H>(encode<H>(x));
}

template <class V>
WEFT_INLINE auto vectorised(const RandomBits& random, V position) {
    auto bits = as<UnsignedOf<V>>(position) * RandomBits::golden + random.start;
    bits = (bits ^ (bits >> 30)) * RandomBits::first + random.key;
    bits = (bits ^ (bits >> 27)) * RandomBits::second;
    return bits ^ (bits >> 31);
}

#if WEFT_VECTOR_BYTES >= 32
/// The 64-bit products of the low 32 bits of each lane and of `factor`.
template <class V>
WEFT_INLINE V low_product(V v, std::uint64_t factor) {
#if WEFT_VECTOR_BYTES == 64
    return as<V>(_mm512_maskz_mul_epu32(0xff, as<__m512i>(v), as<__m512i>(splat<V>(factor))));
#else
    return as<V>(_mm256_mul_epu32(as<__m256i>(v), as<__m256i>(splat<V>(factor))));
#endif
}

template <class V>
WEFT_INLINE Vector<Index> vectorised(const TransposeIndex& transpose, V index) {
    const PositionMap& map = transpose.map;
    const auto position = resize<std::uint64_t>(index);
    if (map.size > PositionMap::narrow_limit || any_lane(position >= map.size)) {
        Vector<Index> result{};
        for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) result[lane] = transpose(index[lane]);
        return result;
    }
    auto result = low_product(position, map.weight);
    for (std::size_t k = 0; k < map.term_count; ++k) {
        const PositionMap::Quotient& term = map.terms[k];
        result += low_product(low_product(position, term.by_stride.multiplier) >> term.by_stride.shift,
                              term.weight);
    }
    return as<Vector<Index>>(result & 0xffffffffU);
}
#endif
