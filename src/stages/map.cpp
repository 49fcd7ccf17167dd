// The stage that stores a formula's values.
#include "stages/map.hpp"

#include "sweep/map_sweep.hpp"

namespace weft::detail {
namespace {

/// The stage of which `value` is all, as it stands, if that is a formula that no expression holds.
const MapStage* whole_formula(const Operand& value) {
    const Stage* const stage = value.source.stage();
    const bool whole = stage && stage->kind == Stage::Kind::map && std::string_view(stage->name) != "cache" &&
                       std::string_view(stage->name) != "reshape" && value.extents == stage->extents &&
                       value.strides == dense_strides(value.extents);
    return whole ? static_cast<const MapStage*>(stage) : nullptr;
}

/// The arithmetic of `formula` on `inputs` of the extents `own`, broadcast to `extents`.
Operand with_inputs(const char* name, const MapStage& formula, const std::vector<Input>& inputs,
                    const PerAxis& own, const PerAxis& extents) {
    std::vector<OperandRef> operands;
    operands.reserve(inputs.size());
    for (const Input& input : inputs) operands.push_back({&input.source, input.strides.begin()});
    return make_stage<MapStage>(Erased{&formula.arithmetic.kernel, formula.arithmetic.closure, own, operands},
                                name, extents);
}

}  // namespace

MapStage::MapStage(const Erased& expression, const char* stage_name, const PerAxis& result)
    : Stage(Kind::map, stage_name, expression.kernel->type, result),
      arithmetic(*expression.kernel, expression.closure) {
    const Index own_rank = std::ssize(expression.extents);
    add_inputs(expression, joined(PerAxis(rank - own_rank, -1), first_axes(own_rank)));
    repeatable = arithmetic.kernel.copies || (std::string_view(name) == "indices" && same_work(*this));
}

void MapStage::run(const Work& work) const { run_map(arithmetic.kernel, arithmetic.closure, work); }

Cost MapStage::cost(const PerAxis& box) const {
    return {volume(box) * cycles_per_element(arithmetic.kernel.cost, size)};
}

Index MapStage::workspace(const Work& work) const { return map_workspace(arithmetic.kernel, work); }

bool MapStage::same_work(const Stage& other) const {
    return arithmetic == static_cast<const MapStage&>(other).arithmetic;
}

Operand make_map(const Erased& expression, const char* name) {
    PerAxis extents;
    for (const Index extent : expression.extents) extents.push_back(extent);
    return make_stage<MapStage>(expression, name, extents);
}

std::shared_ptr<const MapStage> copy_stage(const Operand& operand, const PerAxis& extents) {
    const OperandRef input{&operand.source, operand.strides.begin()};
    const char closure = 0;  // a copy's formula is empty
    return std::make_shared<MapStage>(
        Erased{&copy_kernel(operand.source.type), &closure, operand.extents, {&input, 1}}, "copy", extents);
}

Operand addressable(Operand operand) {
    if (operand.source.kind != Source::Kind::positions) return operand;
    return result_of(copy_stage(operand, operand.extents));
}

Operand broadcast_formula(const Operand& value, const PerAxis& extents) {
    Operand stretched = broadcast_operand("assignment", value, extents);
    const MapStage* const formula = whole_formula(value);
    if (value.extents == extents || !formula) return stretched;
    return with_inputs("map", *formula, formula->inputs, value.extents, extents);
}

std::optional<Operand> reshaped_formula(const Operand& value, const PerAxis& extents) {
    const MapStage* const formula = whole_formula(value);
    if (!formula) return std::nullopt;
    std::vector<Input> inputs = formula->inputs;
    for (Input& input : inputs) {
        const auto strides = reshaped_strides({input.source, value.extents, input.strides}, extents);
        if (!strides) return std::nullopt;
        input.strides = *strides;
    }
    return with_inputs("reshape", *formula, inputs, extents, extents);
}

}  // namespace weft::detail
