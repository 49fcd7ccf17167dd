// The entry points by which loops in users' files reach SLEEF and Boost.Math, which stay behind the library.
#pragma once

#include <type_traits>
#include <weft/core/build.hpp>

namespace weft::detail {

enum class SleefFunction { exp, expm1, log, log2, log10, sin, cos, tan, erf, erfc, lgamma, pow };

template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

// Each replaces one whole vector at `x` by the function of it, and of `y` if that takes two.
WEFT_EXPORT void call_sleef(VectorBytes<16>, SleefFunction function, float* x, const float* y);
WEFT_EXPORT void call_sleef(VectorBytes<16>, SleefFunction function, double* x, const double* y);
WEFT_EXPORT void call_sleef(VectorBytes<32>, SleefFunction function, float* x, const float* y);
WEFT_EXPORT void call_sleef(VectorBytes<32>, SleefFunction function, double* x, const double* y);
WEFT_EXPORT void call_sleef(VectorBytes<64>, SleefFunction function, float* x, const float* y);
WEFT_EXPORT void call_sleef(VectorBytes<64>, SleefFunction function, double* x, const double* y);

/// NaN at a pole.
WEFT_EXPORT double polygamma(double order, double x);

}  // namespace weft::detail
