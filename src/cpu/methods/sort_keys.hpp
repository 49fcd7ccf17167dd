// Sorts unsigned keys.
#pragma once

#include <cstdint>
#include <weft/core/index.hpp>

namespace weft::detail {

/// In place. `Key` is an unsigned integer.
template <class Key>
void sort_rising(Key* keys, Index count, Index threads);

}  // namespace weft::detail
