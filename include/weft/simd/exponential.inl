// Exponentials and logarithms on vectors. Included once per instruction set.
//
// Inline, they take half of SLEEF's time or less. They count on FMA, so the baseline stays with SLEEF.

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
template <class V>
WEFT_INLINE V ln2_high() {
    return either<V>(0x1.62ep-1F, 0x1.62e42feep-1);
}

template <class V>
WEFT_INLINE V ln2_low() {
    return either<V>(3.1946183e-05F, 1.9082149292705877e-10);
}

template <class V>
inline constexpr int exponent_bias_of = LimitsOf<V>::max_exponent - 1;

/// A number as `2^power * (1 + excess)`.
template <class V>
struct Scaled {
    V shifted;  // has `power` in its low bits, plus a bias: unless said otherwise, that of two exponents
    V power;
    V excess;
};

template <class V>
inline constexpr LaneOf<V> biased_shifter_of = shifter_of<V> + 2 * exponent_bias_of<V>;

template <class V>
WEFT_INLINE V excess_of_exp(V r) {
    return multiply_add(fitted(r, exp_fit), r * r, r);
}

/// `exp(x)`, of an `x` that is at most a little beyond where that overflows or vanishes.
template <class V>
WEFT_INLINE Scaled<V> scaled_exp(V x, LaneOf<V> shifter = biased_shifter_of<V>) {
    const V shifted = pinned(polynomial(x, std::numbers::log2e_v<LaneOf<V>>, shifter));
    const V power = pinned(shifted - shifter);
    const V coarse = pinned(multiply_add(power, -ln2_high<V>(), x));
    return {shifted, power, excess_of_exp(multiply_add(power, -ln2_low<V>(), coarse))};
}

template <class V>
WEFT_INLINE V value_of(Scaled<V> x) {
    const V fraction = x.excess + 1;
#if WEFT_VECTOR_BYTES == 64
    if constexpr (FloatLanes<V>)
        return pinned(as<V>(_mm512_maskz_scalef_ps(0xffff, as<__m512>(fraction), as<__m512>(x.power))));
    return pinned(as<V>(_mm512_maskz_scalef_pd(0xff, as<__m512d>(fraction), as<__m512d>(x.power))));
#else
    // Two factors, since 2^power alone may not be a normal number when the result is.
    const auto both = as<UnsignedOf<V>>(x.shifted);
    const auto half = both >> 1;
    return times(times(fraction, as<V>(half << fraction_bits_of<V>)),
                 as<V>((both - half) << fraction_bits_of<V>));
#endif
}

/// `x`, or `limit` where it is above that. A NaN passes through.
template <class V>
WEFT_INLINE V at_most(V x, V limit) {
    limit = pinned(limit);
    return limit < x ? limit : x;
}

template <class V>
WEFT_INLINE V at_least(V x, V limit) {
    limit = pinned(limit);
    return limit > x ? limit : x;
}

/// Of an `x` whose result does not vanish.
template <class V>
WEFT_INLINE V nonzero_exponential(V x) {
    if constexpr (!has_fma) return through_sleef(SleefFunction::exp, x);
    return value_of(scaled_exp(at_most(x, either<V>(89, 710))));
}

/// A number as `scale * (1 + excess)`, where `scale` is a power of two.
template <class V>
struct Factored {
    V scale, excess;
};

/// `exp(x) / 2^Halvings`, which must not be subnormal. Halved, the scale does not overflow before `exp(x)`
/// does.
template <int Halvings, class V>
WEFT_INLINE Factored<V> factored_exp(V x) {
    const Scaled<V> e = scaled_exp(x, shifter_of<V> + (exponent_bias_of<V> - Halvings));
    return {as<V>(as<UnsignedOf<V>>(e.shifted) << fraction_bits_of<V>), e.excess};
}

/// Up to this magnitude of `x`, `exp(x)` is a normal number.
template <class V>
WEFT_INLINE V moderate_exponent() {
    return either<V>(87, 708);
}

/// `exp(x) / 2^Halvings`, with no check that this is a normal number, as it must be.
template <int Halvings, class V>
WEFT_INLINE V moderate_exponential(V x) {
    if constexpr (!has_fma) return times(nonzero_exponential(x), splat<V>(LaneOf<V>{1} / (1 << Halvings)));
    const auto [scale, excess] = factored_exp<Halvings>(x);
    return pinned(multiply_add(scale, excess, scale));
}

