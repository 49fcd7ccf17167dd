// Arithmetic, defined for every input: integers wrap and nothing traps. Included once per instruction set.

struct Chain;
struct ZeroWins;
struct Round;
struct Sign;
struct StopGradient;

struct Add {
    static constexpr About about{"+", 2, types::numbers};
    static constexpr const char* device = "wrapping(a) + wrapping(b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        return static_cast<T>(wrapping(a) + wrapping(b));
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return as<V>(wrapping_lanes(a) + wrapping_lanes(b));
    }
    static auto gradients(auto g, auto, auto, auto) { return std::tuple(g, g); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> a, Parts<V> b) {
        return {a.re + b.re, a.im + b.im};
    }
};

struct Subtract {
    static constexpr About about{"-", 2, types::numbers};
    static constexpr const char* device = "wrapping(a) - wrapping(b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        return static_cast<T>(wrapping(a) - wrapping(b));
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return as<V>(wrapping_lanes(a) - wrapping_lanes(b));
    }
    static auto gradients(auto g, auto, auto, auto) { return std::tuple(g, -g); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> a, Parts<V> b) {
        return {a.re - b.re, a.im - b.im};
    }
};

struct Negate {
    static constexpr About about{"-", 1, types::numbers};
    static constexpr const char* device = "-wrapping(a)";
    template <class T>
    static constexpr T scalar(T x) {
        return static_cast<T>(-wrapping(x));
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return as<V>(-wrapping_lanes(x));
    }
    static auto gradients(auto g, auto, auto) { return -g; }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        return {-z.re, -z.im};
    }
};

struct Multiply {
    static constexpr About about{"*", 2, types::numbers};
    static constexpr const char* device = "wrapping(a) * wrapping(b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        if constexpr (ComplexElement<T>) {
            // NumPy's formula; the standard operator calls a library routine to recover infinities.
            return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
        } else {
            return static_cast<T>(wrapping(a) * wrapping(b));
        }
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return pinned(as<V>(wrapping_lanes(a) * wrapping_lanes(b)));
    }
    static auto slopes(auto, auto a, auto b) { return std::tuple(b, a); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> a, Parts<V> b) {
        return {times(a.re, b.re) - times(a.im, b.im), times(a.re, b.im) + times(a.im, b.re)};
    }
};

struct Square {
    static constexpr About about{"square", 1, types::numbers};
    static constexpr const char* device = "wrapping(a) * wrapping(a)";
    static constexpr auto scalar(auto x) { return Multiply::scalar(x, x); }
    WEFT_INLINE static auto vector(auto x) { return Multiply::vector(x, x); }
    /// It is 0 at 0 even for an infinite `g`, which gives a root of squares the gradient 0 at the origin.
    static auto gradients(auto g, auto, auto x) { return of<ZeroWins>(g + g, x); }
    WEFT_INLINE static auto complex(auto z) { return Multiply::complex(z, z); }
};

struct FusedMultiplyAdd {
    static constexpr About about{"fma", 3, types::floats};
    static constexpr const char* device = "fma(a, b, c)";
    static auto scalar(auto a, auto b, auto c) { return std::fma(a, b, c); }
    template <class V>
    WEFT_INLINE static V vector(V a, V b, V c) {
        if constexpr (has_fma) return multiply_add(a, b, c);
        for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) c[lane] = std::fma(a[lane], b[lane], c[lane]);
        return c;
    }
    static auto slopes(auto, auto a, auto b, auto) { return std::tuple(b, a, 1); }
};

struct Divide {
    static constexpr About about = guarding_complex({"/", 2, types::numbers, 8});
    static constexpr const char* device = "divided(a, b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        if constexpr (std::integral<T>) {
            if (b == 0) return 0;
            if (is_negative(b) && b == static_cast<T>(-1)) return Negate::scalar(a);
        }
        return static_cast<T>(a / b);
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        if constexpr (IntegerVector<V>) {
            return Divisor<Divide, V>(b).quotient(a);
        } else {
            return pinned(a / b);  // since a division by a power of two may become a product
        }
    }
    /// Smith's method, which is exact where a real division is.
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> a, Parts<V> b) {
        const auto upright = magnitude(b.im) > magnitude(b.re);
        const Parts<V> top{upright ? a.im : a.re, upright ? -a.re : a.im};
        const Parts<V> bottom{upright ? b.im : b.re, upright ? -b.re : b.im};
        const V ratio = bottom.im / bottom.re;
        const V scale = multiply_add(bottom.im, ratio, bottom.re);
        return {multiply_add(top.im, ratio, top.re) / scale, multiply_add(top.re, -ratio, top.im) / scale};
    }
    /// The method squares nothing, so it holds far beyond moderate sizes.
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(Parts<V>& result, Parts<V> a, Parts<V> b) {
        const BitsOf<V> by_zero = is_zero(b);
        const V endless = signed_by(infinities<V>(), b.re);
        const BitsOf<V> is_undefined = (has_nan(a) | has_nan(b)) & ~has_infinity(a) & ~has_infinity(b);
        const BitsOf<V> holds =
            is_well_inside(b) & (is_zero(a) | (is_well_inside(a) & is_well_inside(result)));
        result = {by_zero ? times(endless, a.re) : result.re, by_zero ? times(endless, a.im) : result.im};
        return holds | by_zero | is_undefined;
    }
    static auto slopes(auto y, auto, auto b) { return std::tuple(1 / b, -y / b); }
};

