// Floating arithmetic on vectors, with each rounding spelled out. Included once per instruction set.
//
// A compiler may contract a product and a sum into one FMA, or not, as its flags and the code around
// them have it. So every product that could meet a sum is `pinned`, or is in a `multiply_add`.

template <class V>
concept FloatLanes = std::same_as<LaneOf<V>, float>;

inline constexpr bool has_fma = vector_bytes >= 32;

/// `a * b + c`: rounded once if `has_fma`, and otherwise twice.
template <class V>
WEFT_INLINE V multiply_add(V a, V b, V c) {
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(V) == 64 && FloatLanes<V>) {
        return as<V>(_mm512_fmadd_ps(as<__m512>(a), as<__m512>(b), as<__m512>(c)));
    } else if constexpr (sizeof(V) == 64 && FloatingVector<V>) {
        return as<V>(_mm512_fmadd_pd(as<__m512d>(a), as<__m512d>(b), as<__m512d>(c)));
    }
#endif
#if WEFT_VECTOR_BYTES >= 32
    if constexpr (sizeof(V) == 32 && FloatLanes<V>) {
        return as<V>(_mm256_fmadd_ps(as<__m256>(a), as<__m256>(b), as<__m256>(c)));
    } else if constexpr (sizeof(V) == 32 && FloatingVector<V>) {
        return as<V>(_mm256_fmadd_pd(as<__m256d>(a), as<__m256d>(b), as<__m256d>(c)));
    } else if constexpr (sizeof(V) == 16 && FloatLanes<V>) {
        return as<V>(_mm_fmadd_ps(as<__m128>(a), as<__m128>(b), as<__m128>(c)));
    } else if constexpr (sizeof(V) == 16 && FloatingVector<V>) {
        return as<V>(_mm_fmadd_pd(as<__m128d>(a), as<__m128d>(b), as<__m128d>(c)));
    }
#endif
    return pinned(a * b) + c;
}

/// `a * b`, rounded by itself.
template <class V>
WEFT_INLINE V times(V a, V b) {
    return pinned(a * b);
}

/// `a / b`, rounded correctly even with -ffast-math, under which a quotient of floats is an estimate.
template <class V>
WEFT_INLINE V strict_quotient(V a, V b) {
    if constexpr (has_fma && FloatLanes<V> && sizeof(V) >= 16) {
#if WEFT_VECTOR_BYTES >= 32
        asm("vdivps {%1, %0, %0|%0, %0, %1}" : "+v"(a) : "v"(b));
#endif
        return a;
    } else {
        return pinned(a / pinned(b));
    }
}

/// The one of two constants that suits the lanes.
template <class V>
WEFT_INLINE V either(float single, double twice) {
    if constexpr (FloatLanes<V>) {
        return splat<V>(single);
    } else {
        return splat<V>(twice);
    }
}

template <class V>
using LimitsOf = std::numeric_limits<LaneOf<V>>;

template <class V>
inline constexpr int fraction_bits_of = LimitsOf<V>::digits - 1;

/// Adding this to a number under a third of it leaves the nearest integer in the low bits.
template <class V>
inline constexpr LaneOf<V> shifter_of = 3 / (2 * LimitsOf<V>::epsilon());

/// By Horner's rule, from the highest coefficient down.
template <class V, class... Lower>
WEFT_INLINE V polynomial(V x, LaneOf<V> highest, Lower... lower) {
    V sum = splat<V>(highest);
    ((sum = multiply_add(sum, x, splat<V>(lower))), ...);
    return sum;
}

template <class V>
WEFT_INLINE auto wrapping_lanes(V v) {
    if constexpr (IntegerVector<V>) {
        return as<UnsignedOf<V>>(v);
    } else {
        return v;
    }
}

template <class V>
WEFT_INLINE V sign_bit(V x) {
    return as<V>(as<BitsOf<V>>(x) & std::numeric_limits<LaneOf<BitsOf<V>>>::min());
}

/// `x`, negated where `other` has a sign.
template <class V>
WEFT_INLINE V signed_by(V x, V other) {
    return as<V>(as<BitsOf<V>>(x) ^ as<BitsOf<V>>(sign_bit(other)));
}

template <class V>
WEFT_INLINE BitsOf<V> is_finite(V x) {
    return magnitude(x) <= LimitsOf<V>::max();
}

/// From their bits, since clang warns of the constant in a file built with -ffast-math.
template <class V>
WEFT_INLINE V infinities() {
    return as<V>(as<BitsOf<V>>(splat<V>(LimitsOf<V>::max())) + 1);
}

template <class V>
WEFT_INLINE BitsOf<V> is_infinite(V x) {
    return magnitude(x) > LimitsOf<V>::max();
}

/// Whether a sum of a few squares of this size neither overflows nor underflows.
template <class V>
WEFT_INLINE BitsOf<V> is_moderate(V size) {
    return (size > either<V>(0x1p-50F, 0x1p-450)) & (size < either<V>(0x1p50F, 0x1p450));
}

