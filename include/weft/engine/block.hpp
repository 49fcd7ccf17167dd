// What the engine hands to an Eval loop: a small 2-D block whose rows are easy to vectorise.
#pragma once

#include <weft/core/build.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

enum class Isa { baseline, avx2, avx512 };
inline constexpr std::size_t isa_count = 3;

/// Throws `ValueError` if WEFT_ISA or WEFT_NUM_THREADS holds something else than it may.
WEFT_EXPORT Isa isa_in_use();

/// One operand of a block. Like all strides that come with an address, this one is in bytes.
struct Rows {
    const std::byte* data;
    Index stride;   // from one row to the next
    bool constant;  // along each row; otherwise contiguous
};

/// Memory that will be read soon, which a loop fetches as it goes.
struct Lookahead {
    const std::byte* data = nullptr;
    Index stride = 0;  // from one row to the next
    Index size = 0;    // for each column
    Index lead = 0;    // bytes ahead of one operand's loads, used for the others too; 0 for the next tile
};

struct Block {
    Index rows;
    Index columns;
    const Rows* operands;
    std::byte* out;
    Index out_stride;  // from one row to the next
    bool streaming;    // write past the caches
    Lookahead ahead{};
    Index out_lead = 0;  // how many bytes ahead of its stores the loop fetches the result
    bool apart = false;  // the result overlaps no operand, so an element may be computed twice
};

/// The loop for one formula and instruction set. `closure` points at the formula's constants.
using EvalLoop = void (*)(const void* closure, const Block& block);

/// The loops that were compiled for one formula, by instruction set. Where there is none, the
/// library interprets the formula.
struct TypedLoops {
    std::array<EvalLoop, isa_count> along{};   // stores each value or, for a fold, folds along rows
    std::array<EvalLoop, isa_count> across{};  // folds across rows
};

/// The additions that may follow one another. Longer sums go through a tree, which bounds their error.
inline constexpr Index longest_run = 128;

/// The loops of a reduction, on values that are in memory.
struct FoldLoops {
    EvalLoop along;   // folds each row to one state
    EvalLoop across;  // folds the rows to one row of states
    EvalLoop merge;   // folds a row of later states into a row of earlier ones
    /// Replaces states by as many adjacent results. Null if the states are the results.
    void (*finish)(std::byte* states, Index count, double divisor);
    Index state_size;
    /// `across` and `finish` in one, or null. Its closure is the divisor.
    EvalLoop across_to_results = nullptr;
    bool suits_short_rows = false;  // `along` folds several of those at once
};

/// Several independent lanes are scanned together, so that their steps overlap in the processor.
inline constexpr Index max_scan_lanes = 256;

struct ScanLanes {
    std::byte* data;
    Index step_stride;
    Index lane_stride;

    std::byte* at(Index step, Index lane) const { return data + step * step_stride + lane * lane_stride; }
};

struct ScanBlock {
    Index steps;
    Index lanes;
    const ScanLanes* operands;  // the initial value, then the inputs
    ScanLanes out;
    Index lead;  // how many bytes beyond these lines to fetch, if not 0
};

using ScanLoop = void (*)(const void* function, const ScanBlock& block);

}  // namespace weft::detail