/// The remainder with the sign of the dividend.
struct Remainder {
    static constexpr About about{"%", 2, types::reals, 16};
    static constexpr const char* device = "rest_of(a, b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        if constexpr (std::integral<T>) {
            return b == 0 ? T{} : Subtract::scalar(a, Multiply::scalar(Divide::scalar(a, b), b));
        } else {
            return std::fmod(a, b);
        }
    }
    static auto slopes(auto y, auto a, auto b) {
        return std::tuple(1, of<StopGradient>(of<Round>((y - a) / b)));
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        if constexpr (IntegerVector<V>) {
            return Divisor<Divide, V>(b).rest(a);
        } else if constexpr (has_fma) {
            const V quotient = strict_quotient(magnitude(a), magnitude(b));
            return if_usual<Remainder>((quotient < 1 / LimitsOf<V>::epsilon()) & is_finite(b),
                                       signed_by(rest_of(magnitude(a), magnitude(b), quotient), a), a, b);
        } else {
            return by_scalar_form<Remainder>(~BitsOf<V>{}, a, a, b);
        }
    }
    /// Of positive numbers. Their `quotient` may have been rounded up to a whole number, but must have kept
    /// its units. Either way the rest is exact.
    template <class V>
    WEFT_INLINE static V rest_of(V a, V b, V quotient) {
        const V rest = multiply_add(rounded<Towards::zero>(quotient), -b, a);
        return rest < 0 ? rest + b : rest;
    }
    /// Long division, by the divisor times as small a power of two as keeps the units of each quotient.
    template <class V>
    WEFT_INLINE static V unusual(V a, V b) {
        using Bits = BitsOf<V>;
        const V size = magnitude(b);
        const Bits divides = is_finite(a) & is_finite(b) & (size >= LimitsOf<V>::min());
        const V divisor = divides ? size : splat<V>(1);
        const Bits fraction = splat<Bits>((LaneOf<Bits>{1} << fraction_bits_of<V>)-1);
        V rest = divides ? magnitude(a) : V{};
        // The bound only matters with -ffast-math, where a NaN may pass any comparison.
        constexpr int most_steps = 2 * LimitsOf<V>::max_exponent / (fraction_bits_of<V> - 4);
        for (int steps = 0; steps <= most_steps && any_lane(rest >= divisor); ++steps) {
            const Bits exponent = as<Bits>(times(rest, splat<V>(4 * LimitsOf<V>::epsilon()))) & ~fraction;
            const V step = at_least(as<V>(exponent | (as<Bits>(divisor) & fraction)), divisor);
            rest = rest_of(rest, step, strict_quotient(rest, step));
        }
        const V result = divides                         ? signed_by(rest, a)
                         : is_finite(a) & is_infinite(b) ? a
                                                         : splat<V>(LimitsOf<V>::quiet_NaN());
        const Bits is_subnormal = (size > 0) & (size < LimitsOf<V>::min());
        return any_lane(is_subnormal) ? by_scalar_form<Remainder>(is_subnormal, result, a, b) : result;
    }
};

/// Whether `rest`, which a truncated quotient left, shows that this was rounded up.
template <class V>
WEFT_INLINE BitsOf<V> was_rounded_up(V rest, V divisor) {
    return (rest != V{}) & ((rest < V{}) ^ (divisor < V{}));
}

