// `pow`, by the cheapest way that is accurate for each lane, and `hypot`. Included once per instruction set.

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
        if (const auto throws = negative_lanes(exponent) != 0; any_lane(throws)) [[unlikely]]
            return by_scalar_form<Power>(throws, result, base, exponent);
        return result;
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
        BitsOf<V> done = is_product | (simple & in_range) | (exponent == -1);
        if (is_settled(result, done, base, exponent)) return result;
        return done ? result : general(base, exponent);
    }

    /// Adds to `done` and to `result` the lanes whose power takes no arithmetic: those with a 0, an infinity
    /// or a NaN, and roots of negative numbers. Returns whether that leaves none.
    template <class V>
    WEFT_INLINE static bool is_settled(V& result, BitsOf<V>& done, V base, V exponent) {
        if (!any_lane(~done)) [[likely]]
            return true;
        if (!any_lane(~(done | ((base > 0) & is_finite(base) & is_finite(exponent))))) return false;
        const V size = magnitude(base);
        const BitsOf<V> is_ordinary = (size > 0) & is_finite(size);
        const BitsOf<V> is_imaginary = is_ordinary & (base < 0) & ~is_whole(exponent);
        const BitsOf<V> is_one = (exponent == 0) | (base == 1) | ((size == 1) & is_infinite(exponent));
        const V endless = infinities<V>();
        V value = signed_as_power((size > 1) ^ (exponent < 0) ? endless : V{}, base, exponent);
        // Each NaN is the one that products and roots give, so that even its sign depends on no neighbour.
        value = is_imaginary ? times(pinned(V{}), endless) : value;
        value = is_one ? splat<V>(1) : is_nan(base) ? base : is_nan(exponent) ? exponent : value;
        result = done ? result : value;
        done |= ~is_ordinary | ~is_finite(exponent) | is_imaginary;
        return !any_lane(~done);
    }

    template <class V>
    WEFT_INLINE static BitsOf<V> is_whole(V x) {
        return rounded<Towards::zero>(x) == x;
    }

    /// The power of `base`, from that of its magnitude.
    template <class V>
    WEFT_INLINE static V signed_as_power(V power, V base, V exponent) {
        const BitsOf<V> is_odd = is_whole(exponent) & ~is_whole(times(exponent, splat<V>(0.5)));
        return is_odd ? signed_by(power, base) : power;
    }

    /// `exp(exponent * log)`, where `product` is the rounded exponent of that and is moderate.
    template <class V>
    WEFT_INLINE static V exponential_of(V product, V exponent, Twofold<V> log) {
        const V power = value_of(scaled_exp(product));
        const V lost = multiply_add(exponent, log.low, multiply_add(exponent, log.high, -product));
        return multiply_add(power, lost, power);
    }

    /// The logarithm in two parts has about four bits to spare, which a smaller exponent does not use up.
    static constexpr int least_large_exponent = 8;

    /// Of any exponent that is not computed by products.
    template <class V>
    [[gnu::noinline]] static V general(V base, V exponent) {
        const BitsOf<V> small = magnitude(exponent) < LaneOf<V>{least_large_exponent};
        if (!has_fma || !any_lane(small)) return large(base, exponent);
        const Twofold<V> log = twofold_log(base);
        const V product = times(exponent, log.high);
        V result = exponential_of(product, exponent, log);
        BitsOf<V> done = (base >= LimitsOf<V>::min()) & is_finite(base) & small &
                         (magnitude(product) < moderate_exponent<V>());
        if (is_settled(result, done, base, exponent)) return result;
        return done ? result : large(base, exponent);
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
        BitsOf<V> done = whole & is_in_range(times(power, splat<V>(LimitsOf<V>::epsilon())), base);
        if (is_settled(result, done, base, exponent)) return result;
        return done ? result : with_extra_digits(base, exponent);
    }

    /// Of any base and exponent.
    template <class V>
    [[gnu::noinline]] static V with_extra_digits(V base, V exponent) {
        V result{};
        BitsOf<V> done{};
        if constexpr (has_fma) {
            const V size = magnitude(base);
            done = (size > 0) & is_finite(size) & is_finite(exponent);
            if constexpr (FloatLanes<V>) {
                result = side_by_side(in_double(half_of<0>(size), half_of<0>(exponent)),
                                      in_double(half_of<1>(size), half_of<1>(exponent)));
            } else {
                const Twofold<V> log = long_twofold_log(size);
                const V product = times(exponent, log.high);
                const BitsOf<V> moderate = magnitude(product) < moderate_exponent<V>();
                const V limit = product > 0 ? infinities<V>() : V{};
                result = moderate ? exponential_of(moderate ? product : V{}, exponent, log) : limit;
                done &= (size >= LimitsOf<V>::min()) & (moderate | has_zero_exp(-magnitude(product)));
            }
            if (any_lane(base < 0)) {
                result = signed_as_power(result, base, exponent);
                done &= (base > 0) | is_whole(exponent);
            }
        }
        if (is_settled(result, done, base, exponent)) return result;
        return done ? result : through_sleef(SleefFunction::pow, base, exponent);
    }

    /// In `double`, a power of a `float` needs no extra digits.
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
        return if_usual<Hypot>(is_moderate(size) | (size == 0), moderate_radius<V>({a, b}), a, b);
    }
    template <class V>
    WEFT_INLINE static V unusual(V a, V b) {
        return radius<V>({a, b});
    }
    static auto slopes(auto y, auto a, auto b) {
        return std::tuple(where(y == 0, 0, a / y), where(y == 0, 0, b / y));
    }
};

using PowerFunctions = TypeList<Power, Hypot>;
