// The kernels for any processor, and the choice of a table.
#include <sleef.h>

#include "core/machine.hpp"
#include "kernels/prelude.hpp"

#define WEFT_VECTOR_BYTES 16
#define WEFT_SLEEF_FLOAT(name, accuracy) Sleef_##name##f4_##accuracy
#define WEFT_SLEEF_DOUBLE(name, accuracy) Sleef_##name##d2_##accuracy

namespace weft::detail {
inline namespace WEFT_MATH {
namespace baseline {
#include "kernels/region.inl"
}
}  // namespace WEFT_MATH

#include "kernels/sleef.inl"

const Kernels baseline_kernels = baseline::table;

const Kernels& kernels() {
#ifdef __x86_64__
    if (machine().isa != Isa::baseline) return machine().isa == Isa::avx512 ? avx512_kernels : avx2_kernels;
#endif
    return baseline_kernels;
}

}  // namespace weft::detail
