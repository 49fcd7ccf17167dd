// The reverse of reading an array through strides: the gradient is added back through the same ones.
#include "grad/reads.hpp"

#include <optional>
#include <weft/nodes/reshape.hpp>

#include "grad/arithmetic.hpp"
#include "stages/accumulate.hpp"

namespace weft::detail::backward {
namespace {

/// `read` summed over the axes that it broadcasts, and turned to run forwards through memory.
Addend in_memory_order(Read read) {
    const Operand place = compact({{}, read.gradient.extents, read.strides});
    Operand values = summed_to(read.gradient, place.extents);
    const PerAxis axes = moving_axes(place.extents, read.strides);
    for (const Index axis : axes) {
        if (read.strides[axis] > 0) continue;
        const Index extent = place.extents[axis];
        values = narrowed(values, axis, extent - 1, extent, -1);
        read.offset += (extent - 1) * read.strides[axis];
        read.strides[axis] *= -1;
    }
    return {permuted(values, axes), read.offset, read.strides.pick(axes)};
}

}  // namespace

PerAxis moving_axes(const PerAxis& extents, const PerAxis& strides) {
    PerAxis axes;
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] > 1 && strides[axis] != 0) axes.push_back(axis);
    }
    // Of overlapping windows, the longer axis makes the better inner loop.
    const auto key = [&](Index axis) { return std::array{-std::abs(strides[axis]), extents[axis], axis}; };
    std::ranges::sort(axes, {}, key);
    return axes;
}

Operand total_gradient(std::span<const Read> reads, const PerAxis& extents) {
    std::optional<Operand> total;
    const auto add = [&](const Operand& values) {
        const Operand shaped = make_reshape(values, extents);
        total = total ? plus(*total, shaped) : shaped;
    };
    // All the partial reads share one stage, so that many slices do not each cost the whole array.
    std::vector<Addend> partial;
    for (const Read& read : reads) {
        Addend addend = in_memory_order(read);
        const PerAxis& own = addend.values.extents;
        if (own.product() == extents.product() && addend.steps == dense_strides(own)) {
            add(addend.values);
        } else {
            partial.push_back(std::move(addend));
        }
    }
    if (!partial.empty()) add(make_accumulation(extents.product(), partial));
    return *total;
}

}  // namespace weft::detail::backward
