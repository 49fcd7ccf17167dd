// How gathers and scatters fetch what later indices name, where their table outgrows the L2 cache.
#pragma once

#include "core/axes.hpp"

namespace weft::detail {

/// How many indices further on, if each names a row or one element. It takes that to keep memory busy.
inline constexpr Index rows_ahead = 24;
inline constexpr Index elements_ahead = 128;

/// Only to be fetched, since `index` is not checked. One that is negative or bad fetches in vain.
inline const std::byte* entry_at(Index table, Index index, Index pitch) {
    const auto offset = static_cast<std::uint64_t>(index) * static_cast<std::uint64_t>(pitch);
    return pointer_to(static_cast<Index>(static_cast<std::uint64_t>(table) + offset));
}

}  // namespace weft::detail
