// Lays out a product over many axes so that the kernel has long rows of columns.
//
// The kernel's vectors run along the last axis of the result. In "abcd,ebcf->adef" that is `f` alone, though
// `e` could go with it. In "ijk,jlk->ilk" it moves both factors, so no element stays in a register. Where
// each element is used often, it pays to copy the factors into a better order.
#include "ops/builders.hpp"
#include "program/overlap.hpp"
#include "program/symbols.hpp"

namespace weft::detail {
namespace {

/// Each element of the factors and the result must take part in so many products to pay for its copy.
constexpr double least_uses = 24;
/// With so many columns, the last vector wastes little.
constexpr Index enough_columns = 64;
/// With nothing to sum, the compiled fold beats an interpreted map from this length of row on.
constexpr Index least_folded_row = 16;
/// The product's kernel beats both from this length on.
constexpr Index least_outer_row = 4;

/// The axes of a product that are longer than 1: those of the result by the factors that they move.
struct Roles {
    PerAxis batch, rows, columns, depth;
};

/// The axis along which the elements of `x` are closest.
Index fastest_axis(const Operand& x) {
    const PerAxis axes = axes_by(x.extents, x.strides.begin());
    return *std::ranges::find_if(axes, [&](Index axis) { return x.strides[axis] != 0; });
}

/// The result's axes lie in the order `outer`, and then `merged`, which move only `right` and become one.
Operand rearranged_product(Operand left, Operand right, Index rank, const Roles& roles, const PerAxis& outer,
                           const PerAxis& merged) {
    const PerAxis kept = joined(outer, merged), order = joined(kept, roles.depth);
    const PerAxis extents = merged_extents(left.extents.pick(order), outer.size(), merged.size());
    const auto has_one_column_axis = [&](const Operand& x) {
        return reshaped_strides(permuted(x, order), extents).has_value();
    };
    if (roles.batch.contains(fastest_axis(right)) || !has_one_column_axis(right))
        right = stored_in(joined(joined(outer, roles.depth), merged), right);
    if (!has_one_column_axis(right)) return make_product(left, right, rank);
    if (const Index axis = fastest_axis(left);
        roles.batch.contains(axis) || (roles.rows.contains(axis) && roles.rows.size() > 1))
        left = stored_in(order, left);

    const Operand product =
        reshaped(make_product(reshaped(permuted(left, order), extents),
                              reshaped(permuted(right, order), extents), outer.size() + 1),
                 left.extents.pick(kept));
    Operand result{product.source, left.extents.part(0, rank), PerAxis(rank, 0)};
    for (Index k = 0; k < kept.size(); ++k) result.strides[kept[k]] = product.strides[k];
    return result;
}

/// Like a sum, it gives no -0.
Operand unsummed_product(const Operand& a, const Operand& b, bool is_outer) {
    const Index rank = a.rank();
    // With a depth of 1, the product's kernel keeps a row of one factor in its registers.
    if (is_outer && a.extents.back() >= least_outer_row &&
        std::max(a.source.place, b.source.place) != Place::device)
        return make_product(with_new_axis(a, rank), with_new_axis(b, rank), rank);
    if (a.extents.back() >= least_folded_row) return make_product(a, b, rank);
    return computed([](Symbol x, Symbol y) { return x * y + 0; }, a, b);
}

}  // namespace

Operand stored_in(const PerAxis& order, const Operand& x) {
    PerAxis axes;
    for (const Index axis : order) {
        if (x.strides[axis] != 0) axes.push_back(axis);
    }
    if (!is_nested(x.extents.pick(axes), x.strides.pick(axes).begin())) return x;
    const Operand copy = result_of(copy_stage(permuted(x, axes)));
    Operand result{copy.source, x.extents, PerAxis(x.rank(), 0)};
    for (Index k = 0; k < axes.size(); ++k) result.strides[axes[k]] = copy.strides[k];
    return result;
}

Operand make_contraction(const Operand& a, const Operand& b, Index rank) {
    Roles roles;
    PerAxis kept;
    for (Index axis = 0; axis < a.rank(); ++axis) {
        if (a.extents[axis] == 1) continue;
        const bool moves_a = a.strides[axis] != 0, moves_b = b.strides[axis] != 0;
        (axis >= rank         ? roles.depth
         : moves_a == moves_b ? roles.batch
         : moves_a            ? roles.rows
                              : roles.columns)
            .push_back(axis);
        if (axis < rank) kept.push_back(axis);
    }
    if (rank == a.rank() && rank > 1 && !a.extents.contains(0) &&
        (type_bit(a.source.type) & types::floats) != 0)
        return unsummed_product(
            a, b, !roles.rows.empty() && !roles.columns.empty() && !roles.batch.contains(kept.back()));
    const auto count = [&](const PerAxis& axes) { return volume(a.extents.pick(axes)); };
    // cuBLAS has layouts of its own.
    if (std::min({count(roles.rows), count(roles.columns), count(roles.depth)}) < least_uses ||
        a.extents.contains(0) || std::max(a.source.place, b.source.place) == Place::device)
        return make_product(a, b, rank);

    const bool ends_in_batch = roles.batch.contains(kept.back());
    const bool swaps =
        ends_in_batch ? count(roles.rows) > count(roles.columns) : roles.rows.contains(kept.back());
    if (swaps) std::swap(roles.rows, roles.columns);
    const Operand &left = swaps ? b : a, &right = swaps ? a : b;
    if (ends_in_batch)
        return rearranged_product(left, right, rank, roles, joined(roles.batch, roles.rows), roles.columns);

    Index first = kept.size() - 1;
    while (roles.columns.contains(kept[first - 1])) --first;
    if (first + 1 == kept.size() || a.extents[kept.back()] >= enough_columns) return make_product(a, b, rank);
    return rearranged_product(left, right, rank, roles, kept.part(0, first), kept.part(first, kept.size()));
}

}  // namespace weft::detail
