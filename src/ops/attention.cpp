// Recognises `matmul(softmax(formula of a product), values)`, however the formula scales, biases or masks.
#include <weft/functions/functions.hpp>

#include "ops/builders.hpp"
#include "program/coordinates.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// The queries are the lanes of the vectors. With fewer, or few keys, whole rows of scores are as fast.
constexpr Index least_queries = 32;
constexpr Index least_keys = 64;
constexpr std::size_t most_formula_inputs = 16;

bool has_code(const Stage* stage, std::initializer_list<Opcode> code) {
    return stage && std::ranges::equal(stage->formula.code, code, {}, &Instruction::op);
}

bool is_map(const Stage* stage, std::initializer_list<Opcode> code) {
    return has_code(stage, code) && stage->is<op::Map>();
}

/// The stage whose result, in row-major order, an array of `extents` is; or null.
const Stage* stage_behind(const Source& source, const PerAxis& strides, const PerAxis& extents) {
    const Stage* const stage = source.stage();
    if (!stage || source.offset != 0 || stage->result_count() != extents.product()) return nullptr;
    const PerAxis dense = dense_strides(extents);
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] > 1 && strides[axis] != dense[axis]) return nullptr;
    }
    return stage;
}

/// What `weights` is the softmax of, along its last axis; or null. It retraces `softmax` from its end.
const Input* under_softmax(const Operand& weights) {
    using enum Opcode;
    const PerAxis& all = weights.extents;
    const PerAxis rows = with_entry(all, all.size() - 1, 1);
    const auto whole = [&](const Source& source, const PerAxis& strides) {
        const Stage* const stage = stage_behind(source, strides, all);
        return stage && PerAxis(stage->extents) == all ? stage : nullptr;
    };
    const auto by_row = [&](const Input& input) {
        const bool is_still = input.strides.size() == all.size() && input.strides.back() == 0;
        return is_still ? stage_behind(input.source, input.strides, rows) : nullptr;
    };
    const auto folds = [&](const Stage* fold, FoldKind kind, const Input& input) {
        if (!has_code(fold, {load}) || !fold->is<op::Fold>()) return false;
        const Input& own = fold->inputs[0];
        return fold->as<op::Fold>().kind == kind && fold->as<op::Fold>().divisor == 1 &&
               PerAxis(fold->extents) == all && fold->rank == all.size() - 1 && own.source.stage() &&
               own.source.stage() == input.source.stage() && own.source.offset == input.source.offset &&
               own.strides == input.strides;
    };

    const Stage* const scaled = whole(weights.source, weights.strides);
    if (!is_map(scaled, {load, load, opcode_of<fn::Multiply>}) || scaled->inputs.size() != 2) return nullptr;
    const Input& exponentials = scaled->inputs[0];
    const Stage* const reciprocal = by_row(scaled->inputs[1]);
    if (!is_map(reciprocal, {constant, load, opcode_of<fn::Divide>}) ||
        PerAxis(reciprocal->extents) != rows ||
        !folds(by_row(reciprocal->inputs[0]), FoldKind::sum, exponentials))
        return nullptr;
    const auto* const one = reinterpret_cast<const std::byte*>(reciprocal->constants.data());
    const Stage* const shifted = whole(exponentials.source, exponentials.strides);
    const bool fits =
        (reciprocal->type == ElementType::float32 ? read<float>(one) : read<double>(one)) == 1 &&
        is_map(shifted,
               {load, load, opcode_of<fn::StopGradient>, opcode_of<fn::Subtract>, opcode_of<fn::Exp>}) &&
        shifted->inputs.size() == 2 &&
        folds(by_row(shifted->inputs[1]), FoldKind::maximum, shifted->inputs[0]);
    return fits ? &shifted->inputs[0] : nullptr;
}

