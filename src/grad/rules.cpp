// The gradients of each operation's inputs, from that of its result.
//
// A rule builds stages like any others, which have rules in turn. So gradients go to any order.
#include "grad/rules.hpp"

#include <weft/engine/external.hpp>

#include "core/element_dispatch.hpp"
#include "grad/derivatives.hpp"
#include "grad/reads.hpp"
#include "ops/sparse_matrix.hpp"

namespace weft::detail {
namespace {

/// Up to this order the gradient of `adjugate` takes that many adjugates, and needs no inverse.
constexpr Index most_expanded_order = 32;

Operand chained(const Operand& gradient, const Operand& slope) { return computed(chain, gradient, slope); }

Operand negated(const Operand& x) {
    return computed([](Symbol value) { return -value; }, x);
}

Operand reversed(const Operand& x, Index axis) {
    return narrowed(x, axis, x.extents[axis] - 1, x.extents[axis], -1);
}

/// `x` moved one place up `axis`, after the first elements of `start`.
Operand delayed(const Operand& x, Index axis, const Operand& start) {
    return make_concatenation(
        std::array{narrowed(start, axis, 0, 1), narrowed(x, axis, 0, x.extents[axis] - 1)}, axis, false);
}

Operand delayed(const Operand& x, Index axis) { return delayed(x, axis, ones_of(x.source.type, x.extents)); }

/// Along `axis`, each element is the one before it times `factors` plus `addends`, and 0 comes first.
Operand recurrence(const Operand& factors, const Operand& addends, Index axis) {
    return make_scan({ScanKind::recurrence, axis}, "recurrence",
                     std::array{zeros_of(factors.source.type), factors, addends});
}

/// The whole gradient of each element of a scan: its own, and what comes back from the later ones. `slopes`
/// are those of each element by the one before it.
Operand carried_back(const Operand& gradient, const Operand& slopes, Index axis) {
    return reversed(recurrence(delayed(reversed(slopes, axis), axis), reversed(gradient, axis), axis), axis);
}

/// Those of the user's function of a scan: by the carried value, and then by the other inputs.
const std::vector<std::shared_ptr<const Callable>>& derivatives_of_scan(const Stage& stage) {
    return static_cast<const Callable*>(stage.inputs.back().source.base)->derivatives;
}

/// The product of the elements before each one along `axis`.
Operand products_before(const Operand& x, Index axis) {
    const ElementType type = x.source.type;
    return make_scan({ScanKind::recurrence, axis}, "recurrence",
                     std::array{ones_of(type), delayed(x, axis), zeros_of(type)});
}

/// One call operator for each operation. The library does not compile if one is missing.
class Rules {
public:
    explicit Rules(Pullback& step)
        : step_(step),
          stage_(step.stage),
          space_(step.stage.extents),
          gradient_(step.gradient),
          spread_(spread(step.gradient)) {}

    void operator()(const op::Map&) {
        FormulaGradient formula(stage_, step_.sources, step_.wanted);
        const bool is_exact = stage_.type == computed_type(stage_.type);
        descend(formula, formula.sketch().read(gradient_),
                is_exact ? formula.sketch().read(step_.result) : formula.value());
    }

    void operator()(const op::Fold& fold) {
        // Over windows, as in a convolution that is written as a sum, the rule of a product needs less
        // memory.
        if (is_sum_of_products(stage_) && fold.divisor == 1 && reads_windows(stage_))
            return (*this)(op::Product{});
        FormulaGradient formula(stage_, step_.sources, step_.wanted);
        Sketch& sketch = formula.sketch();
        const Symbol x = formula.value();
        if (fold.kind == FoldKind::sum) {
            const auto share = [&](Symbol g) { return fold.divisor == 1 ? g : g / as_double(fold.divisor); };
            return descend(formula, sketch.read(spread(computed(share, gradient_))), x);
        }
        if (fold.kind == FoldKind::product) {
            // The products on either side of each element, since dividing by it fails for 0.
            const Index axis = stage_.rank;
            const Operand rows =
                reshaped(sketch.finish(x), joined(stage_.result_extents(), {inner_extents().product()}));
            const Operand after = reversed(products_before(reversed(rows, axis), axis), axis);
            const Operand others = reshaped(chained(products_before(rows, axis), after), space_);
            return descend(formula, chain(sketch.read(spread_), sketch.read(others)), x);
        }
        // Those that equal the extreme share its gradient.
        const Symbol wins = x == sketch.read(spread(step_.result)) || of<fn::IsNan>(x);
        const Operand winners = summed_to(sketch.finish(sketch.converted(wins, x.type)), kept_extents());
        const Operand share =
            computed([](Symbol g, Symbol count) { return g / count; }, compact_inner(spread_), winners);
        descend(formula, where(wins, sketch.read(share), 0), x);
    }

