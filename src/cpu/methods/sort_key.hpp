// The order in which elements are sorted and searched.
#pragma once

#include <bit>
#include <cmath>
#include <weft/core/promotion.hpp>

namespace weft::detail {

/// A number, no wider than `value`, that rises with it. Both zeros have one key, and NaN the greatest.
template <class T>
std::uint64_t sort_key(T value) {
    using Bits = std::make_unsigned_t<SignedOfSize<sizeof(T)>>;
    constexpr auto sign = static_cast<Bits>(Bits{1} << (8 * sizeof(T) - 1));
    if constexpr (std::floating_point<T>) {
        const auto bits = std::bit_cast<Bits>(value + T{0});
        const auto negative =
            static_cast<Bits>(std::bit_cast<SignedOfSize<sizeof(T)>>(bits) >> (8 * sizeof(T) - 1));
        return std::isnan(value) ? std::numeric_limits<Bits>::max() : bits ^ (negative | sign);
    } else {
        return static_cast<Bits>(static_cast<Bits>(value) ^ (std::is_signed_v<T> ? sign : 0));
    }
}

}  // namespace weft::detail
