// The gradients of each kind of stage's inputs, from that of its result.
#include "grad/rules.hpp"

#include <weft/nodes/gather.hpp>

#include "grad/arithmetic.hpp"
#include "stages/fold.hpp"
#include "stages/gather.hpp"
#include "stages/join.hpp"
#include "stages/matrix.hpp"
#include "stages/product.hpp"
#include "stages/scan.hpp"
#include "stages/scatter.hpp"
#include "stages/sparse.hpp"

namespace weft::detail::backward {
namespace {

/// Up to this order the gradient of `adjugate` takes that many adjugates, and needs no inverse.
constexpr Index most_expanded_order = 32;

Operand reversed(const Operand& x, Index axis) {
    return narrowed(x, axis, x.extents[axis] - 1, x.extents[axis], -1);
}

/// `x` moved one place up `axis`, after a 1.
Operand delayed(const Operand& x, Index axis) {
    const Operand one = filled_operand(x.source.type, 1, with_entry(x.extents, axis, 1));
    return make_concatenation(std::array{one, narrowed(x, axis, 0, x.extents[axis] - 1)}, axis, false);
}

/// The product of the elements before each one along `axis`.
Operand products_before(const Operand& x, Index axis) {
    return recurrence(1, delayed(x, axis), filled_operand(x.source.type, 0), axis);
}

/// The other axes of `extents` that are longer than 1.
PerAxis axes_besides(const PerAxis& axes, const PerAxis& extents) {
    PerAxis others;
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] > 1 && !axes.contains(axis)) others.push_back(axis);
    }
    return others;
}

/// A term of a formula, with its value over the axes that move it. Only values that a rule reads are ever
/// run.
struct Valued {
    const Term* term;
    Operand value;
    std::size_t input;  // that it loads
    bool live;
    std::vector<Valued> arguments;
};

class Pullback {
public:
    Pullback(const Vertex& vertex, const Operand& gradient, Pass& pass)
        : vertex_(vertex),
          stage_(*vertex.whole.source.stage()),
          gradient_(gradient),
          spread_{gradient.source, stage_.extents,
                  joined(gradient.strides, PerAxis(stage_.extents.size() - stage_.rank, 0))},
          pass_(pass) {}

    void run() {
        switch (stage_.kind) {
            case Stage::Kind::map: return map();
            case Stage::Kind::fold: return fold(static_cast<const FoldStage&>(stage_));
            case Stage::Kind::product: return product(0), product(1);
            case Stage::Kind::sparse_product: return sparse(static_cast<const SparseProductStage&>(stage_));
            case Stage::Kind::gather: return gather(static_cast<const GatherStage&>(stage_));
            case Stage::Kind::scatter: return bincount();
            case Stage::Kind::join: return join();
            case Stage::Kind::scan: return scan(static_cast<const ScanStage&>(stage_));
            case Stage::Kind::matrix: return matrix(static_cast<const MatrixStage&>(stage_));
            default: fail<ValueError>("grad: ", stage_.name, " has no derivative");
        }
    }

private:
    bool live(std::size_t k) const { return vertex_.links[k].live; }
    PerAxis all_axes() const { return first_axes(stage_.extents.size()); }
    Operand input(std::size_t k) const {
        return {stage_.inputs[k].source, stage_.extents, stage_.inputs[k].strides};
    }
    Operand number(double value) const { return filled_operand(gradient_.source.type, value); }

    /// `gradient` spans these `axes` of the stage.
    void give(std::size_t k, const PerAxis& axes, const Operand& gradient) {
        if (live(k)) pass_.add(stage_.inputs[k].source, stage_.inputs[k].strides.pick(axes), gradient);
    }

    /// `x`, with 0 for each element that meets only zeros of `gradient`: it may be a NaN that `where` left
    /// out.
    Operand if_used(const Operand& x, const Operand& gradient, const PerAxis& extents) const {
        return pass_.left_out ? chosen(summed_to(support(gradient), extents), number(0), x) : x;
    }

    Valued valued(const Term& term, std::size_t& next) const {
        if (term.loads) {
            const Operand operand = compact(input(next));
            return {&term, term.value(term.state, {&operand, 1}), next, live(next++), {}};
        }
        Valued result{&term, {}, 0, false, {}};
        std::vector<Operand> values;
        for (const Term& argument : term.arguments) {
            result.arguments.push_back(valued(argument, next));
            result.live = result.live || result.arguments.back().live;
            values.push_back(result.arguments.back().value);
        }
        result.value = term.value(term.state, values);
        return result;
    }

