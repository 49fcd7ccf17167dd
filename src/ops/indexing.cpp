// `scatter_add`, `bincount` and the positions of true elements.
#include <weft/ops/indexing.hpp>

#include "exec/evaluate.hpp"
#include "plan/overlap.hpp"
#include "stages/gather.hpp"
#include "stages/scatter.hpp"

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
Operand settled(const Operand& operand, const Operand& destination, bool dense) {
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
    const Operand positions = settled(indices, destination, true);
    check_indices(positions, axis, destination.extents[axis]);

    // From the order of `take` to that of the stage: the axes of the destination, then those of the indices.
    const Operand spread =
        with_new_axis(broadcast_operand("scatter_add", settled(values, destination, false), taken), axis);
    const PerAxis axes = first_axes(spread.rank());
    const Index after = axis + 1 + indices.rank();
    const Operand addends = permuted(
        spread,
        joined(joined(axes.part(0, axis + 1), axes.part(after, axes.size())), axes.part(axis + 1, after)));
    const ScatterOptions options{.name = "scatter_add", .axis = axis, .in_place = true};
    const Operand sums =
        make_stage<ScatterStage>(options, destination.source.type, destination.extents,
                                 broadcast_operand("scatter_add", positions, addends.extents), addends);
    evaluate(std::array{Assignment{destination, sums}});
}

Operand make_bincount(const Operand& indices, Index count, const Operand& weights) {
    if (count < 0) fail<ShapeError>("bincount: the number of bins is ", count);
    if (count == 0 && !indices.extents.contains(0))
        fail<IndexError>("bincount: there are indices, but no bins");
    return make_stage<ScatterStage>(
        ScatterOptions{"bincount", 0}, weights.source.type, PerAxis{count}, with_new_axis(indices, 0),
        with_new_axis(broadcast_operand("bincount", weights, indices.extents), 0));
}

Index count_true(std::span<const bool> mask) { return std::ranges::count(mask, true); }

void find_true(const bool* mask, const PerAxis& extents, std::span<Index* const> coordinates) {
    Index end = extents.product();
    while (end > 0 && !mask[end - 1]) --end;
    const Index length = extents.back();
    const PerAxis rows = extents.part(0, extents.size() - 1);
    PerAxis row(rows.size(), 0);
    for (Index start = 0, found = 0; start < end; start += length, advance(row, rows)) {
        const Index before = found;
        // With no branch: a false element's entry is overwritten by the next true one.
        for (Index k = 0; k < std::min(length, end - start); ++k) {
            coordinates.back()[found] = k;
            found += mask[start + k] ? 1 : 0;
        }
        for (Index axis = 0; axis < rows.size(); ++axis) {
            std::fill_n(coordinates[static_cast<std::size_t>(axis)] + before, found - before, row[axis]);
        }
    }
}

}  // namespace weft::detail
