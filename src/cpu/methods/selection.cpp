// Finds the keys of a few places in a line's order, by Floyd and Rivest's sampling.
//
// Two keys of a sorted sample enclose those places. One pass counts the keys under the first and keeps those
// between the two, and only they are sorted.
#include "cpu/methods/selection.hpp"

#include <cmath>
#include <cstring>

#include "core/axes.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/methods/sort_keys.hpp"
#include "cpu/threads.hpp"

namespace weft::detail {
namespace {

constexpr Index shortest_sampled = 128;
/// In standard deviations. About one line in four hundred then misses, and is sorted whole.
constexpr double margin = 3;
/// Of the line, the most that the sample and the enclosed keys may be together.
constexpr double most_sorted_part = 0.7;
/// So many keys are made at once, in the L1 cache.
constexpr Index keys_in_piece = 512;
/// Threads share a long line in at most so many parts, of at least so many keys.
constexpr Index most_parts = 64;
constexpr Index least_part = 1 << 14;

template <class Key>
struct Tally {
    Index under, kept;
    Key greatest;
};

template <class Key>
Tally<Key> keep_between(Key low, Key high, ElementType type, const std::byte* values, Index count,
                        Key* kept) {
    Tally<Key> tally{};
    Key piece[keys_in_piece];
    for (Index done = 0; done < count; done += keys_in_piece) {
        const Index length = std::min(keys_in_piece, count - done);
        kernels().sort_keys(type, values + done * Index{sizeof(Key)}, piece, length, 0);
#pragma GCC unroll 4
        for (Index k = 0; k < length; ++k) {
            const Key key = piece[k];
            kept[tally.kept] = key;
            tally.kept += key - low <= high - low ? 1 : 0;
            tally.under += key < low ? 1 : 0;
            tally.greatest = std::max(tally.greatest, key);
        }
    }
    return tally;
}

}  // namespace

// With this size, the sample and what it encloses are about the least in all.
Sample::Sample(Index length, Index first, Index last)
    : size(static_cast<Index>(std::cbrt(as_double(length) * as_double(length)))), length_(length) {
    const auto expected = [&](Index place, double deviations) {
        const double part = (as_double(place) + 0.5) / as_double(length), mean = part * as_double(size);
        return static_cast<Index>(mean + deviations * std::sqrt(mean * (1 - part)));
    };
    below = expected(first, -margin) - 1;
    above = expected(last, margin) + 1;
}

bool Sample::pays() const {
    return length_ >= shortest_sampled &&
           as_double(size) / as_double(length_) + as_double(above - below) / as_double(size) <
               most_sorted_part;
}

template <class Key>
bool select_keys(ElementType type, const std::byte* values, Key* keys, Index length, Index first, Index last,
                 Index threads) {
    constexpr Index size = sizeof(Key);
    const Sample sample(length, first, last);
    if (!sample.pays()) return false;
    Key* const drawn = keys + sample.size;
    for (Index k = 0; k < sample.size; ++k)
        std::memcpy(drawn + k, values + sampled_place(k, length) * size, size);
    kernels().sort_keys(type, drawn, keys, sample.size, 0);
    sort_rising(keys, sample.size, 1);
    const Key low = sample.below < 0 ? 0 : keys[sample.below];
    const Key high = sample.above < sample.size ? keys[sample.above] : std::numeric_limits<Key>::max();

    const Index part_length =
        ceil_div(length, std::clamp<Index>(length / least_part, 1, std::min(threads, most_parts)));
    const Index parts = ceil_div(length, part_length);
    Tally<Key> all{};
    Tally<Key> tallies[most_parts];
    for_each_task(parts, threads, [&](Index, Index part) {
        const Index start = part * part_length;
        tallies[part] = keep_between(low, high, type, values + start * size,
                                     std::min(part_length, length - start), keys + start);
    });
    for (Index part = 0; part < parts; ++part) {
        const auto [under, kept, greatest] = tallies[part];
        std::memmove(keys + all.kept, keys + part * part_length, static_cast<std::size_t>(kept * size));
        all = {all.under + under, all.kept + kept, std::max(all.greatest, greatest)};
    }
    if (first < all.under || last >= all.under + all.kept) return false;
    sort_rising(keys, all.kept, threads);
    std::memmove(keys + first, keys + first - all.under, static_cast<std::size_t>((last - first + 1) * size));
    keys[length - 1] = all.greatest;
    return true;
}

template bool select_keys(ElementType, const std::byte*, std::uint32_t*, Index, Index, Index, Index);
template bool select_keys(ElementType, const std::byte*, std::uint64_t*, Index, Index, Index, Index);

}  // namespace weft::detail
