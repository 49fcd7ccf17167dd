// The error function and the gamma function. Included once per instruction set.

struct Erf {
    static constexpr About about{
        .name = "erf", .arity = 1, .takes = types::floats, .cost = 48, .approximate = true};
    static constexpr const char* device = "erf(a)";
    static auto scalar(auto x) { return std::erf(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) {
            return through_sleef(SleefFunction::erf, x);
        } else if constexpr (FloatLanes<V>) {
            return signed_by(piecewise_erf(magnitude(x)), x);
        } else {
            const BitsOf<V> small = magnitude(x) <= 1;
            if (!any_lane(~small)) return small_erf(x);
            return small ? small_erf(x) : signed_by(large_erf(magnitude(x)), x);
        }
    }
    static auto slopes(auto, auto x) { return 2 * std::numbers::inv_sqrtpi * of<Exp>(-(x * x)); }
};

struct Erfc {
    static constexpr About about{
        .name = "erfc", .arity = 1, .takes = types::floats, .cost = 48, .approximate = true};
    static constexpr const char* device = "erfc(a)";
    static auto scalar(auto x) { return std::erfc(x); }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (!has_fma) return through_sleef(SleefFunction::erfc, x);
        const V tail = normal_tail(magnitude(x));
        return magnitude(x) < LaneOf<V>{0.5} ? 1 - small_erf(x) : x < 0 ? 2 - tail : tail;
    }
    static auto slopes(auto y, auto x) { return -Erf::slopes(y, x); }
};

/// The derivative of `lgamma` that follows the one of this `order`.
struct Polygamma {
    static constexpr About about{
        .name = "polygamma", .arity = 2, .takes = types::floats, .cost = 48, .scalar_only = types::any};
    static constexpr const char* device = "polygamma(int(a), b)";
    template <class T>
    static T scalar(T order, T x) {
        return static_cast<T>(polygamma(order, x));
    }
    static auto slopes(auto, auto order, auto x) { return std::tuple(0, of<Polygamma>(order + 1, x)); }
};

struct LogGamma {
    static constexpr About about{
        .name = "lgamma", .arity = 1, .takes = types::floats, .cost = 200, .approximate = true};
    static constexpr const char* device = "lgamma(a)";
    static auto scalar(auto x) { return std::lgamma(x); }
    WEFT_INLINE static auto vector(auto x) { return through_sleef(SleefFunction::lgamma, x); }
    static auto slopes(auto, auto x) { return of<Polygamma>(0, x); }
};

using SpecialFunctions = TypeList<Erf, Erfc, Polygamma, LogGamma>;
