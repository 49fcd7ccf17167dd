// Finds out that no index comes so often that its sum needs care.
#include "ops/repeats.hpp"

#include <algorithm>
#include <bit>
#include <weft/engine/block.hpp>
#include <weft/functions/about.hpp>

#include "core/axes.hpp"
#include "ops/index_rules.hpp"

namespace weft::detail {

Index bucket_count(Index count, Index extent) {
    constexpr Index indices_per_bucket = 16;
    return static_cast<Index>(
        std::bit_ceil(static_cast<std::size_t>(std::min(extent, count / indices_per_bucket))));
}

bool count_if_spread_out(IndexLine indices, Index extent, std::span<std::uint8_t> buckets) {
    static_assert(longest_run < std::numeric_limits<std::uint8_t>::max());
    if (ceil_div(indices.count, longest_run) > std::ssize(buckets)) return false;
    const std::uint64_t mask = buckets.size() - 1;
    std::ranges::fill(buckets, 0);
#pragma GCC unroll 4
    for (Index k = 0; k < indices.count; ++k) {
        __builtin_prefetch(pointer_to(address_of(indices.first) + (k + indices_ahead) * indices.step));
        auto entry = read<std::uint64_t>(indices.first + k * indices.step);
        if (entry >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
            entry = from_front(static_cast<Index>(entry), extent);
            if (entry >= static_cast<std::uint64_t>(extent)) return false;
        }
        if (++buckets[entry & mask] > longest_run) return false;
    }
    return true;
}

}  // namespace weft::detail