    void operator()(const op::Variance& variance) {
        // The rounding of the mean is taken off too, since it may be all that is left.
        const auto mean_of = [&](const Operand& x) {
            return make_fold(FoldKind::sum, x, all_axes().part(stage_.rank, space_.size()),
                             inner_extents().product());
        };
        const Operand x = input(0);
        const Operand mean = mean_of(x);
        const Operand error =
            mean_of(computed([](Symbol value, Symbol rough) { return value - rough; }, x, mean));
        const auto slope = [&](Symbol g, Symbol value, Symbol rough, Symbol rest) {
            return of<fn::ZeroWins>(g * (2 / as_double(variance.divisor)), value - rough - rest);
        };
        give(0, all_axes(), computed(slope, spread_, x, mean, error));
    }

    void operator()(const op::Product&) {
        for (const std::size_t k : {0U, 1U}) {
            if (!step_.wanted[k]) continue;
            const Operand other = compact(input(1 - k));
            pull_back_factor(step_, k, spread_,
                             broadcast_operand(stage_.name, if_used(other, spread_, other.extents), space_));
        }
    }

    void operator()(const op::Attention&) { pull_back_attention(step_); }

    void operator()(const op::SparseProduct&) {
        const auto matrix = std::static_pointer_cast<const SparseMatrix>(stage_.inputs.back().source.owner);
        give(0, {2, 1}, make_sparse_product(transposed(matrix), gradient_));
    }

    void operator()(const op::Gather& gather) {
        PerAxis kept = moving_axes(space_, stage_.inputs[0].strides);
        if (!kept.contains(stage_.rank)) kept.push_back(stage_.rank);
        const PerAxis order = joined(kept, axes_besides(kept, space_));
        const Index axis = std::ranges::find(kept, stage_.rank) - kept.begin();
        const auto arranged = [&](const Operand& x) { return narrowed(permuted(x, order), axis, 0, 1); };
        const op::Scatter scatter{
            .axis = axis, .skips_bad = gather.fills, .in_place = false, .few_repeats = gather.few_repeats};
        give(0, kept,
             make_scatter(scatter, stage_.name, gradient_.source.type, space_.pick(kept), arranged(input(1)),
                          arranged(spread_)));
    }

    void operator()(const op::Scatter& scatter) {
        const Index axis = scatter.axis;
        const PerAxis others = without(all_axes(), axis);
        const op::Gather gather{.axis = axis, .fills = scatter.skips_bad, .fill = {}};
        const auto at_indices = [&](const Operand& x) {
            return make_gather(gather, stage_.name, permuted(spread(x), joined(others, {axis})),
                               permuted(input(0), others));
        };
        if (scatter.kind == ScatterKind::sum) return give(1, others, at_indices(gradient_));
        // Those that equal the extreme share its gradient.
        const Operand wins = computed(
            [](Symbol x, Symbol best) { return x.sketch->converted(x == best || of<fn::IsNan>(x), x.type); },
            permuted(input(1), others), at_indices(step_.result));
        const Operand winners =
            make_scatter({axis, scatter.skips_bad, false}, stage_.name, stage_.type, stage_.result_extents(),
                         narrowed(input(0), axis, 0, 1), with_new_axis(wins, axis));
        give(1, others,
             chained(wins, at_indices(computed([](Symbol g, Symbol count) { return g / count; }, gradient_,
                                               winners))));
    }

    void operator()(const op::Accumulate&) {
        const PerAxis inner = without(all_axes(), 0);
        for (std::size_t k = 0; k < stage_.inputs.size(); k += 2) {
            const Input& positions = stage_.inputs[k + 1];
            Operand part{gradient_.source, stage_.domains[k].extents.pick(inner),
                         scaled(positions.strides.pick(inner), gradient_.strides[0])};
            part.source.offset += positions.source.offset * gradient_.strides[0];
            give(k, inner, part);
        }
    }

    void operator()(const op::Join&) {
        for (std::size_t k = 0; k < stage_.inputs.size(); ++k) {
            const Box& domain = stage_.domains[k];
            Operand piece{gradient_.source, domain.extents, gradient_.strides};
            piece.source.offset += offset_by(domain.begin, piece.strides.begin());
            give(k, all_axes(), piece);
        }
    }

