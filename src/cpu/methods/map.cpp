// Stores a formula's values.
#include "cpu/interpreter.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/map_sweep.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// From so many functions on, rows are made long enough for a chain.
constexpr int least_chained_functions = 3;

EvalLoop compiled_loop(const FormulaRef& formula) {
    if (formula.copies()) return kernels().copy_loop(size_of(formula.code[0].type));
    return formula.loops ? machine().pick(formula.loops->along) : nullptr;
}

Mapper interpreting(const FormulaRef& formula, const Routine* routine) {
    const auto functions = static_cast<int>(std::ranges::count(formula.code, false, &Instruction::is_leaf));
    const ElementType type = formula.code.back().type;
    const bool may_chain = functions >= least_chained_functions && (types::floats & type_bit(type)) != 0;
    return {interpret,
            routine,
            formula.cost,
            false,
            std::max(functions, 1),
            may_chain ? kernels().chain_links(type).strip : 0,
            formula.code};
}

Index workspace(const Stage& stage, const Work& work) {
    const FormulaRef& formula = stage.formula;
    if (compiled_loop(formula))
        return map_workspace({nullptr, nullptr, formula.cost, formula.copies()}, work);
    return map_workspace(interpreting(formula, nullptr), work) + routine_bytes(formula.code);
}

}  // namespace

void run_formula(const FormulaRef& formula, const Work& work) {
    if (const EvalLoop loop = compiled_loop(formula)) {
        return run_map({.loop = loop,
                        .closure = work.constants,
                        .cost = formula.cost,
                        .copies = formula.copies(),
                        .code = formula.code},
                       work);
    }
    const Routine& routine = routine_in(work, formula.code);
    run_map(interpreting(formula, &routine), work.after(routine.bytes));
}

template <>
Method method_for<op::Map>() {
    return {.run = [](const Stage& stage, const Work& work) { run_formula(stage.formula, work); },
            .cost =
                [](const Stage& stage, const PerAxis& box) {
                    return Cost{volume(box) * cycles_per_element(stage.formula.cost, stage.size)};
                },
            .workspace = workspace,
            .adapts_to_workspace = true};
}

}  // namespace weft::detail
