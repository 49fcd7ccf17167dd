// The random choices of the property tests.
#include "support/draw.hpp"

#include <algorithm>
#include <numeric>

namespace support {

using oracle::Index;
using oracle::Indices;

Index Draw::between(Index lowest, Index highest) {
    // Knuth's 64-bit linear congruential generator, whose high bits are the good ones.
    for (int step = 0; step < 2; ++step) state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return lowest + static_cast<Index>(state_ >> 24) % (highest - lowest + 1);
}

Index Draw::one_of(const Indices& choices) {
    return choices.at(static_cast<std::size_t>(between(0, std::ssize(choices) - 1)));
}

Indices Draw::extents(Index rank, Index most_elements, Index least) {
    const Indices awkward{1,  1,  2,  2,  3,  3,   4,   5,   7,   8,   9,    13,   16,    17,
                          31, 33, 64, 65, 97, 129, 257, 263, 513, 769, 1031, 4099, 16411, 65537};
    const Index floor = one_in(3) ? most_elements / 8 : 0;
    Indices result(static_cast<std::size_t>(rank));
    // Gives up on a large array where the awkward extents cannot make one.
    for (int tries = 0;; ++tries) {
        double size = 1;
        for (Index& extent : result) {
            extent = std::max(one_of(awkward), least);
            size *= static_cast<double>(extent);
        }
        if (size <= static_cast<double>(most_elements) && (size >= static_cast<double>(floor) || tries > 500))
            break;
    }
    if (least == 0 && rank > 0 && one_in(12)) result[static_cast<std::size_t>(between(0, rank - 1))] = 0;
    return result;
}

Indices Draw::thinned(Indices extents) {
    for (Index& extent : extents) extent = one_in(3) ? 1 : extent;
    return extents;
}

Indices Draw::permutation(Index count) {
    Indices order(static_cast<std::size_t>(count));
    std::iota(order.begin(), order.end(), 0);
    for (Index last = count - 1; last > 0; --last)
        std::iter_swap(order.begin() + last, order.begin() + between(0, last));
    return order;
}

oracle::Plain Draw::integers(const Indices& extents, Index lowest, Index highest) {
    return oracle::tabulate(extents,
                            [&](const Indices&) { return static_cast<double>(between(lowest, highest)); });
}

oracle::Plain Draw::fractions(const Indices& extents) {
    constexpr Index steps = Index{1} << 23;
    return oracle::map(integers(extents, -steps, steps - 1), [](double whole) { return whole / steps; });
}

Placement Draw::placement(const Indices& extents) {
    Indices order = permutation(std::ssize(extents));
    const bool tidy = one_in(2);
    if (!one_in(3)) std::ranges::sort(order, std::greater{});
    Placement result{Indices(extents.size())};
    for (const Index next : order) {
        const auto axis = static_cast<std::size_t>(next);
        const Index stride = result.size * (!tidy && one_in(4) ? 2 : 1);
        const bool backwards = !tidy && one_in(4) && extents[axis] > 0;
        result.strides[axis] = backwards ? -stride : stride;
        result.offset += backwards ? stride * (extents[axis] - 1) : 0;
        result.size = stride * std::max<Index>(extents[axis], 1) + (tidy ? 0 : between(0, 1));
    }
    const Index misalignment = between(0, 3);
    result.offset += misalignment;
    result.size += misalignment;
    return result;
}

}  // namespace support
