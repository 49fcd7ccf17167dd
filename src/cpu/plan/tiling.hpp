// Chooses which stages share a loop, and how the loop is cut into tiles.
#pragma once

#include <map>

#include "cpu/plan/fusion.hpp"

namespace weft::detail {

struct Tiling {
    Group group;
    PerAxis tile;   // over the axes of the root's stage
    double cycles;  // of the whole loop, on one thread
};

/// It goes by the shapes and the processor alone, so that results do not depend on the threads.
class Tiler {
public:
    Tiler(const Graph& graph, bool fuses)
        : graph_(graph), fuses_(fuses), cycles_alone_(graph.program.nodes.size()) {}

    Tiling choose(Index root);

    struct Choice {
        AxisSet tiled = 0;
        Limits limits;
        AxisList tile;
        double cycles = 0;
        double total = std::numeric_limits<double>::infinity();
    };

private:
    double cycles_alone(Index node);

    const Graph& graph_;
    bool fuses_;
    std::vector<double> cycles_alone_;  // of each node in a loop of its own; 0 until it is known
    /// A deep program repeats a few patterns, each of which is searched once.
    std::map<std::vector<Index>, Choice> searched_;
};

}  // namespace weft::detail
