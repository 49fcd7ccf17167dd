// The vector forms of the floating functions. Included once per instruction set.

template <class V>
concept FloatLanes = std::same_as<LaneOf<V>, float>;

/// The register that holds a `V`.
template <class V>
using RegisterOf = Vector<LaneOf<V>>;

template <FloatingVector V>
WEFT_INLINE V through_sleef(SleefFunction function, V x, V y = V{}) {
    alignas(vector_bytes) LaneOf<V> lanes[2][lanes_of<RegisterOf<V>>];
    if constexpr (sizeof(V) < vector_bytes) __builtin_memset(lanes, 0, sizeof lanes);
    store(lanes[0], x);
    store(lanes[1], y);
    call_sleef(VectorBytes<vector_bytes>{}, function, lanes[0], lanes[1]);
    return load<V>(lanes[0]);
}

template <class F, FloatingVector... V>
    requires requires { F::sleef_function; }
WEFT_INLINE auto vectorised(const F&, V... x) {
    return through_sleef(F::sleef_function, x...);
}

template <FloatingVector V>
WEFT_INLINE V vectorised(Power, V base, V exponent) {
    // `pow(x, 2)` is the usual way to write a square, and both round the same.
    return any_lane(exponent != splat<V>(2)) ? through_sleef(SleefFunction::pow, base, exponent)
                                             : base * base;
}

#ifdef __x86_64__
template <FloatingVector V>
WEFT_INLINE V vectorised(Sqrt, V x) {
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(V) == 64 && FloatLanes<V>) return as<V>(_mm512_maskz_sqrt_ps(0xffff, as<__m512>(x)));
    if constexpr (sizeof(V) == 64) return as<V>(_mm512_maskz_sqrt_pd(0xff, as<__m512d>(x)));
#endif
#if WEFT_VECTOR_BYTES >= 32
    if constexpr (sizeof(V) == 32 && FloatLanes<V>) return as<V>(_mm256_sqrt_ps(as<__m256>(x)));
    if constexpr (sizeof(V) == 32) return as<V>(_mm256_sqrt_pd(as<__m256d>(x)));
#endif
    if constexpr (FloatLanes<V>) return as<V>(_mm_sqrt_ps(as<__m128>(x)));
    return as<V>(_mm_sqrt_pd(as<__m128d>(x)));
}

template <FloatingVector V>
WEFT_INLINE V vectorised(Rsqrt, V x) {
    return 1 / vectorised(Sqrt{}, x);
}
#endif

#if WEFT_VECTOR_BYTES >= 32
template <int Direction, class V>
WEFT_INLINE V rounded(V x) {
    constexpr int mode = Direction | _MM_FROUND_NO_EXC;
#if WEFT_VECTOR_BYTES == 64
    if constexpr (FloatLanes<V>) return as<V>(_mm512_maskz_roundscale_ps(0xffff, as<__m512>(x), mode));
    return as<V>(_mm512_maskz_roundscale_pd(0xff, as<__m512d>(x), mode));
#else
    if constexpr (FloatLanes<V>) return as<V>(_mm256_round_ps(as<__m256>(x), mode));
    return as<V>(_mm256_round_pd(as<__m256d>(x), mode));
#endif
}

// clang-format off
template <FloatingVector V> WEFT_INLINE V vectorised(Floor, V x) { return rounded<_MM_FROUND_TO_NEG_INF>(x); }
template <FloatingVector V> WEFT_INLINE V vectorised(Ceil, V x) { return rounded<_MM_FROUND_TO_POS_INF>(x); }
template <FloatingVector V> WEFT_INLINE V vectorised(RoundHalfEven, V x) { return rounded<_MM_FROUND_TO_NEAREST_INT>(x); }
// clang-format on

template <FloatingVector V>
WEFT_INLINE V vectorised(RoundHalves round, V x) {
    if (!round.away) return vectorised(RoundHalfEven{}, x);
    const V whole = rounded<_MM_FROUND_TO_ZERO>(x);
    return magnitude(x - whole) >= LaneOf<V>{0.5} ? whole + vectorised(Sign{}, x) : whole;
}

/// Hides `v` from the optimiser, so that a user's -ffast-math cannot reorder the steps around it.
template <class V>
WEFT_INLINE V pinned(V v) {
    asm("" : "+v"(v));
    return v;
}

