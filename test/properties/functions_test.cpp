// The vector forms of the scalar functions against the standard library in `long double`, over their ranges.
#include <cmath>
#ifdef __SSE__
#include <pmmintrin.h>
#endif

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

/// Values of every size and sign, near 1 too, and the special ones.
template <class T>
Array<T, 1> samples(int seed) {
    using Limits = std::numeric_limits<T>;
    constexpr Index count = 20'003;
    Draw draw(seed);
    const Line special{0,
                       -0.0,
                       1,
                       -1,
                       0.5,
                       2,
                       infinity,
                       -infinity,
                       not_a_number,
                       Limits::max(),
                       Limits::min(),
                       Limits::denorm_min()};
    Array<T, 1> values(shape(count));
    for (T& value : values) {
        const double fraction =
            static_cast<double>(draw.between(-(Index{1} << 52), Index{1} << 52)) * 0x1p-52;
        const Index kind = draw.between(0, 9);
        const auto exponent =
            static_cast<int>(kind < 5   ? draw.between(-2, 11)
                             : kind < 7 ? draw.between(-30, 0)
                                        : draw.between(Limits::min_exponent - 20, Limits::max_exponent));
        value = static_cast<T>(
            kind == 9 ? special[static_cast<std::size_t>(draw.between(0, std::ssize(special) - 1))]
                      : std::ldexp(fraction, exponent) + (kind == 6 ? 1 : 0));
    }
    return values;
}

template <class T>
bool is_within(T result, long double exact, double ulps) {
    const auto rounded = static_cast<T>(exact);
    if (!std::isfinite(rounded) || exact == 0)
        return std::isnan(rounded) ? std::isnan(result)
                                   : result == rounded && std::signbit(result) == std::signbit(rounded);
    using Limits = std::numeric_limits<T>;
    return std::abs(result - exact) <=
           ulps * std::max<long double>(Limits::epsilon() * std::abs(exact), Limits::denorm_min());
}

/// Whether `function` is within `ulps` of `exact`, and no result depends on its neighbours.
template <class T>
Verdict follows(const auto& function, long double (*exact)(long double, long double), double ulps,
                const Array<T, 1>& y = samples<T>(2), const Array<T, 1>& x = samples<T>(1)) {
    const Array<T, 1> results = function(x, y), backwards = function(eval(flip(x)), eval(flip(y)));
    for (Index k = 0; k < x.size(); ++k) {
        if (!is_within(results(k), exact(x(k), y(k)), ulps) ||
            !is_within(backwards(x.size() - 1 - k), results(k), 0))
            return {false,
                    detail::text_of("of ", double{x(k)}, " and ", double{y(k)}, " it is ", double{results(k)},
                                    ", not ", static_cast<double>(exact(x(k), y(k))))};
    }
    return {true, ""};
}

/// Each pair of the values at which functions change their method or their kind of result.
template <class T>
std::pair<Array<T, 1>, Array<T, 1>> pairs_of_edges() {
    using Limits = std::numeric_limits<T>;
    const Array<T, 1> sizes = tensor<T, 1>(list({0,
                                                 1,
                                                 0.3,
                                                 0.5,
                                                 2,
                                                 2.5,
                                                 3,
                                                 8,
                                                 9,
                                                 9.5,
                                                 21,
                                                 33,
                                                 34,
                                                 88.5,
                                                 89.3,
                                                 95,
                                                 710.2,
                                                 730,
                                                 1e3,
                                                 1e10,
                                                 1e-30,
                                                 1e30,
                                                 1 / Limits::epsilon() + 1,
                                                 Limits::max(),
                                                 Limits::max() / 2,
                                                 Limits::min(),
                                                 Limits::denorm_min(),
                                                 3 * Limits::denorm_min(),
                                                 infinity,
                                                 not_a_number}));
    const Array<T, 1> edges = concatenate(sizes, -sizes);
    return {repeat(edges, edges.size()), tile(edges, {edges.size()})};
}

