// The kernels for processors with AVX2.
#include "kernels/prelude.hpp"

#ifdef __x86_64__

#define WEFT_VECTOR_BYTES 32
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_##name##f8_##accuracy##avx2
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_##name##d4_##accuracy##avx2

namespace weft::detail {

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c")
#endif

inline namespace WEFT_MATH {
namespace avx2 {
#include "kernels/region.inl"
}
}  // namespace WEFT_MATH

#include "kernels/sleef.inl"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const Kernels avx2_kernels = avx2::table;

}  // namespace weft::detail

#endif
