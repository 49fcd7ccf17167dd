// Runs an Eval loop that stores its values, over a box with any strides.
#pragma once

#include <weft/eval/kernel.hpp>

#include "sweep/work.hpp"

namespace weft::detail {

/// The workspace in which `run_map` is fastest.
Index map_workspace(const Kernel& kernel, const Work& work);

/// The workspace that `run_map` cannot do without.
Index least_map_workspace(Index operands);

/// The box must not be empty.
void run_map(const Kernel& kernel, const void* closure, const Work& work);

}  // namespace weft::detail
