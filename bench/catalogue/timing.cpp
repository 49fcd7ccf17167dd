// Times one case of the catalogue. contender.py times the peers.
#include "catalogue/timing.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>

#include "cpu/simulation.hpp"

namespace bench {

double seconds_of(const std::function<void()>& evaluate, weft::Index simulated_threads) {
    constexpr double seconds_in_all = 0.02;
    constexpr int least_runs = 3;
    std::optional<weft::detail::SimulatedThreads> simulation;
    if (simulated_threads > 0) simulation.emplace(simulated_threads);
    double least = std::numeric_limits<double>::infinity(), spent = 0;
    for (int run = 0; run < least_runs || spent < seconds_in_all; ++run) {
        const auto start = std::chrono::steady_clock::now();
        evaluate();
        const double seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        spent += seconds;
        least = std::min(least, seconds - (simulation ? std::exchange(simulation->seconds_saved, 0) : 0));
    }
    return least;
}

}  // namespace bench
