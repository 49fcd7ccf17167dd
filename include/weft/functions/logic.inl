// Comparisons, selection and bit operations. Included once per instruction set.

struct Less {
    static constexpr About about{"<", 2, types::reals};
    static constexpr const char* device = "a < b";
    static constexpr bool scalar(auto a, auto b) { return a < b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return to_mask(a < b); }
};

struct LessEqual {
    static constexpr About about{"<=", 2, types::reals};
    static constexpr const char* device = "a <= b";
    static constexpr bool scalar(auto a, auto b) { return a <= b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return to_mask(a <= b); }
};

struct Equal {
    static constexpr About about{"==", 2, types::numbers};
    static constexpr const char* device = "a == b";
    static constexpr bool scalar(auto a, auto b) { return a == b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return to_mask(a == b); }
    template <class V>
    WEFT_INLINE static auto complex(Parts<V> a, Parts<V> b) {
        return to_mask((a.re == b.re) & (a.im == b.im));
    }
};

struct NotEqual {
    static constexpr About about{"!=", 2, types::numbers};
    static constexpr const char* device = "a != b";
    static constexpr bool scalar(auto a, auto b) { return a != b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return to_mask(a != b); }
    WEFT_INLINE static auto complex(auto a, auto b) { return ~Equal::complex(a, b); }
};

/// -1, 0 or 1 as an `int64` is below, at or above a `uint64`. No common type holds both.
struct CompareMixedSigns {
    static constexpr About about{"compare", 2, type_bit(ElementType::uint64), 6};
    static constexpr const char* device = "a < 0 || T(a) < b ? -1 : T(a) > b";
    template <class T>
    using Arguments = TypeList<std::int64_t, T>;
    static constexpr std::int8_t scalar(auto a, auto b) {
        return std::cmp_less(a, b) ? -1 : std::cmp_greater(a, b) ? 1 : 0;
    }
    template <class V>
    WEFT_INLINE static auto vector(auto a, V b) {
        return resize<std::int8_t>((a < 0) | (as<V>(a) < b) | ((as<V>(a) > b) & 1));
    }
};

struct IsNan {
    static constexpr About about{"isnan", 1, types::inexact};
    static constexpr const char* device = "a != a";
    static constexpr bool scalar(auto x) { return x != x; }
    WEFT_INLINE static auto vector(auto x) { return to_mask(is_nan(x)); }
    WEFT_INLINE static auto complex(auto z) { return vector(z.re) | vector(z.im); }
};

struct IsInfinite {
    static constexpr About about{"isinf", 1, types::inexact, 2};
    static constexpr const char* device = "fabs(a) == highest<T>()";
    static constexpr bool scalar(auto x) {
        constexpr auto most = std::numeric_limits<decltype(std::real(x))>::max();
        return std::abs(std::real(x)) > most || std::abs(std::imag(x)) > most;
    }
    template <class V>
    WEFT_INLINE static auto vector(V x) {
        return to_mask(magnitude(x) > std::numeric_limits<LaneOf<V>>::max());
    }
    WEFT_INLINE static auto complex(auto z) { return vector(z.re) | vector(z.im); }
};

struct IsFinite {
    static constexpr About about{"isfinite", 1, types::inexact, 2};
    static constexpr const char* device = "fabs(a) < highest<T>()";
    static constexpr bool scalar(auto x) { return !IsNan::scalar(x) && !IsInfinite::scalar(x); }
    template <class V>
    WEFT_INLINE static auto vector(V x) {
        return to_mask(magnitude(x) <= std::numeric_limits<LaneOf<V>>::max());
    }
    WEFT_INLINE static auto complex(auto z) { return vector(z.re) & vector(z.im); }
};

struct LogicalAnd {
    static constexpr About about{"&&", 2, types::booleans};
    static constexpr const char* device = "a && b";
    static constexpr bool scalar(auto a, auto b) { return a && b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return a & b; }
};

struct LogicalOr {
    static constexpr About about{"||", 2, types::booleans};
    static constexpr const char* device = "a || b";
    static constexpr bool scalar(auto a, auto b) { return a || b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return a | b; }
};

struct LogicalXor {
    static constexpr About about{"^", 2, types::booleans};
    static constexpr const char* device = "a != b";
    static constexpr bool scalar(auto a, auto b) { return a != b; }
    WEFT_INLINE static auto vector(auto a, auto b) { return a ^ b; }
};

struct LogicalNot {
    static constexpr About about{"!", 1, types::booleans};
    static constexpr const char* device = "!a";
    static constexpr bool scalar(auto x) { return !x; }
    WEFT_INLINE static auto vector(auto x) { return ~x; }
};

/// Keeps a choice from becoming a masked load, through which Zen 5 reads memory at less than half its speed.
template <class V>
WEFT_INLINE V loaded_whole(V v) {
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(V) >= 16) asm("" : "+v"(v));
#endif
    return v;
}

struct Select {
    static constexpr About about{"where", 3, types::computed};
    static constexpr const char* device = "a ? b : c";
    template <class T>
    using Arguments = TypeList<bool, T, T>;
    static constexpr auto scalar(bool condition, auto a, auto b) { return condition ? a : b; }
    WEFT_INLINE static auto vector(auto mask, auto a, auto b) {
        return select(mask, loaded_whole(a), loaded_whole(b));
    }
    static auto gradients(auto g, auto, auto condition, auto, auto) {
        return std::tuple(0, where(condition, g, 0), where(condition, 0, g));
    }
    template <class V>
    WEFT_INLINE static Parts<V> complex(auto mask, Parts<V> a, Parts<V> b) {
        return {vector(mask, a.re, b.re), vector(mask, a.im, b.im)};
    }
};

