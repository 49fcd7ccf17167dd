// Reduces over the inner axes: folds, `argmin` and `argmax`, and the variance.
#include <weft/functions/functions.hpp>

#include "core/element_dispatch.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/window_sweep.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// Of the library's loops that keep more than one number for each result.
constexpr int cost_of_tracking = 8;
/// Fewer totals are divided before a loop of the library has started.
constexpr Index least_divided_by_vectors = 32;

template <class T>
void divide(std::byte* states, Index count, double divisor) {
    using Real = RealOf<T>;
    count *= ComplexElement<T> ? 2 : 1;
    // A quotient of two floats has the same bits if it is rounded to `double` first.
    if (const auto same = static_cast<Real>(divisor); same == divisor && count >= least_divided_by_vectors) {
        const Rows arguments[] = {{states, 0, false}, {reinterpret_cast<const std::byte*>(&same), 0, true}};
        return run_function(opcode_of<fn::Divide>, element_type_of<Real>(), states, arguments, count);
    }
    auto* const values = reinterpret_cast<Real*>(states);
    for (Index k = 0; k < count; ++k) values[k] = static_cast<Real>(values[k] / divisor);
}

/// Those that a user's file has compiled for this instruction set, or null.
const TypedLoops* own_loops(const Stage& stage) {
    return stage.formula.loops && machine().pick(stage.formula.loops->along) ? stage.formula.loops : nullptr;
}

/// Of the sum of `conj(a) * b` or `a * conj(b)`, the input that is conjugated.
std::optional<std::size_t> conjugated_factor(const Stage& stage) {
    constexpr std::array product{Opcode::load, Opcode::load, opcode_of<fn::Conjugate>,
                                 opcode_of<fn::Multiply>};
    const std::span<const Instruction> code = stage.formula.code;
    if (stage.as<op::Fold>().kind != FoldKind::sum || (types::complexes & type_bit(stage.type)) == 0 ||
        stage.inputs.size() != 2 || !std::ranges::is_permutation(code, product, {}, &Instruction::op) ||
        code.back().op != product.back())
        return std::nullopt;
    return code[std::ranges::find(code, opcode_of<fn::Conjugate>, &Instruction::op)->fields[0]].index();
}

/// The library has loops for the sums behind norms and inner products. On short rows, and for complex ones,
/// they beat those of a user's file.
std::optional<FoldLoops> loops_of_common_sum(const Stage& stage) {
    constexpr std::array squares{Opcode::load, opcode_of<fn::Square>};
    if (conjugated_factor(stage)) return kernels().conjugate_dot(stage.type);
    if (stage.as<op::Fold>().kind != FoldKind::sum || stage.extents.size() == 0) return std::nullopt;
    if (own_loops(stage) && stage.extents.back() * stage.size > short_fold_vectors * machine().vector_bytes)
        return std::nullopt;
    if (is_sum_of_products(stage)) return kernels().dot(stage.type);
    if ((types::floats & type_bit(stage.type)) != 0 && stage.inputs.size() == 1 &&
        std::ranges::equal(stage.formula.code, squares, {}, &Instruction::op))
        return kernels().squares(stage.type);
    return std::nullopt;
}

/// Its loops fold stored values.
Folder fold_folder(const Stage& stage, Index last_input) {
    const auto& fold = stage.as<op::Fold>();
    const void* const function = pointer_to(last_input);
    Folder folder = fold.user ? Folder{*fold.user, function, function, stage.size, cost_of_call}
                              : library_folder(stage.type, fold.kind);
    folder.cost += stage.formula.cost - 1;
    folder.loops.suits_short_rows &= stage.formula.copies() || loops_of_common_sum(stage);
    if (stage.type == ElementType::boolean && !has_effects(stage))
        folder.decisive = std::byte{fold.kind == FoldKind::sum || fold.kind == FoldKind::maximum};
    if (fold.divisor == 1) return folder;
    folder.divisor = as_double(fold.divisor);
    with_element(stage.type, [&]<class T>(T) {
        if constexpr (kind_of<T> >= 2 && !HalfElement<T>) folder.loops.finish = divide<T>;
    });
    return folder;
}

/// The loops that compute the formula's values and fold them, along rows and across, if any were compiled.
std::optional<std::pair<EvalLoop, EvalLoop>> loops_of_formula(const Stage& stage) {
    if (const auto loops = loops_of_common_sum(stage)) return {{loops->along, loops->across}};
    if (const TypedLoops* const own = own_loops(stage))
        return {{machine().pick(own->along), machine().pick(own->across)}};
    return std::nullopt;
}

/// Whether the formula only widens its values, so that a window can do that to its result instead. A floating
/// type then holds every sum of a window of integers exactly.
bool only_widens(const Stage& stage) {
    if (!converts_only(stage.formula)) return false;
    const ElementType stored = stage.inputs[0].source.type;
    if (is_floating(stored)) return stage.type == computed_type(stored);
    const bool changes_order = stage.as<op::Fold>().kind != FoldKind::sum && !is_floating(stage.type);
    return size_of(stored) < stage.size && !changes_order && (type_bit(stage.type) & types::complexes) == 0;
}