template <class C, class Real = typename C::value_type>
Verdict follows_complex(const auto& function, const auto& exact) {
    const auto [edges, other_edges] = pairs_of_edges<Real>();
    const Array<Real, 1> re = concatenate(samples<Real>(1), edges),
                         im = concatenate(samples<Real>(2), other_edges);
    Array<C, 1> z(re.shape());
    real(z) = re;
    imag(z) = im;
    const Array<C, 1> results = function(z, flip(z));
    for (Index k = 0; k < z.size(); ++k) {
        const C a = z(k), b = z.at(-1 - k), result = results(k);
        const std::complex<long double> wide =
            exact(std::complex<long double>(a), std::complex<long double>(b));
        const auto same_part = [](Real x, Real y) { return x == y || (x != x && y != y); };
        const C usual = exact(a, b);
        if (same_part(result.real(), usual.real()) && same_part(result.imag(), usual.imag())) continue;
        if (!(std::abs(std::complex<long double>(result) - wide) <=
              8 * std::numeric_limits<Real>::epsilon() * std::abs(wide)))
            return {false, detail::text_of("of (", double{a.real()}, ", ", double{a.imag()}, ") it is (",
                                           double{result.real()}, ", ", double{result.imag()}, ")")};
    }
    return {true, ""};
}

}  // namespace

#define UNARY(name, ulps)                                                       \
    CHECK(follows<TestType>([](const auto& x, const auto&) { return name(x); }, \
                            [](long double x, long double) { return std::name(x); }, ulps))
#define BINARY(name, ulps)                                                           \
    CHECK(follows<TestType>([](const auto& x, const auto& y) { return name(x, y); }, \
                            [](long double x, long double y) { return std::name(x, y); }, ulps))

TEMPLATE_TEST_CASE("the real functions are accurate over their whole range", "", float, double) {
    UNARY(exp, 1);
    UNARY(exp2, 1);
    UNARY(log2, 1);
    UNARY(log10, 1);
    UNARY(expm1, 2);
    UNARY(log, 2);
    UNARY(log1p, 2);
    UNARY(cbrt, 2);
    UNARY(sin, 3);
    UNARY(cos, 3);
    UNARY(asin, 3);
    UNARY(acos, 3);
    UNARY(atan, 3);
    UNARY(cosh, 3);
    UNARY(sinh, 3);
    UNARY(asinh, 3);
    UNARY(acosh, 3);
    UNARY(atanh, 3);
    UNARY(tanh, 3);
    UNARY(erf, 3);
    UNARY(tan, 4);
    UNARY(erfc, 4);
    BINARY(atan2, 3);
    BINARY(hypot, 1.5);
    BINARY(fmod, 0);
    BINARY(copysign, 0);
    BINARY(pow, 4);
}

#define AT_EDGES(name, ulps, ...)                                                                   \
    CHECK(follows<TestType>(                                                                        \
        [](const auto& x, [[maybe_unused]] const auto& y) { return name(__VA_ARGS__); },            \
        [](long double x, [[maybe_unused]] long double y) { return std::name(__VA_ARGS__); }, ulps, \
        edges.first, edges.second))

TEMPLATE_TEST_CASE("zeros, infinities, NaN and extreme sizes give what C does, in any pair", "", float,
                   double) {
    const auto edges = pairs_of_edges<TestType>();
    AT_EDGES(pow, 4, x, y);
    AT_EDGES(atan2, 3, x, y);
    AT_EDGES(hypot, 1.5, x, y);
    AT_EDGES(fmod, 0, x, y);
    AT_EDGES(sinh, 3, x);
    AT_EDGES(cosh, 3, x);
}

TEMPLATE_TEST_CASE("the sign of a power that is NaN depends on no neighbour", "", float, double) {
    const Array<TestType, 1> bases = tile(Array<TestType, 1>{-2, NAN, -NAN}, {70});
    const Array<TestType, 1> exponents = tile(Array<TestType, 1>{0.5, -0.5, 0.3F, 1.5, 3, 9.5, 20}, {30});
    const Array<TestType, 1> mixed = pow(bases, exponents);
    for (Index k = 0; k < 21; ++k) {
        CAPTURE(k);
        CHECK(std::signbit(eval(pow(bases, exponents(k)))(k)) == std::signbit(mixed(k)));
    }
}

