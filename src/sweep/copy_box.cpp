// Reduces a copy of any rank to calls of a kernel on two axes.
#include "sweep/copy_box.hpp"

#include <bit>

#include "kernels/kernels.hpp"

namespace weft::detail {
namespace {

struct Axis {
    Index extent, to, from;
};

/// The axes that matter, innermost in `to` first, and merged where they can be.
Index simplify(std::span<const Index> extents, const Placed& to, const Placed& from, Axis* axes) {
    Index count = 0;
    for (std::size_t k = 0; k < extents.size(); ++k) {
        if (extents[k] == 1) continue;
        const Axis axis{extents[k], to.strides[k], from.strides[k]};
        Index at = count++;
        for (; at > 0 && std::abs(axes[at - 1].to) > std::abs(axis.to); --at) axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    Index last = 0;
    for (Index k = 1; k < count; ++k) {
        Axis& inner = axes[last];
        if (axes[k].to == inner.to * inner.extent && axes[k].from == inner.from * inner.extent) {
            inner.extent *= axes[k].extent;
        } else {
            axes[++last] = axes[k];
        }
    }
    return std::min(count, last + 1);
}

}  // namespace

void copy_box(std::span<const Index> extents, const Placed& to, const Placed& from) {
    Axis storage[max_axes + 2];
    Axis* axes = storage;
    Index rank = simplify(extents, to, from, axes);
    Index size = to.size;
    if (rank > 1 && !from.positions && axes[0].to == size && axes[0].from == size) {
        // A short contiguous run is one larger element.
        const Index run = axes[0].extent * size;
        if (run <= 16 && (run & (run - 1)) == 0) {
            size = run;
            ++axes;
            --rank;
        }
    }
    for (; rank < 2; ++rank) axes[rank] = {1, rank == 0 ? size : 0, 0};
    if (rank > 2 && !from.positions) {
        // Reading in order suits the prefetcher, and brings a transposition's other side to the kernel.
        std::sort(axes + 1, axes + rank,
                  [](const Axis& a, const Axis& b) { return std::abs(a.from) < std::abs(b.from); });
    }

    const Kernels& table = kernels();
    const CopyKernel copy = table.copy(size);
    const Axis columns = axes[0];
    const Axis rows = axes[1];
    Index index[max_axes];
    for (Index axis = 2; axis < rank; ++axis) index[axis] = 0;
    for (Index out = to.address, in = from.address;;) {
        const Plane target{pointer_to(out), rows.to, columns.to};
        if (from.positions) {
            table.positions(target, in, rows.from, columns.from, rows.extent, columns.extent);
        } else {
            copy(target, {pointer_to(in), rows.from, columns.from}, rows.extent, columns.extent);
        }
        Index axis = 2;
        for (; axis < rank && ++index[axis] == axes[axis].extent; ++axis) {
            out -= (axes[axis].extent - 1) * axes[axis].to;
            in -= (axes[axis].extent - 1) * axes[axis].from;
            index[axis] = 0;
        }
        if (axis == rank) return;
        out += axes[axis].to;
        in += axes[axis].from;
    }
}

}  // namespace weft::detail
