// Arithmetic, defined for every input: integers wrap and nothing traps. Included once per instruction set.

struct Chain;
struct ZeroWins;
struct Round;
struct Sign;
struct StopGradient;

struct Add {
    static constexpr About about{"+", 2, types::numbers};
    template <class T>
    static constexpr T scalar(T a, T b) {
        return static_cast<T>(wrapping(a) + wrapping(b));
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return as<V>(wrapping_lanes(a) + wrapping_lanes(b));
    }
    static auto gradients(auto g, auto, auto, auto) { return std::tuple(g, g); }
};

struct Subtract {
    static constexpr About about{"-", 2, types::numbers};
    template <class T>
    static constexpr T scalar(T a, T b) {
        return static_cast<T>(wrapping(a) - wrapping(b));
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return as<V>(wrapping_lanes(a) - wrapping_lanes(b));
    }
    static auto gradients(auto g, auto, auto, auto) { return std::tuple(g, -g); }
};

struct Negate {
    static constexpr About about{"-", 1, types::numbers};
    template <class T>
    static constexpr T scalar(T x) {
        return static_cast<T>(-wrapping(x));
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return as<V>(-wrapping_lanes(x));
    }
    static auto gradients(auto g, auto, auto) { return -g; }
};

struct Multiply {
    static constexpr About about{"*", 2, types::numbers};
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
};

struct Square {
    static constexpr About about{"square", 1, types::numbers};
    static constexpr auto scalar(auto x) { return Multiply::scalar(x, x); }
    WEFT_INLINE static auto vector(auto x) { return Multiply::vector(x, x); }
    /// It is 0 at 0 even for an infinite `g`, which gives a root of squares the gradient 0 at the origin.
    static auto gradients(auto g, auto, auto x) { return of<ZeroWins>(g + g, x); }
};

struct FusedMultiplyAdd {
    static constexpr About about{"fma", 3, types::floats};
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
    static constexpr About about{"/", 2, types::numbers, 8, types::integers | types::complexes};
    template <class T>
    static constexpr T scalar(T a, T b) {
        if constexpr (std::integral<T>) {
            if (b == 0) return 0;
            if (is_negative(b) && b == static_cast<T>(-1)) return Negate::scalar(a);
        }
        return static_cast<T>(a / b);
    }
    /// Pinned, since a division by a power of two may become a product.
    WEFT_INLINE static auto vector(auto a, auto b) { return pinned(a / b); }
    static auto slopes(auto y, auto, auto b) { return std::tuple(1 / b, -y / b); }
};

/// The remainder with the sign of the dividend.
struct Remainder {
    static constexpr About about{"%", 2, types::reals, 4, types::reals};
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
};

/// The remainder with the sign of the divisor.
struct Mod {
    static constexpr About about{"mod", 2, types::reals, 4, types::reals};
    template <class T>
    static constexpr T scalar(T a, T b) {
        const T rest = Remainder::scalar(a, b);
        if (rest == 0) return std::floating_point<T> && is_negative(b) ? Negate::scalar(T{}) : T{};
        return is_negative(rest) == is_negative(b) ? rest : Add::scalar(rest, b);
    }
    static auto slopes(auto y, auto a, auto b) { return Remainder::slopes(y, a, b); }
};

struct FloorDivide {
    static constexpr About about{.name = "floor_divide",
                                 .arity = 2,
                                 .takes = types::reals,
                                 .cost = 4,
                                 .scalar_only = types::reals,
                                 .steps = true};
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
};

struct Abs {
    static constexpr About about{"abs", 1, types::numbers};
    template <class T>
    static constexpr RealOf<T> scalar(T x) {
        if constexpr (std::unsigned_integral<T>) {
            return x;
        } else if constexpr (std::integral<T>) {
            return x < 0 ? Negate::scalar(x) : x;
        } else {
            return std::abs(x);
        }
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (FloatingVector<V>) return magnitude(x);
        return x < V{} ? Negate::vector(x) : x;
    }
    static auto slopes(auto, auto x) { return of<StopGradient>(of<Sign>(x)); }
};

