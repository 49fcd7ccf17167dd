// Roots, powers, exponentials and logarithms. Included once per instruction set.

struct Sqrt {
    static constexpr About about{"sqrt", 1, types::inexact, 12};
    static auto scalar(auto x) { return std::sqrt(x); }
    WEFT_INLINE static auto vector(auto x) { return square_root(x); }
    static auto slopes(auto y, auto) { return 0.5 / y; }
};

struct Rsqrt {
    static constexpr About about{"rsqrt", 1, types::inexact, 20};
    template <class T>
    static T scalar(T x) {
        return T{1} / std::sqrt(x);
    }
    WEFT_INLINE static auto vector(auto x) { return 1 / square_root(x); }
    static auto slopes(auto y, auto) { return -0.5 * y * y * y; }
};

struct Exp {
    static constexpr About about = from_sleef("exp", types::inexact);
    static auto scalar(auto x) { return std::exp(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (has_exponential<V>) {
            return exponential<true>(x);
        } else {
            return through_sleef(SleefFunction::exp, x);
        }
    }
    static auto slopes(auto y, auto) { return y; }
};

struct Expm1 {
    static constexpr About about = from_sleef("expm1", types::floats);
    static auto scalar(auto x) { return std::expm1(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::expm1, x); }
    static auto slopes(auto, auto x) { return of<Exp>(x); }
};

struct Log {
    static constexpr About about = from_sleef("log", types::inexact);
    static auto scalar(auto x) { return std::log(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::log, x); }
    static auto slopes(auto, auto x) { return 1 / x; }
};

struct Log2 {
    static constexpr About about = from_sleef("log2", types::floats);
    static auto scalar(auto x) { return std::log2(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::log2, x); }
    static auto slopes(auto, auto x) { return std::numbers::log2e / x; }
};

struct Log10 {
    static constexpr About about = from_sleef("log10", types::inexact);
    static auto scalar(auto x) { return std::log10(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::log10, x); }
    static auto slopes(auto, auto x) { return std::numbers::log10e / x; }
};

struct Log1p {
    static constexpr About about = from_cmath("log1p", types::floats);
    static auto scalar(auto x) { return std::log1p(x); }
    static auto slopes(auto, auto x) { return 1 / (1 + x); }
};

struct Power {
    static constexpr About about{.name = "pow",
                                 .arity = 2,
                                 .takes = types::numbers,
                                 .cost = 24,
                                 .scalar_only = types::integers | types::complexes,
                                 .approximate = true};

    /// As in NumPy, a complex number is raised by products to whole powers below this.
    static constexpr int most_products = 100;

    /// No product with 1 takes part, since that would turn an infinite part into NaN.
    template <class T>
    static T by_squaring(T base, std::uint64_t exponent) {
        if (exponent == 0) return 1;
        for (; exponent % 2 == 0; exponent /= 2) base = Square::scalar(base);
        T result = base;
        while ((exponent /= 2) != 0) {
            base = Square::scalar(base);
            if (exponent % 2 != 0) result = Multiply::scalar(result, base);
        }
        return result;
    }

    template <class T>
    static T scalar(T base, T exponent) {
        if constexpr (std::integral<T>) {
            if (is_negative(exponent)) {
                fail<ValueError>("pow: an integer has no integer power of ", exponent,
                                 "; cast it to a floating type");
            }
            return by_squaring(base, static_cast<std::uint64_t>(exponent));
        } else if constexpr (ComplexElement<T>) {
            constexpr auto undefined = std::numeric_limits<RealOf<T>>::quiet_NaN();
            const auto whole = exponent.real();
            if (exponent == T{}) return 1;
            if (base == T{}) return whole > 0 ? T{} : T{undefined, undefined};
            if (exponent.imag() == 0 && whole == std::floor(whole) && std::abs(whole) < most_products) {
                const T power = by_squaring(base, static_cast<std::uint64_t>(std::abs(whole)));
                return whole < 0 ? T{1} / power : power;
            }
        }
        return static_cast<T>(std::pow(base, exponent));
    }

    /// `pow(x, 2)` is the usual way to write a square, and is one.
    template <class V>
    WEFT_INLINE static V vector(V base, V exponent) {
        const auto general = exponent != splat<V>(2);
        const V square = Square::vector(base);
        if (!any_lane(general)) return square;
        return general ? through_sleef(SleefFunction::pow, base, exponent) : square;
    }

    static auto slopes(auto y, auto base, auto exponent) {
        return std::tuple(of<Chain>(exponent, of<Power>(base, exponent - 1)),
                          of<Chain>(of<Log>(where(base == 0, 1, base)), y));
    }
};

struct Hypot {
    static constexpr About about = from_sleef("hypot", types::floats, 2);
    static auto scalar(auto a, auto b) { return std::hypot(a, b); }
    WEFT_INLINE static auto vector(auto a, auto b) { return through_sleef(SleefFunction::hypot, a, b); }
    static auto slopes(auto y, auto a, auto b) {
        return std::tuple(where(y == 0, 0, a / y), where(y == 0, 0, b / y));
    }
};

using PowerFunctions = TypeList<Sqrt, Rsqrt, Exp, Expm1, Log, Log2, Log10, Log1p, Power, Hypot>;
