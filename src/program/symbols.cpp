// Lets compiled code write formulas with operators, as users do.
#include "program/symbols.hpp"

#include "core/element_dispatch.hpp"

namespace weft::detail {
namespace {

/// A part that costs as much as an elementary function takes longer to compute than to store and load.
constexpr int least_shared_cost = 24;

}  // namespace

Symbol Sketch::read(const Operand& operand) {
    const Input input{operand.source, strides_over("grad", operand.extents, operand.strides, extents_)};
    return converted(symbol(builder_.read(Opcode::load, input)), computed_type(operand.source.type));
}

Symbol Sketch::number(double value, ElementType type) {
    Word word = 0;
    const auto single = static_cast<float>(value);
    type == ElementType::float32 ? std::memcpy(&word, &single, sizeof single)
                                 : std::memcpy(&word, &value, sizeof value);
    const auto place = static_cast<std::size_t>(std::ranges::find(constants_, word) - constants_.begin());
    if (place == constants_.size()) constants_.push_back(word);
    return symbol(builder_.add(Instruction::leaf(Opcode::constant, type, place)));
}

Symbol Sketch::apply(Opcode op, ElementType type, std::initializer_list<Symbol> arguments) {
    Instruction instruction{op, type};
    std::ranges::transform(arguments, instruction.fields.begin(), &Symbol::value);
    return symbol(builder_.add(instruction));
}

Symbol Sketch::converted(Symbol x, ElementType type) {
    return x.type == type ? x : apply(conversion_to(type), type, {x});
}

Symbol Sketch::call(std::shared_ptr<const Callable> function, ElementType type,
                    std::span<const Symbol> arguments) {
    Symbol list = apply(Opcode::list, ElementType::boolean, {arguments.back()});
    for (std::size_t k = arguments.size() - 1; k-- > 0;)
        list = apply(Opcode::list, ElementType::boolean, {arguments[k], list});
    return call_like({Opcode::call, type, {Instruction::unused, list.value}}, std::move(function));
}

Symbol Sketch::call_like(const Instruction& call, std::shared_ptr<const Callable> function) {
    const Value object =
        builder_.read(Opcode::object, {object_source(std::move(function)), PerAxis(extents_.size(), 0)});
    return apply(Opcode::call, call.type, {symbol(object), symbol(call.fields[1])});
}

std::vector<Value> Sketch::add_formula(const Stage& stage, std::span<const Source> sources) {
    const std::size_t first_word = constants_.size();
    constants_.insert(constants_.end(), stage.constants.begin(), stage.constants.end());
    return builder_.add_all(stage.formula.code, [&](const Instruction& leaf) {
        const std::size_t k = leaf.index();
        if (leaf.op == Opcode::constant)
            return builder_.add(Instruction::leaf(leaf.op, leaf.type, first_word + k));
        return builder_.read(leaf.op, {sources[k], stage.inputs[k].strides});
    });
}

void Sketch::share_costly_parts(std::span<const Symbol> results) {
    // A GPU computes faster than it stores.
    const auto is_on_device = [](const Input& input) { return input.source.place == Place::device; };
    if (results.size() < 2 || cost_of(code()) < least_shared_cost ||
        std::ranges::any_of(builder_.inputs(), is_on_device))
        return;

    // A value belongs to the result, or to the meeting of several ways, through which all its uses go.
    std::vector<Value> owners(code().size(), Instruction::unused);
    std::vector<bool> is_shared(owners.size());
    for (const Symbol& result : results) owners[result.value] = result.value;
    for (std::size_t k = owners.size(); k-- > 0;) {
        if (owners[k] == Instruction::unused) continue;
        for (const Value argument : code()[k].arguments()) {
            if (owners[argument] != Instruction::unused && owners[argument] != owners[k])
                is_shared[argument] = true;
            owners[argument] = is_shared[argument] ? argument : owners[k];
        }
    }

    // What a broadcast makes larger than any operand might not fit in memory.
    const std::vector<AxisSet> axes = axes_of_values();
    double largest = 0;
    for (std::size_t k = 0; k < axes.size(); ++k) {
        if (code()[k].is_leaf()) largest = std::max(largest, volume_along(extents_, axes[k]));
    }
    for (Value value = 0; value < axes.size(); ++value) {
        if (!is_shared[value] || code()[value].op < Opcode::call ||
            volume_along(extents_, axes[value]) > largest ||
            cost_of(builder_.extract(value).code) < least_shared_cost)
            continue;
        const Operand part = finish(symbol(value));
        builder_.read_instead(value, {part.source, part.strides});
    }
}

Operand Sketch::finish(Symbol x) const {
    auto [code, inputs] = builder_.extract(x.value);
    if (code.size() == 1 && code[0].op == Opcode::load)
        return {inputs[0].source, extents_, inputs[0].strides};

    PerAxis moving = extents_;
    for (Index axis = 0; axis < moving.size(); ++axis) {
        if (std::ranges::all_of(inputs, [&](const Input& input) { return input.strides[axis] == 0; }))
            moving[axis] = 1;
    }
    // Stored as an input is, it needs no transposition.
    std::optional<PerAxis> order;
    for (std::size_t k = 0; k < inputs.size() && !order; ++k)
        order = order_in_memory({inputs[k].source, moving, inputs[k].strides});
    if (!order) order = first_axes(moving.size());
    auto stage = new_stage(op::Map{}, "map", x.type, moving.pick(*order), moving.size());
    stage->role = Role::inlined;
    for (Instruction& instruction : code) {
        if (instruction.op != Opcode::constant) continue;
        const auto first = constants_.begin() + static_cast<Index>(instruction.index());
        instruction = Instruction::leaf(instruction.op, instruction.type, stage->constants.size());
        stage->constants.insert(stage->constants.end(), first,
                                first + ceil_div(size_of(instruction.type), sizeof(Word)));
    }
    stage->set_code(std::move(code));
    for (const Input& input : inputs) stage->add_input(input.source, input.strides.pick(*order));
    return broadcast_operand("grad", permuted(result_of(std::move(stage)), undoing(*order)), extents_);
}

}  // namespace weft::detail
