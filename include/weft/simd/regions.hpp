// Compiles the Eval loops for each instruction set, whatever flags the user's file has.
#pragma once

#include <weft/formula/conversion.hpp>
#include <weft/formula/logic.hpp>
#include <weft/formula/math.hpp>
#include <weft/formula/positions.hpp>
#include <weft/simd/prelude.hpp>

namespace weft::detail::inline WEFT_MATH {

namespace baseline {
#define WEFT_VECTOR_BYTES 16
#include <weft/simd/region.inl>
}  // namespace baseline

#ifdef __x86_64__

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c")
#endif
namespace avx2 {
#ifdef __clang__
#pragma float_control(push)
#pragma clang fp contract(fast)
#endif
#define WEFT_VECTOR_BYTES 32
#include <weft/simd/region.inl>  // NOLINT(readability-duplicate-include)
}  // namespace avx2

#ifdef __clang__
#pragma clang attribute pop
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl"))), \
                                 apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl")
#endif
namespace avx512 {
#define WEFT_VECTOR_BYTES 64
#include <weft/simd/region.inl>  // NOLINT(readability-duplicate-include)
#ifdef __clang__
#pragma float_control(pop)
#endif
}  // namespace avx512

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#else
namespace avx2 = baseline;
namespace avx512 = baseline;
#endif

}  // namespace weft::detail::inline WEFT_MATH
