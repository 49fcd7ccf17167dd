// A list of one index for each axis that is small enough to keep.
#pragma once

#include <boost/container/small_vector.hpp>

#include "core/axes.hpp"

namespace weft::detail {

/// `PerAxis` has room for the most axes there can be, which suits the stack. This has room for the usual.
class AxisList {
public:
    AxisList() = default;
    AxisList(const PerAxis& values) { assign(values); }
    // There are no moves: g++ 12 takes the copy inside Boost's for an overrun, and few lists are on the heap.
    AxisList(const AxisList& other) { assign(other); }
    AxisList& operator=(const AxisList& other) {
        if (this != &other) assign(other);
        return *this;
    }
    ~AxisList() = default;

    void assign(std::span<const Index> values) {
        resize(std::ssize(values));
        for (Index* next = begin(); const Index value : values) {
            *next++ = value;
            asm("");  // for the usual ranks a call to memcpy costs more than the copy
        }
    }

    /// Leaves new entries unwritten.
    void resize(Index count) {
        values_.resize(static_cast<std::size_t>(count), boost::container::default_init);
    }

    operator PerAxis() const { return part(0, size()); }
    PerAxis part(Index first, Index last) const {
        return PerAxis(std::span(begin() + first, begin() + last));
    }
    PerAxis pick(const PerAxis& axes) const { return part(0, size()).pick(axes); }

    Index size() const { return static_cast<Index>(values_.size()); }
    Index& operator[](Index axis) { return begin()[axis]; }
    Index operator[](Index axis) const { return begin()[axis]; }
    Index* begin() { return values_.data(); }
    Index* end() { return begin() + size(); }
    const Index* begin() const { return values_.data(); }
    const Index* end() const { return begin() + size(); }
    Index back() const { return values_.back(); }
    bool contains(Index wanted) const { return std::find(begin(), end(), wanted) != end(); }
    bool operator==(const AxisList&) const = default;

private:
    static constexpr std::size_t usual_axes = 5;

    boost::container::small_vector<Index, usual_axes> values_;
};

}  // namespace weft::detail
