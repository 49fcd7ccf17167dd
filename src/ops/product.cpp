// The stage that sums products of two operands, and `matmul`, which needs only strides around it.
#include <weft/core/errors.hpp>
#include <weft/functions/functions.hpp>

#include "ops/builders.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

ElementType product_type(ElementType factors) {
    return factors == ElementType::int16 ? ElementType::int32 : factors;
}

/// A factor over the axes of the product.
struct Factor {
    const Source& source;
    const PerAxis& strides;
};

Operand product_stage(const op::Product& product, const PerAxis& extents, Index rank, Factor a, Factor b) {
    auto stage = new_stage(product, "matmul", product_type(a.source.type), extents, rank);
    stage->add_input(a.source, a.strides);
    stage->add_input(b.source, b.strides);
    return result_of(std::move(stage));
}

Operand product_of(const PerAxis& extents, Index rank, Factor a, Factor b) {
    Index column = rank - 1;
    while (column >= 0 && extents[column] == 1) --column;
    const bool swapped = column >= 0 && a.strides[column] != 0;
    const Factor left = swapped ? b : a;
    const Factor right = swapped ? a : b;
    bool has_rows = false;
    for (Index axis = 0; axis < column; ++axis) {
        has_rows = has_rows || (extents[axis] > 1 && right.strides[axis] == 0);
    }
    // With no element of a factor to use twice, it is a plain sum.
    if (!has_rows || left.strides[column] != 0 || extents.size() == rank || extents.contains(0)) {
        return product_stage({op::Product::no_column}, extents, rank, a, b);
    }
    return product_stage({column}, extents, rank, left, right);
}

// A product of a matrix and its own transpose is computed in strips from the diagonal on, and mirrored.
constexpr Index least_strip_rows = 96;
constexpr Index most_strips = 8;
/// A shallower one takes no longer to compute than to mirror.
constexpr Index least_mirrored_depth = 192;
/// The strips are written out, which a larger result could avoid by fusing with its reader.
constexpr Index most_mirrored_rows = 4096;

/// A computed factor and its transpose each get a map, in the order of the memory that they read.
bool are_equal_maps(const Stage* a, const Stage* b) {
    const auto is_plain_map = [](const Stage* stage) {
        return stage && stage->is<op::Map>() && stage->role == Role::stage && !reads_object(*stage);
    };
    return is_plain_map(a) && is_plain_map(b) && a->extents == b->extents && a->constants == b->constants &&
           std::ranges::equal(a->formula.code, b->formula.code) &&
           std::ranges::equal(a->inputs, b->inputs, is_same_array);
}

bool start_alike(const Source& a, const Source& b) {
    const auto identity = [](const Source& source) {
        return std::tuple(source.kind.value, source.stage(), source.base);
    };
    return a.offset == b.offset && (identity(a) == identity(b) || are_equal_maps(a.stage(), b.stage()));
}

bool is_worth_mirroring(const Operand& a, const Operand& b) {
    return a.rank() == 2 && b.rank() == 2 && a.extents == b.extents.pick({1, 0}) &&
           a.strides == b.strides.pick({1, 0}) && a.extents[0] >= 2 * least_strip_rows &&
           a.extents[0] <= most_mirrored_rows && a.extents[1] >= least_mirrored_depth &&
           start_alike(a.source, b.source);
}

Operand mirrored_product(const Operand& a, const Operand& b) {
    const Index size = a.extents[0];
    const Index height = round_up(ceil_div(size, most_strips), least_strip_rows);
    std::vector<Piece> pieces;
    for (Index first = 0; first < size; first += height) {
        const Index rows = std::min(height, size - first);
        const Operand left = narrowed(a, 0, first, rows), right = narrowed(b, 1, first, size - first);
        const Operand strip =
            product_of({rows, size - first, a.extents[1]}, 2, {left.source, inserted(left.strides, 1, 0)},
                       {right.source, {0, right.strides[1], right.strides[0]}});
        pieces.push_back({strip, {first, first}});
        pieces.push_back(
            {last_two_transposed(narrowed(strip, 1, rows, size - first - rows)), {first + rows, first}});
    }
    return make_join("mirror", {size, size}, pieces);
}

