// The stages that sort and search.
#include <weft/core/errors.hpp>

#include "ops/builders.hpp"

namespace weft::detail {
namespace {

Operand first_indices(const char* name, const Operand& values, const op::Sort& sort, Index count) {
    const Index axis = sort.axis;
    const Operand lines{
        values.source, {}, joined(with_entry(values.strides, axis, 0), {values.strides[axis]})};
    return make_stage(sort, name, ElementType::int64, with_entry(values.extents, axis, count),
                      {values.extents[axis]}, {&lines, 1}, {axis});
}

}  // namespace

Operand make_argsort(const Operand& values, Index axis) {
    return first_indices("argsort", values, {axis, false}, values.extents[axis]);
}

Operand make_sort(const Operand& values, Index axis) {
    return make_take_along_axis(values, axis, make_argsort(values, axis));
}

Operand make_top_indices(const Operand& values, Index axis, Index count) {
    if (count < 0 || count > values.extents[axis]) {
        fail<ValueError>("topk: k is ", count, ", but axis ", axis, " has extent ", values.extents[axis]);
    }
    return first_indices("topk", values, {axis, true}, count);
}

Operand make_search(const Operand& sorted, const Operand& values, Side side) {
    const Operand inputs[] = {{sorted.source, {}, joined(PerAxis(values.rank(), 0), sorted.strides)}, values};
    return make_stage(op::Search{side == Side::right}, "searchsorted", ElementType::int64, values.extents,
                      sorted.extents, inputs);
}

}  // namespace weft::detail
