// Exponentials and logarithms. Included once per instruction set.

struct Exp {
    static constexpr About about = elementary("exp", types::inexact);
    static constexpr const char* device = "exp(a)";
    static auto scalar(auto x) { return std::exp(x); }
    WEFT_INLINE static auto vector(auto x) { return exponential(x); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const V size = exponential(z.re);
        const Parts<V> direction = unit_vector(z.im);
        return {size * direction.re, size * direction.im};
    }
    /// The form holds unless the size is subnormal or about to overflow, or the direction is undefined.
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(Parts<V>&, Parts<V> z) {
        return is_finite(z.im) & ((magnitude(z.re) < moderate_exponent<V>()) | has_zero_exp(z.re));
    }
    static auto slopes(auto y, auto) { return y; }
};

struct Exp2 {
    static constexpr About about = elementary("exp2", types::floats);
    static constexpr const char* device = "exp2(a)";
    static auto scalar(auto x) { return std::exp2(x); }
    WEFT_INLINE static auto vector(auto x) { return power_of_two(x); }
    static auto slopes(auto y, auto) { return std::numbers::ln2 * y; }
};

struct Expm1 {
    static constexpr About about = elementary("expm1", types::floats);
    static constexpr const char* device = "expm1(a)";
    static auto scalar(auto x) { return std::expm1(x); }
    WEFT_INLINE static auto vector(auto x) { return exponential_less_one(x); }
    static auto slopes(auto, auto x) { return of<Exp>(x); }
};

struct Log {
    static constexpr About about = elementary("log", types::inexact);
    static constexpr const char* device = "log(a)";
    static auto scalar(auto x) { return std::log(x); }
    WEFT_INLINE static auto vector(auto x) { return logarithm(x); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        // Near the unit circle, the squared radius less 1 keeps the digits that the radius itself would lose.
        const V longer = Maximum::vector(magnitude(z.re), magnitude(z.im));
        const V shorter = Minimum::vector(magnitude(z.re), magnitude(z.im));
        const V square = multiply_add(longer, longer, times(shorter, shorter));
        const V excess = multiply_add(longer - 1, longer + 1, times(shorter, shorter));
        const V lost = magnitude(excess) < LaneOf<V>{0.5} ? (excess - (square - 1)) / square : V{};
        return {(logarithm(square) + lost) / 2, angle_of(z.re, z.im)};
    }
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(Parts<V>& result, Parts<V> z) {
        const V size = radius(z);
        result = {is_moderate(size) ? result.re : logarithm(size), angle_of_any(z.re, z.im)};
        return is_well_inside(z) | is_zero(z) | has_nan(z) | has_infinity(z);
    }
    static auto slopes(auto, auto x) { return 1 / x; }
};

struct Log2 {
    static constexpr About about = elementary("log2", types::floats);
    static constexpr const char* device = "log2(a)";
    static auto scalar(auto x) { return std::log2(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) return through_sleef(SleefFunction::log2, x);
        return in_base(split_log(x), splat<V>(1), V{}, splat<V>(std::numbers::log2e_v<LaneOf<V>>),
                       either<V>(1.925963e-08F, 2.0355273740931033e-17));
    }
    static auto slopes(auto, auto x) { return std::numbers::log2e / x; }
};

struct Log10 {
    static constexpr About about = elementary("log10", types::inexact);
    static constexpr const char* device = "log10(a)";
    static auto scalar(auto x) { return std::log10(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) return through_sleef(SleefFunction::log10, x);
        return in_base(split_log(x), either<V>(0x1.344p-2F, 0x1.34413508p-2),
                       either<V>(4.605039e-06F, 1.1451100898021838e-10),
                       splat<V>(std::numbers::log10e_v<LaneOf<V>>),
                       either<V>(-1.010305e-08F, 1.098319650216765e-17));
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> log = Log::complex(z);
        constexpr auto scale = std::numbers::log10e_v<LaneOf<V>>;
        return {log.re * scale, log.im * scale};
    }
    static auto slopes(auto, auto x) { return std::numbers::log10e / x; }
};

struct Log1p {
    static constexpr About about = elementary("log1p", types::floats);
    static constexpr const char* device = "log1p(a)";
    static auto scalar(auto x) { return std::log1p(x); }
    WEFT_INLINE static auto vector(auto x) { return logarithm_of_one_plus(x); }
    static auto slopes(auto, auto x) { return 1 / (1 + x); }
};

struct Sigmoid;

struct LogAddExp {
    static constexpr About about{
        .name = "logaddexp", .arity = 2, .takes = types::floats, .cost = 56, .approximate = true};
    static constexpr const char* device = "(b > a || b != b ? b : a) + log1p(exp(a == b ? 0 : -fabs(a - b)))";
    template <class T>
    static T scalar(T a, T b) {
        return Maximum::scalar(a, b) + std::log1p(std::exp(a == b ? T{} : -std::abs(a - b)));
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        // Equal infinities have no difference.
        const V gap = a == b ? V{} : magnitude(a - b);
        return Maximum::vector(a, b) + logarithm_of_one_plus(exponential(-gap));
    }
    static auto slopes(auto, auto a, auto b) { return std::tuple(of<Sigmoid>(a - b), of<Sigmoid>(b - a)); }
};

using LogarithmicFunctions = TypeList<Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, LogAddExp>;
