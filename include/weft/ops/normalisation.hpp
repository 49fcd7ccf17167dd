// Softmax, layer norm and RMS norm. They are plain compositions, which the planner fuses like any other.
#pragma once

#include <weft/ops/reductions.hpp>

namespace weft::detail::inline WEFT_BUILD {

/// `x` less its greatest element along `Axis`, which changes no softmax and keeps `exp` in range.
template <Index Axis, class X>
auto below_peak(const X& x) {
    const auto input = cache(promote<Floating<ValueOf<X>>>(x));
    return input -
           stop_gradient(extreme<true>(input, static_reduction<Axis>("softmax", x.shape(), keepdims)));
}

}  // namespace weft::detail::inline WEFT_BUILD

namespace weft::inline WEFT_BUILD {

/// `exp(x)`, scaled to sum to one along `Axis`. Safe for large values.
template <Index Axis = -1, RealExpression X>
auto softmax(const X& x) {
    const auto weights = weft::cache(weft::exp(detail::below_peak<Axis>(x)));
    return weights * weft::cache(1 / weft::sum<Axis>(weights, keepdims));
}

/// `log(softmax<Axis>(x))`, accurate also where that underflows.
template <Index Axis = -1, RealExpression X>
auto log_softmax(const X& x) {
    const auto shifted = detail::below_peak<Axis>(x);
    return shifted - weft::cache(weft::log(weft::sum<Axis>(weft::exp(shifted), keepdims)));
}

/// `x` with mean 0 and variance 1 along its last axis, times `gain`, plus `bias`.
/// Throws `ShapeError` if those do not broadcast.
template <RealExpression X, ExpressionOrScalar Gain, ExpressionOrScalar Bias>
auto layer_norm(const X& x, const Gain& gain, const Bias& bias, double epsilon = 1e-5) {
    const auto input = weft::cache(x);
    const auto centred = detail::less_mean(input, detail::static_reduction<-1>("mean", x.shape(), keepdims));
    const auto scale = weft::cache(weft::rsqrt(weft::mean<-1>(weft::square(centred), keepdims) + epsilon));
    return centred * scale * gain + bias;
}

/// `x` over the root of its mean square along the last axis, times `gain`. Throws `ShapeError` if that does
/// not broadcast. It is never a scalar, which would be mistaken for `epsilon`.
template <RealExpression X, Expression Gain>
auto rms_norm(const X& x, const Gain& gain, double epsilon = 1e-6) {
    const auto input = weft::cache(detail::promote<detail::Floating<detail::ValueOf<X>>>(x));
    return input * weft::cache(weft::rsqrt(weft::mean<-1>(weft::square(input), keepdims) + epsilon)) * gain;
}

}  // namespace weft::inline WEFT_BUILD
