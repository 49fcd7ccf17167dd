// Storage for tensors, and the check on memory that a view borrows.
#include <sys/mman.h>

#include <weft/arrays/view.hpp>

#include "core/axes.hpp"

namespace weft::detail {
namespace {

constexpr Index huge_page = Index{2} << 20;

std::shared_ptr<void> obtain(Index count, std::size_t element_size, bool zeros) {
    Index bytes = 0;
    const bool overflows = __builtin_mul_overflow(count, element_size, &bytes);
    // malloc would put arrays of whole pages one line further into their pages each. A load from one then
    // seems to depend on the last store to the next, and waits for it.
    const Index alignment = bytes >= 4096 ? 8 * cache_line : cache_line;
    if (overflows || __builtin_add_overflow(bytes, alignment, &bytes)) {
        fail<ShapeError>(count, " elements of ", element_size, " bytes are more than any memory holds");
    }
    // calloc leaves fresh pages untouched, which no aligned allocation does.
    const auto length = static_cast<std::size_t>(bytes);
    void* const block = zeros ? std::calloc(length, 1) : std::malloc(length);
    if (!block) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (bytes >= 2 * huge_page) {
        const Index first = round_up(address_of(block), huge_page);
        const Index last = (address_of(block) + bytes) / huge_page * huge_page;
        madvise(pointer_to(first), static_cast<std::size_t>(last - first), MADV_HUGEPAGE);
    }
#endif
    return {pointer_to<void>(round_up(address_of(block), alignment)), [block](void*) { std::free(block); }};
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
        span += std::abs(real(strides[axis])) * real(std::max<Index>(extents[axis] - 1, 1));
    }
    if (span * static_cast<double>(element_size) >= address_space) {
        fail<ValueError>("view: shape ", extents, " with strides ", strides, " reaches beyond any memory");
    }
}

}  // namespace weft::detail
