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

/// All ones in the negative lanes.
template <IntegerVector V>
WEFT_INLINE UnsignedOf<V> negative_lanes(V x) {
    if constexpr (std::is_signed_v<LaneOf<V>>) return as<UnsignedOf<V>>(x < V{});
    return UnsignedOf<V>{};
}

/// Bytes have no shift, so they go in pairs, and the bits that cross over are cleared.
template <bool Left, class V>
WEFT_INLINE V shifted_alike(V x, int count) {
    using T = LaneOf<V>;
    if constexpr (sizeof(T) > 1) {
        return Left ? x << count : x >> count;
    } else {
        using Bytes = UnsignedOf<V>;
        const auto pairs = as<Vector<std::uint16_t, lanes_of<V> / 2>>(x);
        const Bytes kept = splat<Bytes>(static_cast<std::uint8_t>(Left ? 0xff << count : 0xff >> count));
        const Bytes sign =
            splat<Bytes>(static_cast<std::uint8_t>(std::is_signed_v<T> && !Left ? 0x80 >> count : 0));
        return as<V>(((as<Bytes>(Left ? pairs << count : pairs >> count) & kept) ^ sign) - sign);
    }
}

/// The floating type in which lanes of `V` are divided.
template <class V>
using QuotientReal = std::conditional_t<sizeof(LaneOf<V>) <= 2, float, double>;

/// Divides by a product with the reciprocal. Its lanes are `int32`, whose sign it leaves out, or unsigned and
/// under `exactly_divisible`. A zero gives any quotient.
template <class V>
struct Reciprocal {
    using R = Vector<QuotientReal<V>, lanes_of<V>>;
    using Bits = UnsignedOf<R>;

    R value;

    WEFT_INLINE explicit Reciprocal(V divisor) {
        if constexpr (std::is_signed_v<LaneOf<V>>) {
            // The excess outweighs the roundings, and is less than any quotient's distance from the next
            // whole one.
            constexpr double over_one = 1 + 0x1p-40;
            const R size = magnitude(to_floating<double>(divisor));
            value = pinned(size == 0 ? R{} : over_one / size);
        } else {
            value = pinned(1 / floating(divisor));
        }
    }

    WEFT_INLINE static R floating(V x) {
        const R shifter = splat<R>(shifter_of<R>);
        return pinned(as<R>(resize<LaneOf<Bits>>(x) | as<Bits>(shifter)) - shifter);
    }

    WEFT_INLINE V quotient(V a) const {
        if constexpr (std::is_signed_v<LaneOf<V>>) {
            return __builtin_convertvector(times(to_floating<double>(a), value), V);
        } else {
            // With a half added the quotient is never whole, so taking a half off and rounding gives its
            // floor.
            constexpr LaneOf<R> half = 0.5;
            const R shifter = splat<R>(shifter_of<R>);
            const R lowered = pinned(times(pinned(floating(a) + half), value) - half);
            return resize<LaneOf<V>>(as<Bits>(lowered + shifter) - as<Bits>(shifter));
        }
    }
};

/// Of too many lanes for one floating vector.
template <class V>
    requires(lanes_of<V> * sizeof(QuotientReal<V>) == 2 * vector_bytes)
struct Reciprocal<V> {
    Reciprocal<Vector<LaneOf<V>, lanes_of<V> / 2>> first, second;

    WEFT_INLINE explicit Reciprocal(V divisor) : first(half_of<0>(divisor)), second(half_of<1>(divisor)) {}
    WEFT_INLINE V quotient(V a) const {
        return side_by_side(first.quotient(half_of<0>(a)), second.quotient(half_of<1>(a)));
    }
};

/// The even and the odd bytes go to 16 bits each. There (a + 1) * (65535 / b) >> 16 is exact.
template <class V>
    requires(lanes_of<V> == vector_bytes)
struct Reciprocal<V> {
    using Pairs = Vector<std::uint16_t>;

    Pairs even, odd;

    WEFT_INLINE explicit Reciprocal(V divisor)
        : even(Reciprocal<Pairs>(as<Pairs>(divisor) & 0xff).quotient(~Pairs{})),
          odd(Reciprocal<Pairs>(as<Pairs>(divisor) >> 8).quotient(~Pairs{})) {}
    WEFT_INLINE V quotient(V a) const {
        const Pairs top = as<Pairs>(a);
        return as<V>(high_product((top & 0xff) + 1, even) | high_product((top >> 8) + 1, odd) << 8);
    }
};

/// All that a division needs of its divisor. Making it takes no branch, so the compiler does that before the
/// loop if the divisor is a scalar. A zero divisor gives 0, and `F::scalar` divides by what is too large.
template <class F, IntegerVector V>
class Divisor {
    using Unsigned = UnsignedOf<V>;
    static constexpr bool keeps_sign = std::same_as<LaneOf<V>, std::int32_t>;
    using Operand = std::conditional_t<keeps_sign, V, Unsigned>;
    /// Long division takes this many low bits of a large dividend in a second step.
    static constexpr int low_digit_bits = 16;

public:
    WEFT_INLINE explicit Divisor(V b)
        : b_(b),
          sign_(negative_lanes(b)),
          size_((wrapping_lanes(b) ^ sign_) - sign_),
          reciprocal_(as<Operand>(keeps_sign ? wrapping_lanes(b) : size_)),
          // Bytes divide as fast as they shift.
          is_power_(lanes_of<V> < vector_bytes &&
                    !any_lane((b != b[0]) | (b <= 0) | ((size_ & (size_ - 1)) != 0))) {}

    /// Truncated.
    WEFT_INLINE V quotient(V a) const {
        if (is_power_)
            return shifted_alike<false>(a + bias_of(a), __builtin_ctzll(static_cast<std::uint64_t>(b_[0])));
        return by_reciprocal(a);
    }

    /// With the sign of `a`.
    WEFT_INLINE V rest(V a) const {
        if (is_power_) return ((a + bias_of(a)) & as<V>(size_ - 1)) - bias_of(a);
        return b_ == V{} ? V{}
                         : as<V>(wrapping_lanes(a) - wrapping_lanes(by_reciprocal(a)) * wrapping_lanes(b_));
    }

private:
    /// Makes a shift truncate, which would floor.
    WEFT_INLINE V bias_of(V a) const { return as<V>(negative_lanes(a) & (size_ - 1)); }

    WEFT_INLINE V by_reciprocal(V a) const {
        if constexpr (keeps_sign) {
            return as<V>((wrapping_lanes(reciprocal_.quotient(a)) ^ sign_) - sign_);
        } else {
            const Unsigned a_sign = negative_lanes(a), dividend = (wrapping_lanes(a) ^ a_sign) - a_sign;
            Unsigned size = reciprocal_.quotient(dividend);
            if constexpr (sizeof(LaneOf<V>) == 8) {
                if (any_lane(((dividend | size_) & -exactly_divisible) != 0)) [[unlikely]] {
                    if (any_lane((size_ & -(exactly_divisible >> low_digit_bits)) != 0))
                        return by_scalar_form<F>(~BitsOf<V>{}, a, a, b_);
                    const Unsigned high = reciprocal_.quotient(dividend >> low_digit_bits) << low_digit_bits;
                    size = high + reciprocal_.quotient(dividend - high * size_);
                }
            }
            return b_ == V{} ? V{} : as<V>((size ^ a_sign ^ sign_) - (a_sign ^ sign_));
        }
    }

    V b_;
    Unsigned sign_, size_;
    Reciprocal<Operand> reciprocal_;
    bool is_power_;  // of two, and the same in all lanes
};