/// Inline, `exp` takes half the time of SLEEF's, and it is the inner loop of softmax and GELU. Without
/// `Vanishes`, `x` must be at least -104.
template <bool Vanishes, FloatLanes V>
WEFT_INLINE V exponential(V x) {
    // Beyond these the result is 0 or infinite. A NaN fails both tests and passes through.
    const V lowest = pinned(splat<V>(-104.0F));
    const V highest = pinned(splat<V>(89.0F));
    // The zeros are set and not computed, since an underflow takes Intel's processors many times as long.
#if WEFT_VECTOR_BYTES == 64
    const __mmask16 nonzero =
        Vanishes ? _mm512_cmp_ps_mask(as<__m512>(x), as<__m512>(lowest), _CMP_NLT_UQ) : 0xffff;
#else
    const auto zero = Vanishes ? x < lowest : decltype(x < lowest){};
    x = zero ? V{} : x;
#endif
    x = highest < x ? highest : x;
    // Adding this leaves the nearest integer in the low bits, with 254 added for the two exponents.
    constexpr float shifter = 0x1.8p23F + 254;
    const V shifted = pinned(x * std::numbers::log2e_v<float> + shifter);
    const V power = pinned(shifted - shifter);
    // ln 2 in two parts, the first so short that its product is exact.
    const V r = pinned(x - power * 0.693359375F) + power * 2.12194440e-4F;
    // A minimax fit on |r| <= ln 2 / 2, with a relative error of 3e-9.
    const V square = r * r;
    const V tail = (0.00138144667F * square + (0.00836878043F * r + 0.0416683942F)) * square +
                   (0.166665201F * r + 0.499999934F);
    const V fraction = (tail * square + r) + 1.0F;
#if WEFT_VECTOR_BYTES == 64
    return as<V>(_mm512_maskz_scalef_ps(nonzero, as<__m512>(fraction), as<__m512>(power)));
#else
    // Two factors, since 2^power alone may not be a normal number when the result is.
    const auto both = as<UnsignedOf<V>>(shifted);
    const auto half = both >> 1;
    return zero ? V{} : pinned(fraction * as<V>(half << 23)) * as<V>((both - half) << 23);
#endif
}

template <FloatLanes V>
WEFT_INLINE V vectorised(Exp, V x) {
    return exponential<true>(x);
}
#endif

template <FloatingVector V>
WEFT_INLINE V vectorised(Sigmoid, V x) {
    const V small = vectorised(Exp{}, -magnitude(x));
    return (x < V{} ? small : splat<V>(1)) / (1 + small);
}

template <FloatingVector V>
WEFT_INLINE V vectorised(GeluTanh, V x) {
    constexpr auto linear = static_cast<LaneOf<V>>(-GeluTanh::linear);
    constexpr auto cubic = static_cast<LaneOf<V>>(-GeluTanh::cubic);
    const V exponent = x * (linear + cubic * (x * x));
#if WEFT_VECTOR_BYTES >= 32
    if constexpr (FloatLanes<V>) {
        // A lower exponent would change nothing beside the 1, and may give a subnormal number, which is slow.
        const V lowest = pinned(splat<V>(-80.0F));
        return x / (1 + exponential<false>(lowest > exponent ? lowest : exponent));
    }
#endif
    return x / (1 + vectorised(Exp{}, exponent));
}

template <FloatingVector V>
WEFT_INLINE V vectorised(Gelu, V x) {
    if constexpr (FloatLanes<V>) {
        // The normal tail beyond |x|, as a minimax fit with a relative error of 2e-7.
        // SLEEF 3.5's erfc takes five times as long.
        const V t = 1.0F / (1.0F + 0.3F * magnitude(x));
        V sum = 0.0354237208F * t - 0.156158393F;
        sum = (sum * t + 0.2045567F) * t - 0.0520339476F;
        sum = (sum * t + 0.12769174F) * t + 0.100175956F;
        sum = (sum * t + 0.120712135F) * t + 0.119632007F;
        const V tail = sum * t * vectorised(Exp{}, -0.5F * x * x);
        return x * (x < V{} ? tail : 1.0F - tail);
    } else {
        return x / 2 * through_sleef(SleefFunction::erfc, x * (-std::numbers::sqrt2 / 2));
    }
}