/// The queries and the keys, over the axes of `formula` and then the depth, if `scores` is their product.
std::optional<std::pair<Input, Input>> factors_of(const Input& scores, const Stage& formula) {
    const Stage* const product = scores.source.stage();
    if (!product || !product->is<op::Product>() || product->type != formula.type ||
        product->extents.size() != product->rank + 1 || product->extents.contains(0))
        return std::nullopt;
    const Coordinates map = coordinates_of(scores, formula.extents, *product);
    std::optional<Input> factors[2];
    for (const std::size_t k : {0U, 1U}) {
        factors[k] = read_through(map, *product, product->inputs[k]);
        if (!factors[k]) return std::nullopt;
        factors[k]->strides = joined(factors[k]->strides, {product->inputs[k].strides.back()});
    }
    for (const std::size_t k : {0U, 1U}) {
        if (factors[k]->strides[formula.rank - 1] == 0 && factors[1 - k]->strides[formula.rank - 2] == 0)
            return std::pair(*factors[k], *factors[1 - k]);
    }
    return std::nullopt;
}

/// `values` has the batch of `formula`.
Operand attention_stage(const Stage& formula, std::size_t scores, const Input& queries, const Input& keys,
                        const Operand& values) {
    const Index rank = formula.rank;
    const Index width = values.extents.back();
    const Index depth = formula.inputs[scores].source.stage()->extents.back();
    const auto with_results = [&](const PerAxis& list, Index entry) {
        return inserted(list, rank - 1, entry);
    };
    auto stage = new_stage(
        op::Attention{scores, formula.inputs.size()}, "attention", formula.type,
        joined(with_results(formula.extents, width + op::Attention::extra_results), {depth, width}), rank);
    stage->whole = bit(rank - 1);
    stage->copy_formula(formula);
    for (std::size_t k = 0; k <= formula.inputs.size(); ++k) {
        const Input& input = k == scores ? queries : k < formula.inputs.size() ? formula.inputs[k] : keys;
        stage->add_input(input.source, with_results(input.strides, 0));
    }
    stage->add_input(values.source, joined(values.strides.part(0, rank - 2),
                                           {0, 0, values.strides[rank - 2], 0, values.strides[rank - 1]}));
    for (const Source& source : formula.also_reads) stage->also_read(source);
    return narrowed(result_of(std::move(stage)), rank - 1, 0, width);
}

bool has_batch_within(const Operand& values, const Operand& weights) {
    for (Index from_end = 3; from_end <= values.rank(); ++from_end) {
        const Index extent = values.extents[values.rank() - from_end];
        if (extent != 1 && extent != weights.extents[weights.rank() - from_end]) return false;
    }
    return true;
}

}  // namespace

std::optional<Operand> as_attention(const Operand& weights, const Operand& values) {
    const Index rank = weights.rank();
    const ElementType type = weights.source.type;
    if (values.rank() < 2 || values.rank() > rank || weights.extents[rank - 2] < least_queries ||
        weights.extents.back() < least_keys || weights.extents.contains(0) || values.extents.contains(0) ||
        (type != ElementType::float32 && type != ElementType::float64) || !has_batch_within(values, weights))
        return std::nullopt;
    const Input* const scores = under_softmax(weights);
    if (!scores) return std::nullopt;

    // A softmax of the product itself has the formula that only copies.
    const std::shared_ptr<const Stage> copy = copy_stage({scores->source, weights.extents, scores->strides});
    const Stage* formula = stage_behind(scores->source, scores->strides, weights.extents);
    if (!formula || !formula->is<op::Map>() || formula->definition ||
        PerAxis(formula->extents) != weights.extents)
        formula = copy.get();
    if (formula->type != type || has_effects(*formula) || formula->inputs.size() > most_formula_inputs)
        return std::nullopt;
    for (std::size_t k = 0; k < formula->inputs.size(); ++k) {
        const auto factors = factors_of(formula->inputs[k], *formula);
        if (!factors) continue;
        const PerAxis extents =
            joined(weights.extents.part(0, rank - 2), {weights.extents.back(), values.extents.back()});
        return attention_stage(*formula, k, factors->first, factors->second,
                               broadcast_operand("matmul", values, extents));
    }
    return std::nullopt;
}

}  // namespace weft::detail
