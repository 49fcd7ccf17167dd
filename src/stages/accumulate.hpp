// The stage that adds arrays into its result through strides, which may overlap.
#pragma once

#include "stages/stage.hpp"

namespace weft::detail {

/// Element `i...` of `values` goes to position `offset` plus the sum of `i...` times `steps`.
struct Addend {
    Operand values;  // not empty
    Index offset;
    PerAxis steps;  // positive, and falling
};

/// A vector of `count` zeros plus the `addends`, which are all `float` or all `double`.
Operand make_accumulation(Index count, std::span<const Addend> addends);

}  // namespace weft::detail
