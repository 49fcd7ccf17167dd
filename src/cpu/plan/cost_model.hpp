// Estimates the cycles that a loop takes with tiles of some size.
#pragma once

#include "cpu/plan/fusion.hpp"
#include "cpu/plan/tuning.hpp"

namespace weft::detail {

/// The cycles of `node` as a loop of its own, with one tile.
double cycles_in_one_tile(const Graph& graph, Index node);

/// What it costs to write a result of `bytes` out in full, in a loop of its own.
double cycles_of_temporary(const Machine& machine, Index bytes);

class CostModel {
public:
    CostModel(const Graph& graph, const Group& group);

    struct Estimate {
        double tile;   // the cycles of one tile
        double total;  // of all, with the preferences of `tuning`
        double busy;   // the same if the last tiles cost only their part, and no thread waited for another
    };
    Estimate estimate(const PerAxis& tile) const;

    /// Of all the arrays that the group reads and writes outside its panels.
    double array_bytes() const;

    /// A strided array that is read or written where it is.
    struct Traffic {
        AxisList axes;  // that move it, innermost first
        AxisList byte_strides;
        Index size;
        double bytes;   // of the whole array
        bool packed;    // once, for all tiles that share it
        bool repeated;  // an earlier member has brought it into the cache
    };

private:
    /// What is known of a member, whatever the tile.
    struct Load {
        std::vector<Traffic> traffic;
        AxisSet repacked_along = ~AxisSet{0};  // the axes of the loop that change its packed input
        AxisSet split_by = 0;
        double partial_bytes = 0;  // of one part
    };

    const Graph& graph_;
    const Group& group_;
    std::vector<Load> loads_;
};

}  // namespace weft::detail
