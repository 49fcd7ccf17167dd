// What the engine hands to an Eval loop: a small 2-D block whose rows are easy to vectorise.
#pragma once

#include <weft/core/index.hpp>

namespace weft::detail {

enum class Isa { baseline, avx2, avx512 };
inline constexpr std::size_t isa_count = 3;

struct Rows {
    const std::byte* data;
    Index stride;   // from one row to the next, in bytes
    bool constant;  // along each row; otherwise contiguous
};

/// Memory that will be read soon, which a loop fetches as it goes: as much as it reads of one operand.
struct Lookahead {
    const std::byte* data = nullptr;
    Index stride = 0;  // from one row to the next, in bytes
    Index size = 0;    // for each column
};

struct Block {
    Index rows;
    Index columns;
    const Rows* operands;
    std::byte* out;
    Index out_stride;  // from one row to the next, in bytes
    bool streaming;    // write past the caches
    Lookahead ahead{};
    Index out_lead = 0;  // how many bytes ahead of its stores the loop fetches the result
};

/// The loop for one formula and instruction set. `closure` points at the formula.
using EvalLoop = void (*)(const void* closure, const Block& block);
using EvalLoops = std::array<EvalLoop, isa_count>;

}  // namespace weft::detail
