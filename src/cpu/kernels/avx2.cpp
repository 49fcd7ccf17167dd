// The kernels for processors with AVX2.
#include "cpu/kernels/prelude.hpp"

#ifdef __x86_64__

#define WEFT_VECTOR_BYTES 32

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
