// Keeps the executables of recent programs under their exact keys.
#pragma once

#include "program/executable.hpp"
#include "program/numbering.hpp"

namespace weft::detail {

/// That of the program which `numbering` has taken: kept, or made now.
std::shared_ptr<const Executable> executable_for(const Numbering& numbering);

void forget_plans();

}  // namespace weft::detail
