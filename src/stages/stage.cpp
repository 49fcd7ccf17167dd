// What all stages share.
#include "stages/stage.hpp"

#include <weft/arrays/tensor.hpp>

#include "core/machine.hpp"

namespace weft::detail {

Stage::Stage(Kind stage_kind, const char* stage_name, ElementType element, const PerAxis& result,
             const PerAxis& inner)
    : kind(stage_kind),
      name(stage_name),
      type(element),
      size(size_of(element)),
      extents(joined(result, inner)),
      rank(result.size()),
      whole(axes_between(rank, extents.size())) {
    check_extents(joined(result, {size}));
}

// Each stage releases the one before, so a long chain is cut into pieces that the stack can hold.
Stage::~Stage() {
    constexpr int deepest = 64;
    thread_local int depth = 0;
    thread_local std::vector<std::vector<Input>>* postponed = nullptr;
    if (depth == deepest) {
        postponed->push_back(std::move(inputs));
        return;
    }
    std::vector<std::vector<Input>> later;
    auto* const outermost = postponed;
    if (depth++ == 0) postponed = &later;
    for (inputs.clear(); !later.empty(); inputs.clear()) {
        inputs = std::move(later.back());
        later.pop_back();
    }
    postponed = outermost;
    --depth;
}

void Stage::add_input(const Source& source, const PerAxis& strides) {
    if (source.kind == Source::Kind::stage && !source.owner) fail_moved_from();
    Input& input = inputs.emplace_back(Input{source, strides});
    while (input.strides.size() < extents.size()) input.strides.push_back(0);
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] == 1) input.strides[axis] = 0;
    }
}

void Stage::add_inputs(const Erased& expression, const PerAxis& order) {
    inputs.reserve(expression.operands.size());
    for (const OperandRef& operand : expression.operands) {
        PerAxis strides;
        for (const Index axis : order) {
            const bool moves = axis >= 0 && expression.extents[static_cast<std::size_t>(axis)] != 1;
            strides.push_back(moves ? operand.strides[axis] : 0);
        }
        add_input(*operand.source, strides);
    }
}

Operand result_of(std::shared_ptr<const Stage> stage) {
    const PerAxis extents = stage->result_extents();
    const ElementType type = stage->type;
    const auto size = static_cast<std::uint8_t>(stage->size);
    return {{std::move(stage), nullptr, 0, Source::Kind::stage, type, size}, extents, dense_strides(extents)};
}

double cycles_per_element(int cost, Index size) {
    return (0.5 * cost + 0.5) * real(std::max<Index>(size, 4)) / real(machine().vector_bytes);
}

}  // namespace weft::detail
