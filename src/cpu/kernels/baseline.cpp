// The kernels for any processor.
#include <sleef.h>

#include "cpu/kernels/prelude.hpp"

#define WEFT_VECTOR_BYTES 16
#ifdef __x86_64__
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_cinz_##name##f4_##accuracy##sse2
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_cinz_##name##d2_##accuracy##sse2
#elif defined(__aarch64__)
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f4_##accuracy##advsimd
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d2_##accuracy##advsimd
#else
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_##name##f4_##accuracy
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_##name##d2_##accuracy
#endif

namespace weft::detail {

inline namespace WEFT_BUILD {
namespace baseline {
#include "cpu/kernels/region.inl"
}
}  // namespace WEFT_BUILD
namespace region = baseline;
#include "cpu/kernels/sleef.inl"
#include "cpu/kernels/sleef_calls.inl"

const Kernels baseline_kernels = baseline::table;

}  // namespace weft::detail
