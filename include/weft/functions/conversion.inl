// Changing an element's type, and rounding. Included once per instruction set.

/// A 16-bit type is reached only from `float`, by a store. The loops decode and encode those themselves.
template <class To>
constexpr TypeSet converts_to() {
    constexpr TypeSet single = type_bit(ElementType::float32);
    if (HalfElement<To>) return single;
    const TypeSet from = ComplexElement<To> || std::same_as<To, bool> ? types::computed
                         : std::same_as<To, float> ? types::booleans | types::reals | types::halves
                                                   : types::booleans | types::reals;
    return from & ~type_bit(element_type_of<To>());
}

template <class To>
struct ConvertTo {
    using Target = To;
    static constexpr About about{.name = "cast",
                                 .arity = 1,
                                 .takes = converts_to<To>(),
                                 .cost = HalfElement<To> ? 0 : 2,
                                 .scalar_only = ComplexElement<To> ? types::any : types::complexes,
                                 .steps = !FloatingElement<To>};
    static constexpr const char* device = "convert<R>(a)";
    static constexpr To scalar(auto x) { return convert<To>(x); }
    /// A mask does not show that it holds `bool`, so this alone is told its argument's type.
    template <class From>
    WEFT_INLINE static auto vector(auto x) {
        return convert_lanes<Computed<To>, Computed<From>>(x);
    }
    static auto gradients(auto g, auto, auto) { return g; }
    template <class From>
    WEFT_INLINE static auto complex(auto x) {
        using Real = RealOf<To>;
        if constexpr (std::same_as<To, bool>) {
            return to_mask((x.re != 0) | (x.im != 0));
        } else if constexpr (ComplexElement<From>) {
            const auto re = convert_lanes<Real, RealOf<From>>(x.re);
            return Parts<std::remove_const_t<decltype(re)>>{re, convert_lanes<Real, RealOf<From>>(x.im)};
        } else {
            return Parts<decltype(convert_lanes<Real, From>(x))>{convert_lanes<Real, From>(x), {}};
        }
    }
};

/// Rounds to a 16-bit floating type, and goes on in `float`.
template <class H>
struct RoundTo {
    static constexpr About about{std::same_as<H, float16> ? "cast<float16>" : "cast<bfloat16>", 1,
                                 types::floats, 8};
    static constexpr const char* device =
        std::same_as<H, float16> ? "Half(narrowed(a))" : "Brain(narrowed(a))";
    static constexpr float scalar(auto x) { return H(x); }
    template <class V>
    WEFT_INLINE static auto vector(V x) {
        if constexpr (FloatLanes<V>) {
            return decode<H>(encode<H>(x));
        } else if constexpr (std::same_as<H, float16>) {
            // As `round_to_odd`, in the range where that matters: the digits that `float` lacks set its last.
            constexpr std::uint64_t lost = (std::uint64_t{1} << (fraction_bits_of<V> - 23)) - 1;
            const auto bits = as<UnsignedOf<V>>(x);
            return decode<H>(
                encode<H>(convert_lanes<float, double>(as<V>((bits | ((bits & lost) + lost)) & ~lost))));
        } else {
            // As `round_to_odd`. A mask is -1 where it is set.
            const auto nearest = pinned(convert_lanes<float, double>(x));
            const V size = magnitude(convert_lanes<double, float>(nearest));
            const auto outwards = resize<std::int32_t>(size > magnitude(x));
            const auto inexact = outwards | resize<std::int32_t>(size < magnitude(x));
            using Narrow = std::remove_const_t<decltype(nearest)>;
            return decode<H>(encode<H>(as<Narrow>((as<BitsOf<Narrow>>(nearest) + outwards) | (inexact & 1))));
        }
    }
    static auto gradients(auto g, auto, auto) { return g; }
};

struct Floor {
    static constexpr About about{.name = "floor", .arity = 1, .takes = types::floats, .steps = true};
    static constexpr const char* device = "floor(a)";
    static auto scalar(auto x) { return std::floor(x); }
    WEFT_INLINE static auto vector(auto x) { return rounded<Towards::below>(x); }
};

struct Ceil {
    static constexpr About about{.name = "ceil", .arity = 1, .takes = types::floats, .steps = true};
    static constexpr const char* device = "ceil(a)";
    static auto scalar(auto x) { return std::ceil(x); }
    WEFT_INLINE static auto vector(auto x) { return rounded<Towards::above>(x); }
};

struct Trunc {
    static constexpr About about{.name = "trunc", .arity = 1, .takes = types::floats, .steps = true};
    static constexpr const char* device = "trunc(a)";
    static auto scalar(auto x) { return std::trunc(x); }
    WEFT_INLINE static auto vector(auto x) { return rounded<Towards::zero>(x); }
};

/// Halves go to the even neighbour.
struct Round {
    static constexpr About about{.name = "round", .arity = 1, .takes = types::floats, .steps = true};
    static constexpr const char* device = "nearbyint(a)";
    static auto scalar(auto x) { return std::nearbyint(x); }
    WEFT_INLINE static auto vector(auto x) { return rounded<Towards::nearest>(x); }
};

/// Halves go away from zero if `away`, and otherwise to the even neighbour.
struct RoundHalves {
    static constexpr About about{
        .name = "quantize", .arity = 2, .takes = types::floats, .cost = 6, .steps = true};
    static constexpr const char* device = "a ? round(b) : nearbyint(b)";
    template <class T>
    using Arguments = TypeList<bool, T>;
    static auto scalar(bool away, auto x) { return away ? std::round(x) : std::nearbyint(x); }
    template <class V>
    WEFT_INLINE static V vector(auto away, V x) {
        if (!any_lane(away)) return Round::vector(x);
        const V whole = rounded<Towards::zero>(x);
        const V outwards = magnitude(x - whole) >= LaneOf<V>{0.5} ? whole + Sign::vector(x) : whole;
        return select(away, outwards, Round::vector(x));
    }
};

/// The conversions are in the order of `ElementType`.
using ConversionFunctions =
    TypeList<ConvertTo<bool>, ConvertTo<std::int8_t>, ConvertTo<std::int16_t>, ConvertTo<std::int32_t>,
             ConvertTo<std::int64_t>, ConvertTo<std::uint8_t>, ConvertTo<std::uint16_t>,
             ConvertTo<std::uint32_t>, ConvertTo<std::uint64_t>, ConvertTo<float16>, ConvertTo<bfloat16>,
             ConvertTo<float>, ConvertTo<double>, ConvertTo<std::complex<float>>,
             ConvertTo<std::complex<double>>, RoundTo<float16>, RoundTo<bfloat16>, Floor, Ceil, Trunc, Round,
             RoundHalves>;
