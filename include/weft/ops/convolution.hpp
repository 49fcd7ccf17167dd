// Convolution and pooling, over one to three spatial axes.
#pragma once

#include <weft/engine/windows.hpp>
#include <weft/nodes/contract.hpp>
#include <weft/ops/generators.hpp>

namespace weft {
namespace detail {

/// A batch, channels, and one to three spatial axes.
template <class X>
concept Images = RealExpression<X> && X::rank >= 3 && X::rank <= 5;

/// The options decide all but the batch.
template <class X>
using WindowedShape = ShapeFrom<with_extent(filled<X::rank>(dyn), 0, X::shape_type::static_extents[0])>;

}  // namespace detail

inline namespace WEFT_BUILD {

/// The cross-correlation of PyTorch's `conv1d` to `conv3d`. In either layout, `weights` has the axes
/// (outputs, inputs / groups, kernel...). Throws `ShapeError` if the channels or the kernel do not fit, and
/// `ValueError` for an option out of range.
template <detail::Images X, detail::Images W>
    requires(X::rank == W::rank && detail::NumericOperands<X, W>)
auto conv(const X& x, const W& weights, const ConvOptions& options = {}) {
    using T = detail::ProductOf<detail::ValueOf<X>, detail::ValueOf<W>>;
    return detail::staged<T, detail::WindowedShape<X>>(detail::make_convolution(
        detail::factor_as<detail::Computed<T>>(x), detail::factor_as<detail::Computed<T>>(weights), options));
}

/// The greatest element of each `window`. Padding is minus infinity, or the least integer.
template <detail::Images X>
auto max_pool(const X& x, const Spatial& window, const ConvOptions& options = {}) {
    using T = detail::ValueOf<X>;
    const auto lowest =
        weft::full(shape(), detail::identity_of<detail::opcode_of<detail::fn::Maximum>, detail::Computed<T>>);
    return detail::staged<T, detail::WindowedShape<X>>(
        detail::make_max_pool(detail::factor_as<detail::Computed<T>>(x), window, options,
                              detail::operand_as<detail::Computed<T>>(lowest)));
}

/// The mean of each `window`. Padding counts as zeros.
template <detail::Images X>
auto mean_pool(const X& x, const Spatial& window, const ConvOptions& options = {}) {
    using T = detail::Floating<detail::ValueOf<X>>;
    return detail::staged<T, detail::WindowedShape<X>>(
        detail::make_mean_pool(detail::factor_as<detail::Computed<T>>(x), window, options));
}

}  // namespace WEFT_BUILD
}  // namespace weft
