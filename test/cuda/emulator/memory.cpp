// The emulated device's memory: one region, which the host may not touch.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "cuda/emulator/emulator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): they are there if the program has AddressSanitizer
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
// NOLINTEND(bugprone-reserved-identifier)

namespace emulator {
namespace {

constexpr std::size_t region_bytes = std::size_t{1} << 30;
constexpr std::size_t alignment = 256;
/// Of each allocation, so many bytes are NaN at first, for whoever reads before writing.
constexpr std::size_t most_spoiled_bytes = 1 << 18;

struct Region {
    char* first = static_cast<char*>(
        mmap(nullptr, region_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    std::map<std::size_t, std::size_t> allocations;  // sizes by offset
    std::size_t reached = 0;
};

Region& region() {
    static auto* const one = new Region;
    return *one;
}

std::size_t offset_of(Address address) {
    return static_cast<std::size_t>(address - reinterpret_cast<Address>(region().first));
}

/// Where the next allocation may start, after a gap.
std::size_t after(std::size_t end) { return (end / alignment + 2) * alignment; }

}  // namespace

OnDevice::OnDevice() { mprotect(region().first, region().reached, PROT_READ | PROT_WRITE); }
OnDevice::~OnDevice() { mprotect(region().first, region().reached, PROT_NONE); }

Address allocate(std::size_t bytes) {
    auto& [first, allocations, reached] = region();
    if (bytes > region_bytes) return 0;
    std::size_t offset = alignment;
    for (const auto& [start, size] : allocations) {
        if (after(offset + bytes) <= start) break;
        offset = after(start + size);
    }
    const std::size_t end = after(offset + bytes);
    if (end > region_bytes) return 0;
    if (__asan_poison_memory_region) {
        if (end > reached) __asan_poison_memory_region(first + reached, end - reached);
        __asan_unpoison_memory_region(first + offset, bytes);
    }
    reached = std::max(reached, end);
    allocations[offset] = bytes;
    const OnDevice on_device;
    std::memset(first + offset, 0xff, std::min(bytes, most_spoiled_bytes));
    return reinterpret_cast<Address>(first + offset);
}

bool release(Address address) {
    const auto allocation = region().allocations.extract(offset_of(address));
    if (allocation && __asan_poison_memory_region)
        __asan_poison_memory_region(region().first + allocation.key(), allocation.mapped());
    return !allocation.empty();
}

bool is_on_device(Address address, std::size_t bytes) {
    auto next = region().allocations.upper_bound(offset_of(address));
    if (next == region().allocations.begin()) return false;
    const auto [start, size] = *--next;
    return offset_of(address) - start <= size && bytes <= size - (offset_of(address) - start);
}

std::size_t bytes_in_use() {
    std::size_t bytes = 0;
    for (const auto& [start, size] : region().allocations) bytes += size;
    return bytes;
}

}  // namespace emulator
