// What evaluation allocates, what it gives back, and what happens when there is no more.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

/// Lets the address space grow by only so much while it lives.
class MemoryCap {
public:
    explicit MemoryCap(rlim_t spare_bytes) {
        rlim_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages;
        REQUIRE(getrlimit(RLIMIT_AS, &previous_) == 0);
        const rlimit cap{pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + spare_bytes,
                         previous_.rlim_max};
        REQUIRE(setrlimit(RLIMIT_AS, &cap) == 0);
    }
    MemoryCap(const MemoryCap&) = delete;
    MemoryCap& operator=(const MemoryCap&) = delete;
    ~MemoryCap() { setrlimit(RLIMIT_AS, &previous_); }

private:
    rlimit previous_{};
};

std::size_t bytes_in_use() {
    release_memory();
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/// Has eight threads evaluate three expressions in each round, and returns how many rounds went wrong.
int evaluate_on_eight_threads(int rounds) {
    const Array<float, 2> x{{1, 2}, {3, 4}};
    std::atomic<int> wrong = 0;
    std::array<std::thread, 8> threads;
    for (std::thread& thread : threads) {
        thread = std::thread([&] {
            for (int round = 0; round < rounds; ++round) {
                auto y = eval(x + x);
                y += transpose(y);
                wrong += item(sum(matmul(x, y))) == 212 ? 0 : 1;
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    return wrong;
}

}  // namespace

// A sanitizer's allocator stops the program when it fails, and mallinfo2 does not see it.

TEST_CASE("a failed allocation throws std::bad_alloc and leaves the destination as it was", "[large]") {
    constexpr Index n = 8192;
    Array<float, 2> small{{1, 2}};
    Array<float, 2> large(shape(n, n));
    large(0, 1) = 1;
    const MemoryCap cap(sizeof(float) * n * n / 4);
    CHECK_THROWS_AS(small = ones<float>(shape(n, n)), std::bad_alloc);
    CHECK_THROWS_AS(small = large, std::bad_alloc);
    CHECK(same(small, table({{1, 2}})));
    CHECK_THROWS_AS(large += transpose(large), std::bad_alloc);
    CHECK(large(0, 1) == 1);
    CHECK(large(1, 0) == 0);
}

TEST_CASE("a million evaluations from eight threads leak nothing", "[large]") {
    REQUIRE(evaluate_on_eight_threads(100) == 0);
    const std::size_t before = bytes_in_use();
    REQUIRE(evaluate_on_eight_threads(42'000) == 0);
    // Far less than a byte for each evaluation, which leaves room for the allocator's own caches.
    CHECK(bytes_in_use() < before + 100'000);
}

TEST_CASE("evaluations from eight threads share their operands safely") {
    CHECK(evaluate_on_eight_threads(200) == 0);
}

TEST_CASE("without a GPU, asking for one is a clear error") {
    const Array<float, 1> x{1, 2};
    if (device_count() == 0) CHECK_THROWS_WITH(to_device(x), ContainsSubstring("there is no GPU"));
    synchronize();
    CHECK_FALSE(on_device(x));
    CHECK(array_equal(to_host(x + 1), x + 1));
}
