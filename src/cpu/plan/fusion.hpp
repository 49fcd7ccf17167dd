// Which stages can run on the tiles of a later one, and which part of each a tile needs.
#pragma once

#include "cpu/plan/graph.hpp"

namespace weft::detail {

/// The indices of one axis that a tile needs: from `first` to `last`, plus `step` times each of the
/// tile's indices along `axis`. They may lie outside the axis, and are then cut off.
struct Need {
    Index first = 0;
    Index last = 0;
    Index axis = 0;  // of the loop
    Index step = 0;  // 0 if all tiles need the same

    bool operator==(const Need&) const = default;
};

struct Member {
    Index node;
    std::vector<Need> needs;  // for each axis of the stage
    Index dense_from;         // its result must have no gaps from this axis on
    Index readers = 0;        // in the loop
    bool is_output = false;   // it is written out in full, and has no panel

    /// The most that a tile of these extents needs.
    PerAxis box(const Stage& stage, const PerAxis& tile) const;
    /// The axes of the loop that change which part of `input` is read.
    AxisSet moved_by(const Input& input) const;
    /// The axes of the loop that cut its inner axes, so that it gives partial results (split-K).
    AxisSet split_by(const Stage& stage) const;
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

/// What a group may hold. The cost model may want less than could be fused.
struct Limits {
    enum class Products { any, one, none };

    bool fuses = true;
    bool several_outputs = true;
    Products products = Products::any;  // with `none`, the root may still be one
};

/// `root`, and the stages that would compute nothing twice if its `tiled` axes were cut, but for the
/// halos of cheap stages and for negligible ones.
Group fuse(const Graph& graph, Index root, AxisSet tiled, Limits limits = {});

}  // namespace weft::detail
