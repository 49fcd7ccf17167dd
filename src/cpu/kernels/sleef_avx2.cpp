// The calls into SLEEF for processors with AVX2.
#include <sleef.h>

#include "cpu/kernels/sleef_calls.hpp"

#ifndef __AVX2__
#error "This file needs the compiler's flag for AVX2"
#endif

#define WEFT_VECTOR_BYTES 32
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f8_##accuracy##avx2
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d4_##accuracy##avx2

namespace weft::detail {
#include "cpu/kernels/sleef_calls.inl"
}
