// Square and cube roots. Included once per instruction set.

struct Sqrt {
    static constexpr About about = guarding_complex({"sqrt", 1, types::inexact, 12});
    static constexpr const char* device = "sqrt(a)";
    static auto scalar(auto x) { return std::sqrt(x); }
    WEFT_INLINE static auto vector(auto x) { return square_root(x); }
    static auto slopes(auto y, auto) { return 0.5 / y; }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        return with_radius(z, moderate_radius(z));
    }
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(Parts<V>& result, Parts<V> z) {
        const Parts<V> root = with_radius(z, radius(z));
        result = {root.re, is_zero(z) ? z.im : root.im};
        return is_well_inside(z) | is_zero(z) | (has_nan(z) & ~has_infinity(z));
    }
    template <class V>
    WEFT_INLINE static Parts<V> with_radius(Parts<V> z, V size) {
        const V larger = square_root((size + magnitude(z.re)) * LaneOf<V>{0.5});
        const V smaller = magnitude(z.im) / (larger + larger);
        return {z.re < 0 ? smaller : larger, signed_by(z.re < 0 ? larger : smaller, z.im)};
    }
};

struct Rsqrt {
    static constexpr About about = guarding_complex({"rsqrt", 1, types::inexact, 20});
    static constexpr const char* device = "1 / sqrt(a)";
    template <class T>
    static T scalar(T x) {
        return T{1} / std::sqrt(x);
    }
    WEFT_INLINE static auto vector(auto x) { return 1 / square_root(x); }
    static auto slopes(auto y, auto) { return -0.5 * y * y * y; }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> root = Sqrt::complex(z);
        const V size = moderate_radius(z);
        return {root.re / size, -root.im / size};
    }
};

struct Cbrt {
    static constexpr About about{
        .name = "cbrt", .arity = 1, .takes = types::floats, .cost = 28, .approximate = true};
    static constexpr const char* device = "cbrt(a)";
    /// That of glibc is off by up to three units in the last place of a `double`.
    template <class T>
    static T scalar(T x) {
        return static_cast<T>(
            std::cbrt(std::conditional_t<sizeof(T) == sizeof(float), double, long double>{x}));
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V size = magnitude(x);
        const auto usual = (size > either<V>(0x1p-100F, 0x1p-900)) & (size < either<V>(0x1p100F, 0x1p900));
        return if_usual<Cbrt>(usual | (x == 0), signed_by(usual_root(size), x), x);
    }
    template <class V>
    WEFT_INLINE static V unusual(V x) {
        const V size = magnitude(x);
        const V scale = size < 1 ? either<V>(0x1p24F, 0x1p72) : either<V>(0x1p-24F, 0x1p-72);
        const V root = pinned(usual_root(times(size, times(scale, times(scale, scale)))));
        return is_finite(x) ? signed_by(root / scale, x) : x;
    }
    template <class V>
    WEFT_INLINE static V usual_root(V size) {
        using T = LaneOf<V>;
        const V one = splat<V>(1), third = splat<V>(1 / T{3});
        // Each step takes the error of the root's reciprocal to its fourth power, with no division.
        V inverse = rough_inverse(size);
        WEFT_UNROLL
        for (int step = 0; step < (FloatLanes<V> ? 1 : 2); ++step) {
            const V error = multiply_add(times(-size, inverse), times(inverse, inverse), one);
            inverse = multiply_add(times(inverse, error), polynomial(error, 14 / T{81}, 2 / T{9}, 1 / T{3}),
                                   inverse);
        }
        const V slope = times(inverse, inverse), rough = times(size, slope);
        return multiply_add(multiply_add(times(rough, rough), -rough, size), times(slope, third), rough);
    }
    /// Within 3.5% of the reciprocal of the root, from a third of the bits that hold the exponent.
    template <class V>
    WEFT_INLINE static V rough_inverse(V size) {
        using Words = Vector<std::int32_t, sizeof(V) / sizeof(float)>;
        using Floats = Vector<float, lanes_of<Words>>;
        const Words thirds =
            __builtin_convertvector(__builtin_convertvector(as<Words>(size), Floats) * (1 / 3.0F), Words);
        if constexpr (FloatLanes<V>)
            return as<V>(0x54a2'32a0 - thirds);
        else
            return as<V>(as<BitsOf<V>>(0x553e'f100 - thirds) & -(std::int64_t{1} << 32));
    }
    static auto slopes(auto y, auto) { return 1 / (3 * (y * y)); }
};

using RootFunctions = TypeList<Sqrt, Rsqrt, Cbrt>;