/// Packing a matrix of bytes in groups takes longer than a product of so many terms does in `int32`.
constexpr double most_ungrouped_terms = 8192;

/// Whether `b` is a batch of such matrices, on the host.
bool are_tiny_bytes(const Operand& a, const Operand& b) {
    if (a.source.type != ElementType::int16 || a.rank() < 2 || b.rank() < 3 ||
        std::max(a.source.place, b.source.place) == Place::device)
        return false;
    const Index batch_axis = b.rank() - 3;
    return b.extents[batch_axis] > 1 && b.strides[batch_axis] != 0 &&
           as_double(a.extents[a.rank() - 2]) * volume(b.extents.part(batch_axis + 1, b.rank())) <=
               most_ungrouped_terms;
}

Operand as_int32(const Operand& factor) {
    return through(factor, {{conversion_to(ElementType::int32), ElementType::int32}}, Role::inlined);
}

}  // namespace

Operand make_product(const Operand& a, const Operand& b, Index rank) {
    return product_of(a.extents, rank, {a.source, a.strides}, {b.source, b.strides});
}

Operand make_tensordot(const Operand& a, const Operand& b, Index count) {
    const Index left = a.rank() - count, right = b.rank() - count;
    const PerAxis depth = b.extents.part(0, count);
    if (a.extents.part(left, a.rank()) != depth)
        fail<ShapeError>("tensordot: the last ", count, " extents of ", a.extents, " are not the first of ",
                         b.extents);
    const PerAxis space = joined(joined(a.extents.part(0, left), b.extents.part(count, b.rank())), depth);
    return make_contraction(
        {a.source, space,
         joined(joined(a.strides.part(0, left), PerAxis(right, 0)), a.strides.part(left, a.rank()))},
        {b.source, space,
         joined(joined(PerAxis(left, 0), b.strides.part(count, b.rank())), b.strides.part(0, count))},
        left + right);
}

Operand make_matmul(const Operand& a, const Operand& b) {
    const auto refuse = [&](const char* reason) {
        fail<ShapeError>("matmul: ", reason, ": ", a.extents, " times ", b.extents);
    };
    const Index b_depth = std::max<Index>(b.rank() - 2, 0);
    if (a.extents.back() != b.extents[b_depth]) refuse("inner extents differ");
    if (std::max(a.source.place, b.source.place) != Place::device) {
        if (is_worth_mirroring(a, b)) return mirrored_product(a, b);
        if (std::optional<Operand> streamed = as_attention(a, b)) return std::move(*streamed);
    }

    if (are_tiny_bytes(a, b)) return make_matmul(as_int32(a), as_int32(b));

    PerAxis extents, a_strides, b_strides;
    const auto add_axis = [&](Index extent, Index a_stride, Index b_stride) {
        extents.push_back(extent);
        a_strides.push_back(a_stride);
        b_strides.push_back(b_stride);
    };
    for (Index from_end = std::max(a.rank(), b.rank()); from_end > 2; --from_end) {
        const Index i = a.rank() - from_end;
        const Index j = b.rank() - from_end;
        const Index a_extent = i < 0 ? 1 : a.extents[i];
        const Index b_extent = j < 0 ? 1 : b.extents[j];
        if (a_extent != b_extent && a_extent != 1 && b_extent != 1) refuse("batches do not broadcast");
        add_axis(a_extent == 1 ? b_extent : a_extent, a_extent == 1 ? 0 : a.strides[i],
                 b_extent == 1 ? 0 : b.strides[j]);
    }
    if (a.rank() > 1) add_axis(a.extents[a.rank() - 2], a.strides[a.rank() - 2], 0);
    if (b.rank() > 1) add_axis(b.extents.back(), 0, b.strides.back());
    add_axis(a.extents.back(), a.strides.back(), b.strides[b_depth]);
    return product_of(extents, extents.size() - 1, {a.source, a_strides}, {b.source, b_strides});
}

}  // namespace weft::detail
