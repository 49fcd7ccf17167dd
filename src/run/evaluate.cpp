// The one route from assignments to a back end, which `eval`, `Schedule` and `explain` all take.
#include "run/evaluate.hpp"

#include <ostream>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/buffer_pool.hpp"
#include "cpu/back_end.hpp"
#include "program/formulas.hpp"
#include "run/fusion_off.hpp"
#include "run/plan_cache.hpp"
#include "run/workbench.hpp"

namespace weft {
namespace detail {
namespace {

/// Makes `root` the map of `value` over the extents of the destination, after checking both.
void make_root(Stage& root, OperandRef destination, std::span<const Index> extents, const LazyRef& value) {
    const PerAxis own(value.extents);
    strides_over("assignment", own, own, PerAxis(extents));
    check_writable(*destination.source, extents, destination.strides);
    const Index rank = std::ssize(extents);
    PerAxis order;
    for (Index axis = 0; axis < rank; ++axis) order.push_back(axis - (rank - own.size()));
    root.reset(op::Map{}, "map", destination.source->type, extents, rank);
    root.take_formula(value, order);
}

bool reads_stages(const LazyRef& value) {
    return std::ranges::any_of(value.operands,
                               [](const OperandRef& operand) { return operand.source->stage(); });
}

bool run_without_plan(OperandRef destination, std::span<const Index> extents, const LazyRef& value,
                      KeptMemory& memory) {
    return !(FusionOff::is_in_force() && reads_stages(value)) &&
           run_in_order(destination, extents, value, memory);
}

[[gnu::noinline]] void evaluate_on_workbench(OperandRef destination, std::span<const Index> extents,
                                             const LazyRef& value) {
    const BorrowedWorkbench workbench;
    if (run_without_plan(destination, extents, value, workbench->memory)) return;
    make_root(workbench->root, destination, extents, value);
    if (workbench->root.result_count() == 0) return;
    const Write write{&workbench->root, destination};
    workbench->numbering.take({&write, 1});
    executable_for(workbench->numbering)->run(workbench->numbering.arguments(), workbench->memory);
}

}  // namespace

Assignment make_assignment(Operand destination, const LazyRef& value) {
    auto root = new_stage(op::Map{}, "map", destination.source.type, {}, 0);
    make_root(*root, {&destination.source, destination.strides.begin()}, destination.extents, value);
    return {std::move(destination), result_of(std::move(root))};
}

Assignment assignment_to(const Operand& destination, const Operand& value) {
    const OperandRef input{&value.source, value.strides.begin()};
    return make_assignment(destination,
                           {&copying_formula(value.source.type), {}, value.extents, {&input, 1}});
}

bool run_if_small(std::span<const Assignment> assignments, KeptMemory& memory) {
    if (assignments.size() != 1) return false;
    const Operand& to = assignments[0].destination;
    const Stage& root = *assignments[0].value.source.stage();
    OperandRef operands[most_small_operands];
    if (root.inputs.size() > std::size(operands)) return false;
    std::ranges::transform(root.inputs, operands, [](const Input& input) {
        return OperandRef{&input.source, input.strides.begin()};
    });
    const OperandRef destination{&to.source, to.strides.begin()};
    const LazyRef value{&root.formula,
                        {root.constants.data(), root.constants.size()},
                        to.extents,
                        {operands, root.inputs.size()}};
    return run_as_one_row(destination, to.extents, value) ||
           run_without_plan(destination, to.extents, value, memory);
}

std::shared_ptr<const Executable> prepare(std::span<const Assignment> assignments, std::vector<Write>& writes,
                                          Numbering& numbering) {
    writes.clear();
    for (const auto& [destination, value] : assignments) {
        if (!destination.extents.contains(0))
            writes.push_back({value.source.stage(), {&destination.source, destination.strides.begin()}});
    }
    if (writes.empty()) return nullptr;
    numbering.take(writes);
    return executable_for(numbering);
}

void evaluate(std::span<const Assignment> assignments) {
    const BorrowedWorkbench workbench;
    if (run_if_small(assignments, workbench->memory)) return;
    if (const auto executable = prepare(assignments, workbench->writes, workbench->numbering)) {
        executable->run(workbench->numbering.arguments(), workbench->memory);
    }
}

void evaluate_into(OperandRef destination, std::span<const Index> extents, const LazyRef& value) {
    if (!run_as_one_row(destination, extents, value)) evaluate_on_workbench(destination, extents, value);
}

Operand evaluated(const Operand& value) {
    const Assignment assignment = assignment_to(new_array(value.source.type, value.extents), value);
    evaluate({&assignment, 1});
    return assignment.destination;
}

Explanation explain_assignments(std::span<const Assignment> assignments) {
    const BorrowedWorkbench workbench;
    const auto executable = prepare(assignments, workbench->writes, workbench->numbering);
    if (!executable) return {.text = "0 loops, no temporary: there is nothing to write\n"};
    return executable->explain(workbench->numbering.arguments());
}

Operand imagined_array(ElementType type, const PerAxis& extents) {
    // It ends where addresses begin.
    return {{{},
             nullptr,
             -extents.product(),
             Source::Kind::memory,
             type,
             static_cast<std::uint8_t>(size_of(type))},
            extents,
            dense_strides(extents)};
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Explanation& plan) { return out << plan.text; }

void release_memory() {
    detail::free_workbenches();
    detail::forget_plans();
    detail::free_kept_buffers();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

}  // namespace weft
