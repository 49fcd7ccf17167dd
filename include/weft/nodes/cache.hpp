// What makes an expression a stage of its own, or tells a gradient how to treat it.
#pragma once

#include <weft/nodes/map.hpp>

namespace weft::inline WEFT_BUILD {

/// `x`, computed once per evaluation however often the result is used. Still lazy.
template <Expression X>
auto cache(X&& x) {
    if constexpr (detail::Inline<X>) {
        return x;
    } else {
        using Moved = detail::MovedAs<X>;
        return detail::staged<detail::ValueOf<X>, detail::ShapeOf<X>, Moved>(detail::operand_as<Moved>(x));
    }
}

/// `x`, whose intermediates a gradient computes again and does not keep: all that is beneath it, down to
/// tensors and to other results of `recompute`.
template <Expression X>
auto recompute(const X& x) {
    if constexpr (detail::Inline<X>) {
        return x;
    } else {
        using T = detail::ValueOf<X>;
        return detail::staged<T, detail::ShapeOf<X>>(detail::make_map(
            detail::lent_as<detail::Computed<T>>(detail::lazy(x)), detail::Role::checkpoint));
    }
}

/// The values of `x`, which `grad` treats as constants.
template <Expression X>
constexpr auto stop_gradient(X&& x) {
    using T = detail::ValueOf<X>;
    return detail::map<T, T>("stop_gradient", detail::fn::StopGradient{}, std::forward<X>(x));
}

}  // namespace weft::inline WEFT_BUILD
