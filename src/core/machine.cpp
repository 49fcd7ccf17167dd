// Asks the processor, the C library and the environment what the engine may use.
#include "core/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <weft/core/errors.hpp>

namespace weft::detail {
namespace {

std::string_view setting(const char* name) {
    const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    return value ? value : "";
}

Isa supported_isa() {
#ifdef __x86_64__
    __builtin_cpu_init();
    // Every processor with AVX2 and FMA has F16C, which clang 16 cannot ask about.
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? Isa::avx512 : Isa::avx2;
#else
    return Isa::baseline;
#endif
}

Isa isa_cap() {
    const std::string_view wanted = setting("WEFT_ISA");
    for (const Isa isa : {Isa::avx512, Isa::avx2, Isa::baseline}) {
        if (wanted.empty() || wanted == name_of(isa)) return isa;
    }
    fail<ValueError>("WEFT_ISA is '", wanted, "', and not baseline, avx2 or avx512");
}

int thread_cap() {
    const std::string_view text = setting("WEFT_NUM_THREADS");
    if (text.empty()) return std::numeric_limits<int>::max();
    int cap = 0;
    if (std::from_chars(text.begin(), text.end(), cap).ptr != text.end() || cap < 1) {
        fail<ValueError>("WEFT_NUM_THREADS is '", text, "', and not a whole number from 1");
    }
    return cap;
}

}  // namespace

const char* name_of(Isa isa) {
    return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline";
}

Machine inspect_machine() {
    const Isa isa = std::min(supported_isa(), isa_cap());
    Machine result{isa, Index{16} << static_cast<int>(isa), 32 << 10, 512 << 10, 8 << 20, thread_cap()};
#ifdef _SC_LEVEL1_DCACHE_SIZE
    // glibc answers 0 where it does not know. A server's L3 is shared with many other cores.
    const auto refine = [](Index& bytes, int name, Index least, Index most) {
        if (const Index reported = sysconf(name); reported > 0) bytes = std::clamp(reported, least, most);
    };
    refine(result.l1_bytes, _SC_LEVEL1_DCACHE_SIZE, 16 << 10, 64 << 10);
    refine(result.l2_bytes, _SC_LEVEL2_CACHE_SIZE, 256 << 10, 2 << 20);
    refine(result.l3_bytes, _SC_LEVEL3_CACHE_SIZE, 2 << 20, 32 << 20);
#endif
    return result;
}

}  // namespace weft::detail
