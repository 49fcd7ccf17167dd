// Decides what a loop fetches early, which stage first writes its output, and what goes past the caches.
#include "cpu/plan/caches.hpp"

#include <map>

#include "cpu/plan/tuning.hpp"
#include "cpu/sweep/map_sweep.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

bool comes_from_memory(const Machine& machine, Index bytes) {
    const double reach = machine.is_early_zen ? tuning::l3_reach_of_early_zen : tuning::l3_reach;
    return as_double(bytes) > reach * as_double(machine.l3_bytes);
}

bool reads_one_array_from_memory(const Machine& machine, const Step& step) {
    if (std::ranges::count(step.inputs, true, &Binding::distant) != 1) return false;
    const auto input = std::ranges::find_if(step.inputs, &Binding::distant) - step.inputs.begin();
    return comes_from_memory(machine, bytes_read(step.stage(), static_cast<std::size_t>(input)));
}

/// From the lowest element of input `k` to its highest, in elements.
Index span_of(const Stage& stage, std::size_t k) {
    const AxisList& extents = stage.read_extents(k);
    Index span = 1;
    for (Index axis = 0; axis < extents.size(); ++axis)
        span += std::abs(stage.inputs[k].strides[axis]) * (extents[axis] - 1);
    return span;
}

/// Of the runs in which a tile covers the dense result of the map `root`.
Index run_bytes_of(const AxisList& tile, const Stage& root) {
    Index bytes = root.size;
    for (Index axis = root.rank; axis-- > 0;) {
        bytes *= tile[axis];
        if (tile[axis] < root.extents[axis]) break;
    }
    return bytes;
}

/// Whether each operand of a lone map either lies as its result does, or is the same all along `axis`.
bool has_only_repeated_buffers(const Step& step, Index axis) {
    const Stage& stage = step.stage();
    const auto needs_no_other = [&](const Input& input) {
        return input.strides[axis] == 0 ||
               step.result.byte_strides == AxisList(scaled(input.strides, stage.size));
    };
    return std::ranges::all_of(stage.inputs, needs_no_other);
}

/// Whether there are axes after `axis`, and each operand has shorter strides along them.
bool is_batch_axis(const Stage& stage, Index axis) {
    return axis + 1 < stage.rank && std::ranges::all_of(stage.inputs, [&](const Input& input) {
               const auto is_within = [&](Index stride) {
                   return std::abs(stride) < std::abs(input.strides[axis]);
               };
               return input.strides[axis] == 0 ||
                      std::ranges::all_of(input.strides.part(axis + 1, stage.rank), is_within);
           });
}

/// No tile of it may be cut to suit a cache or a large buffer.
bool is_joinable_map(const Loop& loop) {
    const Step& step = loop.steps[0];
    const Stage& stage = step.stage();
    // With -ffast-math, the vectorised calls of a user's function may round unlike the last few.
    if (!stage.is<op::Map>() || loop.tiles == 1 ||
        std::ranges::count(stage.formula.code, Opcode::call, &Instruction::op) > 0)
        return false;
    const Index axis = loop.cut_axes.back();
    if (step.workspace_bytes > least_map_workspace(std::ssize(step.inputs)) &&
        !has_only_repeated_buffers(step, axis) && !is_batch_axis(stage, axis))
        return false;
    const bool is_near = !step.result.distant && std::ranges::none_of(step.inputs, &Binding::distant);
    const bool keeps_order = volume(loop.tile.part(0, axis)) == 1;
    return is_near || keeps_order;
}

/// Whether each tile of a scatter goes through all the indices, and each of those places one element.
bool lists_all_indices(const Loop& loop) {
    const Stage& stage = loop.root();
    if (!stage.is<op::Scatter>() || loop.cut_axes.size() != 1) return false;
    for (Index axis = 0; axis < stage.rank; ++axis) {
        if (axis != loop.cut_axes[0] && stage.extents[axis] > 1 && stage.inputs[0].strides[axis] == 0)
            return false;
    }
    return loop.cut_axes[0] == stage.as<op::Scatter>().axis;
}

}  // namespace

Index bytes_read(const Stage& stage, std::size_t k) {
    const Input& input = stage.inputs[k];
    if (input.source.kind == Source::Kind::positions) return 0;
    const AxisList& extents = stage.read_extents(k);
    double elements = 1;
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (input.strides[axis] != 0) elements *= as_double(extents[axis]);
    }
    return static_cast<Index>(std::min(elements, as_double(span_of(stage, k)))) * input.source.size;
}

bool is_distant(const Machine& machine, Index bytes) {
    return bytes > tuning::l2_caches_in_reach * machine.l2_bytes;
}

