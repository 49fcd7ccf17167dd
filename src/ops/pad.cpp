// `pad`, as a join of the array and of views that continue it.
#include <weft/core/shape.hpp>

#include "ops/builders.hpp"

namespace weft::detail {
namespace {

/// The index that `mode` reads for `position`, which may lie outside the axis.
Index continued(Pad mode, Index position, Index extent) {
    if (mode == Pad::edge || extent == 1) return std::clamp<Index>(position, 0, extent - 1);
    const Index period = mode == Pad::wrap ? extent : 2 * (extent - 1);
    const Index phase = (position % period + period) % period;
    return phase < extent ? phase : period - phase;
}

/// For margins longer than the axis, which no single view gives.
Operand pad_by_indices(const Operand& operand, Index axis, Index before, Index padded, Pad mode) {
    const Operand indices = new_array(ElementType::int64, {padded}, Place::either);
    auto* const list = pointer_to<Index>(first_address(indices.source));
    for (Index k = 0; k < padded; ++k) list[k] = continued(mode, k - before, operand.extents[axis]);
    return make_take(operand, axis, indices, nullptr);
}

/// Each piece, with its two margins along `axis`.
std::vector<Piece> with_margins(const std::vector<Piece>& pieces, Index axis, Index before, Index after,
                                Pad mode) {
    std::vector<Piece> result;
    for (const Piece& piece : pieces) {
        const Index extent = piece.operand.extents[axis];
        const Index step = mode == Pad::edge || extent == 1 ? 0 : mode == Pad::wrap ? 1 : -1;
        const auto add = [&](Index position, Index count, Index direction) {
            if (count == 0) return;
            result.push_back(
                {narrowed(piece.operand, axis, continued(mode, position, extent), count, direction),
                 with_entry(piece.begin, axis, before + position)});
        };
        add(-before, before, step);
        add(0, extent, 1);
        add(extent, after, step);
    }
    return result;
}

Operand pad_with_value(const Operand& operand, const PerAxis& before, const PerAxis& padded,
                       const Operand& value) {
    std::vector<Piece> pieces{{operand, before}};
    struct {
        PerAxis begin, extents;
    } rest{PerAxis(operand.rank(), 0), padded};
    for (Index axis = 0; axis < operand.rank(); ++axis) {
        const Index end = before[axis] + operand.extents[axis];
        for (const auto& [first, last] : {std::pair<Index, Index>{0, before[axis]}, {end, padded[axis]}}) {
            pieces.push_back({broadcast_operand("pad", value, with_entry(rest.extents, axis, last - first)),
                              with_entry(rest.begin, axis, first)});
        }
        rest.begin[axis] = before[axis];
        rest.extents[axis] = operand.extents[axis];
    }
    return make_join("pad", padded, pieces);
}

}  // namespace

Operand make_pad(const Operand& operand, PerAxis before, PerAxis after, Pad mode, const Operand& value) {
    const Index rank = operand.rank();
    if (before.size() != rank) before = PerAxis(rank, before[0]), after = PerAxis(rank, after[0]);
    PerAxis padded = operand.extents;
    for (Index axis = 0; axis < rank; ++axis) {
        if (before[axis] < 0 || after[axis] < 0) {
            fail<ValueError>("pad: the widths (", before[axis], ", ", after[axis], ") of axis ", axis,
                             " must not be negative");
        }
        if (__builtin_add_overflow(padded[axis], before[axis], &padded[axis]) ||
            __builtin_add_overflow(padded[axis], after[axis], &padded[axis])) {
            fail<ShapeError>("pad: the result has too many elements to count");
        }
        if (mode != Pad::constant && operand.extents[axis] == 0 && padded[axis] > 0) {
            fail<ValueError>("pad: axis ", axis, " of shape ", operand.extents,
                             " is empty, so nothing continues it");
        }
    }
    check_extents(padded);
    if (padded == operand.extents) return operand;
    if (mode == Pad::constant || padded.contains(0)) return pad_with_value(operand, before, padded, value);

    constexpr std::size_t most_pieces = 27;  // each axis triples them
    const PerAxis origin(rank, 0);
    PerAxis extents = operand.extents;
    std::vector<Piece> pieces{{operand, origin}};
    const auto so_far = [&] {
        return pieces.size() == 1 ? pieces[0].operand : make_join("pad", extents, pieces);
    };
    for (Index axis = 0; axis < rank; ++axis) {
        const Index reach = extents[axis] - (mode == Pad::reflect ? 1 : 0);
        if (mode != Pad::edge && extents[axis] > 1 && std::max(before[axis], after[axis]) > reach) {
            pieces = {{pad_by_indices(so_far(), axis, before[axis], padded[axis], mode), origin}};
        } else {
            if (pieces.size() > most_pieces) pieces = {{so_far(), origin}};
            pieces = with_margins(pieces, axis, before[axis], after[axis], mode);
        }
        extents[axis] = padded[axis];
    }
    return so_far();
}

}  // namespace weft::detail