    Valued formula() const {
        std::size_t next = 0;
        return vertex_.formula ? valued(*vertex_.formula, next)
                               : Valued{nullptr, compact(input(0)), 0, true, {}};
    }

    void descend(const Valued& node, const Operand& spread) {
        const Operand gradient = summed_to(spread, node.value.extents);
        if (node.arguments.empty()) return give(node.input, all_axes(), gradient);
        std::vector<Operand> operands{gradient, node.value};
        for (const Valued& argument : node.arguments) operands.push_back(argument.value);
        for (std::size_t k = 0; k < node.arguments.size(); ++k) {
            if (!node.arguments[k].live) continue;
            const Partial& partial = node.term->partials[k];
            pass_.left_out = pass_.left_out || partial.leaves_out;
            descend(node.arguments[k], partial.rule(node.term->state, operands));
        }
    }

    void map() {
        Valued root = formula();
        const Operand& result = vertex_.whole;
        if (result.source.type == root.value.source.type && result.extents == root.value.extents)
            root.value = result;
        descend(root, gradient_);
    }

    void fold(const FoldStage& stage) {
        const Valued root = formula();
        const Operand x = broadcast_operand(stage.name, root.value, stage.extents);
        const PerAxis inner = stage.extents.part(stage.rank, stage.extents.size());
        const PerAxis kept = joined(stage.result_extents(), PerAxis(inner.size(), 1));
        const Operand gradient = times(spread_, 1 / stage.folder()->divisor);
        if (stage.fold == FoldKind::sum) return descend(root, gradient);
        if (stage.fold == FoldKind::deviations) {
            const Operand deviation = plus(x, times(summed_to(x, kept), -1 / volume(inner)));
            // As for `square`: an infinite gradient of `stddev` at 0 adds nothing.
            return descend(root, chosen(deviation, deviation, chained(times(gradient, 2), deviation)));
        }
        if (stage.fold == FoldKind::product) {
            // The products on either side of each element, since dividing by it fails for 0.
            const Index axis = stage.rank;
            const Operand rows = make_reshape(x, joined(stage.result_extents(), {inner.product()}));
            const Operand after = reversed(products_before(reversed(rows, axis), axis), axis);
            const Operand others = make_reshape(chained(products_before(rows, axis), after), stage.extents);
            return descend(root, chained(gradient, others));
        }
        // The extreme is found again, since a fused formula may have rounded differently.
        const Operand winners = matches(x, extreme_to(x, kept, stage.fold == FoldKind::maximum));
        descend(root, chained(winners, quotient(gradient, summed_to(winners, kept))));
    }

    /// Another product over the same axes, whose result is laid out as input `k` is.
    void product(std::size_t k) {
        if (!live(k)) return;
        Operand other = input(1 - k);
        other = broadcast_operand(stage_.name, if_used(compact(other), spread_, compact(other).extents),
                                  other.extents);
        PerAxis kept = moving_axes(stage_.extents, stage_.inputs[k].strides);
        // The kernel vectorises along the last axis, which must move only one factor.
        const auto column =
            std::find_if(std::make_reverse_iterator(kept.end()), std::make_reverse_iterator(kept.begin()),
                         [&](Index axis) { return other.strides[axis] == 0 || axis >= stage_.rank; });
        if (column.base() != kept.begin()) std::rotate(column.base() - 1, column.base(), kept.end());
        const PerAxis order = joined(kept, axes_besides(kept, stage_.extents));
        const Operand a = permuted(spread_, order);
        const Operand b = permuted(other, order);
        give(k, kept, order == kept ? chained(a, b) : make_product(a, b, kept.size()));
    }

    void sparse(const SparseProductStage& stage) {
        give(0, {2, 1}, make_sparse_product(transposed(stage.matrix), gradient_));
    }

    void gather(const GatherStage& stage) {
        const PerAxis& strides = stage.inputs[0].strides;
        PerAxis kept = moving_axes(stage.extents, strides);
        if (!kept.contains(stage.rank)) kept.push_back(stage.rank);
        const PerAxis order = joined(kept, axes_besides(kept, stage.extents));
        const Index axis = std::ranges::find(kept, stage.rank) - kept.begin();
        const auto arranged = [&](const Operand& x) { return narrowed(permuted(x, order), axis, 0, 1); };
        give(0, kept,
             make_stage<ScatterStage>(ScatterOptions{stage.name, axis, stage.fills()}, gradient_.source.type,
                                      stage.extents.pick(kept), arranged(input(1)), arranged(spread_)));
    }

