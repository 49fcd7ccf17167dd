// Takes factors out of a gradient's sum.
//
// In `(x - mean) * scale * gain`, with one of each for a channel, the gradients of `scale` and of `gain` are
// then both multiples of `sum(g * (x - mean))`, and that of `mean` is one of `sum(g)`.
#include "grad/factored_sum.hpp"

#include "grad/reads.hpp"

namespace weft::detail {
namespace {

/// The sum must have so many terms, and the space so many elements, to pay for further stages.
constexpr double least_terms = 32;
constexpr double least_volume = 1 << 15;

bool is_product(Opcode op) {
    return op == opcode_of<fn::Multiply> || op == opcode_of<fn::Chain> || op == opcode_of<fn::ZeroWins>;
}

/// A `total` of 0 gives 0, whatever the divisor. Where that is plain, it keeps its slope.
Symbol quotient(Symbol total, Symbol divisor) {
    const Symbol plain = total / divisor;
    return where(total == 0 && of<fn::IsNan>(plain), 0, plain);
}

}  // namespace

FactoredSum::FactoredSum(Symbol terms, const AxisList& strides) : terms_(terms) {
    for (Index axis = 0; axis < strides.size(); ++axis) summed_ |= strides[axis] == 0 ? bit(axis) : 0;
    const PerAxis& extents = terms.sketch->extents();
    if (volume(extents) < least_volume || volume_along(extents, summed_) < least_terms) return;
    axes_ = terms.sketch->axes_of_values();
    if (volume_along(extents, summed_ & axes_[terms.value]) >= least_terms)
        terms_ = rest_of(terms, Factor::multiplies);
}

/// A factor that changes along some of the axes comes in between the sum over the others and the sum over
/// those. A scalar stays in, since it may be what keeps the sum in range.
bool FactoredSum::may_take_out(Symbol x) const {
    const AxisSet left = summed_ & ~axes_[x.value] & axes_[terms_.value];
    return axes_[x.value] != 0 && volume_along(x.sketch->extents(), left) >= least_terms;
}

void FactoredSum::take_out(Symbol x, Factor::Kind kind) {
    summed_ &= ~axes_[x.value];
    factors_.push_back({x, kind});
}

/// `kind` says whether a factor of `x` that is 0 beats whatever else is in the terms.
Symbol FactoredSum::rest_of(Symbol x, Factor::Kind kind) {
    Sketch& sketch = *x.sketch;
    const Instruction step = sketch.code()[x.value];
    if (step.op == opcode_of<fn::Negate>) {
        negated_ = !negated_;
        return rest_of(sketch.symbol(step.fields[0]), kind);
    }
    const bool divides = step.op == opcode_of<fn::Divide>;
    if (!is_product(step.op) && !divides) return x;
    const Symbol a = sketch.symbol(step.fields[0]), b = sketch.symbol(step.fields[1]);
    const auto of_a = step.op == opcode_of<fn::Multiply> ? kind : Factor::zero_wins;
    const auto of_b = step.op == opcode_of<fn::ZeroWins> ? Factor::zero_wins : kind;
    if (may_take_out(b)) {
        take_out(b, divides ? Factor::divides : of_b);
        return rest_of(a, kind);
    }
    if (divides) return x;
    if (!may_take_out(a)) return sketch.apply(step.op, step.type, {rest_of(a, of_a), rest_of(b, of_b)});
    // Slopes can be huge where their gradient is tiny, as those of `exp` under a mean are.
    if (step.op == opcode_of<fn::Chain>) return x;
    take_out(a, of_a);
    return rest_of(b, of_b);
}

Operand FactoredSum::finish() const {
    Sketch& sketch = *terms_.sketch;
    const Operand terms = sketch.finish(terms_);
    if (factors_.empty() && !negated_) return terms;
    PerAxis kept = sketch.extents();
    for (Index axis = 0; axis < kept.size(); ++axis) kept[axis] = has(summed_, axis) ? 1 : kept[axis];
    Symbol result = sketch.read(summed_to(terms, kept));
    for (const auto& [factor, kind] : factors_) {
        result = kind == Factor::divides     ? quotient(result, factor)
                 : kind == Factor::zero_wins ? of<fn::ZeroWins>(result, factor)
                                             : chain(result, factor);
    }
    const Operand sums = sketch.finish(negated_ ? 0 - result : result);
    return {sums.source, kept, sums.strides};
}

}  // namespace weft::detail
