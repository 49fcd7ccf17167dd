// What vector code needs from outside its region, where no header may be included.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <weft/core/promotion.hpp>
#include <weft/simd/block.hpp>

#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define WEFT_INLINE [[gnu::always_inline]] inline
#else
#define WEFT_INLINE inline
#endif

#define WEFT_UNROLL _Pragma("GCC unroll 32")
