// What an index in an array of indices means.
#pragma once

#include <span>
#include <weft/core/element.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

/// Beside scattered accesses, the processor's prefetcher falls behind a line of indices. So many lead it.
inline constexpr Index indices_ahead = 512;

/// `index` counted from the front; not below the extent, as an unsigned number, if it is out of range.
/// `wrap` is the extent if negative indices count from the end, and otherwise 0.
inline std::uint64_t from_front(Index index, Index wrap) {
    return static_cast<std::uint64_t>(index < 0 ? index + wrap : index);
}

/// Whether all `indices` are from 0 to below `extent`, as they usually are. The loop has no branch.
inline bool are_from_front(std::span<const Index> indices, Index extent) {
    Index signs = 0;
    for (const Index index : indices)
        signs |= index | static_cast<Index>(static_cast<std::uint64_t>(extent - 1) -
                                            static_cast<std::uint64_t>(index));
    return signs >= 0;
}

/// Throws `IndexError` for `index`, which is unsigned if `type` says so.
[[noreturn]] void fail_index(const char* operation, Index index, ElementType type, Index axis, Index extent);

}  // namespace weft::detail
