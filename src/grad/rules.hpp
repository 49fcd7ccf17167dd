// The gradients of each operation's inputs, from that of its result.
#pragma once

#include "grad/passage.hpp"
#include "program/stage.hpp"

namespace weft::detail {

/// From the result of `stage` to input `k` or, if it has a formula, to that.
Passage passage_of(const Stage& stage, std::size_t k);

/// What a rule is given, and where it leaves what it finds.
struct Pullback {
    /// The gradient of the elements that an input gives by `strides`.
    struct Read {
        std::size_t input;
        PerAxis strides;
        Operand gradient;
    };

    const Stage& stage;           // which is not empty
    Operand result;               // its values
    Operand gradient;             // and theirs
    std::vector<Source> sources;  // to read in place of its inputs'
    std::vector<bool> wanted;     // for each input
    bool& left_out;  // a `where` may have left out some of what the backward pass meets from now on
    std::vector<Read> reads{};
};

void pull_back(Pullback& step);

}  // namespace weft::detail
