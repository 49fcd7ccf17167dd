// Keeps freed buffers for reuse, since fresh pages cost as much as several passes over them.
#include "core/buffer_pool.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "core/axes.hpp"
#include "core/keeping.hpp"

// Weak, so that it also finds a program built with the sanitizer around a library built without.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();

namespace weft::detail {
namespace {

/// malloc reuses smaller ones well.
constexpr Index least_kept_bytes = 16 << 10;
constexpr Index most_kept_bytes = Index{256} << 20;
/// Bounds the time of a search.
constexpr Index most_kept_buffers = 512;
/// A buffer serves a request that wastes at most this part of it.
constexpr Index most_waste_divisor = 4;
constexpr Index huge_page = Index{2} << 20;

/// It has no destructor, since that of a static tensor may still give its buffer back.
class Pool {
public:
    /// The newest that fits, which is the likeliest to be in a cache.
    std::optional<Buffer> take(Index bytes) {
        const auto lock = lock_kept_things();
        for (Index k = count_; k-- > 0;) {
            const Index spare = buffers_[k].bytes - bytes;
            if (spare >= 0 && spare <= bytes / most_waste_divisor) return remove(k);
        }
        return std::nullopt;
    }

    void keep(Buffer buffer) {
        const auto lock = lock_kept_things();
        while (count_ == most_kept_buffers || bytes_ + buffer.bytes > most_kept_bytes)
            std::free(remove(0).data);
        buffers_[count_++] = buffer;
        bytes_ += buffer.bytes;
    }

    void clear() {
        const auto lock = lock_kept_things();
        while (count_ > 0) std::free(remove(count_ - 1).data);
    }

private:
    Buffer remove(Index k) {
        const Buffer buffer = buffers_[k];
        std::copy(buffers_ + k + 1, buffers_ + count_--, buffers_ + k);
        bytes_ -= buffer.bytes;
        return buffer;
    }

    Buffer buffers_[most_kept_buffers]{};  // the oldest first
    Index count_ = 0;
    Index bytes_ = 0;
};

constinit Pool pool;

/// Reuse would hide a read of freed memory from AddressSanitizer.
bool is_worth_keeping(Index bytes) {
    return bytes >= least_kept_bytes && bytes <= most_kept_bytes && __asan_init == nullptr;
}

void* from_system(Index bytes, bool zeros) {
    // calloc leaves fresh pages untouched, which no aligned allocation does.
    const auto length = static_cast<std::size_t>(bytes);
    void* const data = zeros ? std::calloc(length, 1) : std::malloc(length);
#ifdef MADV_HUGEPAGE
    if (data && bytes >= 2 * huge_page) {
        const Index first = round_up(address_of(data), huge_page);
        const Index last = (address_of(data) + bytes) / huge_page * huge_page;
        madvise(pointer_to(first), static_cast<std::size_t>(last - first), MADV_HUGEPAGE);
    }
#endif
    return data;
}

}  // namespace

Buffer take_buffer(Index bytes, bool zeros) {
    if (const auto kept = is_worth_keeping(bytes) ? pool.take(bytes) : std::nullopt) {
        if (zeros) std::memset(kept->data, 0, static_cast<std::size_t>(bytes));
        return *kept;
    }
    void* data = from_system(bytes, zeros);
    if (!data) {
        pool.clear();
        data = from_system(bytes, zeros);
    }
    if (!data) throw std::bad_alloc();
    return {data, bytes};
}

void give_back(Buffer buffer) noexcept {
    is_worth_keeping(buffer.bytes) ? pool.keep(buffer) : std::free(buffer.data);
}

void free_kept_buffers() noexcept { pool.clear(); }

}  // namespace weft::detail
