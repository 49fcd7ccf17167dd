// Whether strided arrays share any memory.
#pragma once

#include <vector>

#include "core/axes.hpp"

namespace weft::detail {

/// The lowest address of an array, and the one after its highest. They are equal if it is empty.
struct Interval {
    Index first = 0;
    Index end = 0;

    bool meets(const Interval& other) const {
        return std::max(first, other.first) < std::min(end, other.end);
    }
};

/// Empty unless `source` is memory.
inline Interval interval_of(const Source& source, std::span<const Index> extents, const Index* strides) {
    if (source.kind != Source::Kind::memory) return {};
    Interval result{first_address(source), first_address(source) + source.size};
    for (const Index extent : extents) {
        const Index stride = *strides++ * source.size;
        if (extent == 0 && stride != 0) return {};
        (stride < 0 ? result.first : result.end) += stride * (extent - 1);
    }
    return result;
}

/// The bytes that an array in memory covers. It has only the axes that move.
struct Footprint : Interval {
    Index size = 0;
    PerAxis extents;
    PerAxis byte_strides;  // positive
};

Footprint footprint_of(const Source& source, std::span<const Index> extents, const Index* strides);
inline Footprint footprint_of(const Operand& array) {
    return footprint_of(array.source, array.extents, array.strides.begin());
}

/// Exact, unless the strides are so odd that deciding would take long. Then it is true.
bool may_overlap(const Footprint& a, const Footprint& b);

/// Whether each axis steps over all of those with smaller strides. If so, no element is reached twice.
inline bool is_nested(std::span<const Index> extents, const Index* strides) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const Index stride = std::abs(strides[axis]);
        Index span = 1;
        for (std::size_t other = 0; other < extents.size(); ++other) {
            const Index step = std::abs(strides[other]);
            if (other != axis && step <= stride) span += step * (extents[other] - 1);
        }
        if (extents[axis] > 1 && stride < span) return false;
    }
    return true;
}

/// Whether two indices of an array in memory may reach one element.
bool overlaps_itself(const Source& source, std::span<const Index> extents, const Index* strides);

/// Throws `ValueError` if they may.
void check_writable(const Source& source, std::span<const Index> extents, const Index* strides);
inline void check_writable(const Operand& destination) {
    check_writable(destination.source, destination.extents, destination.strides.begin());
}

/// Finds which of many intervals meet another, without looking at them all.
class IntervalIndex {
public:
    /// Takes `interval(k)` for each `k` below `count`.
    template <class IntervalOf>
    void assign(std::size_t count, const IntervalOf& interval) {
        entries_.clear();
        for (std::size_t k = 0; k < count; ++k) entries_.push_back({interval(k), k, 0});
        std::ranges::sort(entries_, {}, [](const Entry& entry) { return entry.interval.first; });
        Index highest = std::numeric_limits<Index>::min();
        for (Entry& entry : entries_) entry.highest_end = highest = std::max(highest, entry.interval.end);
    }

    /// Calls `visit(k)` for each that meets `interval`.
    template <class Visit>
    void for_each_meeting(const Interval& interval, const Visit& visit) const {
        auto entry = std::ranges::upper_bound(entries_, interval.first, {}, &Entry::highest_end);
        for (; entry != entries_.end() && entry->interval.first < interval.end; ++entry) {
            if (entry->interval.meets(interval)) visit(entry->number);
        }
    }

private:
    struct Entry {
        Interval interval;
        std::size_t number;
        Index highest_end;  // of this and the earlier ones
    };

    std::vector<Entry> entries_;  // by rising address
};

}  // namespace weft::detail
