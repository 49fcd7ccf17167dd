// The Cache node: makes an expression a stage of its own, which all its uses share.
#pragma once

#include <weft/eval/lazy.hpp>

namespace weft::inline WEFT_MATH {

/// `x`, computed once per evaluation however often the result is used. Still lazy.
template <Expression X>
auto cache(X&& x) {
    if constexpr (detail::Inline<X>) {
        return x;
    } else {
        const auto input = detail::operand_as<detail::HeldAs<X>>(x, "cache");
        return detail::staged<detail::ValueOf<X>, detail::ShapeOf<X>, detail::HeldAs<X>>(input, input);
    }
}

}  // namespace weft::inline WEFT_MATH
