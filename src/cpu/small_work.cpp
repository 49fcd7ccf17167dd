// Runs small assignments with no plan and no allocation.
#include <cstring>

#include "cpu/back_end.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/plan/tuning.hpp"
#include "program/formulas.hpp"
#include "program/overlap.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t most_stages = 24;
/// Of all the results together, which then stay in the L2 cache.
constexpr Index most_result_bytes = 64 << 10;
/// A stage over fewer indices than this is small, whatever it does with them.
constexpr Index surely_small = 1024;
/// Maps that would be one formula in a plan are faster there, beyond this many elements.
constexpr Index most_unmerged_elements = 2048;
/// For the `Placed` of a stage's operands and result, and their strides.
constexpr Index operand_bytes =
    (most_small_operands + 1) * (sizeof(Placed) + max_axes * sizeof(Index) + cache_line);

/// Whether a map over so many elements is too little to share among threads.
bool is_small_map(const LazyRef& value, Index size, Index count) {
    constexpr double cycles_per_byte = tuning::per_l1_byte + tuning::per_l2_byte;
    if (count <= surely_small / 4) return true;
    const double bytes = as_double(size * (std::ssize(value.operands) + 1));
    return as_double(count) * (cycles_per_element(value.formula->cost, size) + cycles_per_byte * bytes) <
           tuning::least_parallel_cycles;
}

Index count_of(std::span<const Index> extents) {
    Index count = 1;
    for (const Index extent : extents) count *= extent;
    return count;
}

bool is_dense(const Index* strides, std::span<const Index> extents) {
    Index expected = 1;
    for (std::size_t axis = extents.size(); axis-- > 0; expected *= extents[axis]) {
        if (strides[axis] != expected && extents[axis] != 1) return false;
    }
    return true;
}

/// The stages beneath an assignment, each after its inputs, with a place for each result.
class Sequence {
public:
    /// False if what `source` needs, read over `extents` by `strides`, is too much.
    bool add(const Source& source, std::span<const Index> extents, const Index* strides) {
        if (source.kind != Source::Kind::stage) return true;
        const Stage* const stage = source.stage();
        if (!stage) return false;
        Index read = 1;
        for (const Index extent : extents) read *= *strides++ != 0 ? extent : 1;
        const Index count = stage->result_count();
        reads_in_part_ = reads_in_part_ || read < count;
        if (find(stage)) return true;

        if (++entered_ > most_stages || stage->inputs.size() > most_small_operands ||
            !is_small(*stage, count))
            return false;
        for (std::size_t k = 0; k < stage->inputs.size(); ++k) {
            const Input& input = stage->inputs[k];
            if (!add(input.source, stage->read_extents(k), input.strides.begin())) return false;
        }
        entries_[count_++] = {stage, result_bytes_};
        result_bytes_ += (count * stage->size + cache_line - 1) & -cache_line;
        note_formula(stage->formula);
        return result_bytes_ <= most_result_bytes;
    }

    void note_formula(const FormulaRef& formula) {
        if (formula.code.empty() || formula.copies() ||
            (formula.loops && machine().pick(formula.loops->along)))
            return;
        workspace_bytes_ = std::max(workspace_bytes_, sweep_workspace + most_routine_bytes(formula.code));
    }

    /// A plan computes only the part of a stage that is read.
    bool differs_from_plan() const {
        return reads_in_part_ && std::any_of(entries_, entries_ + count_,
                                             [](const Entry& entry) { return has_effects(*entry.stage); });
    }

    /// Runs the stages, and returns `spare` bytes that they leave alone.
    std::byte* run(KeptMemory& memory, Index spare) {
        results_ = memory.at_least(2 * most_result_bytes + operand_bytes + workspace_bytes_);
        rest_ = results_ + result_bytes_ + ((spare + cache_line - 1) & -cache_line);
        for (const Entry& entry : std::span(entries_, count_))
            run_stage(*entry.stage, results_ + entry.offset);
        return results_ + result_bytes_;
    }

    Index first_address_of(const Source& source) const {
        if (source.kind == Source::Kind::positions) return source.offset;
        if (source.kind != Source::Kind::stage) return first_address(source);
        return address_of(results_) + find(source.stage())->offset + source.offset * source.size;
    }

