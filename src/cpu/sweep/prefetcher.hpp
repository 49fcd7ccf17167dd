// Fetches a strided box into the L2 cache, a few lines at a time.
#pragma once

#include "cpu/sweep/sweep.hpp"

namespace weft::detail {

class Prefetcher {
public:
    Prefetcher() = default;

    /// `strides` are in bytes.
    Prefetcher(Index address, const PerAxis& extents, const Index* strides, Index size)
        : run_(address), run_bytes_(size) {
        Index runs = 1;
        for (const Index axis : axes_by(extents, strides)) {
            const Index stride = std::abs(strides[axis]);
            if (strides[axis] < 0) run_ -= stride * (extents[axis] - 1);
            if (stride <= std::max(run_bytes_, cache_line)) {
                run_bytes_ += stride * (extents[axis] - 1);
                continue;
            }
            extents_.push_back(extents[axis]);
            strides_.push_back(stride);
            index_.push_back(0);
            runs *= extents[axis];
        }
        line_ = run_ & -cache_line;
        lines_ = runs * ceil_div(run_ - line_ + run_bytes_, cache_line);
    }

    /// Fetches the next `share` of the box.
    void fetch(double share) {
        auto count = static_cast<Index>(share * as_double(lines_)) + 1;
        while (count > 0 && lines_ > 0) {
            const Index end = std::min(run_ + run_bytes_, line_ + count * cache_line);
            for (; line_ < end; line_ += cache_line, --count) __builtin_prefetch(pointer_to(line_), 0, 2);
            if (line_ >= run_ + run_bytes_) next_run();
        }
    }

private:
    void next_run() {
        Index axis = 0;
        for (; axis < index_.size() && ++index_[axis] == extents_[axis]; ++axis) {
            run_ -= strides_[axis] * (extents_[axis] - 1);
            index_[axis] = 0;
        }
        if (axis == index_.size()) lines_ = 0;
        if (lines_ > 0) run_ += strides_[axis];
        line_ = run_ & -cache_line;
    }

    PerAxis extents_, strides_, index_;  // of the runs, innermost first
    Index run_ = 0;
    Index run_bytes_ = 0;
    Index line_ = 0;
    Index lines_ = 0;
};

/// The next block of `track`, or nothing if there is no other.
inline Prefetcher next_block_of(const Sweep& sweep, const Track& track) {
    Index address = track.address;
    PerAxis lengths;
    bool found = false;
    for (Index axis = 0; axis < sweep.rank; ++axis) {
        const bool steps = !found && sweep.index[axis] + sweep.chunks[axis] < sweep.extents[axis];
        const Index next = found ? sweep.index[axis] : steps ? sweep.index[axis] + sweep.chunks[axis] : 0;
        address += (next - sweep.index[axis]) * track.byte_strides[axis];
        lengths.push_back(std::min(sweep.chunks[axis], sweep.extents[axis] - next));
        found = found || steps;
    }
    if (!found || address == track.address) return {};
    return {address, lengths, track.byte_strides, track.size};
}

}  // namespace weft::detail
