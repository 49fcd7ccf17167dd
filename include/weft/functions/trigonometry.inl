// The circular functions and their inverses. Included once per instruction set.

struct Cos;

struct Sin {
    static constexpr About about = elementary("sin", types::inexact);
    static constexpr const char* device = "sin(a)";
    static auto scalar(auto x) { return std::sin(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) return through_sleef(SleefFunction::sin, x);
        return unit_vector(x).im;
    }
    WEFT_INLINE static auto complex(auto z) { return turned_back(Sinh::complex(turned(z))); }
    WEFT_INLINE static auto mend(auto& result, auto z) { return Sinh::mend(result, turned(z)); }
    static auto slopes(auto, auto x) { return of<Cos>(x); }
};

struct Cos {
    static constexpr About about = elementary("cos", types::inexact);
    static constexpr const char* device = "cos(a)";
    static auto scalar(auto x) { return std::cos(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) return through_sleef(SleefFunction::cos, x);
        return unit_vector(x).re;
    }
    WEFT_INLINE static auto complex(auto z) { return Cosh::complex(turned(z)); }
    WEFT_INLINE static auto mend(auto& result, auto z) { return Cosh::mend(result, turned(z)); }
    static auto slopes(auto, auto x) { return -of<Sin>(x); }
};

struct Tan {
    static constexpr About about = elementary("tan", types::inexact);
    static constexpr const char* device = "tan(a)";
    static auto scalar(auto x) { return std::tan(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) return through_sleef(SleefFunction::tan, x);
        const Parts<V> point = unit_vector(x);
        return point.im / point.re;
    }
    WEFT_INLINE static auto complex(auto z) { return turned_back(Tanh::complex(turned(z))); }
    WEFT_INLINE static auto mend(auto& result, auto z) {
        auto upright = turned(result);
        const auto stands = Tanh::mend(upright, turned(z));
        result = turned_back(upright);
        return stands;
    }
    static auto slopes(auto y, auto) { return 1 + y * y; }
};

struct Asin {
    static constexpr About about = elementary("asin", types::inexact);
    static constexpr const char* device = "asin(a)";
    static auto scalar(auto x) { return std::asin(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const BitsOf<V> small = magnitude(x) <= LaneOf<V>{0.5};
        const V arc = lesser_arc(magnitude(x), small);
        return signed_by(small ? arc : plus_quarters(splat<V>(2), -arc), x);
    }
    WEFT_INLINE static auto complex(auto z) { return turned_back(Asinh::complex(turned(z))); }
    static auto slopes(auto, auto x) { return of<Rsqrt>((1 - x) * (1 + x)); }
};

struct Acos {
    static constexpr About about = elementary("acos", types::inexact);
    static constexpr const char* device = "acos(a)";
    static auto scalar(auto x) { return std::acos(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const BitsOf<V> small = magnitude(x) <= LaneOf<V>{0.5};
        const V arc = signed_by(lesser_arc(magnitude(x), small), x);
        return plus_quarters(small ? splat<V>(2) : x < 0 ? splat<V>(4) : V{}, small ? -arc : arc);
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const Parts<V> turn = Acosh::complex(z);
        return {magnitude(turn.im), signed_by(turn.re, -z.im)};
    }
    static auto slopes(auto, auto x) { return -of<Rsqrt>((1 - x) * (1 + x)); }
};

struct Atan {
    static constexpr About about = elementary("atan", types::inexact);
    static constexpr const char* device = "atan(a)";
    static auto scalar(auto x) { return std::atan(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return angle_of(splat<V>(1), x);
    }
    WEFT_INLINE static auto complex(auto z) { return turned_back(Atanh::complex(turned(z))); }
    static auto slopes(auto, auto x) { return 1 / (1 + x * x); }
};

struct Atan2 {
    static constexpr About about = elementary("atan2", types::floats, 2);
    static constexpr const char* device = "atan2(a, b)";
    static auto scalar(auto a, auto b) { return std::atan2(a, b); }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        const V size = magnitude(a) + magnitude(b);
        return if_usual<Atan2>((size > 0) & is_finite(size), angle_of(b, a), a, b);
    }
    WEFT_INLINE static auto unusual(auto a, auto b) { return angle_of_any(b, a); }
    /// The square of the radius could underflow or overflow.
    static auto slopes(auto, auto a, auto b) {
        const auto radius = of<Hypot>(a, b);
        const auto flat = radius == 0 || of<IsInfinite>(radius);
        return std::tuple(where(flat, 0, b / radius / radius), where(flat, 0, -a / radius / radius));
    }
};

using TrigonometricFunctions = TypeList<Sin, Cos, Tan, Asin, Acos, Atan, Atan2>;
