// The gradients of attention, which compute its weights again.
//
// They are first written as plain stages, which serve for any formula and can be differentiated again. If the
// formula only scales, shifts and masks the scores, one stage that streams over the keys gives the same
// values.
#include "grad/derivatives.hpp"
#include "grad/reads.hpp"
#include "grad/rules.hpp"
#include "program/bounds.hpp"

namespace weft::detail {
namespace {

/// The keys are cut into parts, so that a small batch is still so many tasks. Each part keeps its own
/// gradient of the queries, which bounds their number.
constexpr Index wanted_tasks = 16;
constexpr Index most_parts = 8;
constexpr Index least_keys_in_part = 192;

/// For the queries, the keys and the values.
using Matrices = std::array<Operand, 3>;

class AttentionRule {
public:
    explicit AttentionRule(Pullback& step)
        : step_(step),
          stage_(step.stage),
          op_(step.stage.as<op::Attention>()),
          rank_(step.stage.rank),
          width_(step.stage.extents.back()),
          batch_(first_axes(rank_ - 2)),
          inputs_{op_.queries, op_.keys, op_.values()},
          axes_{joined(batch_, {rank_ - 2, rank_ + 1}), joined(batch_, {rank_, rank_ + 1}),
                joined(batch_, {rank_, rank_ + 2})},
          gradient_(narrowed(step.gradient, rank_ - 1, 0, width_)),
          queries_(permuted(step.input(op_.queries), axes_[0])),
          values_(narrowed(step.result, rank_ - 1, 0, width_)),
          peak_(narrowed(step.result, rank_ - 1, width_, 1)),
          total_(narrowed(step.result, rank_ - 1, width_ + 1, 1)) {
        if (step.left_out) silence_unused_queries();
        // The total has a gradient of its own only at higher orders.
        const Operand dots = make_product(gradient_, values_, rank_ - 1);
        mean_ = computed([](Symbol dot, Symbol g, Symbol total) { return dot - chain(g, total); },
                         with_new_axis(dots, rank_ - 1), narrowed(step.gradient, rank_ - 1, width_ + 1, 1),
                         total_);
    }

    void run() {
        Matrices gradients = plain_gradients();
        if (const double slope = slope_of_formula(); std::isfinite(slope)) {
            const Matrices fast = streamed_gradients(slope);
            for (std::size_t k = 0; k < fast.size(); ++k) gradients[k] = defined_by(fast[k], gradients[k]);
        }
        for (std::size_t k = 0; k < gradients.size(); ++k) step_.give(inputs_[k], axes_[k], gradients[k]);
    }

private:
    Operand matrix(std::size_t k) const {
        return k == 0 ? queries_ : permuted(step_.input(inputs_[k]), axes_[k]);
    }

    /// A query with no key, or with a NaN, gets weights of 0 if a `where` has left its results out.
    void silence_unused_queries() {
        const Operand use =
            summed_to(computed([](Symbol g) { return of<fn::Abs>(of<fn::StopGradient>(g)); }, step_.gradient),
                      total_.extents);
        const Operand kept =
            computed([](Symbol used, Symbol total) { return used != 0 || total > 0; }, use, total_);
        const auto replace = [&](Operand& x, double value) {
            x = computed([&](Symbol is_kept, Symbol own) { return where(is_kept, own, value); }, kept, x);
        };
        replace(queries_, 0);
        replace(values_, 0);
        replace(peak_, std::numeric_limits<double>::infinity());
        replace(total_, 1);
    }

    /// It also gives those of the formula's other inputs.
    Matrices plain_gradients() {
        const PerAxis axes = joined(batch_, {rank_ - 2, rank_});
        const auto formula = new_stage(op::Map{}, "map", stage_.type, stage_.extents.pick(axes), rank_);
        formula->copy_formula(stage_);
        std::vector<Source> sources;
        for (std::size_t k = 0; k < op_.keys; ++k) {
            formula->add_input(k == op_.queries ? make_matmul(matrix(0), last_two_transposed(matrix(1)))
                                                : permuted(step_.input(k), axes));
            sources.push_back(formula->inputs.back().source);
        }
        const Operand weights =
            computed([](Symbol x, Symbol peak,
                        Symbol total) { return of<fn::Exp>(x - of<fn::StopGradient>(peak)) / total; },
                     result_of(formula), peak_, total_);
        const Operand of_formula =
            computed([](Symbol weight, Symbol g, Symbol mean) { return weight * (g - mean); }, weights,
                     make_matmul(gradient_, last_two_transposed(matrix(2))), mean_);

        std::vector<bool> wanted = step_.wanted;
        wanted[op_.queries] = true;
        FormulaGradient reverse(*formula, sources, wanted);
        Operand of_scores = zeros_of(stage_.type, weights.extents);
        for (const auto& [k, gradient] :
             reverse.pull_back(reverse.sketch().read(of_formula), reverse.value())) {
            k == op_.queries ? void(of_scores = gradient) : step_.give(k, axes, gradient);
        }
        step_.left_out = step_.left_out || reverse.leaves_out();
        return {make_matmul(of_scores, matrix(1)), make_matmul(last_two_transposed(of_scores), matrix(0)),
                make_matmul(last_two_transposed(weights), gradient_)};
    }

