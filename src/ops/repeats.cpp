// Finds out that no index comes so often that its sum needs care.
#include "ops/repeats.hpp"

#include <algorithm>
#include <bit>
#include <weft/engine/block.hpp>
#include <weft/functions/about.hpp>

#include "ops/index_rules.hpp"

namespace weft::detail {

Index bucket_count(Index count, Index extent) {
    constexpr Index indices_per_bucket = 16;
    return static_cast<Index>(
        std::bit_ceil(static_cast<std::size_t>(std::min(extent, count / indices_per_bucket))));
}

bool are_spread_out(const std::byte* indices, Index step, Index count, Index extent, std::uint8_t* buckets) {
    static_assert(longest_run < std::numeric_limits<std::uint8_t>::max());
    const auto mask = static_cast<std::uint64_t>(bucket_count(count, extent) - 1);
    if (static_cast<std::uint64_t>((count - 1) / longest_run) > mask) return count == 0;
    std::fill_n(buckets, mask + 1, 0);
#pragma GCC unroll 4
    for (Index k = 0; k < count; ++k) {
        auto entry = read<std::uint64_t>(indices + k * step);
        if (entry >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
            entry = from_front(static_cast<Index>(entry), extent);
            if (entry >= static_cast<std::uint64_t>(extent)) return false;
        }
        if (++buckets[entry & mask] > longest_run) return false;
    }
    return true;
}

}  // namespace weft::detail
