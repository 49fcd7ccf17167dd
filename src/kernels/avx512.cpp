// The kernels for processors with AVX-512.
#include "kernels/prelude.hpp"

#ifdef __x86_64__

#define WEFT_VECTOR_BYTES 64
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_##name##d8_##accuracy##avx512f

namespace weft::detail {

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl"))), \
                                 apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")
#endif

inline namespace WEFT_MATH {
namespace avx512 {
#include "kernels/region.inl"
}
}  // namespace WEFT_MATH

#include "kernels/sleef.inl"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const Kernels avx512_kernels = avx512::table;

}  // namespace weft::detail

#endif
