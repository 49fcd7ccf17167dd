// The libFuzzer target for the safetensors header parser.
#include <cstdlib>

#include "safetensors_laws.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {  // NOLINT(*-identifier-naming)
    if (judge_safetensors({data, size}) == Verdict::unsound) std::abort();
    return 0;
}
