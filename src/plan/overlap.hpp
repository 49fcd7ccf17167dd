// Whether strided arrays share any memory.
#pragma once

#include "core/axes.hpp"

namespace weft::detail {

/// The bytes that an array in memory covers. It has only the axes that move.
struct Footprint {
    Index first = 0;  // the lowest address, and the one after the highest; equal if it is empty
    Index end = 0;
    Index size = 0;
    PerAxis extents;
    PerAxis strides;  // in bytes, and positive
};

/// Empty unless `source` is memory.
Footprint footprint_of(const Source& source, const PerAxis& extents, const PerAxis& strides);
inline Footprint footprint_of(const Operand& array) {
    return footprint_of(array.source, array.extents, array.strides);
}

/// Exact, unless the strides are so odd that deciding would take long. Then it is true.
bool may_overlap(const Footprint& a, const Footprint& b);

/// Throws `ValueError` if two indices of `destination` may reach one element.
void check_writable(const Operand& destination);

}  // namespace weft::detail
