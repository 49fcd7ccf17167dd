// The circular and hyperbolic functions, and their inverses. Included once per instruction set.

struct Cos;
struct Cosh;

struct Sin {
    static constexpr About about = from_sleef("sin", types::inexact);
    static auto scalar(auto x) { return std::sin(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::sin, x); }
    static auto slopes(auto, auto x) { return of<Cos>(x); }
};

struct Cos {
    static constexpr About about = from_sleef("cos", types::inexact);
    static auto scalar(auto x) { return std::cos(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::cos, x); }
    static auto slopes(auto, auto x) { return -of<Sin>(x); }
};

struct Tan {
    static constexpr About about = from_sleef("tan", types::inexact);
    static auto scalar(auto x) { return std::tan(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::tan, x); }
    static auto slopes(auto y, auto) { return 1 + y * y; }
};

struct Asin {
    static constexpr About about = from_sleef("asin", types::inexact);
    static auto scalar(auto x) { return std::asin(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::asin, x); }
    static auto slopes(auto, auto x) { return of<Rsqrt>((1 - x) * (1 + x)); }
};

struct Acos {
    static constexpr About about = from_sleef("acos", types::inexact);
    static auto scalar(auto x) { return std::acos(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::acos, x); }
    static auto slopes(auto, auto x) { return -of<Rsqrt>((1 - x) * (1 + x)); }
};

struct Atan {
    static constexpr About about = from_sleef("atan", types::inexact);
    static auto scalar(auto x) { return std::atan(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::atan, x); }
    static auto slopes(auto, auto x) { return 1 / (1 + x * x); }
};

struct Atan2 {
    static constexpr About about = from_sleef("atan2", types::floats, 2);
    static auto scalar(auto a, auto b) { return std::atan2(a, b); }
    WEFT_INLINE static auto vector(auto a, auto b) { return through_sleef(SleefFunction::atan2, a, b); }
    /// The square of the radius could underflow or overflow.
    static auto slopes(auto, auto a, auto b) {
        const auto radius = of<Hypot>(a, b);
        const auto flat = radius == 0 || of<IsInfinite>(radius);
        return std::tuple(where(flat, 0, b / radius / radius), where(flat, 0, -a / radius / radius));
    }
};

struct Sinh {
    static constexpr About about = from_cmath("sinh", types::inexact);
    static auto scalar(auto x) { return std::sinh(x); }
    static auto slopes(auto, auto x) { return of<Cosh>(x); }
};

struct Cosh {
    static constexpr About about = from_cmath("cosh", types::inexact);
    static auto scalar(auto x) { return std::cosh(x); }
    static auto slopes(auto, auto x) { return of<Sinh>(x); }
};

struct Tanh {
    static constexpr About about = from_sleef("tanh", types::inexact);
    static auto scalar(auto x) { return std::tanh(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::tanh, x); }
    static auto slopes(auto y, auto) { return 1 - y * y; }
};

struct Asinh {
    static constexpr About about = from_cmath("asinh", types::inexact);
    static auto scalar(auto x) { return std::asinh(x); }
    static auto slopes(auto, auto x) { return 1 / of<Hypot>(x, 1); }
};

struct Acosh {
    static constexpr About about = from_cmath("acosh", types::inexact);
    static auto scalar(auto x) { return std::acosh(x); }
    static auto slopes(auto, auto x) { return of<Rsqrt>(x - 1) * of<Rsqrt>(x + 1); }
};

struct Atanh {
    static constexpr About about = from_sleef("atanh", types::inexact);
    static auto scalar(auto x) { return std::atanh(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::atanh, x); }
    static auto slopes(auto, auto x) { return 1 / ((1 - x) * (1 + x)); }
};

using TrigonometricFunctions =
    TypeList<Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh>;
