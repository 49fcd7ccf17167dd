// A plan: the loops that evaluate a graph, and where in memory each result goes.
#pragma once

#include "plan/tiling.hpp"

namespace weft::detail {

/// Where the element of an operand or a result with all indices 0 is, or would be.
struct Binding {
    enum class Place {
        fixed,      // at `offset`; of positions, `offset` itself
        temporary,  // `offset` bytes into the evaluation's memory
        panel,      // `offset` bytes from the origin of the panel of `step`
    };

    Place place;
    Index offset;
    PerAxis strides;  // in bytes, or in positions
    Index step = 0;
    bool distant = false;  // see `Placed`
};

/// One stage's part in each tile of a loop. Offsets are into the scratch of a thread.
struct Step {
    const Stage* stage;
    Index node;
    std::vector<Reach> reach;
    PerAxis box;  // the most that a tile needs
    std::vector<Binding> inputs;
    Binding result;
    Index panel = 0;
    Index state = 0;  // a `StepState`, and then one `Placed` for each input
    Index workspace = 0;
    Index workspace_bytes = 0;
    Index next_tile = 0;  // see `Work`
};

/// What a thread keeps of a step from one tile to the next.
struct StepState {
    Work work;
    Index origin;  // of its panel, for the current tile
    bool prepared;
};

struct Loop {
    std::vector<Step> steps;  // in the order in which they run; the axes of the last are the loop's
    PerAxis tile;
    PerAxis cut_axes;             // those that have several tiles, the fastest last
    PerAxis counts;               // of the tiles along each of them
    std::vector<Index> row_cuts;  // if the work is uneven, where the tiles along `uneven_axis` begin and end
    Index uneven_axis = -1;
    Index tiles = 1;
    Index parts = 1;  // into which the reduced axes are cut. If several, the last step writes partial states
    Binding output;   // of the last step's finished result
    double cycles = 0;
    bool parallel = false;
    bool streaming = false;
    Index scratch_bytes = 0;  // for each thread
    Index partial_bytes = 0;
    Reason reason = Reason::shared;  // if the output is a temporary

    const Stage& root() const { return *steps.back().stage; }
};

struct Plan {
    Graph graph;
    std::vector<Loop> loops;
    Index shared_bytes = 0;  // that the temporaries and partial states take

    /// The scratch that follows them, on so many threads.
    Index scratch_bytes(Index threads) const;
};

inline Index threads_for(const Loop& loop, Index threads) {
    return loop.parallel ? std::min(threads, loop.tiles) : 1;
}

Plan make_plan(std::span<const Assignment> assignments);

}  // namespace weft::detail
