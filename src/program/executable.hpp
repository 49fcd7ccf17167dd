// The seam between programs and the back ends that run them.
#pragma once

#include <weft/engine/evaluate.hpp>

#include "core/kept_memory.hpp"
#include "program/program.hpp"

namespace weft::detail {

/// What a back end makes of a program. It does not change, and several threads may run it at once.
class Executable {
public:
    Executable() = default;
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;
    virtual ~Executable() = default;

    /// Gets all the `memory` that it needs before it writes anything.
    virtual void run(const Arguments& arguments, KeptMemory& memory) const = 0;
    virtual Explanation explain(const Arguments& arguments) const = 0;
    virtual const Program& program() const = 0;
    /// The cycles for which it leaves other threads idle.
    virtual double serial_cycles() const = 0;
};

}  // namespace weft::detail
