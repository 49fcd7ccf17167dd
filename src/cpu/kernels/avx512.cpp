// The kernels for processors with AVX-512.
#include "cpu/kernels/prelude.hpp"

#ifdef __x86_64__

#define WEFT_VECTOR_BYTES 64
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f16_##accuracy##avx512f
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d8_##accuracy##avx512f

namespace weft::detail {

WEFT_BEGIN_AVX512
inline namespace WEFT_BUILD {
namespace avx512 {
#include "cpu/kernels/region.inl"
}
}  // namespace WEFT_BUILD
namespace region = avx512;
#include "cpu/kernels/sleef.inl"
WEFT_END_REGION

const Kernels avx512_kernels = avx512::table;

}  // namespace weft::detail

#endif
