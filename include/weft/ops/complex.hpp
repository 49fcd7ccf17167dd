// Complex numbers from their parts, and the functions that work on each part.
#pragma once

#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <class X>
concept ComplexExpression = Expression<X> && !RealExpression<X>;

template <class T>
auto complex_of(const auto& re, const auto& im) {
    return map<std::complex<T>, T, T>("complex", fn::ComplexOf{}, re, im);
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The angle from the positive real axis, from -pi to pi.
template <Expression X>
auto angle(const X& z) {
    return weft::atan2(weft::imag(z), weft::real(z));
}

/// The complex numbers of these magnitudes and angles.
template <class R, class A>
    requires detail::RealOperands<R, A>
auto polar(const R& radius, const A& angle) {
    using T = detail::Computed<detail::Floating<detail::Common<R, A>>>;
    const auto turn = detail::promote<T>(detail::lazy_as<T>("polar", angle));
    return detail::complex_of<T>(radius * weft::cos(turn), radius * weft::sin(turn));
}

/// `z / abs(z)`, and 0 at 0.
template <detail::ComplexExpression X>
auto sign(const X& z) {
    const auto size = weft::where(z == 0, 1, weft::abs(z));
    return detail::complex_of<detail::RealOf<detail::ValueOf<X>>>(weft::real(+z) / size,
                                                                  weft::imag(+z) / size);
}

/// Rounds both parts.
template <detail::ComplexExpression X>
auto round(const X& z) {
    return detail::complex_of<detail::RealOf<detail::ValueOf<X>>>(weft::round(weft::real(+z)),
                                                                  weft::round(weft::imag(+z)));
}

/// `x` with `nan` for each NaN, and these or the type's finite limits for the infinities. Both parts of a
/// complex number are treated so.
template <Expression X>
auto nan_to_num(const X& x, double nan = 0, std::optional<double> positive = {},
                std::optional<double> negative = {}) {
    using T = detail::ValueOf<X>;
    if constexpr (detail::ComplexElement<T>) {
        return detail::complex_of<detail::RealOf<T>>(nan_to_num(weft::real(+x), nan, positive, negative),
                                                     nan_to_num(weft::imag(+x), nan, positive, negative));
    } else if constexpr (FloatingExpression<X>) {
        const double most = std::numeric_limits<T>::max();
        return weft::where(weft::isnan(x), nan,
                           weft::where(x > most, positive.value_or(most),
                                       weft::where(x < -most, negative.value_or(-most), x)));
    } else {
        return +x;
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
