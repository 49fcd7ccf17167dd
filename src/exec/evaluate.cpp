// The way from an assignment to the executor.
#include "exec/evaluate.hpp"

#include <weft/eval/assign.hpp>

#include "exec/direct.hpp"
#include "exec/execute.hpp"
#include "stages/map.hpp"

namespace weft::detail {
namespace {

/// Fresh pages cost as much as several passes over them, so each thread keeps up to this much.
constexpr Index most_kept_memory = Index{64} << 20;

/// The destructor of a static object may still evaluate, after that of `kept` has run.
thread_local bool thread_is_ending = false;
thread_local struct Kept {
    Memory memory;
    ~Kept() { thread_is_ending = true; }
} kept;

PerAxis per_axis(const Index* values, std::size_t count) {
    PerAxis list;
    for (const Index value : std::span(values, count)) list.push_back(value);
    return list;
}

[[gnu::noinline]] void evaluate_by_plan(OperandRef target, std::span<const Index> extents,
                                        const Erased& value) {
    Assignment assignment{
        {*target.source, per_axis(extents.data(), extents.size()), per_axis(target.strides, extents.size())},
        {}};
    const PerAxis& shape = assignment.destination.extents;
    const PerAxis own = per_axis(value.extents.data(), value.extents.size());
    strides_over("assignment", own, own, shape);
    check_writable(assignment.destination);
    if (value.kernel->copies && value.operands[0].source->stage()) {
        assignment.value = {*value.operands[0].source, own,
                            per_axis(value.operands[0].strides, value.extents.size())};
    } else {
        assignment.value = make_stage<MapStage>(value, "map", shape);
    }
    evaluate({&assignment, 1});
}

}  // namespace

void evaluate(std::span<const Assignment> assignments) {
    const Plan plan = make_plan(assignments);
    // Taken out, since a user's function may start another evaluation on this thread.
    Memory memory = thread_is_ending ? Memory() : std::exchange(kept.memory, {});
    execute(plan, memory);
    if (memory.size() <= most_kept_memory && !thread_is_ending) kept.memory = std::move(memory);
}

Operand evaluated(const Operand& value) {
    const Assignment assignment{new_array(value.source.type, value.extents), value};
    evaluate({&assignment, 1});
    return assignment.destination;
}

void evaluate_into(OperandRef destination, std::span<const Index> extents, const Erased& value) {
    if (!evaluate_directly(destination, extents, value)) evaluate_by_plan(destination, extents, value);
}

}  // namespace weft::detail
