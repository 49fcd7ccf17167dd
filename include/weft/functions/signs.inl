// Signs, extremes, neighbours and the parts of complex numbers. Included once per instruction set.

struct Abs {
    static constexpr About about = guarding_complex({"abs", 1, types::numbers});
    static constexpr const char* device = "magnitude(a)";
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
    template <class V>
    WEFT_INLINE static V complex(Parts<V> z) {
        return moderate_radius(z);
    }
    template <class V>
    WEFT_INLINE static BitsOf<V> mend(V& result, Parts<V> z) {
        result = radius(z);
        return is_well_inside(z) | has_nan(z) | has_infinity(z);
    }
};

struct Sign {
    static constexpr About about{.name = "sign", .arity = 1, .takes = types::reals, .cost = 4, .steps = true};
    static constexpr const char* device = "a > 0 ? T(1) : a < 0 ? T(-1) : a == 0 ? T(0) : a";
    template <class T>
    static constexpr T scalar(T x) {
        return x > 0 ? T{1} : is_negative(x) ? static_cast<T>(-1) : x == 0 ? T{} : x;
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return x > V{} ? splat<V>(1) : x < V{} ? splat<V>(static_cast<LaneOf<V>>(-1)) : x == V{} ? V{} : x;
    }
};

/// The part of the gradient `g` of `maximum(a, b)` that goes to `a`. Equal arguments get half each.
struct IfGreater {
    static constexpr About about{"if_greater", 3, types::floats, 5};
    static constexpr const char* device = "a < b ? 0 : a == b ? c / 2 : c";
    template <class T>
    static constexpr T scalar(T a, T b, T g) {
        return a < b ? T{} : a == b ? g / 2 : g;
    }
    template <class V>
    WEFT_INLINE static V vector(V a, V b, V g) {
        return a < b ? V{} : a == b ? pinned(g / 2) : g;
    }
    static auto gradients(auto h, auto, auto a, auto b, auto) {
        return std::tuple(0, 0, of<IfGreater>(a, b, h));
    }
};

/// NaN if either is. The test is not `std::isnan`, of which clang warns in a file built with -ffast-math.
struct Maximum {
    static constexpr About about{"maximum", 2, types::reals, 3};
    static constexpr const char* device = "b > a || b != b ? b : a";
    static constexpr auto scalar(auto a, auto b) { return b > a || b != b ? b : a; }
    WEFT_INLINE static auto vector(auto a, auto b) { return keep_nan(b > a ? b : a, b); }
    static auto gradients(auto g, auto, auto a, auto b) {
        const auto first = of<StopGradient>(a), second = of<StopGradient>(b);
        return std::tuple(of<IfGreater>(first, second, g), of<IfGreater>(second, first, g));
    }
};

struct Minimum {
    static constexpr About about{"minimum", 2, types::reals, 3};
    static constexpr const char* device = "b < a || b != b ? b : a";
    static constexpr auto scalar(auto a, auto b) { return b < a || b != b ? b : a; }
    WEFT_INLINE static auto vector(auto a, auto b) { return keep_nan(b < a ? b : a, b); }
    static auto gradients(auto g, auto y, auto a, auto b) { return Maximum::gradients(g, y, b, a); }
};

struct Conjugate {
    static constexpr About about{"conj", 1, types::complexes};
    static constexpr const char* device = nullptr;
    static constexpr auto scalar(auto x) { return std::conj(x); }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        return {z.re, -z.im};
    }
};

struct RealPart {
    static constexpr About about{"real", 1, types::complexes};
    static constexpr const char* device = nullptr;
    static constexpr auto scalar(auto x) { return x.real(); }
    WEFT_INLINE static auto complex(auto z) { return z.re; }
};

struct ImaginaryPart {
    static constexpr About about{"imag", 1, types::computed};
    static constexpr const char* device = "0";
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
    WEFT_INLINE static auto complex(auto z) { return z.im; }
};

struct ComplexOf {
    static constexpr About about{
        .name = "complex", .arity = 2, .takes = types::floats, .scalar_only = types::any, .steps = true};
    static constexpr const char* device = nullptr;
    template <class T>
    static constexpr std::complex<T> scalar(T re, T im) {
        return {re, im};
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(V re, V im) {
        return {re, im};
    }
};

struct SignBit {
    static constexpr About about{"signbit", 1, types::floats};
    static constexpr const char* device = "copysign(T(1), a) < 0";
    static bool scalar(auto x) { return std::signbit(x); }
    template <class V>
    WEFT_INLINE static auto vector(V x) {
        return to_mask(as<BitsOf<V>>(x) < 0);
    }
};

struct CopySign {
    static constexpr About about{"copysign", 2, types::floats, 3};
    static constexpr const char* device = "copysign(a, b)";
    static auto scalar(auto x, auto sign) { return std::copysign(x, sign); }
    WEFT_INLINE static auto vector(auto x, auto sign) { return signed_by(magnitude(x), sign); }
    static auto slopes(auto y, auto x, auto) {
        return std::tuple(of<StopGradient>(of<Sign>(x) * of<Sign>(y)), 0);
    }
};

struct NextAfter {
    static constexpr About about{"nextafter", 2, types::floats, 8};
    static constexpr const char* device = "nextafter(a, b)";
    static auto scalar(auto x, auto towards) { return std::nextafter(x, towards); }
    template <class V>
    WEFT_INLINE static V vector(V x, V towards) {
        const auto bits = as<UnsignedOf<V>>(x);
        const V moved = as<V>((towards > x) ^ (x < 0) ? bits + 1 : bits - 1);
        const V next = x == 0 ? signed_by(splat<V>(LimitsOf<V>::denorm_min()), towards) : moved;
        return keep_nan(keep_nan(x == towards ? towards : next, x), towards);
    }
    static auto slopes(auto, auto, auto) { return std::tuple(1, 0); }
};

using SignFunctions = TypeList<Abs, Sign, IfGreater, Maximum, Minimum, Conjugate, RealPart, ImaginaryPart,
                               ComplexOf, SignBit, CopySign, NextAfter>;
