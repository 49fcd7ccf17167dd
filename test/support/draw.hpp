// Seeded random shapes, values and memory layouts, the same with every standard library.
#pragma once

#include <cstdint>

#include "support/oracle.hpp"

namespace support {

/// Where the elements of an array lie in a buffer of `size` elements.
struct Placement {
    oracle::Indices strides;
    oracle::Index offset = 0;
    oracle::Index size = 1;
};

class Draw {
    using Index = oracle::Index;
    using Indices = oracle::Indices;

public:
    explicit Draw(int seed) : state_(static_cast<std::uint64_t>(seed)) {}

    /// From `lowest` to `highest`, both included.
    Index between(Index lowest, Index highest);
    bool one_in(Index count) { return between(1, count) == 1; }
    Index one_of(const Indices& choices);

    /// Extents of at least `least` and at most `most_elements` together, mostly awkward: 0, 1, primes, and
    /// just past a vector or a tile.
    Indices extents(Index rank, Index most_elements, Index least = 0);
    /// `extents` with some of them replaced by 1.
    Indices thinned(Indices extents);
    Indices permutation(Index count);

    /// Whole numbers, whose sums and products are exact in any order.
    oracle::Plain integers(const Indices& extents, Index lowest = -4, Index highest = 4);
    /// Values of `float` in [-1, 1), whose sums depend on the order.
    oracle::Plain fractions(const Indices& extents);

    /// Row-major, or with the axes in any order, with gaps, and backwards.
    Placement placement(const Indices& extents);

private:
    std::uint64_t state_;
};

}  // namespace support
