// `scatter_add`, which checks and evaluates all that it reads before it changes its destination.
#include "ops/builders.hpp"
#include "ops/index_rules.hpp"
#include "program/overlap.hpp"
#include "run/evaluate.hpp"

namespace weft::detail {
namespace {

void check_indices(const Operand& indices, Index axis, Index extent) {
    const ElementType type = indices.source.type;
    const std::span list(pointer_to<Index>(first_address(indices.source)),
                         static_cast<std::size_t>(indices.extents.product()));
    for (const Index index : list) {
        if (from_front(index, type == ElementType::uint64 ? 0 : extent) >=
            static_cast<std::uint64_t>(extent)) {
            fail_index("scatter_add", index, type, axis, extent);
        }
    }
}

/// Nothing may fail, or change, once the destination is being written.
Operand apart_from(const Operand& operand, const Operand& destination, bool dense) {
    const bool usable = operand.source.kind == Source::Kind::memory &&
                        !may_overlap(footprint_of(operand), footprint_of(destination)) &&
                        (!dense || operand.strides == dense_strides(operand.extents));
    return usable ? operand : evaluated(operand);
}

}  // namespace

void scatter_add_into(const Operand& destination, Index axis, const Operand& indices, const Operand& values) {
    const Index rank = destination.rank();
    const PerAxis taken = joined(joined(destination.extents.part(0, axis), indices.extents),
                                 destination.extents.part(axis + 1, rank));
    strides_over("scatter_add", values.extents, values.strides, taken);
    check_writable(destination);
    const Operand positions = apart_from(indices, destination, true);
    check_indices(positions, axis, destination.extents[axis]);

    // From the order of `take` to that of the stage: the axes of the destination, then those of the indices.
    const Operand spread =
        with_new_axis(broadcast_operand("scatter_add", apart_from(values, destination, false), taken), axis);
    const PerAxis axes = first_axes(spread.rank());
    const Index after = axis + 1 + indices.rank();
    const Operand addends = permuted(
        spread,
        joined(joined(axes.part(0, axis + 1), axes.part(after, axes.size())), axes.part(axis + 1, after)));
    const op::Scatter scatter{.axis = axis, .skips_bad = false, .in_place = true};
    const Operand sums = make_scatter(scatter, "scatter_add", destination.source.type, destination.extents,
                                      broadcast_operand("scatter_add", positions, addends.extents), addends);
    evaluate(std::array{assignment_to(destination, sums)});
}

}  // namespace weft::detail
