// What the vector forms of functions are written with. Included once per instruction set.
//
// A vector must never pass through a lambda or a template from outside the region: those are
// compiled for another instruction set.

// clang-format off
#include <weft/simd/vector.inl>
#include <weft/simd/convert.inl>
#include <weft/simd/floating.inl>
#include <weft/simd/division.inl>
#include <weft/simd/fits.inl>
#include <weft/simd/exponential.inl>
#include <weft/simd/error_function.inl>
#include <weft/simd/angles.inl>
// clang-format on
