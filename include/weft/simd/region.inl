// Everything that touches a vector, in order. Included once per instruction set.
//
// A vector must never pass through a lambda or a template from outside the region: those are
// compiled for another instruction set.

// clang-format off
#include <weft/simd/vector.inl>
#include <weft/simd/convert.inl>
#include <weft/simd/functions.inl>
#include <weft/simd/math.inl>
#include <weft/simd/evaluate.inl>
#include <weft/simd/map_loop.inl>
#include <weft/simd/fold_loops.inl>
// clang-format on

#undef WEFT_VECTOR_BYTES
