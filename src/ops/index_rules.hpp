// What an index in an array of indices means.
#pragma once

#include <weft/core/element.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

/// `index` counted from the front; not below the extent, as an unsigned number, if it is out of range.
/// `wrap` is the extent if negative indices count from the end, and otherwise 0.
inline std::uint64_t from_front(Index index, Index wrap) {
    return static_cast<std::uint64_t>(index < 0 ? index + wrap : index);
}

/// Throws `IndexError` for `index`, which is unsigned if `type` says so.
[[noreturn]] void fail_index(const char* operation, Index index, ElementType type, Index axis, Index extent);

}  // namespace weft::detail
