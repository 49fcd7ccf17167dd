// The Eval loops. Included once per instruction set.

// clang-format off
#include <weft/simd/complex.inl>
#include <weft/simd/evaluate.inl>
#include <weft/simd/map_loop.inl>
#include <weft/simd/fold_loops.inl>
// clang-format on