struct BitAnd {
    static constexpr About about{"&", 2, types::integers};
    static constexpr const char* device = "a & b";
    template <class T>
    static constexpr T scalar(T a, T b) {
        return a & b;
    }
    WEFT_INLINE static auto vector(auto a, auto b) { return a & b; }
};

struct BitOr {
    static constexpr About about{"|", 2, types::integers};
    static constexpr const char* device = "a | b";
    template <class T>
    static constexpr T scalar(T a, T b) {
        return a | b;
    }
    WEFT_INLINE static auto vector(auto a, auto b) { return a | b; }
};

struct BitXor {
    static constexpr About about{"^", 2, types::integers};
    static constexpr const char* device = "a ^ b";
    template <class T>
    static constexpr T scalar(T a, T b) {
        return a ^ b;
    }
    WEFT_INLINE static auto vector(auto a, auto b) { return a ^ b; }
};

struct BitNot {
    static constexpr About about{"~", 1, types::integers};
    static constexpr const char* device = "~a";
    template <class T>
    static constexpr T scalar(T x) {
        return static_cast<T>(~x);
    }
    WEFT_INLINE static auto vector(auto x) { return ~x; }
};

template <bool Left, int Step = 1, class V>
WEFT_INLINE V shifted_bit_by_bit(V x, UnsignedOf<V> count) {
    if constexpr (Step == 8 * sizeof(LaneOf<V>)) {
        return x;
    } else {
        return shifted_bit_by_bit<Left, 2 * Step>((count & Step) == 0 ? x
                                                  : Left              ? x << Step
                                                                      : x >> Step,
                                                  count);
    }
}

/// `count` is under the width. Narrow lanes have no shift by a count of their own each.
template <bool Left, class V>
WEFT_INLINE V shifted_by(V x, UnsignedOf<V> count) {
    if constexpr (sizeof(LaneOf<V>) >= 4) {
        return Left ? x << as<V>(count) : x >> as<V>(count);
    } else {
        if (!any_lane(count != count[0])) return shifted_alike<Left>(x, count[0]);
        return shifted_bit_by_bit<Left>(x, count);
    }
}

// As in NumPy, a count that is negative or past the width shifts everything out.

struct ShiftLeft {
    static constexpr About about{"<<", 2, types::integers, 3};
    static constexpr const char* device = "wrapping(b) < 8 * sizeof(T) ? wrapping(a) << b : 0";
    template <class T>
    static constexpr T scalar(T x, T count) {
        return wrapping(count) < 8 * sizeof(T) ? static_cast<T>(wrapping(x) << count) : T{};
    }
    template <class V>
    WEFT_INLINE static V vector(V x, V count) {
        constexpr LaneOf<UnsignedOf<V>> last = 8 * sizeof(LaneOf<V>) - 1;
        const auto bits = as<UnsignedOf<V>>(count);
        return bits <= last ? as<V>(shifted_by<true>(as<UnsignedOf<V>>(x), bits & last)) : V{};
    }
};

struct ShiftRight {
    static constexpr About about{">>", 2, types::integers, 3};
    static constexpr const char* device = "wrapping(b) < 8 * sizeof(T) ? a >> b : -T(a < 0)";
    template <class T>
    static constexpr T scalar(T x, T count) {
        return static_cast<T>(wrapping(count) < 8 * sizeof(T) ? x >> count : is_negative(x) ? ~T{} : T{});
    }
    template <class V>
    WEFT_INLINE static V vector(V x, V count) {
        constexpr LaneOf<UnsignedOf<V>> last = 8 * sizeof(LaneOf<V>) - 1;
        const auto bits = as<UnsignedOf<V>>(count);
        return bits <= last ? shifted_by<false>(x, bits & last) : as<V>(x < V{});
    }
};

/// 64 random bits from a position and two words of a seed: two rounds of multiplying and folding, each
/// keyed. The second word keeps two seeds from being one sequence, shifted.
struct RandomBits {
    static constexpr About about{"random_bits", 3, type_bit(ElementType::uint64), 32};
    static constexpr const char* device =
        "folded(folded(folded(a * 0x9e3779b97f4a7c15 + b, 30) * 0xbf58476d1ce4e5b9 + c, 27) * "
        "0x94d049bb133111eb, 31)";
    // The constants of SplitMix64 (Steele, Lea and Flood; finaliser by Stafford).
    static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    static constexpr std::uint64_t first = 0xbf58476d1ce4e5b9;
    static constexpr std::uint64_t second = 0x94d049bb133111eb;

    template <class T>
    WEFT_INLINE static constexpr T scalar(T position, T start, T key) {
        T bits = position * golden + start;
        bits = (bits ^ (bits >> 30)) * first + key;
        bits = (bits ^ (bits >> 27)) * second;
        return bits ^ (bits >> 31);
    }
    WEFT_INLINE static auto vector(auto position, auto start, auto key) {
        return scalar(position, start, key);
    }
};

using LogicFunctions = TypeList<Less, LessEqual, Equal, NotEqual, CompareMixedSigns, IsNan, IsInfinite,
                                IsFinite, LogicalAnd, LogicalOr, LogicalXor, LogicalNot, Select, BitAnd,
                                BitOr, BitXor, BitNot, ShiftLeft, ShiftRight, RandomBits>;
