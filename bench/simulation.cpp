// Times Weft's workloads on the simulated threads that WEFT_BENCH_SIMULATE asks for.
#include <cstdlib>
#include <string>

#include "catalogue/timing.hpp"
#include "problem.hpp"

namespace {

const char* const threads = std::getenv("WEFT_BENCH_SIMULATE");

double simulated_seconds(const std::function<void()>& call) {
    return bench::seconds_of(call, std::stol(threads));
}

[[maybe_unused]] const bool is_simulated = threads != nullptr && bench::time_with(simulated_seconds);

}  // namespace
