// Turns a program into steps for the GPU. It needs no device.
#pragma once

#include "cuda/groups.hpp"
#include "cuda/steps.hpp"

namespace weft::detail::cuda {

struct Plan {
    Program program;
    std::vector<Group> groups;
    Steps steps;
};

/// Throws `DeviceError` for an operation that cannot run there, or an operand that is on the host.
Plan make_plan(Program program, bool fuses);

}  // namespace weft::detail::cuda