TEMPLATE_TEST_CASE("far angles keep their digits, also next to a multiple of a quarter turn", "", float,
                   double) {
    Array<TestType, 1> angles(shape(20'003));
    Draw draw(4);
    for (TestType& angle : angles) {
        const Index turns = draw.between(1, Index{1} << draw.between(10, 48));
        angle = static_cast<TestType>(turns * (std::numbers::pi_v<long double> / 2));
    }
    CHECK(follows<TestType>([](const auto& x, const auto&) { return sin(x); },
                            [](long double x, long double) { return std::sin(x); }, 3, angles, angles));
    CHECK(follows<TestType>([](const auto& x, const auto&) { return cos(x); },
                            [](long double x, long double) { return std::cos(x); }, 3, angles, angles));
}

TEMPLATE_TEST_CASE("powers by large exponents are accurate up to where they overflow or vanish", "", float,
                   double) {
    const auto centred = [](int seed) { return eval(random_uniform(shape(20'003), seed) * 2 - 1); };
    const double reach = 1.1 * std::log(std::numeric_limits<TestType>::max());
    const auto power = [](const auto& x, const auto& y) { return pow(x, y); };
    const auto exact = [](long double x, long double y) { return std::pow(x, y); };
    for (const double spread : {0.001, 0.6, 5.0}) {
        CAPTURE(spread);
        const Array<TestType, 1> bases = cast<TestType>(exp(centred(1) * spread));
        const Array<TestType, 1> exponents = cast<TestType>(centred(2) * reach / log(bases));
        CHECK(follows<TestType>(power, exact, 4, exponents, bases));
        CHECK(follows<TestType>(power, exact, 4, round(exponents), -bases));
    }
}

TEST_CASE("the cube root is accurate near the ends of the range") {
    const Array<double, 1> x{0x1.8048a0397392ap-984, 0x1.7ca35def18b26p+1012};
    const Array<double, 1> roots = cbrt(x);
    for (Index k = 0; k < x.size(); ++k)
        CHECK(is_within(roots(k), std::cbrt(static_cast<long double>(x(k))), 2));
}

TEMPLATE_TEST_CASE("erf is accurate where it nears 1, and then is 1", "", float, double) {
    const Array<TestType, 1> near = random_uniform<TestType>(samples<TestType>(1).shape(), 3) * 14 - 7;
    CHECK(follows<TestType>([](const auto&, const auto& y) { return erf(y); },
                            [](long double, long double y) { return std::erf(y); }, 3, near));
    CHECK(same(erf(Array<TestType, 1>{6, -7, 1e30F, -INFINITY}), list({1, -1, 1, -1})));
}

TEMPLATE_TEST_CASE("exp has the same bits whatever stands beside its argument", "", float, double) {
    const TestType reach = std::log(std::numeric_limits<TestType>::max()) + 1;
    const Array<TestType, 1> x = linspace<TestType>(-reach, reach, 4001);
    const Array<TestType, 2> beside_huge = stack<1>(x, full_like(x, -INFINITY));
    CHECK(same(slice(eval(exp(beside_huge)), all, 0), plain(exp(x))));
}

TEMPLATE_TEST_CASE("gelu_tanh follows its formula into the negative tail, and then is 0", "", float, double) {
    const auto exact = [](long double, long double y) {
        const long double inner =
            std::sqrt(2 / std::numbers::pi_v<long double>) * (y + 0.044715L * y * y * y);
        return y / (1 + std::exp(-2 * inner));
    };
    const Array<TestType, 1> x = random_uniform<TestType>(samples<TestType>(1).shape(), 3) * 20 - 10;
    // The exponent reaches 87, and its rounding is magnified as many times.
    CHECK(follows<TestType>([](const auto&, const auto& y) { return gelu_tanh(y); }, exact, 200, x));
    CHECK(same(gelu_tanh(Array<TestType, 1>{-30, -1e30F, 30}), list({0, 0, 30})));
}

TEMPLATE_TEST_CASE("powers are accurate on both sides of the exponent where their method changes", "", float,
                   double) {
    const Array<TestType, 1> exponents = random_uniform<TestType>(samples<TestType>(1).shape(), 3) * 20 - 10;
    CHECK(follows<TestType>([](const auto& x, const auto& y) { return pow(abs(x), y); },
                            [](long double x, long double y) { return std::pow(std::abs(x), y); }, 4,
                            exponents));
}

TEMPLATE_TEST_CASE("small whole and half powers keep the special values of pow", "", float, double) {
    const Array<TestType, 1> halves = cast<TestType>(arange(samples<TestType>(1).size()) % 35 - 17) / 2;
    CHECK(follows<TestType>([](const auto& x, const auto& y) { return pow(x, y); },
                            [](long double x, long double y) { return std::pow(x, y); }, 4, halves));
}

TEMPLATE_TEST_CASE("larger whole powers are accurate, and keep the special values too", "", float, double) {
    const Array<TestType, 1> wholes = cast<TestType>(arange(samples<TestType>(1).size()) % 69 - 34);
    CHECK(follows<TestType>([](const auto& x, const auto& y) { return pow(x, y); },
                            [](long double x, long double y) { return std::pow(x, y); }, 4, wholes));
}

#ifdef __SSE__
TEST_CASE("a tiny whole power is accurate where subnormal numbers count as 0, as with -ffast-math") {
    const Array<float, 1> x = full(shape(40), 0x1.0110d6p-4F);
    const unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    const Array<float, 1> powers = pow(x, 30);
    _mm_setcsr(modes);
    CHECK(is_within(powers(0), std::pow(static_cast<long double>(x(0)), 30), 4));
}
#endif

TEMPLATE_TEST_CASE("a power is the same whether or not its neighbours have its exponent", "", float, double) {
    const auto x = samples<TestType>(1);
    const auto mixed = cast<TestType>(arange(x.size()) % 35 - 17) / 2;
    const Array<TestType, 1> expected = pow(x, eval(mixed));
    for (Index first = 0; first < 35; ++first) {
        const Array<TestType, 1> uniform = pow(x, static_cast<TestType>(first - 17) / 2);
        Index wrong = 0;
        for (Index k = first; k < x.size(); k += 35) wrong += !is_within(uniform(k), expected(k), 0);
        CAPTURE(first);
        CHECK(wrong == 0);
    }
}

TEMPLATE_TEST_CASE("logarithms are exact at the powers of their base, and steps are exact everywhere", "",
                   float, double) {
    using T = TestType;
    Array<T, 1> tens(shape(11));
    for (T power = 1; T & value : tens) value = std::exchange(power, power * 10);
    CHECK(same(log10(tens), counting({11})));
    CHECK(same(log2(exp2(arange<T>(-140, 120))), counting({260}, -140)));
    const auto x = samples<T>(1), y = samples<T>(2);
    CHECK(same(nextafter(x, y), plain(elementwise([](T a, T b) { return std::nextafter(a, b); }, x, y))));
    CHECK(same(mod(x, y), plain(elementwise([](T a, T b) { return detail::fn::Mod::scalar(a, b); }, x, y))));
    CHECK(same(floor_divide(x, y),
               plain(elementwise([](T a, T b) { return detail::fn::FloorDivide::scalar(a, b); }, x, y))));
    CHECK(same(cast<float16>(x), plain(elementwise([](T a) { return float16(a); }, x))));
}

#define COMPLEX(name)                                                                   \
    CHECK(follows_complex<TestType>([](const auto& z, const auto&) { return name(z); }, \
                                    [](auto z, auto) { return std::name(z); }))

TEMPLATE_TEST_CASE("the complex functions are accurate, on their branch cuts too", "", std::complex<float>,
                   std::complex<double>) {
    COMPLEX(abs);
    COMPLEX(sqrt);
    COMPLEX(exp);
    COMPLEX(log);
    COMPLEX(log10);
    COMPLEX(sin);
    COMPLEX(cos);
    COMPLEX(tan);
    COMPLEX(sinh);
    COMPLEX(cosh);
    COMPLEX(tanh);
    COMPLEX(asin);
    COMPLEX(acos);
    COMPLEX(atan);
    COMPLEX(asinh);
    COMPLEX(acosh);
    COMPLEX(atanh);
    CHECK(follows_complex<TestType>(std::divides(), std::divides()));
}

TEMPLATE_TEST_CASE("integers divide as in C++, at any size", "", std::int8_t, std::uint8_t, std::int16_t,
                   std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
    using T = TestType;
    Draw draw(3);
    Array<T, 1> a(shape(20'003)), b(a.shape());
    const auto any = [&] {
        if (draw.one_in(9))
            return static_cast<T>(std::numeric_limits<T>::max() - static_cast<T>(draw.between(0, 1)));
        return static_cast<T>(draw.between(-(Index{1} << 61), Index{1} << 61) >> draw.between(0, 62));
    };
    for (Index k = 0; k < a.size(); ++k) {
        b(k) = any();
        // Those next to a multiple are the ones that rounding could spoil.
        a(k) = k % 2 == 0
                   ? any()
                   : static_cast<T>(static_cast<std::uint64_t>(b(k)) * static_cast<std::uint64_t>(any()) -
                                    static_cast<std::uint64_t>(k % 3 == 0));
    }
    const Array<T, 1> quotients = a / b, remainders = a % b, floors = floor_divide(a, b), rests = mod(a, b);
    Index wrong = 0;
    for (Index k = 0; k < a.size(); ++k) {
        const detail::WideInteger x = a(k), y = b(k), quotient = y == 0 ? 0 : x / y,
                                  rest = y == 0 ? 0 : x % y;
        const int lower = rest != 0 && (rest < 0) != (y < 0) ? 1 : 0;
        wrong += quotients(k) != static_cast<T>(quotient) || remainders(k) != static_cast<T>(rest) ||
                 floors(k) != static_cast<T>(quotient - lower) ||
                 rests(k) != static_cast<T>(rest + lower * y);
    }
    CHECK(wrong == 0);
}
