// Finds the keys of a few places in a line's order, and sorts little else.
#pragma once

#include <weft/core/element.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

/// Some elements of a line, of which two very likely enclose the places from `first` to `last` of its order.
class Sample {
public:
    Sample(Index length, Index first, Index last);

    /// Whether it and what it encloses are much less to sort than the line.
    bool pays() const;

    Index size;
    Index below, above;  // the places of those two in its own order, which may lie beyond its ends

private:
    Index length_;
};

/// Gives `keys`, which has room for all the `values`, the keys of their places from `first` to `last` and of
/// their last place. False if the sample does not pay, or misses. `Key` has 32 or 64 bits.
template <class Key>
bool select_keys(ElementType type, const std::byte* values, Key* keys, Index length, Index first, Index last,
                 Index threads);

}  // namespace weft::detail
