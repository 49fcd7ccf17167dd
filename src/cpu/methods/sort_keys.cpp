// Sorts unsigned keys, after a few splits that give each thread a part: narrow ones by counting their bytes,
// and wide ones by Highway's vectorised quicksort.
#include "cpu/methods/sort_keys.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>
#include <weft/engine/ranges.hpp>
#include <weft/functions/functions.hpp>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/sort_key.hpp"
#include "cpu/machine.hpp"
#include "cpu/threads.hpp"

namespace weft::detail {
namespace {

/// Fewer keys than this are sorted before another thread has woken.
constexpr Index least_shared_keys = 1 << 14;
/// The keys are split into at most this many parts, which is a power of two.
constexpr Index most_parts = 1 << 10;
/// The median of so many keys is within a few percent of that of all.
constexpr Index sample_size = 511;
/// Up to this many, finding the place of each key by counting the lesser ones is faster than Highway, whose
/// release 1.0.3 asks the system for a random seed at each call.
constexpr Index most_counted_keys = 32;
/// With vectors, that holds up to so many keys for each lane.
constexpr Index most_counted_per_lane = 24;
/// From this many bytes on, counting each value's occurrences is fastest.
constexpr Index least_histogram_keys = 64;

template <class Key>
bool counts_with_vectors(Index count) {
    const Index lanes = machine().vector_bytes / Index{sizeof(Key)};
    return sizeof(Key) >= sizeof(std::uint32_t) && lanes >= least_counting_lanes && count > 2 * lanes &&
           count <= std::min(most_counted_per_lane * lanes, counted_together);
}

/// Equal keys have one count of lesser ones, and follow each other from there.
template <class Key>
void sort_by_rank(Key* keys, Index count) {
    std::make_signed_t<Key> given[counted_together];
    Index lesser[counted_together];
    for (Index k = 0; k < count; ++k)
        given[k] = static_cast<std::make_signed_t<Key>>(keys[k] ^ top_bit_of<Key>);
    if (counts_with_vectors<Key>(count)) {
        std::fill(given + count, std::end(given), 0);
        kernels().count_lesser(sizeof(Key), given, count, given, count, lesser);
    } else {
        for (Index k = 0; k < count; ++k)
            lesser[k] = std::count_if(given, given + count, [&](auto other) { return other < given[k]; });
    }
    std::uint8_t placed[counted_together] = {};
    for (Index k = 0; k < count; ++k)
        keys[lesser[k] + placed[lesser[k]]++] = static_cast<Key>(given[k]) ^ top_bit_of<Key>;
}

/// By the low byte, and then by the high one. Highway takes several times as long for keys this narrow.
void sort_by_bytes(std::uint16_t* keys, Index count, std::uint16_t* between) {
    std::array<Index, 1 << 8> low{}, high{};
    for (Index k = 0; k < count; ++k) {
        ++low[keys[k] & 0xffU];
        ++high[keys[k] >> 8];
    }
    for (auto* const places : {&low, &high})
        std::exclusive_scan(places->begin(), places->end(), places->begin(), Index{});
    for (Index k = 0; k < count; ++k) between[low[keys[k] & 0xffU]++] = keys[k];
    for (Index k = 0; k < count; ++k) keys[high[between[k] >> 8]++] = between[k];
}

template <class Key>
void sort_here(Key* keys, Index count, Key* spare) {
    if (count <= most_counted_keys || counts_with_vectors<Key>(count)) return sort_by_rank(keys, count);
    if constexpr (sizeof(Key) == 1) {
        if (count < least_histogram_keys) return std::sort(keys, keys + count);
        Index occurrences[1 << 8] = {};
        for (Index k = 0; k < count; ++k) ++occurrences[keys[k]];
        for (Key value = 0; const Index times : occurrences) keys = std::fill_n(keys, times, value++);
    } else if constexpr (needs_spare_keys(sizeof(Key))) {
        sort_by_bytes(keys, count, spare);
    } else {
        // Releases of Highway before 1.0.4 keep a buffer in it.
        thread_local const hwy::Sorter sorter;
        sorter(keys, static_cast<std::size_t>(count), hwy::SortAscending());
    }
}

/// Moves the keys under about the median to the front, with no branch, and returns how many they are.
template <class Key>
Index split_at_median(Key* keys, Index count) {
    Key sample[sample_size], spare[sample_size];
    for (Index k = 0; k < sample_size; ++k) sample[k] = keys[sampled_place(k, count)];
    sort_here(sample, sample_size, spare);
    const Key pivot = sample[sample_size / 2];
    Index lesser = 0;
    for (Index k = 0; k < count; ++k) {
        const Key key = std::exchange(keys[k], keys[lesser]);
        keys[lesser] = key;
        lesser += key < pivot ? 1 : 0;
    }
    return lesser;
}

}  // namespace

/// Steps of the golden ratio spread evenly, and fall in with no period of the data.
Index sampled_place(Index k, Index length) {
    const std::uint64_t fraction = static_cast<std::uint64_t>(k + 1) * fn::RandomBits::golden;
    return static_cast<Index>(WideInteger{fraction} * length >> 64);
}

template <class Key>
void sort_rising(Key* keys, Index count, Index threads, Key* spare) {
    if (count > most_counted_keys && std::is_sorted(keys, keys + count)) return;
    if (threads == 1 || count < 2 * least_shared_keys || sizeof(Key) == 1)
        return sort_here(keys, count, spare);
    const auto parts =
        static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(std::min(threads, most_parts))));
    Index cuts[most_parts + 1] = {};
    cuts[parts] = count;
    for (Index width = parts; width > 1; width /= 2) {
        for_each_task(parts / width, threads, [&](Index, Index part) {
            Index* const cut = cuts + part * width;
            const Index length = cut[width] - *cut;
            cut[width / 2] =
                *cut + (length < 2 * least_shared_keys ? 0 : split_at_median(keys + *cut, length));
        });
    }
    for_each_task(parts, threads, [&](Index, Index part) {
        sort_here(keys + cuts[part], cuts[part + 1] - cuts[part], spare ? spare + cuts[part] : nullptr);
    });
}

template void sort_rising(std::uint8_t*, Index, Index, std::uint8_t*);
template void sort_rising(std::uint16_t*, Index, Index, std::uint16_t*);
template void sort_rising(std::uint32_t*, Index, Index, std::uint32_t*);
template void sort_rising(std::uint64_t*, Index, Index, std::uint64_t*);

}  // namespace weft::detail
