// Runs the Eval loops of a reduction over a box with any strides.
#pragma once

#include "kernels/kernels.hpp"
#include "sweep/work.hpp"

namespace weft::detail {

/// All that is needed to run one reduction.
struct Folder {
    FoldLoops loops;
    const void* closure;
    Index value_size;  // of what is folded
    int cost;
    double divisor = 1;
    bool numbered = false;  // the last operand is the positions that go into a `FoldBlock`

    /// Folds `count` states at `later` into those at `earlier`.
    void merge(std::byte* earlier, const std::byte* later, Index count) const {
        const Rows operand{later, 0, false};
        loops.merge(closure, {1, count, &operand, earlier, 0, false});
    }
    void finish(std::byte* states, Index count) const {
        if (loops.finish) loops.finish(states, count, divisor);
    }
};

Index fold_workspace(const Folder& folder, const Work& work);

/// The axes along which the result has no stride are reduced, and only those may be empty.
void run_fold(const Folder& folder, const Work& work);

}  // namespace weft::detail
