// Runs a formula for which no loop was compiled.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"

namespace weft::detail {

/// One step over a piece of a block: a function's loop, a `Callable`, or a chain.
struct Pass {
    EvalLoop loop;             // null for the other two
    const Link* chain;         // null for the other two
    const Location* callable;  // null for the other two
    const Location* const* arguments;
    Index argument_count;
    const Location* result;
};

/// A formula made ready to run, with its buffers. It lives in the workspace of one thread.
struct Routine {
    struct Load {
        Location* location;
        std::size_t operand;
    };

    std::span<const Load> loads;
    Location* result;
    std::span<const Pass> passes;          // one for each function, for pieces of any size
    std::span<const Pass> chained_passes;  // for whole strips; empty if chains would not pay
    const ChainLinks* links;               // for the type that the chains hold
    Link* result_link;                     // that stores the result, if a chain does
    Rows* rows;                            // room for the arguments of any pass
    Index piece_size;                      // the most elements that the buffers hold
    bool fetches;                          // see `Work`
    Index bytes;                           // of all this
};

/// The routine at the start of the workspace of `work`, made now unless the last call left it there.
const Routine& routine_in(const Work& work, std::span<const Instruction> code);

/// The bytes that it takes, and a quick bound on them.
Index routine_bytes(std::span<const Instruction> code);
Index most_routine_bytes(std::span<const Instruction> code);

/// The Eval loop that stores the values of a `Routine`.
void interpret(const void* routine, const Block& block);

/// Computes values into a buffer, and folds them from there.
struct InterpretedFold {
    static constexpr Index buffer_bytes = longest_folded_bytes;

    const Routine& routine;
    const Folder& stored;
    std::byte* buffer;
};

Folder interpreting(const InterpretedFold& fold);

}  // namespace weft::detail
