// The stages that sort and search.
#include <weft/core/errors.hpp>

#include "ops/builders.hpp"
#include "program/symbols.hpp"

namespace weft::detail {
namespace {

Operand sort_stage(const char* name, const Operand& values, const op::Sort& sort, Index count) {
    const Index axis = sort.axis;
    const Operand lines{
        values.source, {}, joined(with_entry(values.strides, axis, 0), {values.strides[axis]})};
    return make_stage(sort, name, sort.gives_values ? values.source.type : ElementType::int64,
                      with_entry(values.extents, axis, count), {values.extents[axis]}, {&lines, 1}, {axis});
}

/// A line of several such runs is searched run by run, which can fuse and go side by side.
constexpr Index usual_run = 1 << 15;
/// The winners of a run are at most this part of it.
constexpr Index least_thinning = 16;

std::pair<Operand, Operand> top_of_lines(const Operand& values, Index axis, Index count) {
    const bool is_argmax = count == 1 && values.source.type != ElementType::boolean;
    const Operand indices = is_argmax ? make_arg_extreme(values, true, {"topk", bit(axis), true})
                                      : sort_stage("topk", values, {axis, true}, count);
    return {make_take_along_axis(values, axis, indices), indices};
}

/// Of a flattened stage, a run is some of its whole rows.
Index run_along(const Operand& values, Index axis, Index count) {
    const Index wanted = std::max(usual_run, least_thinning * count);
    const Stage* const stage = values.source.stage();
    if (!stage || stage->rank < 2 || values.strides[axis] != 1) return wanted;
    const Index row = stage->extents[stage->rank - 1];
    return row >= values.extents[axis] ? wanted : row >= least_thinning * count ? row : round_up(wanted, row);
}

/// The winners of `runs` runs of `length` from `first` on, side by side along `axis`.
std::pair<Operand, Operand> top_of_runs(const Operand& values, Index axis, Index count, Index first,
                                        Index runs, Index length) {
    Operand split = narrowed(values, axis, first, length);
    split.extents = inserted(split.extents, axis, runs);
    split.strides = inserted(split.strides, axis, length * values.strides[axis]);
    const auto [winners, places] = top_of_lines(split, axis + 1, std::min(count, length));
    Operand starts{Source(), with_entry(PerAxis(split.rank(), 1), axis, runs),
                   with_entry(PerAxis(split.rank(), 0), axis, length)};
    starts.source.offset = first;
    const PerAxis merged = with_entry(values.extents, axis, runs * std::min(count, length));
    return {
        reshaped(winners, merged),
        reshaped(computed([](Symbol start, Symbol place) { return start + place; }, starts, places), merged)};
}

Operand search_stage(const Operation& search, const char* name, ElementType type, const Operand& sorted,
                     const Operand& values) {
    const Operand inputs[] = {{sorted.source, {}, joined(PerAxis(values.rank(), 0), sorted.strides)}, values};
    return make_stage(search, name, type, values.extents, sorted.extents, inputs);
}

}  // namespace

Operand make_argsort(const Operand& values, Index axis) {
    return sort_stage("argsort", values, {axis, false}, values.extents[axis]);
}

Operand make_sort(const Operand& values, Index axis) {
    return sort_stage("sort", values, {axis, false, true}, values.extents[axis]);
}

Operand make_sorted_lines(const Operand& values, const FoldAxes& axes, double least, double most) {
    PerAxis kept, reduced, extents;
    for (Index axis = 0; axis < values.rank(); ++axis) {
        (has(axes.reduced, axis) ? reduced : kept).push_back(axis);
        if (axes.keep || !has(axes.reduced, axis))
            extents.push_back(has(axes.reduced, axis) ? 1 : values.extents[axis]);
    }
    const Index length = values.extents.pick(reduced).product();
    const auto place_of = [&](double fraction) {
        return static_cast<Index>(fraction * as_double(length - 1));
    };
    const op::Sort sort{extents.size(), false, true, place_of(least),
                        std::min(place_of(most) + 1, length - 1)};
    return sort_stage("sort", reshaped(permuted(values, joined(kept, reduced)), joined(extents, {length})),
                      sort, length);
}

std::pair<Operand, Operand> make_top(const Operand& values, Index axis, Index count) {
    if (count < 0 || count > values.extents[axis]) {
        fail<ValueError>("topk: k is ", count, ", but axis ", axis, " has extent ", values.extents[axis]);
    }
    const Index length = values.extents[axis];
    const Index run = count == 0 || values.extents.contains(0) ? length : run_along(values, axis, count);
    if (length <= 2 * run || values.rank() == max_rank) return top_of_lines(values, axis, count);
    auto [candidates, indices] = top_of_runs(values, axis, count, 0, length / run, run);
    if (const Index rest = length % run; rest > 0) {
        const auto [last, last_indices] = top_of_runs(values, axis, count, length - rest, 1, rest);
        candidates = make_concatenation(std::array{candidates, last}, axis, false);
        indices = make_concatenation(std::array{indices, last_indices}, axis, false);
    }
    const auto [winners, places] = top_of_lines(candidates, axis, count);
    return {winners, make_take_along_axis(indices, axis, places)};
}

Operand make_search(const Operand& sorted, const Operand& values, Side side) {
    return search_stage(op::Search{side == Side::right}, "searchsorted", ElementType::int64, sorted, values);
}

Operand make_membership(const Operand& members, const Operand& values) {
    return search_stage(op::Membership{}, "isin", ElementType::boolean, make_sort(members, 0), values);
}

}  // namespace weft::detail
