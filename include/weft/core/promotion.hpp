// Which element type an operation on mixed types has, and how one value converts to another type.
#pragma once

#include <limits>
#include <utility>
#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>

namespace weft::detail {

template <class T>
inline constexpr int kind_of = ComplexElement<T>    ? 3
                               : FloatingElement<T> ? 2
                               : IntegerElement<T>  ? 1
                                                    : 0;

template <class A, class B>
constexpr auto promoted_value() {
    if constexpr (std::same_as<A, B> || (kind_of<A> > kind_of<B>)) {
        return A{};
    } else if constexpr (kind_of<A> < kind_of<B>) {
        return B{};
    } else if constexpr (HalfElement<A> && HalfElement<B>) {
        return float{};
    } else if constexpr (!IntegerElement<A> || std::is_signed_v<A> == std::is_signed_v<B>) {
        return std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>{};
    } else if constexpr (std::is_unsigned_v<A>) {
        return promoted_value<B, A>();
    } else if constexpr (sizeof(A) > sizeof(B)) {
        return A{};
    } else {
        return std::conditional_t<sizeof(B) == 8, double, SignedOfSize<2 * sizeof(B)>>{};
    }
}

/// The type of an operation on arrays of `A` and of `B`.
template <class A, class B>
using Promoted = decltype(promoted_value<A, B>());

/// The type of an operation on an array of `T` and a C++ scalar of type `S`.
template <class T, class S>
using Adapted = std::conditional_t<(kind_of<S> > kind_of<T>), S, T>;

/// The type of `sqrt` or `mean` of an array of `T`.
template <class T>
using Floating = std::conditional_t<(kind_of<T> >= 2), T, double>;

/// The type of a sum or a product of an array of `T`.
template <class T>
using Summed = std::conditional_t<
    (kind_of<T> >= 2), T,
    std::conditional_t<IntegerElement<T> && std::is_unsigned_v<T>, std::uint64_t, std::int64_t>>;

/// The type of the real part of a `T`.
template <class T>
using RealOf = std::conditional_t<ComplexElement<T>, std::conditional_t<sizeof(T) == 8, float, double>, T>;

/// Whether `To` is where promotion takes a `From`. Anything else narrows, and needs `cast`.
template <class From, class To>
concept PromotesTo = std::same_as<Promoted<To, From>, To>;

inline namespace WEFT_BUILD {

/// The value of `cast<To>`: integers wrap, and floating values saturate with NaN as 0.
template <class To, class From>
constexpr To convert(From value) {
    if constexpr (std::same_as<To, From>) {
        return value;
    } else if constexpr (HalfElement<From>) {
        return convert<To>(static_cast<float>(value));
    } else if constexpr (std::same_as<To, bool>) {
        return value != From{};
    } else if constexpr (ComplexElement<To>) {
        return To(convert<RealOf<To>>(std::real(value)), convert<RealOf<To>>(std::imag(value)));
    } else if constexpr (IntegerElement<To> && FloatingElement<From>) {
        using Limits = std::numeric_limits<To>;
        if (value >= static_cast<From>(Limits::max())) return Limits::max();
        if (value > static_cast<From>(Limits::min())) return static_cast<To>(value);
        return value < 0 ? Limits::min() : To{};
    } else {
        return static_cast<To>(value);
    }
}

template <class T>
constexpr bool is_negative(T value) {
    if constexpr (std::is_signed_v<T>) return value < 0;
    return false;
}

/// Whether the integer `value` is one of `T`'s.
template <class T, std::integral S>
constexpr bool fits(S value) {
    return std::cmp_greater_equal(+value, +std::numeric_limits<T>::min()) &&
           std::cmp_less_equal(+value, +std::numeric_limits<T>::max());
}

/// A C++ scalar as an element of type `T`. Throws `ValueError` for an integer that does not fit.
template <class T, Scalar S>
constexpr T adapt(const char* operation, S value) {
    if constexpr (IntegerElement<T> && IntegerElement<S>) {
        if (!fits<T>(value)) {
            fail<ValueError>(operation, ": ", value, " does not fit in ", name_of(element_type_of<T>()));
        }
    }
    return convert<T>(value);
}

}  // namespace WEFT_BUILD

/// An index or an extent of any integer type. A huge unsigned one stays huge, and so out of range.
template <std::integral Int>
constexpr Index to_index(Int value) {
    return fits<Index>(value) ? static_cast<Index>(value) : std::numeric_limits<Index>::max();
}

}  // namespace weft::detail
