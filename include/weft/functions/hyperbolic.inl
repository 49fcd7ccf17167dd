// The hyperbolic functions and their inverses. Included once per instruction set.
//
// The complex forms of the inverses are Kahan's, which are right on both sides of each branch cut.

struct Cosh;

/// Whether `exp(size)` is finite.
template <class V>
WEFT_INLINE BitsOf<V> has_finite_exp(V size) {
    return size < either<V>(88, 709);
}

/// `exp(size) / 2`, which may be finite where `exp(size)` is not.
template <class V>
WEFT_INLINE V half_of_large_exponential(V size) {
    const V root = nonzero_exponential(times(size, splat<V>(0.5)));
    return times(times(root, splat<V>(0.5)), root);
}

/// `log(2 * size)`, with no overflow.
template <class V>
WEFT_INLINE V logarithm_of_twice(V size) {
    return pinned(logarithm(size)) + std::numbers::ln2_v<LaneOf<V>>;
}

/// `cosh(x)` and `sinh(x)`.
template <class V>
WEFT_INLINE Parts<V> hyperbolic_pair(V x) {
    const V half = splat<V>(0.5);
    const V excess = exponential_less_one(magnitude(x));
    const V ratio = pinned(excess / (excess + 1));
    return {multiply_add(times(excess, half), ratio, splat<V>(1)), signed_by(times(excess + ratio, half), x)};
}

/// `z` times `i`, and over `i`.
template <class V>
WEFT_INLINE Parts<V> turned(Parts<V> z) {
    return {-z.im, z.re};
}

template <class V>
WEFT_INLINE Parts<V> turned_back(Parts<V> z) {
    return {z.im, -z.re};
}

struct Sinh {
    static constexpr About about = elementary("sinh", types::inexact);
    static constexpr const char* device = "sinh(a)";
    static auto scalar(auto x) { return std::sinh(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return if_usual<Sinh>(has_finite_exp<V>(magnitude(x)), hyperbolic_pair(x).im, x);
    }
    WEFT_INLINE static auto unusual(auto x) { return signed_by(half_of_large_exponential(magnitude(x)), x); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> along = hyperbolic_pair(z.re), around = unit_vector(z.im);
        return {along.im * around.re, along.re * around.im};
    }
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(Parts<V>& result, Parts<V> z) {
        return has_finite_exp(magnitude(z.re)) & is_well_inside(result);
    }
    static auto slopes(auto, auto x) { return of<Cosh>(x); }
};

struct Cosh {
    static constexpr About about = elementary("cosh", types::inexact);
    static constexpr const char* device = "cosh(a)";
    static auto scalar(auto x) { return std::cosh(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V half = moderate_exponential<1>(magnitude(x));
        return if_usual<Cosh>(has_finite_exp(magnitude(x)), half + pinned(LaneOf<V>{0.25} / half), x);
    }
    WEFT_INLINE static auto unusual(auto x) { return half_of_large_exponential(magnitude(x)); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> along = hyperbolic_pair(z.re), around = unit_vector(z.im);
        return {along.re * around.re, along.im * around.im};
    }
    WEFT_INLINE static auto mend(auto& result, auto z) { return Sinh::mend(result, z); }
    static auto slopes(auto, auto x) { return of<Sinh>(x); }
};

struct Tanh {
    static constexpr About about = elementary("tanh", types::inexact);
    static constexpr const char* device = "tanh(a)";
    static auto scalar(auto x) { return std::tanh(x); }
    /// From here on it rounds to 1.
    static constexpr int saturated = 20;
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V size = at_most(magnitude(x), splat<V>(saturated));
        const V half = half_of_exponential_less_one(size + size);
        return signed_by(half / (half + 1), x);
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> along = hyperbolic_pair(z.re), around = unit_vector(z.im);
        const V scale = multiply_add(along.im, along.im, around.re * around.re);
        return {along.im * along.re / scale, around.re * around.im / scale};
    }
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(Parts<V>& result, Parts<V> z) {
        const Parts<V> around = unit_vector(z.im);
        const BitsOf<V> far = magnitude(z.re) > LaneOf<V>{saturated};
        const V height = 4 * around.re * around.im * exponential(-2 * magnitude(z.re));
        result = {far ? signed_by(splat<V>(1), z.re) : result.re, far ? height : result.im};
        return is_well_inside(result);
    }
    static auto slopes(auto y, auto) { return 1 - y * y; }
};

struct Asinh {
    static constexpr About about = elementary("asinh", types::inexact);
    static constexpr const char* device = "asinh(a)";
    static auto scalar(auto x) { return std::asinh(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V size = magnitude(x);
        const V square = times(size, size);
        const V result = logarithm_of_one_plus(size + pinned(square / (1 + square_root(1 + square))));
        return if_usual<Asinh>(is_finite(square), signed_by(result, x), x);
    }
    WEFT_INLINE static auto unusual(auto x) { return signed_by(logarithm_of_twice(magnitude(x)), x); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> below = Sqrt::complex<V>({1 + z.im, -z.re}),
                       above = Sqrt::complex<V>({1 - z.im, z.re});
        return {vector(below.re * above.im - below.im * above.re),
                angle_of(below.re * above.re - below.im * above.im, z.im)};
    }
    static auto slopes(auto, auto x) { return 1 / of<Hypot>(x, 1); }
};

struct Acosh {
    static constexpr About about = elementary("acosh", types::inexact);
    static constexpr const char* device = "acosh(a)";
    static auto scalar(auto x) { return std::acosh(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V excess = x - 1;
        const V result =
            logarithm_of_one_plus(excess + square_root(multiply_add(excess, excess, excess + excess)));
        return if_usual<Acosh>((x >= 1) & is_moderate(x), result, x);
    }
    template <class V>
    WEFT_INLINE static V unusual(V x) {
        return x < 1 ? splat<V>(LimitsOf<V>::quiet_NaN()) : logarithm_of_twice(x);
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> below = Sqrt::complex<V>({z.re - 1, z.im}), above = Sqrt::complex<V>({z.re + 1, z.im});
        return {Asinh::vector(below.re * above.re + below.im * above.im), 2 * angle_of(above.re, below.im)};
    }
    static auto slopes(auto, auto x) { return of<Rsqrt>(x - 1) * of<Rsqrt>(x + 1); }
};

struct Atanh {
    static constexpr About about = elementary("atanh", types::inexact);
    static constexpr const char* device = "atanh(a)";
    static auto scalar(auto x) { return std::atanh(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V size = magnitude(x);
        return signed_by(times(logarithm_of_one_plus(pinned((size + size) / (1 - size))), splat<V>(0.5)), x);
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const V size = magnitude(z.re);
        const V height = z.im * z.im;
        return {
            signed_by(logarithm_of_one_plus(4 * size / multiply_add(1 - size, 1 - size, height)) / 4, z.re),
            angle_of(multiply_add(1 - size, 1 + size, -height), 2 * z.im) / 2};
    }
    static auto slopes(auto, auto x) { return 1 / ((1 - x) * (1 + x)); }
};

using HyperbolicFunctions = TypeList<Sinh, Cosh, Tanh, Asinh, Acosh, Atanh>;
