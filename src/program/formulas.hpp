// Reads and builds formulas at run time.
#pragma once

#include <weft/functions/about.hpp>

#include "program/stage.hpp"

namespace weft::detail {

/// The number of an instruction, which stands for its value.
using Value = std::uint16_t;

/// `op` must be a scalar function's.
const About& about(Opcode op);

int cost_of(std::span<const Instruction> code);

/// The axes that each instruction's value changes along.
std::vector<AxisSet> axes_of_values(std::span<const Instruction> code, std::span<const Input> inputs);

/// Whether both read the same elements, in the same order.
bool is_same_array(const Input& a, const Input& b);

/// Whether an input of `stage` is a function to call, such as a user's lambda.
bool reads_object(const Stage& stage);

bool may_throw(std::span<const Instruction> code);

/// Whether an element that nobody reads could still be noticed, by an error or by the user's code.
bool has_effects(const Stage& stage);

/// Whether `stage` sums the products of its two inputs, which are `float` or `double`.
bool is_sum_of_products(const Stage& stage);

/// Whether `formula` does nothing but convert what it loads.
bool converts_only(const FormulaRef& formula);

/// Whether `step` of `code` raises a floating number to a scalar power.
bool is_power_by_constant(std::span<const Instruction> code, const Instruction& step);

/// The formula that only loads an element of `type`.
const FormulaRef& copying_formula(ElementType type);

/// Calls `visit` with each argument of `call`, in order.
template <class Visit>
void for_each_argument(std::span<const Instruction> code, const Instruction& call, const Visit& visit) {
    for (Value list = call.fields[1]; list != Instruction::unused; list = code[list].fields[1]) {
        visit(code[list].fields[0]);
    }
}

/// Collects instructions and what they read. Equal ones are numbered once, which removes common
/// subexpressions.
class FormulaBuilder {
public:
    Value add(const Instruction& instruction);
    /// `op` is `load` or `object`.
    Value read(Opcode op, const Input& input);

    /// From now on `value` is read from `input`, and not computed.
    void read_instead(Value value, const Input& input);

    /// Adds all of `code`, and returns its value for each instruction. `leaf` gives those of the leaves.
    template <class Leaf>
    std::vector<Value> add_all(std::span<const Instruction> code, const Leaf& leaf) {
        std::vector<Value> values;
        values.reserve(code.size());
        for (Instruction instruction : code) {
            for (Value& argument : instruction.arguments()) argument = values[argument];
            values.push_back(instruction.is_leaf() ? leaf(instruction) : add(instruction));
        }
        return values;
    }

    std::span<const Instruction> code() const { return code_; }
    std::span<const Input> inputs() const { return inputs_; }
    const Input& input_of(const Instruction& leaf) const { return inputs_[leaf.index()]; }

    struct Extract {
        std::vector<Instruction> code;
        std::vector<Input> inputs;
    };
    /// The formula of `result`, with only what that needs.
    Extract extract(Value result) const;

private:
    std::vector<Instruction> code_;
    std::vector<Input> inputs_;
};

}  // namespace weft::detail