/// The remainder with the sign of the divisor.
struct Mod {
    static constexpr About about{"mod", 2, types::reals, 20};
    static constexpr const char* device = "modulo(a, b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        const T rest = Remainder::scalar(a, b);
        if (rest == 0) return std::floating_point<T> && is_negative(b) ? Negate::scalar(T{}) : T{};
        return is_negative(rest) == is_negative(b) ? rest : Add::scalar(rest, b);
    }
    static auto slopes(auto y, auto a, auto b) { return Remainder::slopes(y, a, b); }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        const V rest = Remainder::vector(a, b);
        if constexpr (IntegerVector<V>) {
            return Add::vector(rest, as<V>(was_rounded_up(rest, b)) & b);
        } else {
            return rest == V{} ? sign_bit(b) : was_rounded_up(rest, b) ? Add::vector(rest, b) : rest;
        }
    }
};

struct FloorDivide {
    static constexpr About about{
        .name = "floor_divide", .arity = 2, .takes = types::reals, .cost = 24, .steps = true};
    static constexpr const char* device = "floor_divided(a, b)";
    template <class T>
    static constexpr T scalar(T a, T b) {
        const T rest = Remainder::scalar(a, b);
        const T rounded_up = rest != 0 && is_negative(rest) != is_negative(b) ? 1 : 0;
        if constexpr (std::integral<T>) {
            return Subtract::scalar(Divide::scalar(a, b), rounded_up);
        } else {
            if (b == 0) return a / b;
            // Going by the exact remainder keeps the quotient consistent with `Mod`. It is whole but for
            // rounding, and as in NumPy a half goes down.
            const T quotient = (a - rest) / b - rounded_up;
            const T below = std::floor(quotient);
            return std::copysign(quotient - below > T{0.5} ? below + 1 : below, a / b);
        }
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        // These need no remainder, and g++ 12 crashes on an unused one of 64 bits.
        if constexpr (std::is_unsigned_v<LaneOf<V>>) return Divide::vector(a, b);
        if constexpr (IntegerVector<V>) {
            const V quotient = Divide::vector(a, b),
                    rest = Subtract::vector(a, Multiply::vector(quotient, b));
            return Add::vector(quotient, as<V>(was_rounded_up(rest, b) & (b != V{})));  // a mask is -1
        } else {
            const V rest = Remainder::vector(a, b);
            const V rounded_up = was_rounded_up(rest, b) ? splat<V>(1) : V{};
            const V quotient = pinned(pinned((a - rest) / b) - rounded_up);
            const V below = rounded<Towards::below>(quotient);
            const V whole = quotient - below > LaneOf<V>{0.5} ? below + 1 : below;
            return b == V{} ? a / b : signed_by(magnitude(whole), a / b);
        }
    }
};

/// The value itself, through which no gradient flows.
struct StopGradient {
    static constexpr About about{
        .name = "stop_gradient", .arity = 1, .takes = types::any, .cost = 0, .steps = true};
    static constexpr const char* device = "a";
    static constexpr auto scalar(auto x) { return x; }
    WEFT_INLINE static auto vector(auto x) { return x; }
    WEFT_INLINE static auto complex(auto z) { return z; }
};

/// A gradient times a slope. Where the gradient is 0, as in the branch that `where` left out, so is the
/// result, even if the slope is infinite or NaN. Its own derivatives are those of a product, in which that
/// 0 wins again.
struct Chain {
    static constexpr About about{"chain", 2, types::floats, 2};
    static constexpr const char* device = "a == 0 ? 0 : a * b";
    template <class T>
    static constexpr T scalar(T g, T slope) {
        return g == 0 ? T{} : g * slope;
    }
    template <class V>
    WEFT_INLINE static V vector(V g, V slope) {
        return g == V{} ? V{} : Multiply::vector(g, slope);
    }
    static auto gradients(auto h, auto, auto g, auto slope) {
        return std::tuple(of<Chain>(h, slope), of<ZeroWins>(h, g));
    }
};

/// The same, where a 0 on either side gives 0.
struct ZeroWins {
    static constexpr About about{"zero_wins", 2, types::floats, 3};
    static constexpr const char* device = "a == 0 || b == 0 ? 0 : a * b";
    template <class T>
    static constexpr T scalar(T a, T b) {
        return b == 0 ? T{} : Chain::scalar(a, b);
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return b == V{} ? V{} : Chain::vector(a, b);
    }
    static auto gradients(auto h, auto, auto a, auto b) {
        return std::tuple(of<ZeroWins>(h, b), of<ZeroWins>(h, a));
    }
};

using ArithmeticFunctions = TypeList<Add, Subtract, Multiply, Divide, Negate, Square, FusedMultiplyAdd,
                                     Remainder, Mod, FloorDivide, StopGradient, Chain, ZeroWins>;
