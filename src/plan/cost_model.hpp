// Estimates the cycles that a loop takes with tiles of some size.
#pragma once

#include "plan/fusion.hpp"

namespace weft::detail {

/// Waking another thread and waiting for it takes a good part of this many cycles.
inline constexpr double least_parallel_cycles = 40'000;

/// The cycles of `node` as a loop of its own, on one thread, apart from writing its result.
double cycles_alone(const Graph& graph, Index node);

/// What it costs to write a result of `bytes` out in full, in a loop of its own.
double cycles_of_temporary(Index bytes);

class CostModel {
public:
    CostModel(const Graph& graph, const Group& group);

    struct Estimate {
        double tile;   // the cycles of one tile
        double total;  // of all, with what two threads lose at the end by waiting for each other
    };
    Estimate estimate(const PerAxis& tile) const;

    /// Of all the arrays that the group reads and writes outside its panels.
    double array_bytes() const;

    /// A strided array that is read or written where it is.
    struct Traffic {
        PerAxis axes;  // that move it, innermost first
        PerAxis strides;
        Index size;
        double bytes;        // of the whole array
        std::size_t member;  // that reads it
        bool kept;           // packed once for all tiles that share it
        bool repeated;       // an earlier member has brought it into the cache
    };

private:
    const Graph& graph_;
    const Group& group_;
    std::vector<Traffic> traffic_;
    std::vector<AxisSet> kept_moved_by_;  // for each member
};

}  // namespace weft::detail
