// The kernels for processors with AVX2.
#include "cpu/kernels/prelude.hpp"

#ifdef __x86_64__

#define WEFT_VECTOR_BYTES 32
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f8_##accuracy##avx2
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d4_##accuracy##avx2

namespace weft::detail {

WEFT_BEGIN_AVX2
inline namespace WEFT_BUILD {
namespace avx2 {
#include "cpu/kernels/region.inl"
}
}  // namespace WEFT_BUILD
namespace region = avx2;
#include "cpu/kernels/sleef.inl"
WEFT_END_REGION

const Kernels avx2_kernels = avx2::table;

}  // namespace weft::detail

#endif
