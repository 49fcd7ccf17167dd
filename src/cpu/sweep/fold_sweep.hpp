// Runs the Eval loops of a reduction over a box with any strides.
#pragma once

#include "cpu/kernels/kernels.hpp"
#include "cpu/sweep/work.hpp"

namespace weft::detail {

/// No row of a block that is folded along its rows is longer. It keeps each lane within `longest_run`.
inline constexpr Index longest_folded_bytes = longest_run * 2 * 64;

/// All that is needed to run one reduction.
struct Folder {
    FoldLoops loops;
    const void* closure = nullptr;
    const void* merge_closure = nullptr;
    Index value_size;  // of what is folded
    int cost;
    double divisor = 1;
    bool numbered = false;  // the last operand is the positions that go into a `FoldBlock`

    std::optional<std::byte> decisive{};  // a state of one byte that no later value changes

    bool has_wide_state() const { return loops.state_size > value_size; }

    /// Folds `count` states at `later` into those at `earlier`.
    void merge(std::byte* earlier, const std::byte* later, Index count) const {
        const Rows operand{later, 0, false};
        loops.merge(merge_closure, {1, count, &operand, earlier, 0, false});
    }
    void finish(std::byte* states, Index count) const {
        if (loops.finish) loops.finish(states, count, divisor);
    }
};

Index fold_workspace(const Folder& folder, const Work& work);

/// The axes along which the result has no stride are reduced, and only those may be empty.
void run_fold(const Folder& folder, const Work& work);

}  // namespace weft::detail
