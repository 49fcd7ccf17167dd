// Formulas that change an element's type.
#pragma once

#include <weft/formula/formula.hpp>

namespace weft::detail::inline WEFT_MATH {

template <class To, class From>
struct Convert : Function<2> {
    constexpr To operator()(From x) const { return convert<To>(x); }
};

/// Rounds to a 16-bit floating type, and goes on in `float`.
template <HalfElement H>
struct RoundTo : Function<4> {
    constexpr float operator()(auto x) const { return H(x); }
};

/// The value itself, through which no gradient flows.
struct StopGradient : Function<0> {
    constexpr auto operator()(auto x) const { return x; }
};

template <class To, class Formula>
constexpr auto converted(Formula formula) {
    if constexpr (std::same_as<typename Formula::type, To>) {
        return formula;
    } else {
        return make_apply(Convert<To, typename Formula::type>{}, std::move(formula));
    }
}

}  // namespace weft::detail::inline WEFT_MATH
