// The order in which elements are sorted and searched.
#pragma once

#include <bit>
#include <cmath>
#include <weft/core/promotion.hpp>

namespace weft::detail {

template <class T>
using KeyOf = std::make_unsigned_t<SignedOfSize<sizeof(T)>>;

template <class T>
inline constexpr auto top_bit_of = static_cast<KeyOf<T>>(KeyOf<T>{1} << (8 * sizeof(T) - 1));

/// A number that rises with `value`. Both zeros have one key, and NaN the greatest.
template <class T>
[[gnu::always_inline]] inline KeyOf<T> sort_key(T value) {
    using Key = KeyOf<T>;
    if constexpr (std::floating_point<T>) {
        const auto bits = std::bit_cast<Key>(value);
        const Key size = bits & ~top_bit_of<T>;
        const Key key = (bits & top_bit_of<T>) != 0 ? top_bit_of<T> - size : top_bit_of<T> + size;
        return size > std::bit_cast<Key>(std::numeric_limits<T>::infinity()) ? std::numeric_limits<Key>::max()
                                                                             : key;
    } else {
        return static_cast<Key>(static_cast<Key>(value) ^ (std::is_signed_v<T> ? top_bit_of<T> : 0));
    }
}

/// The bits of a value that has this key.
template <class T>
[[gnu::always_inline]] inline KeyOf<T> bits_of_key(KeyOf<T> key) {
    if constexpr (std::floating_point<T>) {
        if (key < top_bit_of<T>) return KeyOf<T>{0} - key;
    }
    return static_cast<KeyOf<T>>(key ^ top_bit_of<T>);
}

}  // namespace weft::detail
