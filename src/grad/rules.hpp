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
        Index shift = 0;  // of the first element from the input's
    };

    const Stage& stage;           // which is not empty
    Operand result;               // its values
    Operand gradient;             // and theirs
    std::vector<Source> sources;  // to read in place of its inputs'
    std::vector<bool> wanted;     // for each input
    bool& left_out;  // a `where` may have left out some of what the backward pass meets from now on
    std::vector<Read> reads{};

    /// Input `k`, over all the axes of the stage.
    Operand input(std::size_t k) const { return {sources[k], stage.extents, stage.inputs[k].strides}; }
    /// `of_input`, the gradient of input `k`, spans these `axes` of the stage.
    void give(std::size_t k, const PerAxis& axes, const Operand& of_input) {
        if (wanted[k]) reads.push_back({k, stage.inputs[k].strides.pick(axes), of_input});
    }
};

void pull_back(Pullback& step);

/// The gradient of factor `k` of a product. `gradient` and the `other` factor span all its axes.
void pull_back_factor(Pullback& step, std::size_t k, const Operand& gradient, const Operand& other);

/// Whether a stage with two factors reads one through windows that overlap.
bool reads_windows(const Stage& stage);

void pull_back_attention(Pullback& step);

}  // namespace weft::detail
