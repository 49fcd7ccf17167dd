// Prepares the divisions of `transpose_indices`.
#include <weft/formula/positions.hpp>

#include "core/axes.hpp"

namespace weft::detail {

// Granlund and Montgomery's method: the multiplier is 2^shift / divisor rounded up, and has `bits` + 1 bits.
Divider::Divider(Index divisor, int bits) {
    __extension__ using Wide = unsigned __int128;
    const auto exact = static_cast<std::uint64_t>(divisor);
    shift = bits + 64 - std::countl_zero(exact - 1);
    multiplier = static_cast<std::uint64_t>(((Wide{1} << shift) + exact - 1) / exact);
}

PositionMap::PositionMap(const PerAxis& extents, const PerAxis& axes)
    : size(static_cast<std::uint64_t>(extents.product())) {
    if (size == 0) return;
    const PerAxis strides = dense_strides(extents);
    const PerAxis transposed = dense_strides(extents.pick(axes));
    PerAxis targets = strides;
    for (Index axis = 0; axis < axes.size(); ++axis) targets[axes[axis]] = transposed[axis];

    // A coordinate is its own quotient less the extent times that of the axis before.
    std::uint64_t carried = 0;
    for (Index axis = extents.size(); axis-- > 0;) {
        if (extents[axis] == 1) continue;
        const auto target = static_cast<std::uint64_t>(targets[axis]);
        if (strides[axis] == 1) {
            weight = target;
        } else if (target != carried) {
            terms[term_count++] = {Divider(strides[axis], size <= narrow_limit ? 31 : 63), target - carried};
        }
        carried = target * static_cast<std::uint64_t>(extents[axis]);
    }
}

}  // namespace weft::detail
