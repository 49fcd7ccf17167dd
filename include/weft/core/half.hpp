// The two 16-bit floating types. They only store: arithmetic on them is done in `float`.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/core/build.hpp>

namespace weft {
namespace detail {

/// IEEE 754 binary16: 5 bits of exponent and 10 of fraction.
struct Binary16 {
    static constexpr int fraction_bits = 10;

    static constexpr std::uint16_t encode(float value) {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        const std::uint32_t sign = (bits >> 16) & 0x8000U;
        const std::uint32_t magnitude = bits & 0x7fffffffU;
        const std::uint32_t exponent = magnitude >> 23;
        std::uint32_t result = 0;
        if (magnitude > 0x7f800000U) {
            result = 0x7e00U;
        } else if (exponent >= 127 + 16) {
            result = 0x7c00U;
        } else if (exponent >= 127 - 25) {
            const bool normal = exponent >= 127 - 14;
            const std::uint32_t digits =
                normal ? magnitude - ((127U - 15U) << 23) : (magnitude & 0x7fffffU) | 0x800000U;
            const std::uint32_t shift = normal ? 13 : 126 - exponent;
            result = (digits + (1U << (shift - 1)) - 1 + ((digits >> shift) & 1)) >> shift;
        }
        return static_cast<std::uint16_t>(sign | result);
    }

    static constexpr float decode(std::uint16_t bits) {
        const std::uint32_t sign = (bits & 0x8000U) << 16;
        const std::uint32_t magnitude = bits & 0x7fffU;
        std::uint32_t result = (magnitude << 13) + ((127U - 15U) << 23);
        if (magnitude >= 0x7c00U) result |= 0x7f800000U;
        if (magnitude < 0x400U) {
            result = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
        }
        return std::bit_cast<float>(sign | result);
    }
};

/// The upper half of a `float`: 8 bits of exponent and 7 of fraction.
struct Brain16 {
    static constexpr int fraction_bits = 7;

    static constexpr std::uint16_t encode(float value) {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
        const std::uint32_t rounded = bits + 0x7fffU + ((bits >> 16) & 1);
        return static_cast<std::uint16_t>((is_nan ? bits | 0x400000U : rounded) >> 16);
    }

    static constexpr float decode(std::uint16_t bits) {
        return std::bit_cast<float>(std::uint32_t{bits} << 16);
    }
};

inline namespace WEFT_BUILD {

/// Narrows to the neighbour whose last bit is set, so that rounding again is rounding once.
constexpr float round_to_odd(double value) {
    const auto nearest = static_cast<float>(value);
    const double error = value - static_cast<double>(nearest);
    if (!(error < 0 || error > 0)) return nearest;
    const bool went_outwards = (error < 0) == (value > 0);
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - (went_outwards ? 1 : 0)) | 1);
}

}  // namespace WEFT_BUILD

template <class Format>
class Half {
public:
    constexpr Half() = default;
    /// Rounds to the nearest value, ties to even.
    template <class T, class Build = ThisBuild>
        requires std::is_arithmetic_v<T>
    constexpr Half(T value) {
        if constexpr (std::is_same_v<T, float>) {
            bits_ = Format::encode(value);
        } else {
            bits_ = Format::encode(round_to_odd(static_cast<double>(value)));
        }
    }
    constexpr operator float() const { return Format::decode(bits_); }

    static constexpr Half from_bits(std::uint16_t bits) { return std::bit_cast<Half>(bits); }
    constexpr std::uint16_t bits() const { return bits_; }

private:
    std::uint16_t bits_;
};

}  // namespace detail

/// IEEE 754 half precision. Converts to and from `float`.
using float16 = detail::Half<detail::Binary16>;
/// The range of `float` with 8 significant bits. Converts to and from `float`.
using bfloat16 = detail::Half<detail::Brain16>;

}  // namespace weft

template <class Format>
class std::numeric_limits<weft::detail::Half<Format>> {
    using Half = weft::detail::Half<Format>;
    static constexpr std::uint16_t one_in_exponent = 1U << Format::fraction_bits;
    static constexpr std::uint16_t infinite = 0x8000U - one_in_exponent;

public:
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false;
    static constexpr bool has_infinity = true, has_quiet_NaN = true;
    static constexpr int radix = 2, digits = Format::fraction_bits + 1;

    static constexpr Half min() { return Half::from_bits(one_in_exponent); }
    static constexpr Half denorm_min() { return Half::from_bits(1); }
    static constexpr Half max() { return Half::from_bits(infinite - 1); }
    static constexpr Half lowest() { return -max(); }
    static constexpr Half epsilon() { return 1.0F / one_in_exponent; }
    static constexpr Half infinity() { return Half::from_bits(infinite); }
    static constexpr Half quiet_NaN() { return Half::from_bits(infinite + one_in_exponent / 2); }
};
