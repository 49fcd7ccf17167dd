// SLEEF's functions as they are, on vectors in memory.
//
// SLEEF takes its vectors in registers. clang passes wide ones that way only if the whole file is compiled
// for their instruction set; under a pragma it puts them on the stack. So sleef_avx2.cpp and sleef_avx512.cpp
// have flags of their own, and must use no inline function that the rest of the program might share.
#pragma once

#include <weft/engine/sleef.hpp>

namespace weft::detail {

// The arguments are those of `call_sleef`.
void apply_sleef(VectorBytes<16>, SleefFunction function, float* x, const float* y);
void apply_sleef(VectorBytes<16>, SleefFunction function, double* x, const double* y);
void apply_sleef(VectorBytes<32>, SleefFunction function, float* x, const float* y);
void apply_sleef(VectorBytes<32>, SleefFunction function, double* x, const double* y);
void apply_sleef(VectorBytes<64>, SleefFunction function, float* x, const float* y);
void apply_sleef(VectorBytes<64>, SleefFunction function, double* x, const double* y);

}  // namespace weft::detail
