// Hands contiguous operands straight to the Eval loop, and strided ones or a single stage to a sweep on the
// stack.
#include "exec/direct.hpp"

#include "core/machine.hpp"
#include "plan/cost_model.hpp"
#include "sweep/map_sweep.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t most_operands = 12;
constexpr Index stack_bytes = 64 << 10;

/// Whether so many elements are too few to share among threads.
bool is_small(const Erased& value, Index count) {
    if (count <= 256) return true;
    const double bytes = real(value.kernel->size * (std::ssize(value.operands) + 1));
    return real(count) * (cycles_per_element(value.kernel->cost, value.kernel->size) + 0.03 * bytes) <
           least_parallel_cycles;
}

bool is_dense(const Index* strides, std::span<const Index> extents) {
    Index expected = 1;
    for (std::size_t axis = extents.size(); axis-- > 0; expected *= extents[axis]) {
        if (strides[axis] != expected && extents[axis] != 1) return false;
    }
    return true;
}

bool run_as_one_row(OperandRef destination, std::span<const Index> extents, Index count,
                    const Erased& value) {
    if (value.extents.size() != extents.size() && !value.operands.empty()) return false;
    for (std::size_t axis = 0; axis < value.extents.size(); ++axis) {
        if (value.extents[axis] != extents[extents.size() - value.extents.size() + axis]) return false;
    }
    if (!is_dense(destination.strides, extents)) return false;
    const Index out = first_address(*destination.source);
    const Index size = destination.source->size;
    Rows rows[most_operands];
    Rows* next = rows;
    for (const auto& [source, strides] : value.operands) {
        const Index in = first_address(*source);
        const bool apart = in >= out + count * size || out >= in + count * source->size;
        const bool usable = apart || (in == out && source->size == size);
        if (source->kind != Source::Kind::memory || !usable || !is_dense(strides, extents)) return false;
        *next++ = {pointer_to(in), 0, false};
    }
    machine().pick(value.kernel->loops)(value.closure, {1, count, rows, pointer_to(out), 0, false});
    return true;
}

/// An array's strides over the destination's axes, and the addresses that it spans.
struct Spread {
    Index strides[max_axes];
    Index low, high;

    Placed place(const OperandRef& array, std::span<const Index> own, std::span<const Index> extents) {
        const Source& source = *array.source;
        const bool positions = source.kind == Source::Kind::positions;
        const Index unit = positions ? 1 : source.size;
        const Index first = address_of(source.base) + source.offset * unit;
        const std::size_t added = extents.size() - own.size();
        low = first;
        high = first + unit;
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            strides[axis] = axis < added || own[axis - added] == 1 ? 0 : array.strides[axis - added] * unit;
            (strides[axis] < 0 ? low : high) += strides[axis] * (extents[axis] - 1);
        }
        return {first, strides, source.size, positions, true};
    }
};

/// Whether each axis steps over all of those with smaller strides, so that no element is reached twice.
bool is_nested(const Placed& array, std::span<const Index> extents) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const Index stride = std::abs(array.strides[axis]);
        Index span = array.size;
        for (std::size_t other = 0; other < extents.size(); ++other) {
            const Index step = std::abs(array.strides[other]);
            if (other != axis && step <= stride) span += step * (extents[other] - 1);
        }
        if (extents[axis] > 1 && stride < span) return false;
    }
    return true;
}

// Apart, so that the contiguous case does not pay for its stack frame.
[[gnu::noinline]] bool run_as_sweep(OperandRef destination, std::span<const Index> extents,
                                    const Erased& value) {
    for (std::size_t axis = 0; axis < value.extents.size(); ++axis) {
        const Index extent = value.extents[axis];
        if (extent != 1 && extent != extents[extents.size() - value.extents.size() + axis]) return false;
    }
    Spread out;
    Work work;
    work.result = out.place(destination, extents, extents);
    if (!is_nested(work.result, extents)) return false;

    Spread spreads[most_operands];
    Placed operands[most_operands];
    for (std::size_t k = 0; k < value.operands.size(); ++k) {
        if (value.operands[k].source->kind == Source::Kind::stage) return false;
        Spread& in = spreads[k];
        operands[k] = in.place(value.operands[k], value.extents, extents);
        if (operands[k].positions || in.low >= out.high || out.low >= in.high) continue;
        if (operands[k].address != work.result.address || operands[k].size != work.result.size ||
            !std::equal(in.strides, in.strides + extents.size(), out.strides)) {
            return false;
        }
    }
    for (const Index extent : extents) work.extents.push_back(extent);
    alignas(cache_line) std::byte workspace[stack_bytes];
    work.operands = {operands, value.operands.size()};
    work.workspace = workspace;
    work.workspace_bytes = stack_bytes;
    run_map(*value.kernel, value.closure, work);
    return true;
}

/// For a `value` that is just the result of one small stage on stored data, in the same order.
[[gnu::noinline]] bool run_stage(OperandRef destination, std::span<const Index> extents, Index count,
                                 const Erased& value) {
    const Stage& stage = *value.operands[0].source->stage();
    const PerAxis result = stage.result_extents();
    if (stage.inputs.size() > most_operands || result.product() != count ||
        !std::ranges::equal(value.extents, extents) || !is_dense(value.operands[0].strides, extents) ||
        !is_dense(destination.strides, extents) || !stage.domains.empty()) {
        return false;
    }
    const Cost cost = stage.cost(stage.extents);
    if (cost.cycles + cost.packing > least_parallel_cycles / 4) return false;

    const Index out = first_address(*destination.source);
    Spread spreads[most_operands];
    Placed operands[most_operands];
    for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
        const Input& input = stage.inputs[k];
        if (input.source.kind == Source::Kind::stage) return false;
        operands[k] = spreads[k].place({&input.source, input.strides.begin()}, stage.extents, stage.extents);
        if (!operands[k].positions && spreads[k].low < out + count * stage.size && out < spreads[k].high)
            return false;
    }
    const PerAxis strides =
        joined(dense_strides(result, stage.size), PerAxis(stage.extents.size() - stage.rank, 0));
    alignas(cache_line) std::byte workspace[stack_bytes];
    const Work work{PerAxis(stage.extents.size(), 0),   stage.extents, {operands, stage.inputs.size()},
                    {out, strides.begin(), stage.size}, workspace,     stack_bytes};
    // A fold makes do with this much, and asking it would take as long as running it.
    if (stage.kind != Stage::Kind::fold && stage.workspace(work) > stack_bytes) return false;
    stage.run(work);
    return true;
}

}  // namespace

bool evaluate_directly(OperandRef destination, std::span<const Index> extents, const Erased& value) {
    Index count = 1;
    for (const Index extent : extents) count *= extent;
    if (count == 0 || value.operands.size() > most_operands || value.extents.size() > extents.size() ||
        !is_small(value, count)) {
        return false;
    }
    if (value.kernel->copies && value.operands[0].source->stage())
        return run_stage(destination, extents, count, value);
    return run_as_one_row(destination, extents, count, value) || run_as_sweep(destination, extents, value);
}

}  // namespace weft::detail
