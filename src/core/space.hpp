// Places buffers in one block of memory, so that those whose lives do not overlap share it.
#pragma once

#include <new>
#include <vector>

#include "core/axes.hpp"

namespace weft::detail {

class Space {
public:
    struct Part {
        Index offset = 0;
        Index bytes = 0;
    };

    Part take(Index bytes) {
        bytes = round_up(bytes, cache_line);
        auto best = free_.end();
        for (auto part = free_.begin(); part != free_.end(); ++part) {
            if (part->bytes >= bytes && (best == free_.end() || part->bytes < best->bytes)) best = part;
        }
        if (best == free_.end() || best->bytes > 4 * bytes) return {take_new(bytes), bytes};
        const Part part = std::exchange(*best, free_.back());
        free_.pop_back();
        return part;
    }
    Index take_new(Index bytes) {
        const Index offset = size_;
        if (__builtin_add_overflow(size_, round_up(bytes, cache_line), &size_)) throw std::bad_alloc();
        return offset;
    }
    void give_back(Part part) {
        constexpr std::size_t most_free_parts = 64;  // bounds the time of a search
        if (free_.size() < most_free_parts) free_.push_back(part);
    }
    Index size() const { return size_; }

private:
    std::vector<Part> free_;
    Index size_ = 0;
};

}  // namespace weft::detail