template <class V>
WEFT_INLINE BitsOf<V> has_zero_exp(V x) {
    return x < either<V>(-104, -746);
}

template <class V>
WEFT_INLINE V exponential(V x) {
    if constexpr (vector_bytes == 32) {
        // AVX2 has no instruction that scales. The usual values get the same bits in fewer steps.
        if (!any_lane(magnitude(x) > moderate_exponent<V>())) [[likely]]
            return moderate_exponential<0>(x);
    }
    // The zeros are set and not computed, since an underflow takes Intel's processors many times as long.
    const auto zero = has_zero_exp(x);
    return zero ? V{} : nonzero_exponential(zero ? V{} : x);
}

template <class V>
WEFT_INLINE V power_of_two(V x) {
    const V bounded = at_least(at_most(x, either<V>(129, 1025)), either<V>(-152, -1077));
    const V shifted = pinned(bounded + biased_shifter_of<V>);
    const V power = pinned(shifted - biased_shifter_of<V>);
    return value_of<V>(
        {shifted, power, excess_of_exp(times(bounded - power, splat<V>(std::numbers::ln2_v<LaneOf<V>>)))});
}

/// `expm1(x) / 2`, for an `x` from `lost_beside_one` to where `exp` overflows.
template <class V>
WEFT_INLINE V half_of_exponential_less_one(V x) {
    if constexpr (!has_fma) return times(through_sleef(SleefFunction::expm1, x), splat<V>(0.5));
    const auto [scale, excess] = factored_exp<1>(x);
    return multiply_add(scale, excess, pinned(scale - LaneOf<V>{0.5}));
}

/// The `exp` of anything lower changes nothing beside a 1.
inline constexpr int lost_beside_one = -40;

template <class V>
WEFT_INLINE V exponential_less_one(V x) {
    if constexpr (!has_fma) return through_sleef(SleefFunction::expm1, x);
    const V half = half_of_exponential_less_one(
        at_least(at_most(x, either<V>(88.73F, 709.79)), splat<V>(lost_beside_one)));
    return magnitude(x) < LimitsOf<V>::epsilon() ? x : half + half;
}

/// `x / (1 + exp(exponent))`. A subnormal `x` may lose its last bit.
template <class V>
WEFT_INLINE V over_one_plus_exponential(V x, V exponent) {
    exponent = at_least(exponent, splat<V>(lost_beside_one));
    if constexpr (!has_fma) return x / (1 + nonzero_exponential(exponent));
    // At this limit the scale is infinite.
    const auto [scale, excess] = factored_exp<1>(at_most(exponent, either<V>(89.5F, 710.5)));
    return times(x, splat<V>(0.5)) / multiply_add(pinned(excess + 1), scale, splat<V>(0.5));
}

/// A logarithm as `power * ln 2 + leading + rest`.
template <class V>
struct SplitLog {
    V power, leading, rest;
};

/// Of a positive, normal number.
template <class V>
WEFT_INLINE SplitLog<V> split_normal_log(V x) {
    using Bits = UnsignedOf<V>;
    const Bits root_of_half = as<Bits>(splat<V>(std::numbers::sqrt2_v<LaneOf<V>> / 2));
    const Bits moved = as<Bits>(x) + (as<Bits>(splat<V>(1)) - root_of_half);
    const V shifted = as<V>(moved >> fraction_bits_of<V> | as<Bits>(splat<V>(shifter_of<V>)));
    const Bits fraction = moved & ((LaneOf<Bits>{1} << fraction_bits_of<V>)-1);
    const V f = pinned(as<V>(fraction + root_of_half) - 1);
    // log(1 + f) is 2 atanh(s), and the terms are arranged so that the largest is exact.
    const V s = f / (2 + f);
    const V z = s * s;
    const V half_square = times(f * LaneOf<V>{0.5}, f);
    return {pinned(shifted - (shifter_of<V> + exponent_bias_of<V>)), f,
            multiply_add(s, multiply_add(z, fitted(z, log_fit), half_square), -half_square)};
}

template <class V>
WEFT_INLINE SplitLog<V> split_log(V x) {
    const BitsOf<V> normal = (x >= LimitsOf<V>::min()) & (x <= LimitsOf<V>::max());
    if (!any_lane(~normal)) [[likely]]
        return split_normal_log(x);
    const BitsOf<V> tiny = x < LimitsOf<V>::min();
    SplitLog<V> log = split_normal_log(tiny ? x / LimitsOf<V>::epsilon() : x);
    const V special = x == 0 ? -infinities<V>() : x < 0 ? splat<V>(LimitsOf<V>::quiet_NaN()) : x;
    log.power = tiny ? log.power - fraction_bits_of<V> : log.power;
    log.rest = (x > 0) & is_finite(x) ? log.rest : special;
    return log;
}