    void operator()(const op::Scan& scan) {
        const Index axis = scan.axis;
        if (scan.kind == ScanKind::user) return user_scan(axis);
        if (scan.kind == ScanKind::sum) {
            const Operand backwards = reversed(gradient_, axis);
            return give(
                1, all_axes(),
                reversed(make_scan(scan, stage_.name, std::array{zeros_of(stage_.type), backwards}), axis));
        }
        // A running product is a recurrence with nothing added.
        const Operand carried = carried_back(gradient_, input(1), axis);
        give(1, all_axes(), chained(carried, delayed(step_.result, axis, input(0))));
        if (scan.kind == ScanKind::recurrence) give(2, all_axes(), carried);
    }

    void operator()(const op::Matrix& matrix) {
        const PerAxis batch = first_axes(matrix.batch_rank);
        const PerAxis axes = joined(batch, {stage_.rank, stage_.rank + 1});
        const Operand a = permuted(input(0), axes);
        if (matrix.function == MatrixFunction::det) {
            return give(
                0, axes,
                chained(spread_, last_two_transposed(make_matrix_function(MatrixFunction::adjugate, a))));
        }
        const auto give_used = [&](std::size_t k, const PerAxis& over, const Operand& gradient) {
            give(k, over, if_used(gradient, gradient_, joined(space_.pick(batch), {1, 1})));
        };
        const Operand y = last_two_transposed(step_.result);
        if (matrix.function == MatrixFunction::adjugate) return give_used(0, axes, adjugate(a, y));
        const bool solves = matrix.function == MatrixFunction::solve;
        const Operand sides =
            solves ? make_solve(last_two_transposed(a), gradient_) : make_matmul(y, gradient_);
        give_used(0, axes, negated(make_matmul(sides, y)));
        if (solves) give_used(1, joined(batch, {stage_.rank, stage_.rank - 1}), sides);
    }

    void operator()(const op::Sort& sort) {
        const PerAxis lines = with_entry(first_axes(stage_.rank), sort.axis, stage_.rank);
        const Operand order = make_argsort(permuted(input(0), lines), sort.axis);
        give(0, lines, make_take_along_axis(gradient_, sort.axis, make_argsort(order, sort.axis)));
    }

    void operator()(const op::External& external) {
        const Index batch_rank = stage_.rank - 1;
        const auto axes_of = [&](std::size_t k) {
            const Index first = stage_.rank + 2 * static_cast<Index>(k);
            return joined(first_axes(batch_rank), {first, first + 1});
        };
        const auto in_one_batch = [&](const Operand& x) {
            return reshaped(x, merged_extents(x.extents, 0, batch_rank));
        };
        ExternalPullback pullback{external.setting, {}, in_one_batch(step_.result), in_one_batch(gradient_)};
        for (std::size_t k = 0; k < stage_.inputs.size(); ++k)
            pullback.inputs.push_back(in_one_batch(permuted(input(k), axes_of(k))));
        const std::vector<Operand> gradients = external.function->gradients(pullback);
        for (std::size_t k = 0; k < gradients.size(); ++k)
            give(k, axes_of(k), reshaped(gradients[k], space_.pick(axes_of(k))));
    }

    // Only a back end makes it.
    void operator()(const op::ThinProduct&) const {}

    // These give indices, so `passage_of` lets no gradient come this far.
    void operator()(const op::ArgExtreme&) const {}
    void operator()(const op::Search&) const {}
    void operator()(const op::Membership&) const {}

private:
    PerAxis all_axes() const { return first_axes(space_.size()); }
    PerAxis inner_extents() const { return space_.part(stage_.rank, space_.size()); }
    PerAxis kept_extents() const {
        return joined(stage_.result_extents(), PerAxis(space_.size() - stage_.rank, 1));
    }

    Operand input(std::size_t k) const { return step_.input(k); }
    /// An array like the result, over all the axes of the stage.
    Operand spread(const Operand& x) const {
        return {x.source, space_, joined(x.strides, PerAxis(space_.size() - stage_.rank, 0))};
    }
    Operand compact_inner(const Operand& x) const { return {x.source, kept_extents(), x.strides}; }

    void give(std::size_t k, const PerAxis& axes, const Operand& gradient) { step_.give(k, axes, gradient); }

    void descend(FormulaGradient& formula, Symbol gradient, Symbol value) {
        for (const auto& [k, result] : formula.pull_back(gradient, value))
            step_.reads.push_back({k, stage_.inputs[k].strides, result});
        step_.left_out = step_.left_out || formula.leaves_out();
    }

