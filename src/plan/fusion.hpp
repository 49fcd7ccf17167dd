// Which stages can run on the tiles of a later one, and which part of each a tile needs.
#pragma once

#include "plan/graph.hpp"

namespace weft::detail {

/// The indices of one axis that a tile needs: from `first` to `last`, plus `step` times each of the
/// tile's indices along `axis`. They may lie outside the axis, and are then cut off.
struct Reach {
    Index first = 0;
    Index last = 0;
    Index axis = 0;  // of the loop
    Index step = 0;  // 0 if all tiles need the same
};

/// An input in the coordinates of the stage that produces it.
struct Coordinates {
    PerAxis start;
    std::vector<PerAxis> steps;  // for each axis of the reader
    Index flat_from;             // the producer's axes from here on are read as one, which is the last
};

Coordinates coordinates_of(const Stage& reader, std::size_t input);

struct Member {
    Index node;
    std::vector<Reach> reach;  // for each axis of the stage
    Index flat_from;           // its result must have no gaps from this axis on
    Index readers = 0;         // in the loop

    /// The most that a tile of these extents needs.
    PerAxis box(const Stage& stage, const PerAxis& tile) const;
    /// The axes of the loop that change which part of `input` is read.
    AxisSet moved_by(const Input& input) const;
};

/// Why a stage's result is written out in full.
enum class Reason { shared, overlap, recomputed, slower, too_many, fusion_off };

/// The stages of one loop: the root, whose axes are the loop's, and then ever earlier ones.
struct Group {
    std::vector<Member> members;
    std::vector<std::pair<Index, Reason>> left_out;  // some of their producers

    /// The place of `node` among the members, or `no_node`.
    Index find(Index node) const;
};

/// Limits on a group, which the cost model may want although more could be fused.
enum class Restraint { none, one_product, no_product, alone };

/// `root`, and the stages before it that would compute nothing twice if the `tiled` axes were cut.
Group fuse(const Graph& graph, Index root, AxisSet tiled, Restraint restraint = Restraint::none);

}  // namespace weft::detail