Index bytes_read(const Program& program, const Group& group) {
    // Several views of one array count as their sum, up to the span of the largest.
    struct Array {
        std::map<Index, Index> bytes;  // by slot or node
        Index span = 0;
    };
    std::map<std::pair<Source::Kind, Index>, Array> arrays;
    for (const Member& member : group.members) {
        const Stage& stage = program[member.node].stage;
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Source& source = stage.inputs[k].source;
            if (group.find(producer_of(stage.inputs[k])) != no_node) continue;
            const bool is_shifted =
                source.kind == Source::Kind::memory && program.neighbours.contains(source.number);
            Array& array =
                arrays[{source.kind, is_shifted ? program.neighbours.at(source.number) : source.number}];
            array.bytes[source.number] = std::max(array.bytes[source.number], bytes_read(stage, k));
            array.span = std::max(array.span, span_of(stage, k) * source.size);
        }
    }
    Index read = 0;
    for (const auto& [name, array] : arrays) {
        Index sum = 0;
        for (const auto& [number, bytes] : array.bytes) sum += bytes;
        read += std::min(sum, array.span);
    }
    return read;
}

bool outgrows_caches(const Machine& machine, const Loop& loop, const Stage& stage) {
    // The interpreter stores in bursts, which wait for each line that has left the cache.
    const bool is_interpreted = stage.is<op::Map>() && !stage.formula.loops && !stage.formula.copies();
    const double counted = machine.is_early_zen || is_interpreted ? 1 : tuning::counted_of_result;
    const Index bytes = stage.result_bytes();
    return as_double(bytes) >= tuning::streamed_alone * as_double(machine.l3_bytes) &&
           comes_from_memory(machine, static_cast<Index>(counted * as_double(bytes)) + loop.read_bytes);
}

Index choose_early_writer(const Machine& machine, const Program& program, const Group& group,
                          const Loop& loop) {
    const std::vector<Member>& members = group.members;
    const Node& root = program[members[0].node];
    const Index bytes = root.stage.result_bytes();
    const AxisList dense = whole_result(program, members[0].node).strides;
    // After an error, the destination holds only old values and finished ones.
    const auto can_fail = [&](const Member& member) { return has_effects(program[member.node].stage); };
    if (!root.stage.is<op::Map>() || root.destination_is_read ||
        (root.destination && root.destination->strides != dense) || std::ranges::any_of(members, can_fail))
        return no_node;
    if (!is_distant(machine, bytes) || outgrows_caches(machine, loop, root.stage) ||
        run_bytes_of(loop.tile, root.stage) < tuning::least_early_run_bytes)
        return no_node;

    Index costliest = no_node;
    double most_cycles = 0;
    for (const Member& member : members) {
        const Stage& stage = program[member.node].stage;
        const auto reads_it = [&](const Input& input) { return producer_of(input) == member.node; };
        const auto reads_elsewhere = [&](const Input& input) {
            return reads_it(input) && (input.strides != dense || input.source.offset != 0);
        };
        if (member.is_output || stage.type != root.stage.type ||
            stage.result_extents() != root.stage.result_extents() ||
            !std::ranges::equal(members[0].needs, std::span(member.needs).first(members[0].needs.size())) ||
            std::ranges::any_of(root.stage.inputs, reads_elsewhere))
            continue;
        if (const double cycles = method_of(stage).cost(stage, stage.extents).cycles; cycles > most_cycles) {
            costliest = member.node;
            most_cycles = cycles;
        }
    }
    return costliest;
}

Index joined_tiles_per_thread(const Loop& loop) {
    if (loop.steps.size() > 1) return 0;
    return is_joinable_map(loop) ? tuning::joined_maps_per_thread : lists_all_indices(loop) ? 1 : 0;
}

void choose_lookahead(const Machine& machine, Loop& loop) {
    if (loop.tiles == 1) return;
    const Index bytes = loop.read_bytes + loop.root().result_bytes();
    loop.fetches = !machine.is_early_zen && comes_from_memory(machine, bytes);
    const auto cycles_of = [](const Step& step) { return step.method->cost(step.stage(), step.box).cycles; };
    Step* longest = nullptr;
    Index readers = 0;
    for (Step& step : loop.steps) {
        const bool has_eval_loop = step.method->adapts_to_workspace && !step.stage().is<op::Product>();
        if (!has_eval_loop || std::ranges::none_of(step.inputs, &Binding::distant)) continue;
        ++readers;
        if (!longest || cycles_of(step) > cycles_of(*longest)) longest = &step;
    }
    // On Zen 5, fetching slows one pass over so much by up to a third.
    loop.trusts_prefetcher = machine.is_late_zen && readers < 2 &&
                             as_double(bytes) > tuning::usable_l3 * as_double(machine.l3_bytes);
    if (readers == 1 && machine.is_early_zen)
        longest->reads_from_memory = reads_one_array_from_memory(machine, *longest);
    if (readers < 2 ||
        as_double(loop.scratch_bytes) > tuning::most_l2_beside_fetching * as_double(machine.l2_bytes))
        return;

    const Index axis = loop.cut_axes.back();
    const Binding& fetched = *std::ranges::find_if(longest->inputs, &Binding::distant);
    const Index* stride = fetched.byte_strides.begin();
    for (const Need& need : longest->needs)
        longest->next_tile += *stride++ * (need.axis == axis ? need.step * loop.tile[axis] : 0);
    for (Step& step : loop.steps) {
        for (Binding& input : step.inputs) {
            const bool is_fetched = input.base == fetched.base && input.number == fetched.number &&
                                    input.offset == fetched.offset;
            if (&step != longest && is_fetched) input.distant = false;
        }
    }
}

}  // namespace weft::detail
