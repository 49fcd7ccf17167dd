// Keeps elements between two bounds.
#pragma once

#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

/// The `Maximum` or `Minimum` of `x` and `bound`. A scalar integer that lies beyond every element on its own
/// side bounds nothing.
template <class Function, class X, class Bound>
constexpr auto bounded(X&& x, Bound&& bound) {
    using T = Common<X, Bound>;
    if constexpr (Scalar<Bound> && IntegerElement<ValueOf<Bound>> && IntegerElement<T>) {
        constexpr bool from_below = std::same_as<Function, fn::Maximum>;
        constexpr T loosest = from_below ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
        const bool idle = from_below ? std::cmp_less(+bound, +loosest) : std::cmp_greater(+bound, +loosest);
        return map_in<T>("clip", Function{}, std::forward<X>(x), idle ? loosest : adapt<T>("clip", bound));
    } else {
        return map_in<T>("clip", Function{}, std::forward<X>(x), std::forward<Bound>(bound));
    }
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `x` kept within [`lowest`, `highest`], or `highest` where they cross. Throws `ShapeError` unless all three
/// broadcast, and `ValueError` for an integer `lowest` above, or `highest` below, all that `x`'s type holds.
template <RealExpression X, ExpressionOrScalar Low, ExpressionOrScalar High>
    requires detail::RealOperands<X, Low, High>
constexpr auto clip(X&& x, Low&& lowest, High&& highest) {
    if constexpr (IntegerExpression<X> && Scalar<Low> && detail::IntegerElement<detail::ValueOf<Low>> &&
                  !std::same_as<detail::Common<X, High>, detail::ValueOf<X>>) {
        // `highest` widens the result, which may then hold a `lowest` that `x` cannot.
        return detail::bounded<detail::fn::Minimum>(
            detail::bounded<detail::fn::Maximum>(detail::promote<detail::Common<X, High>>(std::forward<X>(x)),
                                                 lowest),
            std::forward<High>(highest));
    } else {
        return detail::bounded<detail::fn::Minimum>(
            detail::bounded<detail::fn::Maximum>(std::forward<X>(x), std::forward<Low>(lowest)),
            std::forward<High>(highest));
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
