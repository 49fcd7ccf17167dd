// The entry point of every test program.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdio>
#include <cstdlib>
#include <string_view>

// ThreadSanitizer sees the calls of TBB's library to `delete` and `memcmp`, but not what orders them.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __tsan_default_suppressions() { return "called_from_lib:libtbb.so\n"; }

namespace {

/// WEFT_ISA is only a cap, so without this a suite would pass by running a narrower set again.
bool lacks_instruction_set() {
    const char* const wanted = std::getenv("WEFT_ISA");
    if (!wanted || std::string_view(wanted) == "baseline") return false;
#ifdef __x86_64__
    if (std::string_view(wanted) == "avx2")
        return !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma");
    return !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
           !__builtin_cpu_supports("avx512vl");
#else
    return true;
#endif
}

}  // namespace

int main(int argc, char** argv) {
    constexpr int skipped = 77;  // to Meson
    if (!lacks_instruction_set()) return Catch::Session().run(argc, argv);
    std::puts("This processor lacks the instruction set that WEFT_ISA names");
    return skipped;
}
