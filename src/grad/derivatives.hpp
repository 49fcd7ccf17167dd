// Differentiates formulas, by the derivatives that each scalar function states in its definition.
#pragma once

#include "grad/passage.hpp"
#include "program/symbols.hpp"

namespace weft::detail {

/// The paths from the value of the formula of `stage` to each of its inputs.
std::vector<Paths> paths_through_formula(const Stage& stage);

/// The reverse pass over the formula of one stage.
class FormulaGradient {
public:
    /// The formula reads `sources` in place of the stage's inputs. Only those that are `wanted` get
    /// gradients.
    FormulaGradient(const Stage& stage, std::span<const Source> sources, std::vector<bool> wanted);

    Sketch& sketch() { return sketch_; }
    /// The formula's value, computed again.
    Symbol value() { return sketch_.symbol(values_.back()); }

    /// The gradients of inputs over all the axes of the stage, from `gradient`, that of `value`. They may be
    /// summed along those that do not move the input. Inputs that are one array get one between them.
    std::vector<std::pair<std::size_t, Operand>> pull_back(Symbol gradient, Symbol value);

    /// Whether a `where` lay on the way, which may leave out values that are not finite.
    bool leaves_out() const { return leaves_out_; }

private:
    void pull_back_step(Value value, Symbol result);
    void give(Value argument, Symbol gradient);

    const Stage& stage_;
    Sketch sketch_;
    std::vector<Value> values_;  // in the sketch, of each instruction of the stage
    std::vector<bool> live_;     // for each of those values, whether a gradient flows through it
    std::vector<std::optional<Symbol>> gradients_;
    bool leaves_out_ = false;
};

}  // namespace weft::detail
