// Sorts unsigned keys.
#pragma once

#include <cstdint>
#include <weft/core/index.hpp>

namespace weft::detail {

/// A key of 128 bits.
struct alignas(16) WideKey {
    std::uint64_t low, high;

    friend bool operator<(const WideKey& a, const WideKey& b) {
        return a.high != b.high ? a.high < b.high : a.low < b.low;
    }
};

/// In place. `Key` is an unsigned integer or a `WideKey`.
template <class Key>
void sort_rising(Key* keys, Index count, Index threads);

}  // namespace weft::detail
