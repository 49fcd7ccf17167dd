// Decides which nodes of a program share a kernel.
#pragma once

#include "program/program.hpp"

namespace weft::detail::cuda {

struct Member {
    Index node;
    std::vector<Input> inputs;  // over the axes of its group
};

/// The nodes of one kernel. Only the root's result is stored.
struct Group {
    std::vector<Member> members;  // the root first, and each before its producers
    PerAxis extents;
    AxisSet folded = 0;    // the axes that all its folds run along
    bool per_row = false;  // the root's result lacks those

    Index root() const { return members[0].node; }
};

/// Whether `stage` gives one value for each index of its result, from its inputs at that index or in that
/// row.
bool is_fusable(const Stage& stage);
bool is_fold(const Stage& stage);

/// In the order in which they must run. A node that is not fusable is alone in its group.
std::vector<Group> group_nodes(const Program& program, bool fuses);

}  // namespace weft::detail::cuda
