// The kernels for processors with AVX-512.
#include "cpu/kernels/prelude.hpp"

#ifdef __x86_64__

#define WEFT_VECTOR_BYTES 64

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
