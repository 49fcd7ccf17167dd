// Chooses which stages share a loop, and how the loop is cut into tiles.
#pragma once

#include "plan/fusion.hpp"

namespace weft::detail {

struct Tiling {
    Group group;
    PerAxis tile;   // over the axes of the root's stage
    double cycles;  // of the whole loop, on one thread
};

/// It goes by the shapes and the processor alone, so that results do not depend on the threads.
Tiling choose_tiling(const Graph& graph, Index root, bool fuses);

}  // namespace weft::detail
