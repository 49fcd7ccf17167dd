// What the compiled backward pass is told: the targets, and each formula as a tree of derivatives.
#pragma once

#include <vector>
#include <weft/eval/kernel.hpp>

namespace weft::detail::backward {

/// What a step from a value to one of its arguments does to a gradient.
struct Passage {
    /// Along a path, the greatest of these decides.
    enum Kind {
        open,
        blocked,  // the value depends on the argument, but has no derivative
        cut,      // the argument only decides something: it is compared, or gives indices
        stopped,  // by `stop_gradient`
    };

    Kind kind = open;
    const char* name = "";
};

/// Builds a stage from `operands`. `state` points at a scalar function or a constant.
using Rule = Operand (*)(const void* state, std::span<const Operand> operands);

struct Partial {
    Passage passage;
    Rule rule = nullptr;      // of the term's gradient, its value, and then its arguments
    bool leaves_out = false;  // the argument is a branch of `where`
};

/// One node of a formula. It borrows from the formula.
struct Term {
    const void* state;
    Rule value;  // of the arguments or, if it loads, of the operand
    bool loads;
    std::span<const Partial> partials;  // one for each argument
    std::vector<Term> arguments;
};

struct KnownFormula {
    const void* formula_id;
    Term (*describe)(const void* formula);
};

/// A stage that computes a formula of `operands`, which broadcast. It spans only the axes that they move
/// along.
Operand make_term(const Kernel& kernel, const void* formula, std::span<const Operand* const> operands);

struct Target {
    Operand tensor;
    Operand gradient;  // where to write it
};

struct Request {
    const char* operation;
    const Operand& expression;
    std::span<const KnownFormula> formulas;
    const Operand* upstream;  // null if the expression has one element, whose gradient is 1
    void* value;              // where to write that element, or null
};

void differentiate(const Request& request, std::span<const Target> targets);

}  // namespace weft::detail::backward
