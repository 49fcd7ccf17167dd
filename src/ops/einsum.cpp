// `einsum` of several operands, as products of two in the cheapest order.
#include <weft/engine/einsum.hpp>

#include "ops/builders.hpp"

namespace weft::detail {
namespace {

/// Up to this many operands every order is tried; of more, the cheapest pair is taken first.
constexpr std::size_t searched_operands = 5;

/// An operand with one axis for each label. Those that it lacks have extent 1.
using Factors = std::vector<Operand>;

AxisSet axes_of(const Operand& factor) {
    AxisSet axes = 0;
    for (Index axis = 0; axis < factor.rank(); ++axis) axes |= factor.extents[axis] != 1 ? bit(axis) : 0;
    return axes;
}

PerAxis listed(AxisSet axes) {
    PerAxis list;
    for (Index axis = 0; axis < max_axes; ++axis) {
        if (has(axes, axis)) list.push_back(axis);
    }
    return list;
}

class Contraction {
public:
    Contraction(const PerAxis& extents, Index output_rank)
        : extents_(extents), output_(axes_between(0, output_rank)) {}

    Operand multiply_all(Factors factors) const {
        std::vector<AxisSet> sets;
        for (const Operand& factor : factors) sets.push_back(axes_of(factor));
        for (std::size_t k = 0; k < factors.size(); ++k) {
            const AxisSet own = sets[k] & ~needed(sets, k, k);
            factors[k] = make_fold(FoldKind::sum, factors[k], listed(own));
            sets[k] &= ~own;
        }
        while (factors.size() > 1) {
            const Choice pair = cheapest(sets);
            factors[pair.i] = multiply(factors[pair.i], factors[pair.j], needed(sets, pair.i, pair.j));
            factors.erase(factors.begin() + static_cast<Index>(pair.j));
            sets = after(sets, pair.i, pair.j);
        }
        return permuted(factors[0], listed(output_));
    }

private:
    struct Choice {
        double cost;
        std::size_t i, j;
    };

    /// The axes that the output or a factor other than `i` and `j` has.
    AxisSet needed(const std::vector<AxisSet>& sets, std::size_t i, std::size_t j) const {
        AxisSet axes = output_;
        for (std::size_t k = 0; k < sets.size(); ++k) axes |= k == i || k == j ? 0 : sets[k];
        return axes;
    }

    std::vector<AxisSet> after(std::vector<AxisSet> sets, std::size_t i, std::size_t j) const {
        sets[i] = (sets[i] | sets[j]) & needed(sets, i, j);
        sets.erase(sets.begin() + static_cast<Index>(j));
        return sets;
    }

    Choice cheapest(const std::vector<AxisSet>& sets) const {
        Choice best{sets.size() > 1 ? std::numeric_limits<double>::infinity() : 0, 0, 1};
        for (std::size_t j = 1; j < sets.size(); ++j) {
            for (std::size_t i = 0; i < j; ++i) {
                double cost = volume(extents_.pick(listed(sets[i] | sets[j])));
                if (sets.size() <= searched_operands) cost += cheapest(after(sets, i, j)).cost;
                if (cost < best.cost) best = {cost, i, j};
            }
        }
        return best;
    }

    Operand multiply(const Operand& a, const Operand& b, AxisSet wanted) const {
        const PerAxis space = common_extents("einsum", a.extents, b.extents);
        const AxisSet both = axes_of(a) | axes_of(b);
        const PerAxis kept = listed(both & wanted);
        const PerAxis order = joined(kept, listed(both & ~wanted));
        const Operand product =
            make_contraction(permuted(broadcast_operand("einsum", a, space), order),
                             permuted(broadcast_operand("einsum", b, space), order), kept.size());
        Operand result{product.source, PerAxis(space.size(), 1), PerAxis(space.size(), 0)};
        for (Index k = 0; k < kept.size(); ++k) {
            result.extents[kept[k]] = product.extents[k];
            result.strides[kept[k]] = product.strides[k];
        }
        return result;
    }

    PerAxis extents_;
    AxisSet output_;
};

}  // namespace

void fail_label_extents(std::size_t label, Index one, Index other) {
    const std::string what =
        label < 'A' ? "an axis under the ellipsis" : std::string("label ") + static_cast<char>(label);
    fail<ShapeError>("einsum: ", what, " has both extent ", one, " and extent ", other);
}

Operand make_einsum(std::span<const Operand> operands, std::span<const Term> inputs, const Term& output) {
    PerAxis labels;
    const auto axis_for = [&](std::size_t label) {
        if (!labels.contains(static_cast<Index>(label))) labels.push_back(static_cast<Index>(label));
        return std::ranges::find(labels, static_cast<Index>(label)) - labels.begin();
    };
    for (std::size_t k = 0; k < output.rank; ++k) axis_for(output.labels[k]);
    for (const Term& term : inputs) std::for_each_n(term.labels.begin(), term.rank, axis_for);

    PerAxis extents(labels.size(), 1);
    Factors factors;
    for (std::size_t k = 0; k < operands.size(); ++k) {
        Operand factor{operands[k].source, PerAxis(labels.size(), 1), PerAxis(labels.size(), 0)};
        AxisSet seen = 0;
        for (Index from = 0; from < operands[k].rank(); ++from) {
            const std::size_t label = inputs[k].labels[static_cast<std::size_t>(from)];
            const Index axis = axis_for(label);
            const Index extent = operands[k].extents[from];
            if (has(seen, axis) && factor.extents[axis] != extent)
                fail_label_extents(label, factor.extents[axis], extent);
            if (extents[axis] == 1) extents[axis] = extent;
            if (extent != 1 && extents[axis] != extent) fail_label_extents(label, extents[axis], extent);
            seen |= bit(axis);
            factor.extents[axis] = extent;
            factor.strides[axis] += operands[k].strides[from];
        }
        factors.push_back(factor);
    }
    return Contraction(extents, static_cast<Index>(output.rank)).multiply_all(std::move(factors));
}

}  // namespace weft::detail