    /// Lays out one call. Its operands and result are left to the caller, with `strides` for them.
    struct Call {
        Work work;
        Placed* operands;
        Index* strides;

        Call(const Sequence& sequence, std::span<const Index> extents, std::size_t count,
             const Word* constants) {
            Bump memory(sequence.rest_);
            operands = memory.take<Placed>(static_cast<Index>(count));
            strides = memory.take<Index>(static_cast<Index>((count + 1) * extents.size()));
            for (const Index extent : extents) {
                work.begin.push_back(0);
                work.extents.push_back(extent);
            }
            work.operands = {operands, count};
            work.workspace = memory.take(0);
            work.workspace_bytes = sequence.workspace_bytes_;
            work.constants = constants;
            work.once = true;
        }

        /// `source` at `address`. `stride(axis)` is in elements.
        template <class Stride>
        Placed place(const Source& source, Index address, const Stride& stride) {
            const bool positions = source.kind == Source::Kind::positions;
            const Index* const first = strides;
            for (Index axis = 0; axis < work.extents.size(); ++axis)
                *strides++ = stride(axis) * (positions ? 1 : source.size);
            return {address, first, source.size, positions, true};
        }

        Placed place_densely(std::byte* address, Index size, Index rank) {
            for (Index axis = work.extents.size(), stride = size; axis-- > 0;) {
                strides[axis] = axis < rank ? std::exchange(stride, stride * work.extents[axis]) : 0;
            }
            return {address_of(address), std::exchange(strides, strides + work.extents.size()), size};
        }
    };

private:
    struct Entry {
        const Stage* stage;
        Index offset;
    };

    const Entry* find(const Stage* stage) const {
        for (std::size_t k = count_; k-- > 0;) {
            if (entries_[k].stage == stage) return entries_ + k;
        }
        return nullptr;
    }

    bool is_small(const Stage& stage, Index count) {
        const double indices = volume(stage.extents);
        if (indices == 0 || (stage.is<op::Scatter>() && stage.as<op::Scatter>().in_place)) return false;
        if (indices <= surely_small) return true;
        if (stage.role == Role::inlined && count > most_unmerged_elements) return false;
        const Cost cost = method_of(stage).cost(stage, stage.extents);
        cycles_ += cost.cycles + cost.packing;
        return cycles_ < tuning::least_searched_cycles && count <= most_result_bytes;
    }

    void run_stage(const Stage& stage, std::byte* result) const {
        Call call(*this, stage.extents, stage.inputs.size(), stage.constants.data());
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Input& input = stage.inputs[k];
            Placed& operand = call.operands[k] = call.place(input.source, first_address_of(input.source),
                                                            [&](Index axis) { return input.strides[axis]; });
            if (!stage.domains.empty())
                operand.address -= offset_by(stage.domains[k].begin, operand.byte_strides);
        }
        Work& work = call.work;
        work.result = call.place_densely(result, stage.size, stage.rank);

        const Method& method = method_of(stage);
        KeptMemory larger;
        if (method.workspace && !method.adapts_to_workspace) {
            if (const Index bytes = method.workspace(stage, work); bytes > work.workspace_bytes) {
                work.workspace = larger.at_least(bytes);
                work.workspace_bytes = bytes;
            }
        }
        method.run(stage, work);
    }

    Entry entries_[most_stages];
    std::size_t count_ = 0;
    std::size_t entered_ = 0;
    bool reads_in_part_ = false;
    double cycles_ = 0;
    Index result_bytes_ = 0;
    Index workspace_bytes_ = sweep_workspace;
    std::byte* results_ = nullptr;
    std::byte* rest_ = nullptr;
};

bool broadcasts_to(std::span<const Index> own, std::span<const Index> extents) {
    if (own.size() > extents.size()) return false;
    for (const Index* extent = extents.last(own.size()).data(); const Index length : own) {
        if (length != *extent++ && length != 1) return false;
    }
    return true;
}

/// Whether `operand` is elsewhere than `destination`, or reads each element where it is written.
bool is_safe_to_read(const OperandRef& operand, const LazyRef& value, const OperandRef& destination,
                     std::span<const Index> extents, const Interval& written) {
    if (!interval_of(*operand.source, value.extents, operand.strides).meets(written)) return true;
    return !value.formula->copies() && first_address(*operand.source) == first_address(*destination.source) &&
           operand.source->size == destination.source->size && std::ranges::equal(value.extents, extents) &&
           std::equal(operand.strides, operand.strides + extents.size(), destination.strides);
}

}  // namespace