    /// The only scatter that an expression can hold.
    void bincount() {
        const PerAxis inner = without(all_axes(), 0);
        give(1, inner, make_take(gradient_, 0, permuted(input(0), inner), nullptr));
    }

    void join() {
        for (std::size_t k = 0; k < stage_.inputs.size(); ++k) {
            const Box& domain = stage_.domains[k];
            Operand piece = gradient_;
            piece.source.offset += offset_by(domain.begin, piece.strides.begin());
            piece.extents = domain.extents;
            give(k, all_axes(), piece);
        }
    }

    void scan(const ScanStage& stage) {
        const Index axis = stage.axis;
        const bool sums = stage.kernel.kind == FoldKind::sum;
        const Operand factors = sums ? number(1) : delayed(reversed(input(1), axis), axis);
        const Operand carried = reversed(recurrence(0, factors, reversed(gradient_, axis), axis), axis);
        give(1, all_axes(), sums ? carried : chained(carried, delayed(vertex_.whole, axis)));
    }

    void matrix(const MatrixStage& stage) {
        const PerAxis batch = first_axes(stage.batch_rank);
        const PerAxis axes = joined(batch, {stage.rank, stage.rank + 1});
        const Operand a = permuted(input(0), axes);
        if (stage.function == MatrixFunction::det) {
            const Operand cofactors = last_two_transposed(make_matrix_function(MatrixFunction::adjugate, a));
            return give(0, axes, chained(spread_, cofactors));
        }
        const auto give_used = [&](std::size_t k, const PerAxis& over, const Operand& gradient) {
            give(k, over, if_used(gradient, gradient_, joined(stage.extents.pick(batch), {1, 1})));
        };
        const Operand y = last_two_transposed(vertex_.whole);
        if (stage.function == MatrixFunction::adjugate) return give_used(0, axes, adjugate(a, y));
        const bool solves = stage.function == MatrixFunction::solve;
        const Operand sides =
            solves ? make_solve(last_two_transposed(a), gradient_) : make_matmul(y, gradient_);
        give_used(0, axes, times(make_matmul(sides, y), -1));
        if (solves) give_used(1, joined(batch, {stage.rank, stage.rank - 1}), sides);
    }

    Operand adjugate(const Operand& a, const Operand& cofactors) const {
        const Index row = a.rank() - 2;
        const Index order = a.extents[row];
        const Operand weights = last_two_transposed(gradient_);
        if (order > most_expanded_order) {
            const Operand inverse = last_two_transposed(make_matrix_function(MatrixFunction::inverse, a));
            const Operand trace =
                summed_to(chained(weights, inverse), joined(a.extents.part(0, row), {1, 1}));
            return plus(chained(trace, cofactors),
                        times(make_matmul(make_matmul(inverse, gradient_), cofactors), -1));
        }
        // The weighted sum of the cofactors is a sum of determinants, each with one row taken from the
        // weights.
        const Operand zeros = filled_operand(a.source.type, 0, {1});
        const Operand ones = filled_operand(a.source.type, 1, {order - 1});
        Operand off_row = make_concatenation(std::array{ones, zeros, ones}, 0, false);
        off_row.source.offset = order - 1;
        off_row.extents = {order, order, 1};
        off_row.strides = {-1, 1, 0};
        const Operand replaced = chosen(off_row, with_new_axis(weights, row), with_new_axis(a, row));
        const Operand each =
            chained(off_row, last_two_transposed(make_matrix_function(MatrixFunction::adjugate, replaced)));
        return permuted(summed_to(each, with_entry(each.extents, row, 1)), without(first_axes(row + 3), row));
    }

    const Vertex& vertex_;
    const Stage& stage_;
    const Operand& gradient_;
    Operand spread_;  // the gradient, over all the axes of the stage
    Pass& pass_;
};

}  // namespace

void Pass::add(const Source& source, const PerAxis& strides, const Operand& gradient) {
    const auto vertex = graph.vertex_of(source);
    if (!vertex || !graph.vertices[*vertex].live || gradient.extents.contains(0)) return;
    const Index offset =
        (first_address(source) - first_address(graph.vertices[*vertex].whole.source)) / source.size;
    reads[*vertex].push_back({gradient, offset, strides});
}

void pull_back(const Vertex& vertex, const Operand& gradient, Pass& pass) {
    Pullback(vertex, gradient, pass).run();
}

}  // namespace weft::detail::backward
