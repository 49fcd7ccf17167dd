// Describes a plan, and counts its loops and its memory.
#pragma once

#include <weft/engine/evaluate.hpp>

#include "cpu/plan/plan.hpp"

namespace weft::detail {

Explanation explain_plan(const Plan& plan, const Arguments& arguments);

}  // namespace weft::detail
