// Compound assignment to tensors and views.
#pragma once

#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_MATH {

template <class D, class X>
concept Updatable = Writable<D> && Assignable<X, ValueOf<D>, rank_of<D>>;

/// Writes `combine(destination, x)` back to `destination`.
template <class D, class X, class Combine>
constexpr void update(D& destination, const X& x, Combine combine) {
    if constexpr (!broadcasts_to(ShapeOf<X>::static_extents, ShapeOf<D>::static_extents)) {
        check_broadcasts_to<ShapeOf<X>, ShapeOf<D>>();  // alone, so that it is the only complaint
    } else if constexpr (AllInline<D, X>) {
        destination = combine(destination, x);
    } else {
        view(destination) = combine(destination, x);
    }
}

}  // namespace detail::inline WEFT_MATH

inline namespace WEFT_MATH {

// Each broadcasts `x` into the shape of `destination`, or throws `ShapeError`.

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator+=(D&& destination, const X& x) {
    detail::update(destination, x, [](const auto& a, const auto& b) { return a + b; });
    return std::forward<D>(destination);
}

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator-=(D&& destination, const X& x) {
    detail::update(destination, x, [](const auto& a, const auto& b) { return a - b; });
    return std::forward<D>(destination);
}

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator*=(D&& destination, const X& x) {
    detail::update(destination, x, [](const auto& a, const auto& b) { return a * b; });
    return std::forward<D>(destination);
}

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator/=(D&& destination, const X& x) {
    detail::update(destination, x, [](const auto& a, const auto& b) { return a / b; });
    return std::forward<D>(destination);
}

}  // namespace WEFT_MATH
}  // namespace weft
