// Conversion between real values and the integers that stand for them.
#pragma once

#include <weft/engine/ranges.hpp>
#include <weft/ops/math.hpp>

namespace weft {

/// Where `quantize` takes a value that is half way between two integers.
enum class Rounding { half_even, half_away };

namespace detail::inline WEFT_BUILD {

template <class T, class Scale>
void check_scale_as(const char* operation, const Scale& scale) {
    if constexpr (Scalar<Scale>) check_scale(operation, static_cast<double>(convert<Computed<T>>(scale)));
}

template <class Scale>
using Dequantised = std::conditional_t<std::integral<ValueOf<Scale>>, float, ValueOf<Scale>>;

template <class Scale, class ZeroPoint>
concept Quantisation = ExpressionOrScalar<Scale> && !ComplexElement<ValueOf<Scale>> &&
                       ExpressionOrScalar<ZeroPoint> && IntegerElement<ValueOf<ZeroPoint>>;

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `(q - zero_point) * scale`, without wrapping, in the type of `scale` (`float` if that is an integer).
/// Throws `ValueError` for a scalar scale that is not positive and finite.
template <IntegerExpression Q, class Scale, class ZeroPoint>
    requires detail::Quantisation<Scale, ZeroPoint>
auto dequantize(const Q& q, const Scale& scale, const ZeroPoint& zero_point) {
    using T = detail::Dequantised<Scale>;
    using Whole = std::conditional_t<(sizeof(detail::ValueOf<Q>) < 4), std::int32_t, std::int64_t>;
    using Wide =
        std::conditional_t<std::same_as<detail::Fixed<detail::ValueOf<Q>>, std::uint64_t>, double, Whole>;
    detail::check_scale_as<T>("dequantize", scale);
    return detail::map_in<T>("dequantize", detail::fn::Multiply{},
                             detail::map_in<Wide>("dequantize", detail::fn::Subtract{}, q, zero_point),
                             scale);
}

/// With a zero point of 0.
template <IntegerExpression Q, class Scale>
    requires detail::Quantisation<Scale, int>
auto dequantize(const Q& q, const Scale& scale) {
    using T = detail::Dequantised<Scale>;
    detail::check_scale_as<T>("dequantize", scale);
    return detail::map_in<T>("dequantize", detail::fn::Multiply{}, q, scale);
}

/// `round(x / scale) + zero_point`, saturated to `T`, with NaN as 0.
/// Throws `ValueError` for a scalar scale that is not positive and finite.
template <detail::IntegerElement T, RealExpression X, class Scale, class ZeroPoint = int>
    requires detail::Quantisation<Scale, ZeroPoint>
auto quantize(const X& x, const Scale& scale, const ZeroPoint& zero_point = 0,
              Rounding rounding = Rounding::half_even) {
    using Real = detail::Computed<detail::Floating<detail::Common<X, Scale>>>;
    detail::check_scale_as<Real>("quantize", scale);
    return weft::cast<T>(
        detail::map<Real, bool, Real>("quantize", detail::fn::RoundHalves{}, rounding == Rounding::half_away,
                                      detail::map_in<Real>("quantize", detail::fn::Divide{}, x, scale)) +
        zero_point);
}

}  // namespace WEFT_BUILD
}  // namespace weft
