// Runs an Eval loop that stores its values, over a box with any strides.
#pragma once

#include "cpu/sweep/work.hpp"

namespace weft::detail {

/// All that is needed to store one formula's values.
struct Mapper {
    EvalLoop loop;
    const void* closure;
    int cost;
    bool copies;     // so it may do without its loop
    int passes = 1;  // over each short row, which are as many as an interpreted formula has functions
    Index least_columns = 0;              // of a row that takes only one pass
    std::span<const Instruction> code{};  // of its formula, if it has one
};

/// The workspace in which `run_map` is fastest.
Index map_workspace(const Mapper& mapper, const Work& work);

/// The workspace that `run_map` cannot do without.
Index least_map_workspace(Index operands);

/// The box must not be empty.
void run_map(const Mapper& mapper, const Work& work);

}  // namespace weft::detail
