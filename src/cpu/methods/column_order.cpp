// Sorts items that hold a key above its index, so equal keys keep their order. Where both do not fit, the key
// gives up its low bits.
#include "cpu/methods/column_order.hpp"

#include <bit>

#include "core/element_dispatch.hpp"

namespace weft::detail {
namespace {

using Item = std::uint64_t;

/// Whether keys that have lost their low bits stand in the wrong order. That takes two items that tie.
bool are_misplaced(const Item* keys, const Item* items, Index rows, int index_bits) {
    const Item index_mask = (Item{1} << index_bits) - 1;
    const auto key_of = [&](Index k) {
        return keys[(items[k] & index_mask) * ordered_together + static_cast<Item>(k % ordered_together)];
    };
    const Index pairs = (rows - 1) * ordered_together;
    Item signs = 0;
    for (Index k = 0; k < pairs; ++k) signs |= ((items[k] ^ items[k + ordered_together]) >> index_bits) - 1;
    if (static_cast<Index>(signs) >= 0) return false;
    for (Index k = 0; k < pairs; ++k) {
        if (key_of(k) > key_of(k + ordered_together)) return true;
    }
    return false;
}

template <class Key>
bool order_as(const Key* __restrict keys, Index rows, Item* __restrict items) {
    constexpr Index row_keys = network_row_bytes / Index{sizeof(Key)};
    const auto index_bits = static_cast<int>(std::bit_width(static_cast<Item>(rows)));
    // Wide keys keep all their bits if they lie near the first, as most integers do.
    Item lowest = 0;
    int dropped = 0;
    if constexpr (sizeof(Key) == sizeof(Item)) {
        // The window must not wrap round, or the greatest keys would lie next to the least.
        const Item half_window = Item{1} << (63 - index_bits);
        lowest = std::clamp(keys[0], half_window, -half_window) - half_window;
        Item reach = 0;
        for (Index k = 0; k < rows * row_keys; ++k) reach |= keys[k] - lowest;
        if (std::countl_zero(reach) < index_bits) lowest = 0, dropped = index_bits;
    }
    for (Index row = 0; row < rows; ++row) {
        for (Index k = 0; k < ordered_together; ++k)
            items[row * ordered_together + k] =
                (keys[row * row_keys + k] - lowest) >> dropped << index_bits | static_cast<Item>(row);
    }
    kernels().sort_columns(sizeof(Item), reinterpret_cast<std::byte*>(items), rows);
    if constexpr (sizeof(Key) == sizeof(Item)) {
        if (dropped > 0 && are_misplaced(keys, items, rows, index_bits)) return false;
    }
    for (Index k = 0; k < rows * ordered_together; ++k) items[k] &= (Item{1} << index_bits) - 1;
    return true;
}

}  // namespace

bool order_columns(Index size, const std::byte* keys, Index rows, std::byte* order) {
    return with_size(size, [&](auto bytes) {
        using Key = std::make_unsigned_t<SignedOfSize<bytes.value>>;
        return order_as(reinterpret_cast<const Key*>(keys), rows, reinterpret_cast<Item*>(order));
    });
}

}  // namespace weft::detail
