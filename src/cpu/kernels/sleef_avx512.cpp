// The calls into SLEEF for processors with AVX-512.
#include <sleef.h>

#include "cpu/kernels/sleef_calls.hpp"

#ifndef __AVX512F__
#error "This file needs the compiler's flag for AVX-512"
#endif

#define WEFT_VECTOR_BYTES 64
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f16_##accuracy##avx512f
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d8_##accuracy##avx512f

namespace weft::detail {
#include "cpu/kernels/sleef_calls.inl"
}
