// Finds the order of one line of keys, or its first places.
#include "cpu/methods/key_order.hpp"

#include <cmath>
#include <functional>
#include <numeric>

#include "core/axes.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/methods/selection.hpp"
#include "cpu/methods/sort_keys.hpp"

namespace weft::detail {
namespace {

/// To find a few winners, the least key of each run of elements is found first. With this many runs for each
/// winner, few keys but theirs are under the bound that those give.
constexpr Index runs_per_winner = 2;
constexpr Index shortest_run = 8;

/// Keys are counted if there are so many, and no fewer than the values that they span. With more values, the
/// places that they are written to would not stay in the caches.
constexpr Index shortest_counted = 128;
constexpr Index most_counted_values = 1 << 16;

/// Lists, rising, some indices among which are the `wanted` first, and returns how many.
template <class Key>
Index list_by_runs(const Key* keys, Index length, Index wanted, std::uint64_t* least,
                   std::uint64_t* indices) {
    const Index run = run_for_winners(length, wanted);
    const Index runs = ceil_div(length, run);
    kernels().least_keys(sizeof(Key), keys, length, run, least);
    std::uint64_t* const ranked = std::copy_n(least, runs, least + runs) - runs;
    sort_rising(ranked, runs, 1);
    const std::uint64_t bound = ranked[wanted - 1];
    Index count = 0;
    Index ties_left = wanted;
    for (Index first = 0; first < length; first += run, ++least) {
        if (*least > bound || (*least == bound && ties_left == 0)) continue;
        for (Index k = first, end = std::min(first + run, length); k < end; ++k) {
            if (keys[k] > bound || (keys[k] == bound && ties_left == 0)) [[likely]]
                continue;
            ties_left -= keys[k] == bound ? 1 : 0;
            indices[count++] = static_cast<std::uint64_t>(k);
        }
    }
    return count;
}

/// The same for many winners, whose bound comes from a sample. It may find too few.
template <class Key>
Index list_by_sample(const Key* keys, Index length, Index wanted, std::uint64_t* indices) {
    const Sample sample(length, 0, wanted - 1);
    if (!sample.pays() || sample.above >= sample.size) return 0;
    for (Index k = 0; k < sample.size; ++k) indices[k] = keys[sampled_place(k, length)];
    sort_rising(indices, sample.size, 1);
    const std::uint64_t bound = indices[sample.above];
    Index count = 0;
    for (Index k = 0; k < length; ++k) {
        indices[count] = static_cast<std::uint64_t>(k);
        count += keys[k] <= bound ? 1 : 0;
    }
    return count;
}

/// Sorts indices by their keys. An item is one number, with the key above the index, so equal keys keep their
/// order. Where both do not fit, the key gives up its low bits, and items that then tie are sorted again.
template <class Key>
struct IndexOrder {
    const Key* keys;
    int index_bits;
    Index threads;

    std::uint64_t index_in(std::uint64_t item) const { return item & ((std::uint64_t{1} << index_bits) - 1); }

    /// The indices of `items` must be rising. Only the `wanted` first are sure to end in their places.
    void sort(std::span<std::uint64_t> items, Index wanted) const {
        Key least = 0, most = std::numeric_limits<Key>::max();
        if (std::numeric_limits<Key>::digits + index_bits > 64) {
            std::swap(least, most);
            for (const std::uint64_t item : items) {
                least = std::min(least, keys[index_in(item)]);
                most = std::max(most, keys[index_in(item)]);
            }
            if (least == most) return;
        }
        const auto key_bits = static_cast<int>(std::bit_width(std::uint64_t{most} - least));
        const int dropped = std::max(key_bits + index_bits - 64, 0);
        for (std::uint64_t& item : items)
            item = (std::uint64_t{keys[index_in(item)]} - least) >> dropped << index_bits | index_in(item);
        sort_rising(items.data(), std::ssize(items), threads);
        if (dropped > 0) sort_ties(items, wanted);
    }

    void sort_ties(std::span<std::uint64_t> items, Index wanted) const {
        const auto tie = [bits = index_bits](std::uint64_t a, std::uint64_t b) {
            return (a ^ b) >> bits == 0;
        };
        auto first = std::adjacent_find(items.begin(), items.end(), tie);
        while (first != items.end() && first - items.begin() < wanted) {
            const auto last = std::find_if_not(first, items.end(), std::bind_front(tie, *first));
            sort({first, last}, wanted - (first - items.begin()));
            first = std::adjacent_find(last, items.end(), tie);
        }
    }
};

/// Finds the order of keys that lie close together, as labels do, by counting each value. False if they do
/// not. `counts` has room for `length`.
template <class Key>
bool order_by_counting(const Key* keys, Index length, Index wanted, std::uint64_t* counts, Index* order) {
    if (length < shortest_counted) return false;
    const auto most_values = static_cast<std::uint64_t>(std::min(length, most_counted_values));
    Key least = keys[0], most = keys[0];
    for (Index first = 0; first < length; first += shortest_counted) {
        for (const Key key : std::span(keys + first, keys + std::min(first + shortest_counted, length))) {
            least = std::min(least, key);
            most = std::max(most, key);
        }
        if (std::uint64_t{most} - least >= most_values) return false;
    }
    std::uint64_t* const end = std::fill_n(counts, std::uint64_t{most} - least + 1, 0);
    for (const Key key : std::span(keys, keys + length)) ++counts[key - least];
    std::exclusive_scan(counts, end, counts, std::uint64_t{0});
    for (Index k = 0; k < length; ++k) {
        if (const auto place = static_cast<Index>(counts[keys[k] - least]++); place < wanted)
            order[place] = k;
    }
    return true;
}

}  // namespace

Index run_for_winners(Index length, Index wanted) {
    // All of a winner's run may be candidates, as in a line that is in order, so long runs are cut.
    const auto balanced = static_cast<Index>(2 * std::sqrt(as_double(length / wanted)));
    const Index run = std::min(length / (runs_per_winner * wanted), round_up(balanced + 1, 2 * shortest_run));
    return run >= shortest_run ? run : 0;
}

template <class Key>
void find_order(std::span<const Key> keys, std::span<Index> order, std::uint64_t* items, std::uint64_t* least,
                Index threads) {
    const Index length = std::ssize(keys), wanted = std::ssize(order);
    Index count = 0;
    if (run_for_winners(length, wanted) > 0) {
        count = list_by_runs(keys.data(), length, wanted, least, items);
    } else {
        if (order_by_counting(keys.data(), length, wanted, items, order.data())) return;
        count = list_by_sample(keys.data(), length, wanted, items);
    }
    if (count < wanted) {
        count = length;
        std::iota(items, items + count, std::uint64_t{0});
    }
    const IndexOrder<Key> by_key{keys.data(), static_cast<int>(std::bit_width(keys.size() - 1)), threads};
    by_key.sort({items, items + count}, wanted);
    std::transform(items, items + wanted, order.begin(),
                   [by_key](std::uint64_t item) { return static_cast<Index>(by_key.index_in(item)); });
}

template void find_order(std::span<const std::uint8_t>, std::span<Index>, std::uint64_t*, std::uint64_t*,
                         Index);
template void find_order(std::span<const std::uint16_t>, std::span<Index>, std::uint64_t*, std::uint64_t*,
                         Index);
template void find_order(std::span<const std::uint32_t>, std::span<Index>, std::uint64_t*, std::uint64_t*,
                         Index);
template void find_order(std::span<const std::uint64_t>, std::span<Index>, std::uint64_t*, std::uint64_t*,
                         Index);

}  // namespace weft::detail