struct Sign {
    static constexpr About about{.name = "sign", .arity = 1, .takes = types::reals, .cost = 4, .steps = true};
    template <class T>
    static constexpr T scalar(T x) {
        return x > 0 ? T{1} : is_negative(x) ? static_cast<T>(-1) : x == 0 ? T{} : x;
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return x > V{} ? splat<V>(1) : x < V{} ? splat<V>(static_cast<LaneOf<V>>(-1)) : x == V{} ? V{} : x;
    }
};

/// NaN if either is. The test is not `std::isnan`, of which clang warns in a file built with -ffast-math.
struct Maximum {
    static constexpr About about{"maximum", 2, types::reals, 3};
    static constexpr auto scalar(auto a, auto b) { return b > a || b != b ? b : a; }
    WEFT_INLINE static auto vector(auto a, auto b) { return keep_nan(b > a ? b : a, b); }
    /// Equal arguments get half each.
    static auto gradients(auto g, auto, auto a, auto b) {
        const auto share = where(a == b, 0.5 * g, g);
        return std::tuple(where(a < b, 0, share), where(b < a, 0, share));
    }
};

struct Minimum {
    static constexpr About about{"minimum", 2, types::reals, 3};
    static constexpr auto scalar(auto a, auto b) { return b < a || b != b ? b : a; }
    WEFT_INLINE static auto vector(auto a, auto b) { return keep_nan(b < a ? b : a, b); }
    static auto gradients(auto g, auto y, auto a, auto b) { return Maximum::gradients(g, y, b, a); }
};

struct Conjugate {
    static constexpr About about{"conj", 1, types::complexes};
    static constexpr auto scalar(auto x) { return std::conj(x); }
};

struct RealPart {
    static constexpr About about{"real", 1, types::complexes};
    static constexpr auto scalar(auto x) { return x.real(); }
};

struct ImaginaryPart {
    static constexpr About about{"imag", 1, types::computed};
    template <class T>
    static constexpr RealOf<T> scalar(T x) {
        if constexpr (ComplexElement<T>) return x.imag();
        return {};
    }
    template <class V>
    WEFT_INLINE static V vector(V) {
        return V{};
    }
    static auto slopes(auto, auto) { return 0; }
};

/// The value itself, through which no gradient flows.
struct StopGradient {
    static constexpr About about{
        .name = "stop_gradient", .arity = 1, .takes = types::any, .cost = 0, .steps = true};
    static constexpr auto scalar(auto x) { return x; }
    WEFT_INLINE static auto vector(auto x) { return x; }
};

/// A gradient times a slope. Where the gradient is 0, as in the branch that `where` left out, so is the
/// result, even if the slope is infinite or NaN. Its own derivatives are those of a product.
struct Chain {
    static constexpr About about{"chain", 2, types::floats, 2};
    template <class T>
    static constexpr T scalar(T g, T slope) {
        return g == 0 ? T{} : g * slope;
    }
    template <class V>
    WEFT_INLINE static V vector(V g, V slope) {
        return g == V{} ? V{} : Multiply::vector(g, slope);
    }
    static auto slopes(auto, auto g, auto slope) { return std::tuple(slope, g); }
};

/// The same, where a 0 on either side gives 0.
struct ZeroWins {
    static constexpr About about{"zero_wins", 2, types::floats, 3};
    template <class T>
    static constexpr T scalar(T a, T b) {
        return b == 0 ? T{} : Chain::scalar(a, b);
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        return b == V{} ? V{} : Chain::vector(a, b);
    }
    static auto slopes(auto, auto a, auto b) { return std::tuple(b, a); }
};

using ArithmeticFunctions =
    TypeList<Add, Subtract, Multiply, Divide, Negate, Square, FusedMultiplyAdd, Remainder, Mod, FloorDivide,
             Abs, Sign, Maximum, Minimum, Conjugate, RealPart, ImaginaryPart, StopGradient, Chain, ZeroWins>;