    double slope_of_formula() const {
        std::vector<Bounds> bounds(op_.keys + stage_.formula.code.size());
        bounds[op_.queries] = Bounds::of_chosen_input();
        return bounds_of(stage_.formula.code, stage_.constants.data(), bounds.data(),
                         bounds.data() + op_.keys)
            .slope;
    }

    Matrices streamed_gradients(double slope) const {
        const PerAxis batch = stage_.extents.pick(batch_);
        const Index queries = stage_.extents[rank_ - 2], keys = stage_.extents[rank_],
                    depth = stage_.extents[rank_ + 1];
        const Index wanted_parts = std::min(ceil_div(wanted_tasks, batch.product()), most_parts);
        const Index span = ceil_div(keys, std::clamp<Index>(keys / least_keys_in_part, 1, wanted_parts));
        const Index parts = ceil_div(keys, span);

        auto stage = new_stage(
            op::Attention{op_.queries, op_.keys, span}, "attention_gradient", stage_.type,
            joined(batch, {parts, queries * depth + span * (depth + width_), keys, depth, width_, queries}),
            rank_);
        stage->whole = bit(rank_ - 1);
        stage->copy_formula(stage_);
        for (std::size_t k = 0; k < stage_.inputs.size(); ++k) {
            Operand input = step_.input(k);
            if (k == op_.queries) {
                input.source = queries_.source;
                for (Index axis = 0; axis < rank_; ++axis)
                    input.strides[axes_[0][axis]] = queries_.strides[axis];
            }
            const PerAxis& strides = input.strides;
            stage->add_input(input.source, joined(with_entry(strides, rank_ - 2, 0), {strides[rank_ - 2]}));
        }
        for (const Operand* const rows : {&gradient_, &peak_, &total_, &mean_}) {
            const Index along = rows == &gradient_ ? rows->strides.back() : 0;
            stage->add_input(rows->source, joined(rows->strides.pick(batch_),
                                                  {0, 0, 0, 0, along, rows->strides[rank_ - 2]}));
        }

        Operand rest = result_of(std::move(stage));
        const auto next = [&](Index rows, Index columns) {
            const Operand matrices{rest.source, joined(batch, {parts, rows, columns}),
                                   joined(rest.strides.part(0, rank_ - 1), {columns, 1})};
            rest.source.offset += rows * columns;
            return matrices;
        };
        const auto by_key = [&](const Operand& x) {
            return narrowed(reshaped(x, merged_extents(x.extents, rank_ - 2, 2)), rank_ - 2, 0, keys);
        };
        const auto scaled_by_slope = [&](const Operand& x) {
            return computed([&](Symbol g) { return g * slope; }, x);
        };
        const Operand of_queries = make_fold(FoldKind::sum, next(queries, depth), {rank_ - 2});
        const Operand of_keys = scaled_by_slope(next(span, depth));
        return {scaled_by_slope(permuted(of_queries, without(first_axes(rank_ + 1), rank_ - 2))),
                by_key(of_keys), by_key(next(span, width_))};
    }

    Pullback& step_;
    const Stage& stage_;
    const op::Attention op_;
    const Index rank_, width_;
    const PerAxis batch_;
    const std::array<std::size_t, 3> inputs_;
    const std::array<PerAxis, 3> axes_;
    // These have a row for each query.
    const Operand gradient_;
    Operand queries_, values_, peak_, total_, mean_;
};

}  // namespace

void pull_back_attention(Pullback& step) { AttentionRule(step).run(); }

}  // namespace weft::detail
