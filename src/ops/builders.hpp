// The functions that build stages for the library's own use, besides those of <weft/engine/stages.hpp>.
#pragma once

#include "program/stage.hpp"

namespace weft::detail {

/// A stage that writes out the elements of `operand`.
std::shared_ptr<Stage> copy_stage(const Operand& operand);

/// `x`, written out with the axes that move it in this `order`. A copy of overlapping windows would be larger
/// than their array, so they stay.
Operand stored_in(const PerAxis& order, const Operand& x);

/// The functions `steps`, one after the other, of each element. Each has its result's type.
Operand through(const Operand& x, std::initializer_list<std::pair<Opcode, ElementType>> steps,
                Role role = Role::stage);

/// The values of `fast`, with the gradient of `plain`, which has the same ones.
Operand defined_by(const Operand& fast, const Operand& plain);

/// The elements of `operand`, in row-major order, under other `extents`.
WEFT_EXPORT Operand reshaped(const Operand& operand, const PerAxis& extents);

/// Folds `values` over `axes`, which stay with extent 1.
Operand make_fold(FoldKind kind, const Operand& values, const PerAxis& axes, Index divisor = 1);

/// `a` and `b` have the same extents. The sum is over their axes from `rank` on.
Operand make_product(const Operand& a, const Operand& b, Index rank);

/// The same, for axes in any order: it may copy a factor, and lay out the result as suits the kernel.
Operand make_contraction(const Operand& a, const Operand& b, Index rank);

/// `matmul(weights, values)` as one stage, if `weights` is a large softmax of a formula of a product.
std::optional<Operand> as_attention(const Operand& weights, const Operand& values);

struct Piece {
    Operand operand;
    PerAxis begin;
};

/// The pieces, which are all of one type, cover `extents` without overlap.
Operand make_join(const char* name, const PerAxis& extents, std::span<const Piece> pieces,
                  Index along = op::Join::no_axis);

/// `table` spans the axes of `indices`, and then the one that is indexed.
Operand make_gather(const op::Gather& gather, const char* name, const Operand& table, const Operand& indices);

/// As `take_along_axis`.
Operand gather_along(const op::Gather& gather, const char* name, const Operand& table,
                     const Operand& indices);

/// `indices` and `values` span the axes of `result`, with extent 1 along the one that is indexed, and then
/// the inner ones.
Operand make_scatter(const op::Scatter& scatter, const char* name, ElementType type, const PerAxis& result,
                     const Operand& indices, const Operand& values);

/// `extents` with that of `axis` replaced by all of `indices`.
PerAxis taken_extents(const PerAxis& extents, Index axis, const PerAxis& indices);

/// `extents` with `count` of them from `axis` on as one.
PerAxis merged_extents(const PerAxis& extents, Index axis, Index count);

/// From the order of `take` to that of a scatter: the `count` axes of the indices go last, and leave one of
/// extent 1.
Operand as_scattered(const Operand& taken, Index axis, Index count);

/// Element `i...` of `values` goes to position `offset` plus the sum of `i...` times `steps`.
struct Addend {
    Operand values;  // not empty
    Index offset;
    PerAxis steps;  // positive, and falling
};

/// A vector of `count` zeros plus the `addends`, which are all `float` or all `double`, and lie within it.
Operand make_accumulation(Index count, std::span<const Addend> addends);

}  // namespace weft::detail
