// The calls into SLEEF. Included once per instruction set.
//
// They are to its deterministic versions. In the others, the bits of a sine depend on the other lanes.

// Name, then the accuracy for float and for double: u35 is within 3.5 units in the last place.
// clang-format off
#define WEFT_SLEEF_FUNCTIONS(unary, binary)                                                   \
    unary(exp, u10, u10) unary(expm1, u10, u10) unary(log, u35, u10) unary(log2, u10, u10)    \
    unary(log10, u10, u10) unary(sin, u35, u10) unary(cos, u35, u10) unary(tan, u35, u10)     \
    unary(erf, u10, u10) unary(erfc, u15, u15) unary(lgamma, u10, u10) binary(pow, u10, u10)
// clang-format on

using Floats = float __attribute__((vector_size(WEFT_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(WEFT_VECTOR_BYTES)));

// <sleef.h> declares these only if the whole file is compiled for their instruction set.
#define WEFT_UNARY(name, single, twice)                       \
    extern "C" Floats WEFT_SLEEF_FLOAT(name, single)(Floats); \
    extern "C" Doubles WEFT_SLEEF_DOUBLE(name, twice)(Doubles);
#define WEFT_BINARY(name, single, twice)                              \
    extern "C" Floats WEFT_SLEEF_FLOAT(name, single)(Floats, Floats); \
    extern "C" Doubles WEFT_SLEEF_DOUBLE(name, twice)(Doubles, Doubles);
WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY)
#undef WEFT_UNARY
#undef WEFT_BINARY

namespace {

/// Before release 3.8, SLEEF overflows a little before the true result does. <cmath> decides those lanes.
template <class V>
WEFT_INLINE V with_overflows_checked(SleefFunction function, V result, V a, V b) {
    using enum SleefFunction;
    if (function != exp && function != expm1 && function != pow) return result;
    using T = region::LaneOf<V>;
    if (!region::any_lane(~(region::magnitude(result) <= std::numeric_limits<T>::max()))) [[likely]]
        return result;
    for (std::size_t k = 0; k < region::lanes_of<V>; ++k) {
        if (std::isfinite(result[k])) continue;
        result[k] = function == exp     ? std::exp(a[k])
                    : function == expm1 ? std::expm1(a[k])
                                        : std::pow(a[k], b[k]);
    }
    return result;
}

}  // namespace

#define WEFT_CASE(name, call) \
    case SleefFunction::name: a = with_overflows_checked(SleefFunction::name, call, a, b); break;

void call_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, float* x, const float* y) {
    Floats& a = *reinterpret_cast<Floats*>(x);
    const Floats& b = *reinterpret_cast<const Floats*>(y);
#define WEFT_UNARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_FLOAT(name, single)(a))
#define WEFT_BINARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_FLOAT(name, single)(a, b))
    switch (function) { WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY) }
#undef WEFT_UNARY
#undef WEFT_BINARY
}

void call_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, double* x, const double* y) {
    Doubles& a = *reinterpret_cast<Doubles*>(x);
    const Doubles& b = *reinterpret_cast<const Doubles*>(y);
#define WEFT_UNARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_DOUBLE(name, twice)(a))
#define WEFT_BINARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_DOUBLE(name, twice)(a, b))
    switch (function) { WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY) }
#undef WEFT_UNARY
#undef WEFT_BINARY
}
