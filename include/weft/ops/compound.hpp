// Compound assignment to tensors and views.
#pragma once

#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_MATH {

template <class D, class X>
concept Updatable = Writable<D> && Assignable<X, ValueOf<D>, rank_of<D>>;

/// Writes `result`, which was computed from `destination` and `x`, back to `destination`.
template <class X, class D, class E>
constexpr void update(D& destination, const E& result) {
    check_broadcasts_to<ShapeOf<X>, ShapeOf<D>>();
    if constexpr (Inline<D> && Inline<E>) {
        destination = result;
    } else {
        view(destination) = result;
    }
}

}  // namespace detail::inline WEFT_MATH

inline namespace WEFT_MATH {

// Each broadcasts `x` into the shape of `destination`, or throws `ShapeError`.

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator+=(D&& destination, const X& x) {
    detail::update<X>(destination, destination + x);
    return std::forward<D>(destination);
}

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator-=(D&& destination, const X& x) {
    detail::update<X>(destination, destination - x);
    return std::forward<D>(destination);
}

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator*=(D&& destination, const X& x) {
    detail::update<X>(destination, destination * x);
    return std::forward<D>(destination);
}

template <class D, class X>
    requires detail::Updatable<D, X>
constexpr D operator/=(D&& destination, const X& x) {
    detail::update<X>(destination, destination / x);
    return std::forward<D>(destination);
}

}  // namespace WEFT_MATH
}  // namespace weft
