// Folds many short rows that follow one another, such as the pixels of an image, with whole vectors.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {

/// Takes several rows as one long one, folds across those, and merges the parts of the result.
class StackedRows {
public:
    /// Of a sweep whose `operands` are folded along axis 0, over so many `rows`, into `columns` results along
    /// the axis `column`.
    StackedRows(const Folder& folder, std::span<const Track> operands, Index column, Index rows,
                Index columns);
    StackedRows() = default;

    /// The rows that go side by side; 1 if the operands do not allow it, or it does not pay.
    Index count() const { return count_; }

    /// Does what `folder.loops.across` does with `block`, whose `rows` of the `operands` it overwrites.
    void fold(const Folder& folder, std::span<const Track> operands, Rows* rows, const Block& block) const;

private:
    Index count_;
};

}  // namespace weft::detail
