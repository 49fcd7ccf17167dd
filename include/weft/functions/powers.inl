// Roots and powers. Included once per instruction set.

struct Sqrt {
    static constexpr About about = guarding_complex({"sqrt", 1, types::inexact, 12});
    static constexpr const char* device = "sqrt(a)";
    static auto scalar(auto x) { return std::sqrt(x); }
    WEFT_INLINE static auto vector(auto x) { return square_root(x); }
    static auto slopes(auto y, auto) { return 0.5 / y; }
    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> z) {
        const V larger = square_root((Abs::complex(z) + magnitude(z.re)) * LaneOf<V>{0.5});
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
        const V size = Abs::complex(z);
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
        using T = LaneOf<V>;
        const V size = magnitude(x), one = splat<V>(1), third = splat<V>(1 / T{3});
        // Each step takes the error of the root's reciprocal to its fourth power, with no division.
        V inverse = rough_inverse(size);
        WEFT_UNROLL
        for (int step = 0; step < (FloatLanes<V> ? 1 : 2); ++step) {
            const V error = multiply_add(times(-size, inverse), times(inverse, inverse), one);
            inverse = multiply_add(times(inverse, error), polynomial(error, 14 / T{81}, 2 / T{9}, 1 / T{3}),
                                   inverse);
        }
        const V slope = times(inverse, inverse), rough = times(size, slope);
        const V root =
            multiply_add(multiply_add(times(rough, rough), -rough, size), times(slope, third), rough);
        const auto usual = (size > either<V>(0x1p-100F, 0x1p-900)) & (size < either<V>(0x1p100F, 0x1p900));
        return if_usual<Cbrt>(usual | (x == 0), signed_by(root, x), x);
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

struct Power {
    static constexpr About about{
        .name = "pow", .arity = 2, .takes = types::numbers, .cost = 24, .approximate = true};
    static constexpr const char* device = "power(a, b)";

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

    template <IntegerVector V>
    WEFT_INLINE static V vector(V base, V exponent) {
        if (!any_lane(exponent != 2)) return Square::vector(base);
        if (!any_lane(exponent != 3)) return Multiply::vector(base, Square::vector(base));
        V result = splat<V>(1);
        V factor = base;
        for (auto left = wrapping_lanes(exponent); any_lane(left != 0); left >>= 1) {
            result = (left & 1) != 0 ? Multiply::vector(result, factor) : result;
            factor = Square::vector(factor);
        }
        return if_usual<Power>(negative_lanes(exponent) == 0, result, base, exponent);
    }

    /// A whole or half power under this size is products and a root, on every route.
    /// So `pow(x, 2)` is `x * x`.
    static constexpr int least_general_power = 8;

    template <FloatingVector V>
    WEFT_INLINE static V vector(V base, V exponent) {
        // The commonest powers get here what they would below, without the tests.
        if (!any_lane(exponent != 2)) return times(base, base);
        const LaneOf<V> first = exponent[0];
        if (any_lane(exponent != first))
            return any_lane(is_simple(exponent)) ? by_each_exponent(base, exponent) : general(base, exponent);
        // Tests of one number leave the vector units free.
        if (first == 3) return times(base, times(base, base));
        if (first == -1) return pinned(1 / base);
        if (first == LaneOf<V>{0.5}) return half_power(base);
        const int halves = std::abs(first) < least_general_power ? static_cast<int>(2 * first) : 0;
        if (static_cast<LaneOf<V>>(halves) != 2 * first) return general(base, exponent);
        if (halves == -1) return pinned(1 / half_power(base));
        const int bits = std::abs(halves);
        V result = (bits & 2) != 0 ? base : splat<V>(1);
        if ((bits & 4) != 0) result = times(result, times(base, base));
        if ((bits & 8) != 0) result = times(result, Square::vector(times(base, base)));
        if ((bits & 1) == 0 && halves >= 0) return result;
        if ((bits & 1) != 0) result = times(result, square_root(base)) + 0;
        if (any_lane(~is_in_range(result, base))) return by_each_exponent(base, exponent);
        return halves < 0 ? pinned(1 / result) : result;
    }

    /// Its low bits count the halves in the exponent's magnitude.
    template <class V>
    WEFT_INLINE static V counted_halves(V exponent) {
        return pinned(magnitude(exponent) + shifter_of<V> / 2);
    }

    /// Whether the power is products and a root.
    template <class V>
    WEFT_INLINE static BitsOf<V> is_simple(V exponent) {
        return (counted_halves(exponent) - shifter_of<V> / 2 == magnitude(exponent)) &
               (magnitude(exponent) < LaneOf<V>{least_general_power});
    }

    /// A root, but for -0 and -inf.
    template <class V>
    WEFT_INLINE static V half_power(V base) {
        return base < LimitsOf<V>::lowest() ? -base : square_root(base) + 0;
    }

    /// Whether `result`, the power by the exponent's magnitude, has lost nothing to its range.
    template <class V>
    WEFT_INLINE static BitsOf<V> is_in_range(V result, V base) {
        return ((magnitude(result) >= LimitsOf<V>::min()) & is_finite(result)) | (as<BitsOf<V>>(base) == 0);
    }

    /// The same with masks in the place of branches, for exponents that differ and bases that are unusual.
    template <class V>
    [[gnu::noinline]] static V by_each_exponent(V base, V exponent) {
        const auto bits = as<BitsOf<V>>(counted_halves(exponent));
        const BitsOf<V> simple = is_simple(exponent);
        const BitsOf<V> is_product = simple & ((bits & 1) == 0) & (exponent >= 0);
        const V one = splat<V>(1);
        // Squares that are not needed could underflow, which takes Intel's processors many times as long.
        const V square = times((bits & 12) != 0 ? base : one, (bits & 12) != 0 ? base : one);
        V result = times((bits & 2) != 0 ? base : one, (bits & 4) != 0 ? square : one);
        if (any_lane((bits & 8) != 0)) result = times(result, (bits & 8) != 0 ? times(square, square) : one);
        if (!any_lane(~is_product)) return result;
        const BitsOf<V> has_root = (bits & 1) != 0;
        if (any_lane(has_root)) result = has_root ? times(result, square_root(base)) + 0 : result;
        const BitsOf<V> in_range = is_in_range(result, base);
        if (any_lane(exponent < 0)) result = exponent < 0 ? 1 / result : result;
        const BitsOf<V> done = is_product | (simple & in_range) | (exponent == -1);
        return any_lane(~done) ? (done ? result : general(base, exponent)) : result;
    }

    /// The logarithm in two parts has about four bits to spare, which a smaller exponent does not use up.
    static constexpr int least_large_exponent = 8;

    /// Of any exponent that is not computed by products.
    template <class V>
    [[gnu::noinline]] static V general(V base, V exponent) {
        const BitsOf<V> small = magnitude(exponent) < LaneOf<V>{least_large_exponent};
        if (!has_fma || !any_lane(small)) return large(base, exponent);
        const SplitLog<V> log = split_normal_log(base);
        const V whole = times(log.power, ln2_high<V>());
        const V rough = pinned(whole + log.leading);
        const V rest =
            pinned(pinned(whole - rough) + log.leading) + multiply_add(log.power, ln2_low<V>(), log.rest);
        const V high = pinned(rough + rest), low = rest - pinned(high - rough);
        const V product = times(exponent, high);
        const V power = value_of(scaled_exp(product));
        const V result =
            multiply_add(power, multiply_add(exponent, low, multiply_add(exponent, high, -product)), power);
        const BitsOf<V> usual = (base >= LimitsOf<V>::min()) & is_finite(base) & small &
                                (magnitude(product) < moderate_exponent<V>());
        return any_lane(~usual) ? (usual ? result : large(base, exponent)) : result;
    }

    /// A whole power up to this many bits is products too, which carry their errors along.
    static constexpr int most_exponent_bits = 5;

    /// Of any exponent, but meant for those from `least_large_exponent` on.
    template <class V>
    WEFT_INLINE static V large(V base, V exponent) {
        const V size = magnitude(exponent), counted = pinned(size + shifter_of<V>);
        const BitsOf<V> whole =
            (counted - shifter_of<V> == size) & (size < LaneOf<V>{1 << most_exponent_bits});
        if (!has_fma || !any_lane(whole)) return with_extra_digits(base, exponent);
        return by_long_products(base, exponent, as<BitsOf<V>>(counted), whole);
    }

    template <class V>
    [[gnu::noinline]] static V by_long_products(V base, V exponent, BitsOf<V> bits, BitsOf<V> whole) {
        V high = (bits & 1 << (most_exponent_bits - 1)) != 0 ? base : splat<V>(1), low{};
        WEFT_UNROLL
        for (int bit = most_exponent_bits - 2; bit >= 0; --bit) {
            const V square = times(high, high),
                    lost = multiply_add(pinned(high + high), low, multiply_add(high, high, -square));
            const V factor = (bits & 1 << bit) != 0 ? base : splat<V>(1);
            high = times(square, factor);
            low = multiply_add(lost, factor, multiply_add(square, factor, -high));
        }
        const V power = high + low;
        V result = power;
        if (any_lane(exponent < 0)) result = exponent < 0 ? 1 / power : power;
        // With `-ffast-math`, a subnormal `low` is taken for 0.
        const BitsOf<V> done = whole & is_in_range(times(power, splat<V>(LimitsOf<V>::epsilon())), base);
        return any_lane(~done) ? (done ? result : with_extra_digits(base, exponent)) : result;
    }

    /// In `double`, a power of a `float` needs no extra digits.
    template <class V>
    [[gnu::noinline]] static V with_extra_digits(V base, V exponent) {
        if constexpr (!has_fma || !FloatLanes<V>) {
            return through_sleef(SleefFunction::pow, base, exponent);
        } else {
            const V result = side_by_side(in_double(half_of<0>(base), half_of<0>(exponent)),
                                          in_double(half_of<1>(base), half_of<1>(exponent)));
            const BitsOf<V> usual = (base > 0) & is_finite(base) & is_finite(exponent);
            return any_lane(~usual) ? (usual ? result : through_sleef(SleefFunction::pow, base, exponent))
                                    : result;
        }
    }

    template <class V>
    WEFT_INLINE static V in_double(V base, V exponent) {
        const auto log = natural(split_normal_log(convert_lanes<double, float>(base)));
        return convert_lanes<float, double>(exponential(times(log, convert_lanes<double, float>(exponent))));
    }

    /// A square or a cube. The product with 1 gives zeros the signs that other powers give them.
    template <int Exponent, class V>
    WEFT_INLINE static Parts<V> small_power(Parts<V> base) {
        const Parts<V> one{splat<V>(1), V{}};
        return Multiply::complex(Exponent == 2 ? one : Multiply::complex(one, base), Square::complex(base));
    }

    template <class V>
    WEFT_INLINE static Parts<V> complex(Parts<V> base, Parts<V> exponent) {
        using T = LaneOf<V>;
        const Parts<V> one{splat<V>(1), V{}};
        // The commonest powers get here what they would below, without the tests.
        if (!any_lane((exponent.re != 2) | (exponent.im != 0))) return small_power<2>(base);
        if (!any_lane((exponent.re != 3) | (exponent.im != 0))) return small_power<3>(base);
        const V shifted = magnitude(exponent.re) + shifter_of<V>;
        const BitsOf<V> whole = (exponent.im == 0) & (shifted - shifter_of<V> == magnitude(exponent.re)) &
                                (magnitude(exponent.re) < T{most_products});
        Parts<V> result = one;
        Parts<V> factor = base;
        for (auto left = (as<UnsignedOf<V>>(shifted) - as<UnsignedOf<V>>(splat<V>(shifter_of<V>))) &
                         as<UnsignedOf<V>>(whole);
             any_lane(left != 0); left >>= 1) {
            result = Select::complex((left & 1) != 0, Multiply::complex(result, factor), result);
            factor = Square::complex(factor);
        }
        if (const auto inverts = whole & (exponent.re < 0); any_lane(inverts))
            result = Select::complex(inverts, Divide::complex(one, result), result);
        if (!any_lane(~whole)) return result;
        return Select::complex(whole, result, Exp::complex(Multiply::complex(exponent, Log::complex(base))));
    }

    static auto slopes(auto y, auto base, auto exponent) {
        return std::tuple(of<Chain>(exponent, of<Power>(base, exponent - 1)),
                          of<Chain>(of<Log>(where(base == 0, 1, base)), y));
    }
};

struct Hypot {
    static constexpr About about = elementary("hypot", types::floats, 2);
    static constexpr const char* device = "hypotenuse(a, b)";
    static auto scalar(auto a, auto b) { return std::hypot(a, b); }
    template <class V>
    WEFT_INLINE static V vector(V a, V b) {
        const V size = magnitude(a) + magnitude(b);
        return if_usual<Hypot>(is_moderate(size) | (size == 0), Abs::complex<V>({a, b}), a, b);
    }
    static auto slopes(auto y, auto a, auto b) {
        return std::tuple(where(y == 0, 0, a / y), where(y == 0, 0, b / y));
    }
};

using PowerFunctions = TypeList<Sqrt, Rsqrt, Cbrt, Power, Hypot>;
