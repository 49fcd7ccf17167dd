// Asks the processor, the system and the environment what the engine may use.
#include "cpu/machine.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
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

bool is_zen() {
#ifdef __x86_64__
    return supported_isa() != Isa::baseline && __builtin_cpu_is("amd");
#else
    return false;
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

/// A size that is taken where the system does not say, and the bounds on what it says.
struct CacheSizes {
    Index usual, least, most;
};
constexpr CacheSizes l1{32 << 10, 16 << 10, 64 << 10};
constexpr CacheSizes l2{512 << 10, 256 << 10, 2 << 20};
constexpr CacheSizes l3{8 << 20, 2 << 20, 32 << 20};  // a server's is shared with many other cores

/// That of the first processor. `sysconf` answers for the one that asks, so where cores differ, plans and
/// the bits of sums would change from run to run.
Index cache_bytes(int level, const CacheSizes& sizes) {
    for (int number = 0;; ++number) {
        const std::string folder = text_of("/sys/devices/system/cpu/cpu0/cache/index", number, "/");
        int its_level = 0;
        std::string type;
        Index kibibytes = 0;
        if (!(std::ifstream(folder + "level") >> its_level)) return sizes.usual;
        std::ifstream(folder + "type") >> type;
        std::ifstream(folder + "size") >> kibibytes;
        if (its_level == level && type != "Instruction" && kibibytes > 0) {
            return std::clamp(kibibytes << 10, sizes.least, sizes.most);
        }
    }
}

}  // namespace

const char* name_of(Isa isa) {
    return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline";
}

Isa isa_in_use() { return machine().isa; }

Machine inspect_machine() {
    const Isa isa = std::min(supported_isa(), isa_cap());
    constexpr Index narrowest_vector = 16;
    return {isa,
            narrowest_vector << static_cast<int>(isa),
            cache_bytes(1, l1),
            cache_bytes(2, l2),
            cache_bytes(3, l3),
            thread_cap(),
            is_zen() && supported_isa() == Isa::avx2,
            is_zen() && supported_isa() == Isa::avx512};
}

}  // namespace weft::detail
