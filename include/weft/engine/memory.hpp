// The memory of tensors, and what Weft keeps for reuse.
#pragma once

#include <cstdint>
#include <memory>
#include <weft/core/index.hpp>

namespace weft {

/// Returns all the buffers and plans that Weft keeps for reuse to the system.
WEFT_EXPORT void release_memory();

namespace detail {

/// Where elements live.
enum class Place : std::uint8_t {
    either,  // generated, or the library's own few on the host, which follow the other operands
    host,
    device,
};

/// Uninitialised, cache-line aligned memory. Throws `ShapeError` if the size in bytes overflows.
WEFT_EXPORT std::shared_ptr<void> allocate(Index count, std::size_t element_size);

/// As `allocate`, with every byte zero.
WEFT_EXPORT std::shared_ptr<void> allocate_zeros(Index count, std::size_t element_size);

/// As `allocate`, on the GPU. Throws `DeviceError` if there is none, or if it is full.
WEFT_EXPORT std::shared_ptr<void> allocate_on_device(Index count, std::size_t element_size,
                                                     bool zeros = false);

inline std::shared_ptr<void> allocate_in(Place place, Index count, std::size_t element_size) {
    return place == Place::device ? allocate_on_device(count, element_size) : allocate(count, element_size);
}

/// If CUDA fails, the next call that waits for the GPU throws.
WEFT_EXPORT void copy_on_device(void* to, const void* from, Index bytes) noexcept;

/// Throws `ValueError` for a null pointer to elements, or strides that reach beyond any memory.
WEFT_EXPORT void check_borrowed(const void* data, std::size_t element_size, const PerAxis& extents,
                                const PerAxis& strides);

[[noreturn]] WEFT_EXPORT void fail_moved_from();
[[noreturn]] WEFT_EXPORT void fail_device_access();
[[noreturn]] WEFT_EXPORT void fail_element_index(const PerAxis& indices, const PerAxis& extents);

}  // namespace detail
}  // namespace weft
