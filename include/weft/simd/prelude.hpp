// What vector code needs from outside its region, where no header may be included.
#pragma once

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <weft/functions/about.hpp>

#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define WEFT_INLINE [[gnu::always_inline]] inline
#else
#define WEFT_INLINE inline
#endif

#define WEFT_UNROLL _Pragma("GCC unroll 32")

// A region's instruction set comes from a pragma and not from flags. So no inline function from a
// header is ever compiled for more than the file's own flags allow.
#define WEFT_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define WEFT_BEGIN_REGION(features) \
    WEFT_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define WEFT_END_REGION WEFT_PRAGMA(clang attribute pop)
#else
#define WEFT_BEGIN_REGION(features) WEFT_PRAGMA(GCC push_options) WEFT_PRAGMA(GCC target(features))
#define WEFT_END_REGION WEFT_PRAGMA(GCC pop_options)
#endif
#define WEFT_BEGIN_AVX2 WEFT_BEGIN_REGION("avx2,fma,f16c")
#define WEFT_BEGIN_AVX512 WEFT_BEGIN_REGION("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")