bool run_as_one_row(OperandRef destination, std::span<const Index> extents, const LazyRef& value) {
    const FormulaRef& formula = *value.formula;
    const EvalLoop loop = formula.loops ? machine().pick(formula.loops->along) : nullptr;
    if ((!loop && !formula.copies()) || value.operands.size() > most_small_operands) return false;
    const bool fits = value.operands.empty() ? broadcasts_to(value.extents, extents)
                                             : value.extents.size() == extents.size();
    if (!fits || destination.source->place == Place::device || !is_dense(destination.strides, extents))
        return false;
    for (std::size_t axis = 0; axis < extents.size() && !value.operands.empty(); ++axis) {
        if (value.extents[axis] != extents[axis]) return false;
    }

    const Index count = count_of(extents);
    const Index out = first_address(*destination.source);
    const Index size = destination.source->size;
    Rows rows[most_small_operands];
    for (Rows* next = rows; const auto& [source, strides] : value.operands) {
        const Index in = first_address(*source);
        const bool apart = in >= out + count * size || out >= in + count * source->size;
        const bool usable = source->place != Place::device && (apart || (in == out && source->size == size));
        if (source->kind != Source::Kind::memory || !usable || !is_dense(strides, extents)) return false;
        *next++ = {pointer_to(in), 0, false};
    }
    if (count == 0 || !is_small_map(value, size, count)) return false;
    if (loop) {
        loop(value.constants.data(), {1, count, rows, pointer_to(out), 0, false});
    } else {
        std::memmove(pointer_to(out), rows[0].data, static_cast<std::size_t>(count * size));
    }
    return true;
}

bool run_in_order(OperandRef destination, std::span<const Index> extents, const LazyRef& value,
                  KeptMemory& memory) {
    const Index count = count_of(extents);
    const Source& target = *destination.source;
    if (count == 0 || target.place == Place::device || value.operands.size() > most_small_operands ||
        !broadcasts_to(value.extents, extents) || !is_small_map(value, target.size, count) ||
        !is_nested(extents, destination.strides)) {
        return false;
    }
    Sequence sequence;
    const Interval written = interval_of(target, extents, destination.strides);
    bool is_safe = true;
    for (const OperandRef& operand : value.operands) {
        if (operand.source->place == Place::device ||
            !sequence.add(*operand.source, value.extents, operand.strides))
            return false;
        is_safe = is_safe && is_safe_to_read(operand, value, destination, extents, written);
    }
    const Index buffer_bytes = is_safe ? 0 : count * target.size;
    if (buffer_bytes > most_result_bytes || sequence.differs_from_plan()) return false;
    sequence.note_formula(*value.formula);
    std::byte* const buffer = sequence.run(memory, buffer_bytes);

    if (value.formula->copies() && value.operands[0].source->stage() && count_of(value.extents) == count &&
        is_dense(value.operands[0].strides, value.extents) && is_dense(destination.strides, extents)) {
        std::memcpy(pointer_to(written.first),
                    pointer_to(sequence.first_address_of(*value.operands[0].source)),
                    static_cast<std::size_t>(count * target.size));
        return true;
    }
    const Index added = std::ssize(extents) - std::ssize(value.extents);
    Sequence::Call call(sequence, extents, value.operands.size() + (is_safe ? 0 : 1), value.constants.data());
    call.work.operands = {call.operands, value.operands.size()};
    for (Placed* next = call.operands; const OperandRef& operand : value.operands) {
        *next++ = call.place(*operand.source, sequence.first_address_of(*operand.source), [&](Index axis) {
            return axis < added || value.extents.data()[axis - added] == 1 ? 0
                                                                           : operand.strides[axis - added];
        });
    }
    const Placed out =
        call.place(target, first_address(target), [&](Index axis) { return destination.strides[axis]; });
    const Placed first = call.work.result =
        is_safe ? out : call.place_densely(buffer, target.size, std::ssize(extents));
    run_formula(*value.formula, call.work);
    if (is_safe) return true;
    call.work.operands = {&first, 1};
    call.work.result = out;
    run_formula(copying_formula(target.type), call.work);
    return true;
}

}  // namespace weft::detail