    /// `x`, with 0 for each element that is not finite and meets only zeros of `gradient`: `where` left it
    /// out.
    Operand if_used(const Operand& x, const Operand& gradient, const PerAxis& extents) const {
        if (!step_.left_out) return x;
        const Operand meetings = summed_to(
            computed([](Symbol g) { return of<fn::Abs>(of<fn::StopGradient>(g)); }, gradient), extents);
        return computed(
            [](Symbol met, Symbol value) { return where(met != 0 || of<fn::IsFinite>(value), value, 0); },
            meetings, x);
    }

    /// The inputs are in the order of the function's arguments, since the initial value is the first carried.
    void user_scan(Index axis) {
        const auto& derivatives = derivatives_of_scan(stage_);
        const std::size_t arity = stage_.inputs.size() - 1;
        Sketch sketch(space_);
        std::vector<Symbol> arguments{sketch.read(delayed(step_.result, axis, input(0)))};
        for (std::size_t k = 1; k < arity; ++k) arguments.push_back(sketch.read(input(k)));
        const auto slope = [&](std::size_t k) { return sketch.call(derivatives[k], stage_.type, arguments); };
        const Symbol carried = sketch.read(carried_back(gradient_, sketch.finish(slope(0)), axis));
        for (std::size_t k = 0; k < arity; ++k) {
            if (!step_.wanted[k]) continue;
            const Operand gradient =
                sketch.finish(sketch.converted(chain(carried, slope(k)), arguments[k].type));
            give(k, all_axes(), k == 0 ? narrowed(gradient, axis, 0, 1) : gradient);
        }
    }

    Operand adjugate(const Operand& a, const Operand& cofactors) const {
        const Index row = a.rank() - 2;
        const Index order = a.extents[row];
        const Operand weights = last_two_transposed(gradient_);
        if (order > most_expanded_order) {
            const Operand inverse = last_two_transposed(make_matrix_function(MatrixFunction::inverse, a));
            const Operand trace =
                summed_to(chained(weights, inverse), joined(a.extents.part(0, row), {1, 1}));
            return computed(
                [](Symbol scale, Symbol cofactor, Symbol mixed) { return chain(scale, cofactor) - mixed; },
                trace, cofactors, make_matmul(make_matmul(inverse, gradient_), cofactors));
        }
        // The weighted sum of the cofactors is a sum of determinants, each with one row taken from the
        // weights.
        const Operand row_distance{{}, {order, order, 1}, {-1, 1, 0}};
        const Operand on_row = computed(
            [](Symbol distance) { return distance.sketch->converted(distance, ElementType::float32) == 0; },
            row_distance);
        const Operand replaced =
            computed([](Symbol on, Symbol weight, Symbol element) { return where(on, weight, element); },
                     on_row, with_new_axis(weights, row), with_new_axis(a, row));
        const Operand each =
            computed([](Symbol on, Symbol cofactor) { return where(on, 0, cofactor); }, on_row,
                     last_two_transposed(make_matrix_function(MatrixFunction::adjugate, replaced)));
        return permuted(summed_to(each, with_entry(each.extents, row, 1)), without(first_axes(row + 3), row));
    }

    Pullback& step_;
    const Stage& stage_;
    PerAxis space_;
    const Operand& gradient_;
    Operand spread_;  // the gradient, over all the axes of the stage
};

}  // namespace

Passage passage_of(const Stage& stage, std::size_t k) {
    if (stage.is<op::ArgExtreme>() || stage.is<op::Search>() || stage.is<op::Membership>() ||
        (stage.is<op::Sort>() && !stage.as<op::Sort>().gives_values))
        return {Passage::cut, stage.name};
    if ((stage.is<op::Gather>() && k == 1) || (stage.is<op::Scatter>() && k == 0))
        return {Passage::cut, "indices"};
    const bool by_user = (stage.is<op::Fold>() && stage.as<op::Fold>().kind == FoldKind::user) ||
                         (stage.is<op::Scan>() && stage.as<op::Scan>().kind == ScanKind::user &&
                          k >= derivatives_of_scan(stage).size());
    const bool lacks_rule = stage.is<op::External>() && !stage.as<op::External>().function->gradients;
    return by_user || lacks_rule ? Passage{Passage::blocked, stage.name} : Passage{};
}

void pull_back(Pullback& step) { std::visit(Rules(step), step.stage.operation); }

}  // namespace weft::detail
