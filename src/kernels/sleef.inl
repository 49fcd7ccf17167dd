// The calls into SLEEF. Included once per instruction set.

// Name, then the accuracy for float and for double: u35 is within 3.5 units in the last place.
// clang-format off
#define WEFT_SLEEF_FUNCTIONS(unary, binary)                                                          \
    unary(exp, u10, u10) unary(expm1, u10, u10) unary(log, u35, u10) unary(log2, u10, u10)           \
    unary(log10, u10, u10) unary(sin, u35, u10) unary(cos, u35, u10) unary(tan, u35, u10)            \
    unary(asin, u35, u10) unary(acos, u35, u10) unary(atan, u35, u10) unary(tanh, u35, u10)          \
    unary(atanh, u10, u10) unary(erf, u10, u10) unary(erfc, u15, u15)                                \
    binary(pow, u10, u10) binary(atan2, u35, u10) binary(hypot, u05, u05)
// clang-format on

using Floats = float __attribute__((vector_size(WEFT_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(WEFT_VECTOR_BYTES)));

#if WEFT_VECTOR_BYTES > 16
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
#endif

void call_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, float* x, const float* y) {
    Floats& a = *reinterpret_cast<Floats*>(x);
    const Floats& b = *reinterpret_cast<const Floats*>(y);
#define WEFT_UNARY(name, single, twice) \
    case SleefFunction::name: a = WEFT_SLEEF_FLOAT(name, single)(a); break;
#define WEFT_BINARY(name, single, twice) \
    case SleefFunction::name: a = WEFT_SLEEF_FLOAT(name, single)(a, b); break;
    switch (function) { WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY) }
#undef WEFT_UNARY
#undef WEFT_BINARY
}

void call_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, double* x, const double* y) {
    Doubles& a = *reinterpret_cast<Doubles*>(x);
    const Doubles& b = *reinterpret_cast<const Doubles*>(y);
#define WEFT_UNARY(name, single, twice) \
    case SleefFunction::name: a = WEFT_SLEEF_DOUBLE(name, twice)(a); break;
#define WEFT_BINARY(name, single, twice) \
    case SleefFunction::name: a = WEFT_SLEEF_DOUBLE(name, twice)(a, b); break;
    switch (function) { WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY) }
#undef WEFT_UNARY
#undef WEFT_BINARY
}
