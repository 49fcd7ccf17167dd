// The one route from assignments to a back end, which `eval`, `Schedule` and `explain` all take.
#include "run/evaluate.hpp"

#include <ostream>
#include <weft/core/errors.hpp>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/buffer_pool.hpp"
#include "core/keeping.hpp"
#include "cpu/back_end.hpp"
#include "cuda/back_end.hpp"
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
    for (const OperandRef& operand : value.operands) {
        if (operand.source->place == Place::device && destination.source->place != Place::device)
            fail<DeviceError>(
                "assignment: the value is on the GPU, and the destination on the host; use to_host");
    }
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

std::optional<AssignmentsByPlace> by_place(std::span<const Assignment> assignments) {
    const auto is_on_device = [](const Assignment& each) {
        return each.destination.source.place == Place::device;
    };
    if (std::ranges::none_of(assignments, is_on_device) || std::ranges::all_of(assignments, is_on_device))
        return std::nullopt;
    AssignmentsByPlace parts;
    for (const Assignment& each : assignments)
        (is_on_device(each) ? parts.device : parts.host).push_back(each);
    return parts;
}

void evaluate(std::span<const Assignment> assignments) {
    if (const auto parts = by_place(assignments)) {
        evaluate(parts->device);
        return evaluate(parts->host);
    }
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
    const Assignment assignment = assignment_to(
        new_array(value.source.type, value.extents, std::max(Place::host, value.source.place)), value);
    evaluate({&assignment, 1});
    return assignment.destination;
}

Explanation explain_assignments(std::span<const Assignment> assignments) {
    if (const auto parts = by_place(assignments)) {
        const Explanation first = explain_assignments(parts->device), then = explain_assignments(parts->host);
        return {first.loops + then.loops, first.temporary_bytes + then.temporary_bytes,
                first.scratch_bytes + then.scratch_bytes, first.text + then.text};
    }
    const BorrowedWorkbench workbench;
    const auto executable = prepare(assignments, workbench->writes, workbench->numbering);
    if (!executable) return {.text = "0 loops, no temporary: there is nothing to write\n"};
    return executable->explain(workbench->numbering.arguments());
}

Operand imagined_array(ElementType type, const PerAxis& extents, Place place) {
    // It ends before addresses begin, and is aligned as a tensor is.
    const Index offset = -extents.product() & -widest_alignment;
    const auto size = static_cast<std::uint8_t>(size_of(type));
    return {{{}, nullptr, offset, Source::Kind::memory, type, size, place}, extents, dense_strides(extents)};
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Explanation& plan) { return out << plan.text; }

void release_memory() {
    detail::free_workbenches();
    detail::forget_plans();
    detail::free_kept_buffers();
    detail::release_device_memory();
#ifdef __GLIBC__
    // Where another allocator replaces glibc's, the first call sets glibc's up, and takes no lock for that.
    const auto lock = detail::lock_kept_things();
    malloc_trim(0);
#endif
}

}  // namespace weft
