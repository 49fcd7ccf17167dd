// Goes through the indices of a scatter before anything is written, on several threads.
#include "run/index_checks.hpp"

#include <atomic>

#include "cpu/threads.hpp"
#include "ops/builders.hpp"
#include "ops/index_rules.hpp"
#include "ops/repeats.hpp"

namespace weft::detail {
namespace {

/// A thread is worth waking for so many indices.
constexpr Index least_shared_indices = 1 << 17;
/// Each part has buckets of its own, which one thread adds up.
constexpr Index most_counted_parts = 8;

/// The threads among which a pass over the dense `indices` is shared.
Index threads_over(const Operand& indices) {
    const Index worthwhile = indices.extents.product() / least_shared_indices;
    return worthwhile > 1 ? std::min(worthwhile, available_threads()) : 1;
}

std::span<const Index> part_of(const Operand& indices, Index part, Index parts) {
    const Index count = indices.extents.product(), length = ceil_div(count, parts);
    const Index* const all = pointer_to<Index>(first_address(indices.source));
    return {all + std::min(part * length, count), all + std::min((part + 1) * length, count)};
}

/// Adds `more` to the `counts`, and says whether all stay within `longest_run`.
bool add_counts(std::span<std::uint8_t> counts, std::span<const std::uint8_t> more) {
    std::uint8_t excesses = 0;
    for (std::size_t k = 0; k < counts.size(); ++k) {
        excesses |= static_cast<std::uint8_t>(more[k] > static_cast<std::uint8_t>(longest_run - counts[k]));
        counts[k] += more[k];
    }
    return excesses == 0;
}

}  // namespace

void check_indices(const char* name, const Operand& indices, Index axis, Index extent) {
    const ElementType type = indices.source.type;
    const Index parts = threads_over(indices);
    for_each_task(parts, parts, [&](Index, Index part) {
        const std::span list = part_of(indices, part, parts);
        if (are_from_front(list, extent)) return;
        for (const Index index : list) {
            if (from_front(index, type == ElementType::uint64 ? 0 : extent) >=
                static_cast<std::uint64_t>(extent)) {
                fail_index(name, index, type, axis, extent);
            }
        }
    });
}

bool are_spread_out(const Operand& indices, Index extent) {
    const Index parts = std::min(threads_over(indices), most_counted_parts);
    const Index buckets = bucket_count(indices.extents.product(), extent);
    const Operand counts = new_array(ElementType::uint8, {parts, buckets});
    const auto counts_of = [&](Index part) {
        return std::span(pointer_to<std::uint8_t>(first_address(counts.source) + part * buckets),
                         static_cast<std::size_t>(buckets));
    };
    std::atomic<bool> are_few = true;
    for_each_task(parts, parts, [&](Index, Index part) {
        const std::span list = part_of(indices, part, parts);
        if (!count_if_spread_out({std::as_bytes(list).data(), sizeof(Index), std::ssize(list)}, extent,
                                 counts_of(part)))
            are_few = false;
    });
    for (Index part = 1; part < parts && are_few; ++part) are_few = add_counts(counts_of(0), counts_of(part));
    return are_few;
}

}  // namespace weft::detail