/// A number as a rounded one, and what that lacks.
template <class V>
struct Twofold {
    V high, low;
};

/// `a + b`, where `a` is 0 or has the greater exponent.
template <class V>
WEFT_INLINE Twofold<V> exact_sum(V a, V b) {
    const V high = pinned(a + b);
    return {high, pinned(pinned(a - high) + b)};
}

template <class V>
WEFT_INLINE Twofold<V> exact_product(V a, V b) {
    const V high = times(a, b);
    return {high, multiply_add(a, b, -high)};
}

/// The logarithm of a positive, normal number, with about four bits to spare.
template <class V>
WEFT_INLINE Twofold<V> twofold_log(V x) {
    const SplitLog<V> log = split_normal_log(x);
    const Twofold<V> rough = exact_sum(times(log.power, ln2_high<V>()), log.leading);
    return exact_sum(rough.high, pinned(rough.low + multiply_add(log.power, ln2_low<V>(), log.rest)));
}

/// The same of a `double`, with the ten bits that the power by any exponent may use up. It is `2 atanh(s)`,
/// whose first two terms are twofold.
template <class V>
WEFT_INLINE Twofold<V> long_twofold_log(V x) {
    const SplitLog<V> log = split_normal_log(x);
    const V f = log.leading, two_thirds = splat<V>(2 / 3.0), lost_of_two_thirds = splat<V>(0x1p-53 / 3);
    const Twofold<V> divisor = exact_sum(splat<V>(2), f);
    const V s = pinned(f / divisor.high);
    const Twofold<V> z = exact_product(s, s), cube = exact_product(z.high, s);
    const Twofold<V> second = exact_product(cube.high, two_thirds);
    // What the division lost counts by the slope of the logarithm, which is about (1 - s) (1 + s^2).
    const V lost = multiply_add(-s, divisor.low, multiply_add(-s, divisor.high, f));
    V rest = times(lost, polynomial(s, -1, 1, -1, 1));
    rest = multiply_add(multiply_add(z.low, s, cube.low), two_thirds, rest);
    rest = multiply_add(cube.high, lost_of_two_thirds, rest);
    rest = multiply_add(log.power, ln2_low<V>(), rest);
    const Twofold<V> first = exact_sum(times(log.power, ln2_high<V>()), pinned(s + s));
    const Twofold<V> both = exact_sum(first.high, second.high);
    rest = pinned(pinned(first.low + both.low) + pinned(second.low + rest));
    return exact_sum(both.high,
                     multiply_add(times(cube.high, z.high), polynomial_of(z.high, atanh_tail), rest));
}

template <class V>
WEFT_INLINE V natural(SplitLog<V> log) {
    return multiply_add(log.power, ln2_high<V>(),
                        log.leading + multiply_add(log.power, ln2_low<V>(), log.rest));
}

template <class V>
WEFT_INLINE V logarithm(V x) {
    if constexpr (!has_fma) return through_sleef(SleefFunction::log, x);
    return natural(split_log(x));
}

/// With the logarithms of 2 and of e in that base, each in two parts. It is exact for powers of the base.
template <class V>
WEFT_INLINE V in_base(SplitLog<V> log, V two_high, V two_low, V e_high, V e_low) {
    const V whole = times(log.power, two_high);
    const V sum = multiply_add(log.leading, e_high, whole);
    const V error = multiply_add(log.leading, e_high, pinned(whole - sum));
    return sum + multiply_add(log.rest, e_high,
                              multiply_add(log.leading, e_low, multiply_add(log.power, two_low, error)));
}

template <class V>
WEFT_INLINE V logarithm_of_one_plus(V x) {
    const V sum = pinned(1 + x);
    // What rounding took from the sum.
    const V lost = sum < 2 ? x - pinned(sum - 1) : 1 - pinned(sum - x);
    const V correction = ((sum > 0) & (sum < either<V>(0x1p30F, 0x1p60))) ? lost / sum : V{};
    V result;
    if constexpr (has_fma) {
        const SplitLog<V> log = split_log(sum);
        result = natural<V>({log.power, log.leading, log.rest + correction});
    } else {
        result = logarithm(sum) + correction;
    }
    return x == 0 ? x : result;
}