std::optional<WindowFold> window_fold_of(const Stage& stage) {
    if (is_sum_of_products(stage)) return WindowFold::dot;
    if (!stage.formula.copies() && !only_widens(stage)) return std::nullopt;
    // Of `bool`, a sum is the logical or, and a product the logical and.
    const bool is_logical = stage.type == ElementType::boolean;
    switch (stage.as<op::Fold>().kind) {
        case FoldKind::sum: return is_logical ? WindowFold::maximum : WindowFold::sum;
        case FoldKind::product: return is_logical ? std::optional(WindowFold::minimum) : std::nullopt;
        case FoldKind::minimum: return WindowFold::minimum;
        case FoldKind::maximum: return WindowFold::maximum;
        default: return std::nullopt;
    }
}

Index last_address(const Work& work) { return work.operands.empty() ? 0 : work.operands.back().address; }

void run_fold_stage(const Stage& stage, const Work& work) {
    Folder folder = fold_folder(stage, last_address(work));
    if (const auto fold = window_fold_of(stage); fold && fold_windows(stage, *fold, folder, work)) return;
    if (stage.formula.copies()) return run_fold(folder, work);
    if (const auto loops = loops_of_formula(stage)) {
        std::tie(folder.loops.along, folder.loops.across) = *loops;
        folder.closure = work.constants;
        if (conjugated_factor(stage) != 1U) return run_fold(folder, work);
        const Placed operands[] = {work.operands[1], work.operands[0]};
        Work swapped = work;
        swapped.operands = operands;
        return run_fold(folder, swapped);
    }
    const Routine& routine = routine_in(work, stage.formula.code);
    const InterpretedFold closure{routine, folder, work.workspace + routine.bytes};
    run_fold(interpreting(closure), work.after(routine.bytes + InterpretedFold::buffer_bytes));
}

Index fold_stage_workspace(const Stage& stage, const Work& work) {
    const bool interprets = !stage.formula.copies() && !loops_of_formula(stage);
    const Index bytes = fold_workspace(fold_folder(stage, 0), work) +
                        (interprets ? routine_bytes(stage.formula.code) + InterpretedFold::buffer_bytes : 0);
    return window_fold_of(stage) ? std::max(bytes, window_workspace(stage)) : bytes;
}

Folder arg_extreme_folder(const Stage& stage, Index) {
    const Source& values = stage.inputs[0].source;
    return {.loops = kernels().arg_extreme(values.type, stage.as<op::ArgExtreme>().greatest != 0),
            .value_size = values.size,
            .cost = cost_of_tracking,
            .numbered = true};
}

Folder variance_folder(const Stage& stage, Index) {
    return {.loops = kernels().deviations(stage.type),
            .value_size = stage.size,
            .cost = cost_of_tracking,
            .divisor = as_double(stage.as<op::Variance>().divisor)};
}

template <Folder (*FolderOf)(const Stage&, Index)>
Method folding_method() {
    return {.run = [](const Stage& stage, const Work& work) { run_fold(FolderOf(stage, 0), work); },
            .cost =
                [](const Stage& stage, const PerAxis& box) {
                    const Folder folder = FolderOf(stage, 0);
                    return Cost{volume(box) * cycles_per_element(folder.cost, folder.value_size) +
                                volume(box.part(0, stage.rank))};
                },
            .workspace = [](const Stage& stage,
                            const Work& work) { return fold_workspace(FolderOf(stage, 0), work); },
            .folder = [](const Stage& stage,
                         Index last_input) { return std::optional(FolderOf(stage, last_input)); },
            .adapts_to_workspace = true};
}

}  // namespace

Folder library_folder(ElementType type, FoldKind kind) {
    constexpr int load_and_fold = 2;
    return {.loops = kernels().fold(type, kind), .value_size = size_of(type), .cost = load_and_fold};
}

template <>
Method method_for<op::Fold>() {
    Method method = folding_method<fold_folder>();
    method.run = run_fold_stage;
    method.workspace = fold_stage_workspace;
    return method;
}

template <>
Method method_for<op::ArgExtreme>() {
    Method method = folding_method<arg_extreme_folder>();
    method.run = [](const Stage& stage, const Work& work) {
        const Folder folder = arg_extreme_folder(stage, 0);
        const WindowFold fold =
            stage.as<op::ArgExtreme>().greatest ? WindowFold::arg_maximum : WindowFold::arg_minimum;
        if (!fold_windows(stage, fold, folder, work)) run_fold(folder, work);
    };
    return method;
}

template <>
Method method_for<op::Variance>() {
    return folding_method<variance_folder>();
}

}  // namespace weft::detail
