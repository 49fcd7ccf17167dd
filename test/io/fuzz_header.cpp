// The libFuzzer target for the .npy header parser.
#include <cstdlib>

#include "header_laws.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {  // NOLINT(*-identifier-naming)
    if (judge_header({data, size}) == Verdict::unsound) std::abort();
    return 0;
}
