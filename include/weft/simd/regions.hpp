// Compiles the Eval loops for each instruction set, whatever flags the user's file has.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <weft/functions/folds.hpp>
#include <weft/functions/tree.hpp>

namespace weft::detail::inline WEFT_BUILD {

// NOLINTBEGIN(readability-duplicate-include)
// clang-format off

namespace baseline {
#define WEFT_VECTOR_BYTES 16
#include <weft/simd/loops.inl>
#undef WEFT_VECTOR_BYTES
}  // namespace baseline

#ifdef __x86_64__

WEFT_BEGIN_AVX2
namespace avx2 {
#define WEFT_VECTOR_BYTES 32
#include <weft/simd/vocabulary.inl>
#include <weft/functions/all.inl>
#include <weft/simd/loops.inl>
#undef WEFT_VECTOR_BYTES
}  // namespace avx2
WEFT_END_REGION

WEFT_BEGIN_AVX512
namespace avx512 {
#define WEFT_VECTOR_BYTES 64
#include <weft/simd/vocabulary.inl>
#include <weft/functions/all.inl>
#include <weft/simd/loops.inl>
#undef WEFT_VECTOR_BYTES
}  // namespace avx512
WEFT_END_REGION

#endif

// clang-format on
// NOLINTEND(readability-duplicate-include)

}  // namespace weft::detail::inline WEFT_BUILD
