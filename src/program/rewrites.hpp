// The rewrites that every program goes through, in this order, before a back end plans it.
#pragma once

#include "program/program.hpp"

namespace weft::detail {

/// Lets each map of `Role::inlined` join the formula of the map that alone reads it.
void inline_maps(Program& program);

/// Lets stages write their destinations themselves, and orders all so that each sees the old values.
void place_outputs(Program& program);

}  // namespace weft::detail
