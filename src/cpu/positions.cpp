// The function of `transpose_indices`, and the divisions that it prepares.
#include <bit>
#include <weft/engine/positions.hpp>
#include <weft/functions/about.hpp>

#include "core/axes.hpp"
#include "cpu/kernels/kernels.hpp"
#include "program/index_rule.hpp"

namespace weft::detail {
namespace {

void transpose_positions(const Callable& self, std::byte* out, const Rows* arguments, Index count) {
    const auto& map = static_cast<const PositionMap&>(self);
    const auto& [data, stride, constant] = arguments[0];
    const bool has_vectors = !constant && map.size <= PositionMap::narrow_limit;
    for (Index k = has_vectors ? kernels().transpose_positions(map, out, data, count) : 0; k < count; ++k) {
        const Index at = k * Index{sizeof(Index)};
        *reinterpret_cast<Index*>(out + at) = map(read<std::uint64_t>(constant ? data : data + at));
    }
}

IndexRule rule_of(const Callable& self) {
    const auto& map = static_cast<const PositionMap&>(self);
    IndexRule rule{.count = map.size, .weight = map.weight, .term_count = map.term_count};
    std::ranges::transform(map.terms, rule.terms.begin(), [](const PositionMap::Quotient& term) {
        return IndexRule::Term{term.by_stride.multiplier, static_cast<Word>(term.by_stride.shift),
                               term.weight};
    });
    return rule;
}

}  // namespace

Index PositionMap::operator()(std::uint64_t position) const {
    if (position >= size) {
        fail<IndexError>("transpose_indices: index ",
                         is_signed ? text_of(static_cast<Index>(position)) : text_of(position),
                         " is out of range for ", size, " elements");
    }
    std::uint64_t result = position * weight;
    for (std::size_t k = 0; k < term_count; ++k) result += terms[k].by_stride(position) * terms[k].weight;
    return static_cast<Index>(result);
}

// Granlund and Montgomery's method: the multiplier is 2^shift / divisor rounded up, and has `bits` + 1 bits.
Divider::Divider(Index divisor, int bits) {
    __extension__ using Wide = unsigned __int128;
    const auto exact = static_cast<std::uint64_t>(divisor);
    shift = bits + 64 - std::countl_zero(exact - 1);
    multiplier = static_cast<std::uint64_t>(((Wide{1} << shift) + exact - 1) / exact);
}

PositionMap::PositionMap(const PerAxis& extents, const PerAxis& axes, bool signed_positions)
    : Callable{"transpose_indices", transpose_positions, false, rule_of},
      is_signed(signed_positions),
      size(static_cast<std::uint64_t>(extents.product())) {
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
