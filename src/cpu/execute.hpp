// Runs a plan.
#pragma once

#include "core/kept_memory.hpp"
#include "cpu/plan/plan.hpp"

namespace weft::detail {

/// Gets all the memory that it needs before it writes anything.
void execute(const Plan& plan, const Arguments& arguments, KeptMemory& memory);

}  // namespace weft::detail
