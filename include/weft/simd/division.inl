// Divides integers, for which no processor has vector instructions. Included once per instruction set.

/// Below this, the error of a quotient in `double` is less than its distance from a whole number.
inline constexpr std::uint64_t exactly_divisible = std::uint64_t{1} << 49;

/// The upper halves of the products of unsigned 16-bit lanes.
template <class V>
WEFT_INLINE V high_product(V a, V b) {
#if WEFT_VECTOR_BYTES == 64
    return as<V>(_mm512_mulhi_epu16(as<__m512i>(a), as<__m512i>(b)));
#elif WEFT_VECTOR_BYTES == 32
    return as<V>(_mm256_mulhi_epu16(as<__m256i>(a), as<__m256i>(b)));
#else
    for (std::size_t lane = 0; lane < lanes_of<V>; ++lane)
        a[lane] = static_cast<std::uint16_t>(std::uint32_t{a[lane]} * b[lane] >> 16);
    return a;
#endif
}

/// The quotients of unsigned lanes under `exactly_divisible`. The reciprocal of a divisor that does not
/// change is taken once, outside the loop.
template <class V>
WEFT_INLINE V unsigned_quotient(V a, V b) {
    using Real = std::conditional_t<sizeof(LaneOf<V>) <= 2, float, double>;
    if constexpr (sizeof(LaneOf<V>) == 1 && sizeof(V) == vector_bytes) {
        // The even and the odd bytes go to 16 bits each. There (a + 1) * (65535 / b) >> 16 is exact.
        using Pairs = Vector<std::uint16_t>;
        const Pairs top = as<Pairs>(a), bottom = as<Pairs>(b), most = ~Pairs{};
        const Pairs even = high_product((top & 0xff) + 1, unsigned_quotient(most, bottom & 0xff));
        return as<V>(even | high_product((top >> 8) + 1, unsigned_quotient(most, bottom >> 8)) << 8);
    } else if constexpr (lanes_of<V> * sizeof(Real) > vector_bytes) {
        return side_by_side(unsigned_quotient(half_of<0>(a), half_of<0>(b)),
                            unsigned_quotient(half_of<1>(a), half_of<1>(b)));
    } else {
        using R = Vector<Real, lanes_of<V>>;
        using Bits = UnsignedOf<R>;
        const R shifter = splat<R>(shifter_of<R>);
        const R dividend = pinned(as<R>(resize<LaneOf<Bits>>(a) | as<Bits>(shifter)) - shifter);
        const R divisor = pinned(as<R>(resize<LaneOf<Bits>>(b) | as<Bits>(shifter)) - shifter);
        // With a half added the quotient is never whole, so taking a half off and rounding gives its floor.
        const R lowered = pinned(times(pinned(dividend + Real{0.5}), pinned(1 / divisor)) - Real{0.5});
        return resize<LaneOf<V>>(as<Bits>(lowered + shifter) - as<Bits>(shifter));
    }
}

/// All ones in the negative lanes.
template <IntegerVector V>
WEFT_INLINE UnsignedOf<V> negative_lanes(V x) {
    if constexpr (std::is_signed_v<LaneOf<V>>) return as<UnsignedOf<V>>(x < V{});
    return UnsignedOf<V>{};
}

/// `a / divisor` truncated, for lanes of `int32` and a divisor whose sign is left out. A zero divisor gives
/// 0.
template <class V>
WEFT_INLINE V signed_quotient(V a, V divisor) {
    if constexpr (2 * sizeof(V) > vector_bytes) {
        return side_by_side(signed_quotient(half_of<0>(a), half_of<0>(divisor)),
                            signed_quotient(half_of<1>(a), half_of<1>(divisor)));
    } else {
        using R = Vector<double, lanes_of<V>>;
        // The excess outweighs the roundings, and is less than any quotient's distance from the next whole
        // one.
        constexpr double over_one = 1 + 0x1p-40;
        const R size = magnitude(to_floating<double>(divisor));
        const R reciprocal = pinned(size == 0 ? R{} : over_one / size);
        return __builtin_convertvector(times(to_floating<double>(a), reciprocal), V);
    }
}

/// Long division takes this many low bits of a large dividend in a second step.
inline constexpr int low_digit_bits = 16;

/// The quotients of any unsigned 64-bit lanes, by divisors that leave room for those bits.
template <class V>
WEFT_INLINE V long_quotient(V a, V b) {
    const V high = unsigned_quotient(a >> low_digit_bits, b) << low_digit_bits;
    return high + unsigned_quotient(a - high * b, b);
}

/// `a / b` truncated, with 0 for a zero divisor. `F::scalar` divides what is too large.
template <class F, IntegerVector V>
WEFT_INLINE V truncated_quotient(V a, V b) {
    const auto a_sign = negative_lanes(a), b_sign = negative_lanes(b), sign = a_sign ^ b_sign;
    if constexpr (std::same_as<LaneOf<V>, std::int32_t>)
        return as<V>((wrapping_lanes(signed_quotient(a, b)) ^ b_sign) - b_sign);
    const auto dividend = (wrapping_lanes(a) ^ a_sign) - a_sign,
               divisor = (wrapping_lanes(b) ^ b_sign) - b_sign;
    auto size = unsigned_quotient(dividend, divisor);
    if constexpr (sizeof(LaneOf<V>) == 8) {
        if (any_lane(((dividend | divisor) & -exactly_divisible) != 0)) [[unlikely]] {
            if (any_lane((divisor & -(exactly_divisible >> low_digit_bits)) != 0))
                return by_scalar_form<F>(~BitsOf<V>{}, a, a, b);
            size = long_quotient(dividend, divisor);
        }
    }
    return b == V{} ? V{} : as<V>((size ^ sign) - sign);
}