template <class V>
WEFT_INLINE BitsOf<V> is_zero(Parts<V> z) {
    return (z.re == 0) & (z.im == 0);
}

template <class V>
WEFT_INLINE BitsOf<V> has_nan(Parts<V> z) {
    return is_nan(z.re) | is_nan(z.im);
}

template <class V>
WEFT_INLINE BitsOf<V> has_infinity(Parts<V> z) {
    return is_infinite(z.re) | is_infinite(z.im);
}

/// Whether a few sums of the parts neither overflow nor lose more than a rounding to underflow.
template <class V>
WEFT_INLINE BitsOf<V> is_well_inside(Parts<V> z) {
    const V size = magnitude(z.re) + magnitude(z.im);
    return (size > either<V>(0x1p-120F, 0x1p-1016)) & (size < either<V>(0x1p120F, 0x1p1016));
}

/// `chosen`, or NaN in the lanes where `other` is.
template <class V>
WEFT_INLINE V keep_nan(V chosen, V other) {
    if constexpr (FloatingVector<V>) return as<V>(as<BitsOf<V>>(chosen) | is_nan(other));
    return chosen;
}

template <FloatingVector V>
WEFT_INLINE V square_root(V x) {
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(V) == 64 && FloatLanes<V>) return as<V>(_mm512_maskz_sqrt_ps(0xffff, as<__m512>(x)));
    if constexpr (sizeof(V) == 64) return as<V>(_mm512_maskz_sqrt_pd(0xff, as<__m512d>(x)));
#endif
#if WEFT_VECTOR_BYTES >= 32
    if constexpr (sizeof(V) == 32 && FloatLanes<V>) return as<V>(_mm256_sqrt_ps(as<__m256>(x)));
    if constexpr (sizeof(V) == 32) return as<V>(_mm256_sqrt_pd(as<__m256d>(x)));
#endif
#ifdef __x86_64__
    if constexpr (FloatLanes<V>) return as<V>(_mm_sqrt_ps(as<__m128>(x)));
    return as<V>(_mm_sqrt_pd(as<__m128d>(x)));
#else
    for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) x[lane] = std::sqrt(x[lane]);
    return x;
#endif
}

/// The distance of `z` from 0, if that is moderate.
template <class V>
WEFT_INLINE V moderate_radius(Parts<V> z) {
    return square_root(multiply_add(z.re, z.re, times(z.im, z.im)));
}

/// The same of any `z`, which a power of two makes moderate. An infinity wins over a NaN.
template <class V>
WEFT_INLINE V radius(Parts<V> z) {
    const V size = magnitude(z.re) + magnitude(z.im), one = splat<V>(1);
    const V up = either<V>(0x1p100F, 0x1p700), down = either<V>(0x1p-100F, 0x1p-700);
    const V there = is_moderate(size) ? one : size < 1 ? up : down;
    const V back = is_moderate(size) ? one : size < 1 ? down : up;
    const V result = times(moderate_radius<V>({times(z.re, there), times(z.im, there)}), back);
    return is_infinite(z.re) ? magnitude(z.re) : is_infinite(z.im) ? magnitude(z.im) : result;
}

/// Numbered as x86's instructions take them.
enum class Towards { nearest, below, above, zero };

/// To a whole number.
template <Towards Direction, FloatingVector V>
WEFT_INLINE V rounded(V x) {
#if WEFT_VECTOR_BYTES >= 32
    constexpr int mode = static_cast<int>(Direction) | _MM_FROUND_NO_EXC;
#endif
#if WEFT_VECTOR_BYTES == 64
    if constexpr (FloatLanes<V>) return as<V>(_mm512_maskz_roundscale_ps(0xffff, as<__m512>(x), mode));
    return as<V>(_mm512_maskz_roundscale_pd(0xff, as<__m512d>(x), mode));
#elif WEFT_VECTOR_BYTES == 32
    if constexpr (FloatLanes<V>) return as<V>(_mm256_round_ps(as<__m256>(x), mode));
    return as<V>(_mm256_round_pd(as<__m256d>(x), mode));
#else
    for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) {
        x[lane] = Direction == Towards::nearest ? std::nearbyint(x[lane])
                  : Direction == Towards::below ? std::floor(x[lane])
                  : Direction == Towards::above ? std::ceil(x[lane])
                                                : std::trunc(x[lane]);
    }
    return x;
#endif
}

template <FloatingVector V>
WEFT_INLINE V through_sleef(SleefFunction function, V x, V y = V{}) {
    alignas(vector_bytes) LaneOf<V> lanes[2][vector_bytes / sizeof(LaneOf<V>)];
    if constexpr (sizeof(V) < vector_bytes) __builtin_memset(lanes, 0, sizeof lanes);
    store(lanes[0], x);
    store(lanes[1], y);
    call_sleef(VectorBytes<vector_bytes>{}, function, lanes[0], lanes[1]);
    return load<V>(lanes[0]);
}
