// The timing of the catalogue, and of simulations.
#pragma once

#include <functional>
#include <weft/core/index.hpp>

namespace bench {

/// The least time of a few runs. `simulated_threads` is 0 for a real run.
double seconds_of(const std::function<void()>& evaluate, weft::Index simulated_threads);

}  // namespace bench
