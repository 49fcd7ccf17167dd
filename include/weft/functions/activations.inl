// The activations of neural networks. Included once per instruction set.

/// `g` where `y` is above 0 or NaN, and 0 elsewhere: the gradient of `relu`.
struct IfPositive {
    static constexpr About about{"if_positive", 2, types::floats, 2};
    static constexpr const char* device = "a <= 0 ? 0 : b";
    template <class T>
    static constexpr T scalar(T y, T g) {
        return y <= 0 ? T{} : g;
    }
    template <class V>
    WEFT_INLINE static V vector(V y, V g) {
        const V passed = loaded_whole(g);
        return y <= V{} ? V{} : passed;
    }
    static auto gradients(auto g, auto, auto y, auto) { return std::tuple(0, of<IfPositive>(y, g)); }
};

struct Relu {
    static constexpr About about{"relu", 1, types::reals};
    static constexpr const char* device = "a < 0 ? 0 : a";
    template <class T>
    static constexpr T scalar(T x) {
        return is_negative(x) ? T{} : x;
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        return x < V{} ? V{} : x;
    }
    static auto gradients(auto g, auto y, auto) { return of<IfPositive>(of<StopGradient>(y), g); }
};

struct Sigmoid {
    static constexpr About about{
        .name = "sigmoid", .arity = 1, .takes = types::floats, .cost = 32, .approximate = true};
    static constexpr const char* device = "(a < 0 ? exp(-fabs(a)) : 1) / (1 + exp(-fabs(a)))";
    template <class T>
    static T scalar(T x) {
        const T small = std::exp(-std::abs(x));
        return (x < 0 ? small : 1) / (1 + small);
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        const V small = Exp::vector(-magnitude(x));
        return (x < V{} ? small : splat<V>(1)) / (1 + small);
    }
    static auto slopes(auto y, auto) { return y * (1 - y); }
};

/// The distribution function of the standard normal distribution.
struct NormalCdf {
    static constexpr About about{
        .name = "normal_cdf", .arity = 1, .takes = types::floats, .cost = 47, .approximate = true};
    static constexpr const char* device = "erfc(a * T(-0.70710678118654752)) / 2";
    template <class T>
    static T scalar(T x) {
        return std::erfc(x * (-std::numbers::sqrt2_v<T> / 2)) / 2;
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        if constexpr (FloatLanes<V>) {
            // The tail beyond |x|, as a minimax fit with a relative error of 2e-7.
            // SLEEF 3.5's erfc takes five times as long.
            const V t = 1.0F / polynomial(magnitude(x), 0.3F, 1.0F);
            const V fit = polynomial(t, 0.0354237208F, -0.156158393F, 0.2045567F, -0.0520339476F, 0.12769174F,
                                     0.100175956F, 0.120712135F, 0.119632007F);
            const V tail = pinned(fit * t * Exp::vector(pinned(-0.5F * x * x)));
            return x < V{} ? tail : 1.0F - tail;
        } else if constexpr (has_fma) {
            const V size = at_most(magnitude(x), splat<V>(end_of_tail * std::numbers::sqrt2));
            const V square = times(size, size * 0.5);
            const V tail = times(normal_tail(times(size, splat<V>(std::numbers::sqrt2 / 2)), square,
                                             multiply_add(size, size * 0.5, -square)),
                                 splat<V>(0.5));
            return x < V{} ? tail : 1 - tail;
        } else {
            return pinned(0.5 * through_sleef(SleefFunction::erfc, x * (-std::numbers::sqrt2 / 2)));
        }
    }
    static auto slopes(auto, auto x) {
        return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * of<Exp>(-0.5 * x * x);
    }
};

struct Gelu {
    static constexpr About about{
        .name = "gelu", .arity = 1, .takes = types::floats, .cost = 48, .approximate = true};
    static constexpr const char* device = "a * (erfc(a * T(-0.70710678118654752)) / 2)";
    static auto scalar(auto x) { return x * NormalCdf::scalar(x); }
    WEFT_INLINE static auto vector(auto x) { return Multiply::vector(x, NormalCdf::vector(x)); }
    static auto slopes(auto y, auto x) { return of<NormalCdf>(x) + of<Chain>(NormalCdf::slopes(y, x), x); }
};

/// GELU's usual approximation, written with (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)).
struct GeluTanh {
    static constexpr About about{
        .name = "gelu_tanh", .arity = 1, .takes = types::floats, .cost = 36, .approximate = true};
    static constexpr const char* device =
        "a / (1 + exp(-a * (T(1.5957691216057307) + T(0.07135481627260025) * a * a)))";
    static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    static constexpr double cubic = linear * 0.044715;

    template <class T>
    static T scalar(T x) {
        return x / (1 + std::exp(-x * (static_cast<T>(linear) + static_cast<T>(cubic) * x * x)));
    }
    template <class V>
    WEFT_INLINE static V vector(V x) {
        using T = LaneOf<V>;
        const V exponent = pinned(x * polynomial(x * x, static_cast<T>(-cubic), static_cast<T>(-linear)));
        return over_one_plus_exponential(x, exponent);
    }
    static auto slopes(auto, auto given) {
        constexpr int saturated = 30;  // beyond it the gate is exactly 0 or 1, and the cube might overflow
        const auto x = of<Minimum>(of<Maximum>(given, -saturated), saturated);
        const auto gate = of<Sigmoid>(x * (linear + cubic * (x * x)));
        return gate + gate * (1 - gate) * (x * (linear + 3 * cubic * (x * x)));
    }
};

using ActivationFunctions = TypeList<IfPositive, Relu, Sigmoid, NormalCdf, Gelu, GeluTanh>;
