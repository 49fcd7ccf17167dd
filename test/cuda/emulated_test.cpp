// What only the emulator can see: streams, memory, and the number of kernels.
#include <cstdio>
#include <cstdlib>
#if __has_include(<dlpack/dlpack.h>)
#include <weft/interop/dlpack.hpp>
#endif

#include "cuda/both.hpp"
#include "cuda/emulator/emulator.hpp"

// The C library's table of a thread's keys looks lost if the check for leaks meets a worker as it ends.
extern "C" const char* __lsan_default_suppressions() { return "leak:pthread_setspecific"; }

using namespace weft;
using namespace support;

namespace {

using Log = std::vector<std::string>;

[[maybe_unused]] const bool skips = [] {
    constexpr int skipped = 77;  // to Meson
    if (emulator::has_nvrtc()) return false;
    std::puts("NVRTC is not installed");
    std::exit(skipped);
}();

}  // namespace

TEST_CASE("other shapes and scalars need no other kernels") {
    const auto run = [](Index rows, Index columns, float scale) {
        const auto x = mirrored(whole(1, rows, columns));
        static_cast<void>(eval(x * scale + slice(x, 0)));
    };
    run(8, 16, 2);
    const std::size_t compiled = emulator::compilations();
    for (Index rows = 2; rows < 40; rows += 5) run(rows, 4 * rows, static_cast<float>(rows));
    CHECK(emulator::compilations() == compiled);
}

TEST_CASE("a scope's stream is ordered with the thread's own, and memory is freed after both") {
    auto x = to_device(Array<float, 1>{1, 2, 3, 4});
    auto other = x;
    emulator::take_log();
    {
        const StreamScope scope(reinterpret_cast<void*>(7));
        x = x * 2;
        synchronize();
        CHECK(emulator::take_log() == Log{"follow 0 on 7", "launch on 7", "wait on 7"});
        other = Array<float, 1>();
        CHECK(emulator::take_log() == Log{"follow 0 on 99", "follow 7 on 99", "free on 99"});
    }
    x = x * 2;
    CHECK(emulator::take_log() == Log{"follow 7 on 0", "launch on 0"});
}

TEST_CASE("temporaries are freed, also after an error") {
    const auto x = mirrored(whole(1, 64, 64));
    const auto bad = to_device(Array<Index, 1>{64});
    const std::size_t before = emulator::bytes_in_use();
    Expr<float, 2> deep = x;
    for (int layer = 0; layer < 20; ++layer) deep = matmul(deep, x);
    CHECK(explain(deep).temporary_bytes == 19 * sizeof(float) * 64 * 64);
    CHECK_THROWS_AS(eval(take<0>(deep, bad)), IndexError);
    CHECK(emulator::bytes_in_use() == before);
}

#if __has_include(<dlpack/dlpack.h>)
TEST_CASE("DLPack passes a tensor on the GPU both ways with no copy") {
    const auto x = to_device(Array<float, 1>{1, 2, 3, 4});
    emulator::take_log();
    {
        DLManagedTensor* const managed = to_dlpack(x);
        CHECK(managed->dl_tensor.device.device_type == kDLCUDA);
        const auto back = from_dlpack<float, 1>(managed);
        back *= 2;
    }
    CHECK(emulator::take_log() == Log{"wait on 0", "launch on 0", "drain on 0"});
    CHECK(same(to_host(x), list({2, 4, 6, 8})));
}
#endif
