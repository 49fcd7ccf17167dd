// The activations that are compositions of other functions.
#pragma once

#include <weft/nodes/cache.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/math.hpp>

namespace weft::inline WEFT_BUILD {

/// `x * sigmoid(x)`.
template <RealExpression X>
auto silu(const X& x) {
    const auto input = weft::cache(detail::promote<detail::Floating<detail::ValueOf<X>>>(x));
    return input * weft::sigmoid(input);
}

/// `log(1 + exp(x))`, accurate for large values of either sign.
template <RealExpression X>
auto softplus(const X& x) {
    return weft::logaddexp(detail::promote<detail::Floating<detail::ValueOf<X>>>(x), 0);
}

}  // namespace weft::inline WEFT_BUILD
