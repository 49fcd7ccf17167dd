// Differentiates formulas, by the derivatives that each scalar function states in its definition.
#include "grad/derivatives.hpp"

#include "core/element_dispatch.hpp"
#include "grad/factored_sum.hpp"

namespace weft::detail {
namespace {

/// One for each argument of a function; none where it is 0.
using Gradients = std::array<std::optional<Symbol>, std::tuple_size_v<decltype(Instruction::fields)>>;
using Rule = Gradients (*)(Symbol gradient, Symbol value, const Symbol* arguments);

template <class... X>
std::tuple<X...> as_tuple(std::tuple<X...> several) {
    return several;
}
template <SymbolOrNumber X>
std::tuple<X> as_tuple(X one) {
    return {one};
}

std::optional<Symbol> from_slope(Symbol gradient, Symbol slope) { return chain(gradient, slope); }
std::optional<Symbol> from_slope(Symbol gradient, double slope) {
    if (slope == 0) return std::nullopt;
    return slope == 1 ? gradient : gradient * slope;
}

/// The one number that a gradient can be is 0.
std::optional<Symbol> unless_zero(Symbol gradient) { return gradient; }
std::optional<Symbol> unless_zero(int) { return std::nullopt; }

template <class F, std::size_t... K>
constexpr Rule rule_of(std::index_sequence<K...>) {
    constexpr Symbol any{};
    if constexpr (requires { F::slopes(any, (void(K), any)...); }) {
        return [](Symbol g, Symbol y, const Symbol* x) {
            const auto slopes = as_tuple(F::slopes(y, x[K]...));
            return Gradients{from_slope(g, std::get<K>(slopes))...};
        };
    } else if constexpr (requires { F::gradients(any, any, (void(K), any)...); }) {
        return [](Symbol g, Symbol y, const Symbol* x) {
            const auto gradients = as_tuple(F::gradients(g, y, x[K]...));
            return Gradients{unless_zero(std::get<K>(gradients))...};
        };
    } else {
        if constexpr ((F::about.takes & types::floats) != 0 && !F::about.steps) {
            static_assert(std::same_as<decltype(F::scalar((void(K), 0.0)...)), bool>,
                          "a floating function needs `slopes` or `gradients`, or must say `about.steps`");
        }
        return nullptr;
    }
}

template <class... F>
constexpr std::array<Rule, sizeof...(F)> rules_of(TypeList<F...>) {
    return {rule_of<F>(std::make_index_sequence<F::about.arity>{})...};
}

Rule rule_for(Opcode op) {
    static constexpr auto rules = rules_of(fn::AllFunctions{});
    return rules[static_cast<std::size_t>(op) - static_cast<std::size_t>(Opcode::first_function)];
}

/// Calls `visit(argument, passage)` for each argument of `instruction`. `source_of` gives a leaf's source.
template <class SourceOf, class Visit>
void for_each_passage(std::span<const Instruction> code, const Instruction& instruction,
                      const SourceOf& source_of, const Visit& visit) {
    if (instruction.op < Opcode::call) return;
    if (instruction.op == Opcode::call) {
        const auto& function = *static_cast<const Callable*>(source_of(code[instruction.fields[0]]).base);
        std::size_t k = 0;
        return for_each_argument(code, instruction, [&](Value argument) {
            const auto kind = k++ < function.derivatives.size()          ? Passage::open
                              : instruction.type == ElementType::boolean ? Passage::cut
                                                                         : Passage::blocked;
            visit(argument, Passage{kind, kind == Passage::cut ? "a comparison" : function.name});
        });
    }
    Passage passage;
    if (instruction.op == opcode_of<fn::StopGradient>) {
        passage = {Passage::stopped, "stop_gradient"};
    } else if (instruction.type == ElementType::boolean) {
        passage = {Passage::cut, "a comparison"};
    } else if (about(instruction.op).steps || !rule_for(instruction.op)) {
        const char* const cast = (type_bit(instruction.type) & types::complexes) != 0
                                     ? "a cast to a complex type"
                                     : "a cast to an integer type";
        const bool converts = instruction.op == conversion_to(instruction.type);
        passage = {Passage::blocked, converts ? cast : about(instruction.op).name};
    }
    for (const Value argument : instruction.arguments()) visit(argument, passage);
}

}  // namespace

std::vector<Paths> paths_through_formula(const Stage& stage) {
    const std::span<const Instruction> code = stage.formula.code;
    const auto source_of = [&](const Instruction& leaf) -> const Source& {
        return stage.inputs[leaf.index()].source;
    };
    std::vector<Paths> to_values(code.size());
    std::vector<Paths> to_inputs(stage.inputs.size());
    to_values.back() = Passage{};
    for (std::size_t k = code.size(); k-- > 0;) {
        if (code[k].op == Opcode::load) to_inputs[code[k].index()].add(to_values[k], Passage{});
        for_each_passage(code, code[k], source_of, [&](Value argument, Passage passage) {
            to_values[argument].add(to_values[k], passage);
        });
    }
    return to_inputs;
}

FormulaGradient::FormulaGradient(const Stage& stage, std::span<const Source> sources,
                                 std::vector<bool> wanted)
    : stage_(stage),
      sketch_(stage.extents),
      values_(sketch_.add_formula(stage, sources)),
      live_(sketch_.code().size()),
      gradients_(live_.size()) {
    const std::span<const Instruction> code = stage.formula.code;
    const auto source_of = [&](const Instruction& leaf) -> const Source& { return sources[leaf.index()]; };
    for (std::size_t k = 0; k < code.size(); ++k) {
        if (code[k].op == Opcode::load && wanted[code[k].index()]) live_[values_[k]] = true;
    }
    for (std::size_t k = 0; k < code.size(); ++k) {
        for_each_passage(code, code[k], source_of, [&](Value argument, Passage passage) {
            if (passage.kind == Passage::open && live_[values_[argument]]) live_[values_[k]] = true;
        });
    }
}

std::vector<std::pair<std::size_t, Operand>> FormulaGradient::pull_back(Symbol gradient, Symbol value) {
    give(values_.back(), gradient);
    for (auto step = static_cast<Value>(live_.size()); step-- > 0;) {
        if (gradients_[step]) pull_back_step(step, step == values_.back() ? value : sketch_.symbol(step));
    }
    std::vector<std::size_t> inputs;
    std::vector<FactoredSum> sums;
    std::vector<Symbol> terms;
    for (std::size_t k = 0; k < values_.size(); ++k) {
        const Instruction& instruction = stage_.formula.code[k];
        if (instruction.op != Opcode::load || !gradients_[values_[k]]) continue;
        inputs.push_back(instruction.index());
        sums.emplace_back(*std::exchange(gradients_[values_[k]], std::nullopt),
                          stage_.inputs[instruction.index()].strides);
        terms.push_back(sums.back().terms());
    }
    sketch_.share_costly_parts(terms);
    std::vector<std::pair<std::size_t, Operand>> results;
    for (std::size_t k = 0; k < inputs.size(); ++k) results.emplace_back(inputs[k], sums[k].finish());
    return results;
}

void FormulaGradient::pull_back_step(Value value, Symbol result) {
    const Instruction instruction = sketch_.code()[value];
    const Symbol gradient = *gradients_[value];
    if (instruction.op == Opcode::call) {
        const auto& function =
            *static_cast<const Callable*>(sketch_.source_of(sketch_.code()[instruction.fields[0]]).base);
        std::vector<Value> arguments;
        for_each_argument(sketch_.code(), instruction,
                          [&](Value argument) { arguments.push_back(argument); });
        for (std::size_t k = 0; k < std::min(arguments.size(), function.derivatives.size()); ++k) {
            if (live_[arguments[k]])
                give(arguments[k], chain(gradient, sketch_.call_like(instruction, function.derivatives[k])));
        }
    } else if (!instruction.is_leaf()) {
        Symbol arguments[std::tuple_size_v<Gradients>];
        std::ranges::transform(instruction.arguments(), arguments,
                               [&](Value argument) { return sketch_.symbol(argument); });
        const Gradients gradients = rule_for(instruction.op)(gradient, result, arguments);
        for (std::size_t k = 0; k < instruction.arity(); ++k) {
            if (gradients[k]) give(instruction.fields[k], *gradients[k]);
        }
        // In a lower derivative, all that shows of a `where` may be the zeros that these pass on.
        leaves_out_ = leaves_out_ || instruction.op == opcode_of<fn::Select> ||
                      instruction.op == opcode_of<fn::IfGreater> || instruction.op == opcode_of<fn::Chain> ||
                      instruction.op == opcode_of<fn::ZeroWins>;
    }
}

void FormulaGradient::give(Value argument, Symbol gradient) {
    if (!live_[argument]) return;
    const Symbol own = sketch_.converted(gradient, computed_type(sketch_.code()[argument].type));
    gradients_[argument] = gradients_[argument] ? *gradients_[argument] + own : own;
}

}  // namespace weft::detail
