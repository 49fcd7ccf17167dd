// Folds many short rows that follow one another, such as the pixels of an image, with whole vectors.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {

/// The rows that go side by side as one long one; 1 if the `operands` do not allow it, or it does not pay.
/// They are folded along axis 0, over so many `rows`, into `columns` results along the axis `column`.
Index rows_to_stack(const Folder& folder, std::span<const Track> operands, Index column, Index rows,
                    Index columns);

/// Does what `folder.loops.across` does with `block`, whose `rows` of the `operands` it overwrites.
void fold_stacked(const Folder& folder, std::span<const Track> operands, Index stacked, Rows* rows,
                  const Block& block);

}  // namespace weft::detail
