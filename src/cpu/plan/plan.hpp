// A plan: the loops that evaluate a program, and where in memory each result goes.
#pragma once

#include "cpu/methods/method.hpp"
#include "cpu/plan/fusion.hpp"

namespace weft::detail {

/// Where the element of an operand or a result with all indices 0 is, or would be: `offset` bytes from a
/// base.
struct Binding {
    enum class Base {
        slot,       // that of `number`. Of positions, the offset and the strides count positions
        temporary,  // the start of the evaluation's memory
        panel,      // the origin of the panel of step `number`
    };

    Base base;
    Index number;
    Index offset;
    AxisList byte_strides;
    bool stable = false;  // see `Placed`, as for the next
    bool distant = false;
};

/// One stage's part in each tile of a loop.
struct Step {
    const Node* node;
    const Method* method;
    std::vector<Need> needs;
    AxisList box;  // the most that a tile needs
    std::vector<Binding> inputs;
    Binding result;  // a panel, a place in the root's output, its own, or the partial states of all parts

    bool is_in_join = false;    // it is written to its place in the output of the root
    bool is_in_output = false;  // it is written to the output of the root, which then works in place
    bool is_output = false;
    Binding output{};        // where the finished result goes, if it is one
    Reason reason{};         // if that is a temporary
    bool streaming = false;  // see `Work`, as for the next five
    bool beyond_caches = false;
    bool crowds_l3 = false;
    bool apart = true;
    bool reads_from_memory = false;
    Index next_tile = 0;
    AxisSet split_by = 0;  // the axes of the loop that cut its inner axes
    Index parts = 1;       // into which they cut them
    Index part_bytes = 0;

    // Offsets into the scratch of a thread.
    Index panel = 0;
    Index state = 0;  // a `StepState`, and then one `Placed` for each input
    Index workspace = 0;
    Index workspace_bytes = 0;

    const Stage& stage() const { return node->stage; }
    /// An input as `Method` sees it, but for its address.
    Placed placed(std::size_t input) const;
};

/// What a thread keeps of a step from one tile to the next.
struct StepState {
    Work work;
    Index origin;  // of its panel, for the current tile
    bool prepared;
};

struct Loop {
    std::vector<Step> steps;  // in the order in which they run; the axes of the last are the loop's
    AxisList tile;
    AxisList cut_axes;            // those that have several tiles, the fastest last
    AxisList counts;              // of the tiles along each of them
    std::vector<Index> row_cuts;  // if the work is uneven, where the tiles along `uneven_axis` begin and end
    Index uneven_axis = -1;
    Index tiles = 1;
    double cycles = 0;
    Index read_bytes = 0;  // of its operands and of earlier loops' results
    bool parallel = false;
    bool fetches = false;               // see `Work`
    Index joined_per_thread = 0;        // if not 0, neighbouring tiles run as one, down to so many
    bool trusts_prefetcher = false;     // its long runs are left to the processor to fetch
    Index scratch_bytes = 0;            // for each thread
    std::optional<std::byte> decisive;  // the state of any tile that settles the loop's one result

    const Stage& root() const { return steps.back().stage(); }
};

struct Plan {
    Program program;
    std::vector<Loop> loops;
    Index shared_bytes = 0;  // that the temporaries and partial states take

    /// The scratch that follows them, on so many threads.
    Index scratch_bytes(Index threads) const;
};

inline Index threads_for(const Loop& loop, Index threads) {
    return loop.parallel ? std::min(threads, loop.tiles) : 1;
}

/// A pure function of its arguments and of the instruction set in use.
Plan make_plan(Program program, const Machine& machine, bool fuses = true);

}  // namespace weft::detail
