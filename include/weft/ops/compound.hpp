// Compound assignment to tensors and views.
#pragma once

#include <weft/ops/logic.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <class D, class X>
concept Updatable = Writable<D> && Assignable<X, ValueOf<D>, rank_of<D>>;

template <char Symbol>
constexpr auto combined_by(const auto& a, const auto& b) {
    if constexpr (Symbol == '+') return a + b;
    if constexpr (Symbol == '-') return a - b;
    if constexpr (Symbol == '*') return a * b;
    if constexpr (Symbol == '/') return a / b;
    if constexpr (Symbol == '%') return a % b;
    if constexpr (Symbol == '&') return a & b;
    if constexpr (Symbol == '|') return a | b;
    if constexpr (Symbol == '^') return a ^ b;
    if constexpr (Symbol == '<') return a << b;
    if constexpr (Symbol == '>') return a >> b;
}

/// Writes `destination`, combined with `x` by the operator `Symbol`, back to it.
template <char Symbol, class D, class X>
constexpr void update(D& destination, const X& x) {
    if constexpr (!broadcasts_to(ShapeOf<X>::static_extents, ShapeOf<D>::static_extents)) {
        check_broadcasts_to<ShapeOf<X>, ShapeOf<D>>();  // alone, so that it is the only complaint
    } else if constexpr (AllInline<D, X>) {
        destination = combined_by<Symbol>(destination, x);
    } else {
        view(destination) = combined_by<Symbol>(destination, x);
    }
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

// Each broadcasts `x` into the shape of `destination`, or throws `ShapeError`.
#define WEFT_COMPOUND(symbol)                                                 \
    template <class D, class X>                                               \
        requires detail::Updatable<D, X>                                      \
    constexpr D operator symbol(D&& destination, const X& x) {                \
        detail::update<#symbol[0]>(destination, x);                           \
        return std::forward<D>(destination);                                  \
    }                                                                         \
    template <class D, class X>                                               \
        requires detail::Updatable<D, X> && detail::TemporaryTensor<D>        \
    WEFT_WRITES_TO_TEMPORARY D operator symbol(D&& destination, const X& x) { \
        return std::move(destination symbol x);                               \
    }

WEFT_COMPOUND(+=)
WEFT_COMPOUND(-=)
WEFT_COMPOUND(*=)
WEFT_COMPOUND(/=)
WEFT_COMPOUND(%=)
WEFT_COMPOUND(&=)
WEFT_COMPOUND(|=)
WEFT_COMPOUND(^=)
WEFT_COMPOUND(<<=)
WEFT_COMPOUND(>>=)

#undef WEFT_COMPOUND

}  // namespace WEFT_BUILD
}  // namespace weft
