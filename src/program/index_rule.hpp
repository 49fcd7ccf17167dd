// A function from one index to another, as data. `by_rule` in cuda/kernels/indices.cuh applies it.
#pragma once

#include <weft/engine/formula.hpp>

namespace weft::detail {

/// An index p from 0 to `count - 1` gives p * weight plus each term's (p * multiplier >> shift) * weight.
/// Any other but `ignored` is an error.
struct IndexRule {
    struct Term {
        Word multiplier, shift, weight;
    };

    Word count = 0;
    Word wrap = 0;     // is first added to a negative index
    Word ignores = 0;  // whether `ignored` gives -1
    Word ignored = 0;
    Word weight = 1;
    Word term_count = 0;
    std::array<Term, max_rank> terms{};
};

}  // namespace weft::detail
