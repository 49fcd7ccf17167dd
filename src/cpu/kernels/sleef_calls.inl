// The calls into SLEEF. Included once per instruction set, in a file that is compiled for it as a whole.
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

#define WEFT_CASE(name, call) \
    case SleefFunction::name: a = call; break;

void apply_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, float* x, const float* y) {
    Floats& a = *reinterpret_cast<Floats*>(x);
    const Floats& b = *reinterpret_cast<const Floats*>(y);
#define WEFT_UNARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_FLOAT(name, single)(a))
#define WEFT_BINARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_FLOAT(name, single)(a, b))
    switch (function) { WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY) }
#undef WEFT_UNARY
#undef WEFT_BINARY
}

void apply_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, double* x, const double* y) {
    Doubles& a = *reinterpret_cast<Doubles*>(x);
    const Doubles& b = *reinterpret_cast<const Doubles*>(y);
#define WEFT_UNARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_DOUBLE(name, twice)(a))
#define WEFT_BINARY(name, single, twice) WEFT_CASE(name, WEFT_SLEEF_DOUBLE(name, twice)(a, b))
    switch (function) { WEFT_SLEEF_FUNCTIONS(WEFT_UNARY, WEFT_BINARY) }
#undef WEFT_UNARY
#undef WEFT_BINARY
}
