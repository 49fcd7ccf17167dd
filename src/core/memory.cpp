// Storage for tensors, and the check on memory that a view borrows.
#include <weft/core/errors.hpp>
#include <weft/engine/memory.hpp>

#include "core/axes.hpp"
#include "core/buffer_pool.hpp"
#include "core/embedded_count.hpp"

namespace weft::detail {
namespace {

constexpr Index page_bytes = 4096;
/// malloc would put arrays of whole pages one line further into their pages each. A load from one then
/// seems to depend on the last store to the next, and waits for it.
constexpr Index large_alignment = 8 * cache_line;

/// What comes before the elements in a buffer.
struct Header : EmbeddedCount<Header> {
    Buffer buffer;

    void release() noexcept { give_back(buffer); }
};

std::shared_ptr<void> obtain(Index count, std::size_t element_size, bool zeros) {
    Index bytes = 0;
    const bool overflows = __builtin_mul_overflow(count, element_size, &bytes);
    const Index alignment = bytes >= page_bytes ? large_alignment : cache_line;
    if (overflows || __builtin_add_overflow(bytes, Index{sizeof(Header)} + alignment, &bytes)) {
        fail<ShapeError>(count, " elements of ", element_size, " bytes are more than any memory holds");
    }
    const Buffer buffer = take_buffer(bytes, zeros);
    auto* const header = new (buffer.data) Header;
    header->buffer = buffer;
    return header->share(pointer_to<void>((address_of(header + 1) + alignment - 1) & -alignment));
}

}  // namespace

std::shared_ptr<void> allocate(Index count, std::size_t element_size) {
    return obtain(count, element_size, false);
}

std::shared_ptr<void> allocate_zeros(Index count, std::size_t element_size) {
    return obtain(count, element_size, true);
}

void check_borrowed(const void* data, std::size_t element_size, const PerAxis& extents,
                    const PerAxis& strides) {
    if (extents.contains(0)) return;
    if (!data) fail<ValueError>("view: the pointer to an array of shape ", extents, " is null");
    constexpr double address_space = 0x1p57;  // with five levels of page tables
    double span = 0;
    for (Index axis = 0; axis < extents.size(); ++axis) {
        span += std::abs(as_double(strides[axis])) * as_double(std::max<Index>(extents[axis] - 1, 1));
    }
    if (span * static_cast<double>(element_size) >= address_space) {
        fail<ValueError>("view: shape ", extents, " with strides ", strides, " reaches beyond any memory");
    }
}

}  // namespace weft::detail
