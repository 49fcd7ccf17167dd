// Reduces small windows, whose rows are too short for the blocks of a fold, by a list of their taps.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"
#include "program/stage.hpp"

namespace weft::detail {

/// The workspace that a `WindowFold::dot` can use.
Index packed_weight_bytes(const Stage& stage);

/// False if the reduced axes are no such window. The operands are stored values.
bool fold_windows(const Stage& stage, WindowFold fold, const Folder& folder, const Work& work);

}  // namespace weft::detail
