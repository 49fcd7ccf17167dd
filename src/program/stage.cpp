// Builds and destroys stages.
#include "program/stage.hpp"

#include <weft/core/shape.hpp>
#include <weft/engine/memory.hpp>

#include "core/embedded_count.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

struct Cell;

/// A counter that all threads shared would have them wait for each other.
thread_local constinit std::uint64_t last_serial = 0;
thread_local constinit bool releasing = false;
thread_local constinit Cell* waiting = nullptr;

struct Cell : EmbeddedCount<Cell> {
    Stage stage;
    Cell* next_waiting;

    /// Each stage releases the one before. Those join a list, since the stack could not follow a long chain.
    void release() noexcept {
        next_waiting = std::exchange(waiting, this);
        if (std::exchange(releasing, true)) return;
        while (waiting) delete std::exchange(waiting, waiting->next_waiting);
        releasing = false;
    }
};

std::shared_ptr<Stage> blank_stage() {
    Cell* const cell = new Cell;
    return cell->share(&cell->stage);
}

void follow(Stage& stage, const Source& source) {
    if (source.kind != Source::Kind::stage) return;
    if (!source.owner) fail_moved_from();
    if (source.stage()->serial < stage.serial) return;
    stage.serial = source.stage()->serial + 1;
    last_serial = std::max(last_serial, stage.serial);
}

}  // namespace

void Stage::reset(const Operation& what, const char* called, ElementType element,
                  std::span<const Index> space, Index result_rank) {
    operation = what;
    name = called;
    type = element;
    size = size_of(element);
    rank = result_rank;
    extents.assign(space);
    serial = ++last_serial;
    inputs.clear();
    Index bytes = size;
    for (Index axis = 0; axis < rank; ++axis) {
        if (extents[axis] > 0 && __builtin_mul_overflow(bytes, extents[axis], &bytes)) {
            fail_bad_extents(result_extents());
        }
    }
}

void Stage::add_input(const Source& source, std::span<const Index> strides) {
    follow(*this, source);
    Input& input = inputs.emplace_back();
    input.source = source;
    input.strides.resize(extents.size());
    for (Index axis = 0; axis < extents.size(); ++axis) {
        input.strides[axis] = axis < std::ssize(strides) && extents[axis] != 1 ? strides.data()[axis] : 0;
    }
}

void Stage::take_formula(const LazyRef& expression, std::span<const Index> order) {
    formula = *expression.formula;
    constants.clear();
    for (const Word word : expression.constants) constants.push_back(word);
    for (const OperandRef& operand : expression.operands) {
        PerAxis strides;
        for (const Index axis : order) {
            strides.push_back(axis >= 0 && expression.extents.data()[axis] != 1 ? operand.strides[axis] : 0);
        }
        add_input(*operand.source, strides);
    }
}

void Stage::copy_formula(const Stage& other) {
    formula = other.formula;
    own_code = other.own_code;
    constants = other.constants;
}

void Stage::set_code(std::vector<Instruction> code) {
    own_code = std::make_shared<const std::vector<Instruction>>(std::move(code));
    formula = {*own_code, cost_of(*own_code), nullptr};
}

void Stage::also_read(const Source& source) {
    follow(*this, source);
    also_reads.push_back(source);
}

std::shared_ptr<Stage> new_stage(const Operation& operation, const char* name, ElementType type,
                                 std::span<const Index> extents, Index rank) {
    std::shared_ptr<Stage> stage = blank_stage();
    stage->reset(operation, name, type, extents, rank);
    return stage;
}

std::shared_ptr<Stage> new_stage(const Stage& original) {
    std::shared_ptr<Stage> stage = blank_stage();
    *stage = original;
    stage->serial = last_serial = std::max(last_serial, original.serial) + 1;
    return stage;
}

Operand result_of(std::shared_ptr<const Stage> stage) {
    Operand result;
    for (Index axis = 0; axis < stage->rank; ++axis) {
        result.extents.push_back(stage->extents[axis]);
        result.strides.push_back(0);
    }
    for (Index axis = stage->rank, stride = 1; axis-- > 0; stride *= result.extents[axis]) {
        result.strides[axis] = stride;
    }
    result.source.kind = Source::Kind::stage;
    result.source.type = stage->type;
    result.source.size = static_cast<std::uint8_t>(stage->size);
    for (const Input& input : stage->inputs)
        result.source.place = std::max(result.source.place, input.source.place);
    for (const Source& source : stage->also_reads)
        result.source.place = std::max(result.source.place, source.place);
    result.source.owner = std::move(stage);
    return result;
}

Operand make_stage(const Operation& operation, const char* name, ElementType type, const PerAxis& extents,
                   const PerAxis& inner, std::span<const Operand> inputs, const PerAxis& uncut) {
    auto stage = new_stage(operation, name, type, joined(extents, inner), extents.size());
    for (const Operand& input : inputs) stage->add_input(input);
    for (const Index axis : uncut) stage->whole |= bit(axis);
    return result_of(std::move(stage));
}

}  // namespace weft::detail
