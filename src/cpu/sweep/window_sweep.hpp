// Reduces small windows, whose rows are too short for the blocks of a fold, by a list of their taps.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"
#include "program/stage.hpp"

namespace weft::detail {

/// The workspace that `fold_windows` can use.
Index window_workspace(const Stage& stage);

/// False if the reduced axes are no such window. It reads the operands as they are stored, and
/// converts only the results.
bool fold_windows(const Stage& stage, WindowFold fold, const Folder& folder, const Work& work);

}  // namespace weft::detail
