// Keeps freed buffers for reuse, since fresh pages cost as much as several passes over them.
#pragma once

#include <weft/core/index.hpp>

namespace weft::detail {

struct Buffer {
    void* data;
    Index bytes;
};

/// One of at least `bytes`. Throws `std::bad_alloc` only after freeing all that are kept.
Buffer take_buffer(Index bytes, bool zeros);
void give_back(Buffer buffer) noexcept;
void free_kept_buffers() noexcept;

}  // namespace weft::detail
