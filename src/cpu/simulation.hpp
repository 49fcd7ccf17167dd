// The switch by which benchmarks see how a loop would share out among more threads than there are.
#pragma once

#include <weft/core/index.hpp>

namespace weft::detail {

/// While one lives, this thread plans for `threads`, runs all tasks itself, times each, and replays them.
class SimulatedThreads {
public:
    WEFT_EXPORT explicit SimulatedThreads(Index count);
    WEFT_EXPORT ~SimulatedThreads();
    SimulatedThreads(const SimulatedThreads&) = delete;
    SimulatedThreads& operator=(const SimulatedThreads&) = delete;

    const Index threads;
    double seconds_saved = 0;  // so far, if each task had gone to the first thread that was free
};

}  // namespace weft::detail
