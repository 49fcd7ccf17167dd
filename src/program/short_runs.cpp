// Folds the outer axes first where the innermost reduced ones are short, as `sum<0, 2>` of small images.
//
// The first fold then runs along long, contiguous rows, and leaves the second a fraction of the elements.
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// A longer run hides the folding of its lanes.
constexpr Index longest_short_run = 100;
/// The first fold must thin the elements so much, and there must be so many to pay for a second stage.
constexpr Index least_thinning = 8;
constexpr double least_volume = 8192;

/// The reduced axes that are innermost in `input`, if they are short and a kept axis runs on from them.
AxisSet short_run_of(const Stage& fold, const Input& input) {
    AxisSet axes = 0;
    Index run = 1;
    for (const Index axis : axes_by(fold.extents, input.strides.begin())) {
        if (input.strides[axis] != run || run > longest_short_run) return 0;
        if (axis < fold.rank) return axes;
        axes |= bit(axis);
        run *= fold.extents[axis];
    }
    return 0;
}

AxisSet short_run_of(const Stage& fold) {
    const bool is_plain = fold.is<op::Fold>() ? !fold.as<op::Fold>().user
                                              : fold.is<op::Product>() &&
                                                    fold.as<op::Product>().column == op::Product::no_column;
    if (!is_plain || volume(fold.extents) < least_volume) return 0;
    for (const Input& input : fold.inputs) {
        const AxisSet run = input.source.kind == Source::Kind::positions ? 0 : short_run_of(fold, input);
        const AxisSet outer = axes_between(fold.rank, fold.extents.size()) & ~run;
        if (run != 0 && volume_along(fold.extents, outer) >= least_thinning) return run;
    }
    return 0;
}

/// `fold` over all its reduced axes but those of `run`, which its result has last.
Node fold_of_outer_axes(const Node& fold, AxisSet run) {
    const Stage& whole = fold.stage;
    PerAxis order = first_axes(whole.rank), outer;
    for (Index axis = whole.rank; axis < whole.extents.size(); ++axis)
        (has(run, axis) ? order : outer).push_back(axis);
    const Index rank = order.size();
    order = joined(order, outer);
    Node first{whole, fold.first_word, {}};
    const Operation undivided = whole.is<op::Fold>() ? op::Fold{whole.as<op::Fold>().kind} : whole.operation;
    first.stage.reset(undivided, whole.name, whole.type, whole.extents.pick(order), rank);
    for (const Input& input : whole.inputs)
        first.stage.inputs.push_back({input.source, input.strides.pick(order)});
    return first;
}

}  // namespace

void fold_short_runs_last(Program& program) {
    const Index count = program.size();
    std::vector<Index> order;
    for (Index node = 0; node < count; ++node) {
        if (const AxisSet run = short_run_of(program[node].stage)) {
            const Index first = order.emplace_back(program.append(fold_of_outer_axes(program[node], run)));
            Stage& second = program[node].stage;
            if (second.is<op::Product>()) second.operation = op::Fold{FoldKind::sum};
            second.extents = program[first].stage.result_extents();
            second.formula = copying_formula(second.type);
            second.inputs = {whole_result(program, first)};
        }
        order.push_back(node);
    }
    if (program.size() == count) return;
    program.arrange(order);
    program.note_rewrite("short inner axes are reduced last");
}

}  // namespace weft::detail
