// The memory of tensors, and what Weft keeps for reuse.
#pragma once

#include <memory>
#include <weft/core/index.hpp>

namespace weft {

/// Returns all the buffers and plans that Weft keeps for reuse to the system.
WEFT_EXPORT void release_memory();

namespace detail {

/// Uninitialised, cache-line aligned memory. Throws `ShapeError` if the size in bytes overflows.
WEFT_EXPORT std::shared_ptr<void> allocate(Index count, std::size_t element_size);

/// As `allocate`, with every byte zero.
WEFT_EXPORT std::shared_ptr<void> allocate_zeros(Index count, std::size_t element_size);

/// Throws `ValueError` for a null pointer to elements, or strides that reach beyond any memory.
WEFT_EXPORT void check_borrowed(const void* data, std::size_t element_size, const PerAxis& extents,
                                const PerAxis& strides);

[[noreturn]] WEFT_EXPORT void fail_moved_from();
[[noreturn]] WEFT_EXPORT void fail_element_index(const PerAxis& indices, const PerAxis& extents);

}  // namespace detail
}  // namespace weft
