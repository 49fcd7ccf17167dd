// Visits the stages beneath a source. A chain can be too long for recursion.
#pragma once

#include "stages/stage.hpp"

namespace weft::detail {

/// Calls `visit(source)` for `root`, which is a stage, after doing so for each input `k` of a stage
/// for which `wanted(stage, k)` holds when its turn comes.
template <class Wanted, class Visit>
void walk_stages(const Source& root, const Wanted& wanted, const Visit& visit) {
    std::vector<std::pair<const Source*, std::size_t>> path;  // each with its next input
    path.reserve(8);
    for (path.emplace_back(&root, 0); !path.empty();) {
        const Source& source = *path.back().first;
        const Stage& stage = *source.stage();
        const std::size_t k = path.back().second++;
        if (k == stage.inputs.size()) {
            visit(source);
            path.pop_back();
        } else if (stage.inputs[k].source.stage() && wanted(stage, k)) {
            path.emplace_back(&stage.inputs[k].source, 0);
        }
    }
}

}  // namespace weft::detail
