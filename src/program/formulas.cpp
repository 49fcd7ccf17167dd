// Reads and builds formulas at run time.
#include "program/formulas.hpp"

#include <weft/functions/functions.hpp>

#include "core/element_dispatch.hpp"

namespace weft::detail {
namespace {

template <class... F>
constexpr std::array<About, sizeof...(F)> about_each(TypeList<F...>) {
    return {F::about...};
}

}  // namespace

bool is_same_array(const Input& a, const Input& b) {
    const auto identity = [](const Source& source) {
        return std::tuple(source.kind.value, source.stage(), source.base, source.offset, source.number,
                          source.type);
    };
    return identity(a.source) == identity(b.source) && a.strides == b.strides;
}

const About& about(Opcode op) {
    static constexpr auto table = about_each(fn::AllFunctions{});
    return table[static_cast<std::size_t>(op) - static_cast<std::size_t>(Opcode::first_function)];
}

int cost_of(std::span<const Instruction> code) {
    int cost = 0;
    for (const Instruction& instruction : code) {
        if (instruction.op == Opcode::load) cost += 1;
        if (instruction.op == Opcode::call) cost += cost_of_call;
        if (instruction.op >= Opcode::first_function) {
            cost += cost_on(about(instruction.op), code[instruction.arguments().back()].type);
        }
    }
    return cost;
}

std::vector<AxisSet> axes_of_values(std::span<const Instruction> code, std::span<const Input> inputs) {
    std::vector<AxisSet> all;
    for (const Instruction& instruction : code) {
        AxisSet axes = 0;
        for (const Value argument : instruction.arguments()) axes |= all[argument];
        if (instruction.op == Opcode::load) {
            const AxisList& strides = inputs[instruction.index()].strides;
            for (Index axis = 0; axis < strides.size(); ++axis) axes |= strides[axis] != 0 ? bit(axis) : 0;
        }
        all.push_back(axes);
    }
    return all;
}

bool reads_object(const Stage& stage) {
    return std::ranges::any_of(stage.inputs,
                               [](const Input& input) { return input.source.kind == Source::Kind::object; });
}

bool may_throw(std::span<const Instruction> code) {
    return std::ranges::any_of(code, [](const Instruction& step) {
        return step.op == Opcode::call ||
               (step.op == opcode_of<fn::Power> && (types::integers & type_bit(step.type)) != 0);
    });
}

bool has_effects(const Stage& stage) {
    if (stage.is<op::Gather>() || stage.is<op::Scatter>() || stage.is<op::Matrix>() ||
        stage.is<op::External>())
        return true;
    return reads_object(stage) || may_throw(stage.formula.code);
}

bool is_sum_of_products(const Stage& stage) {
    constexpr std::array product{Opcode::load, Opcode::load, opcode_of<fn::Multiply>};
    return stage.is<op::Fold>() && stage.as<op::Fold>().kind == FoldKind::sum && stage.inputs.size() == 2 &&
           (stage.type == ElementType::float32 || stage.type == ElementType::float64) &&
           std::ranges::equal(stage.formula.code, product, {}, &Instruction::op);
}

bool converts_only(const FormulaRef& formula) {
    const std::span<const Instruction> code = formula.code;
    return code.size() == 2 && code[0].op == Opcode::load && code[1].op == conversion_to(code[1].type);
}

bool is_power_by_constant(std::span<const Instruction> code, const Instruction& step) {
    return step.op == opcode_of<fn::Power> && (types::floats & type_bit(step.type)) != 0 &&
           code[step.fields[1]].op == Opcode::constant;
}

const FormulaRef& copying_formula(ElementType type) {
    return *with_element(type, []<class T>(T) {
        static constexpr Instruction code[] = {Instruction::leaf(Opcode::load, element_type_of<T>(), 0)};
        static constexpr FormulaRef formula{code, 1, nullptr};
        return &formula;
    });
}

Value FormulaBuilder::add(const Instruction& instruction) {
    // Narrowing a 16-bit float that was only widened gives it back.
    if (computed_type(instruction.type) != instruction.type &&
        instruction.op == conversion_to(instruction.type)) {
        const Instruction& wide = code_[instruction.fields[0]];
        if (wide.op == conversion_to(ElementType::float32) && code_[wide.fields[0]].op == Opcode::load &&
            code_[wide.fields[0]].type == instruction.type)
            return wide.fields[0];
    }
    const auto number = static_cast<std::size_t>(std::ranges::find(code_, instruction) - code_.begin());
    if (number == Instruction::unused) {
        fail<ValueError>("a formula may have at most ", Instruction::unused, " steps; cache a part of it");
    }
    if (number == code_.size()) code_.push_back(instruction);
    return static_cast<Value>(number);
}

Value FormulaBuilder::read(Opcode op, const Input& input) {
    const auto same = [&](const Input& other) { return is_same_array(input, other); };
    const auto number = static_cast<std::size_t>(std::ranges::find_if(inputs_, same) - inputs_.begin());
    if (number == inputs_.size()) inputs_.push_back(input);
    return add(Instruction::leaf(op, input.source.type, number));
}

void FormulaBuilder::read_instead(Value value, const Input& input) {
    code_[value] = Instruction::leaf(Opcode::load, input.source.type, inputs_.size());
    inputs_.push_back(input);
}

FormulaBuilder::Extract FormulaBuilder::extract(Value result) const {
    constexpr Value needed = 0;
    std::vector<Value> numbers(result + 1U, Instruction::unused);
    numbers[result] = needed;
    for (std::size_t k = numbers.size(); k-- > 0;) {
        if (numbers[k] != needed) continue;
        for (const Value argument : code_[k].arguments()) numbers[argument] = needed;
    }

    Extract kept;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
        if (numbers[k] != needed) continue;
        Instruction instruction = code_[k];
        for (Value& argument : instruction.arguments()) argument = numbers[argument];
        if (instruction.op == Opcode::load || instruction.op == Opcode::object) {
            kept.inputs.push_back(input_of(instruction));
            instruction = Instruction::leaf(instruction.op, instruction.type, kept.inputs.size() - 1);
        }
        numbers[k] = static_cast<Value>(kept.code.size());
        kept.code.push_back(instruction);
    }
    return kept;
}

}  // namespace weft::detail
