// Reduces a copy of any rank to calls of a kernel on two axes.
#include "cpu/sweep/copy_box.hpp"

#include <cstring>

#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"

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
        const Axis axis{extents[k], to.byte_strides[k], from.byte_strides[k]};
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

/// Calls `visit` with both addresses at each index of `axes`.
template <class Visit>
void for_each_index(std::span<const Axis> axes, Index to, Index from, const Visit& visit) {
    Index index[max_axes];
    for (std::size_t k = 0; k < axes.size(); ++k) index[k] = 0;
    for (;;) {
        visit(to, from);
        std::size_t k = 0;
        for (; k < axes.size() && ++index[k] == axes[k].extent; ++k) {
            to -= (axes[k].extent - 1) * axes[k].to;
            from -= (axes[k].extent - 1) * axes[k].from;
            index[k] = 0;
        }
        if (k == axes.size()) return;
        to += axes[k].to;
        from += axes[k].from;
    }
}

constexpr Index widest_element = 16;
/// A shorter row is not worth a vector.
constexpr Index shortest_row = 4;
/// A plane of up to this many elements takes less time to copy than to call a kernel for.
constexpr Index most_listed = 100;

/// Lists the offsets of the elements of the first two axes once, and uses them for every plane.
void copy_by_list(std::span<const Axis> axes, Index to, Index from, Index size) {
    struct {
        Index to, from;
    } offsets[most_listed];
    Index count = 0;
    for_each_index(axes.first(2), 0, 0, [&](Index out, Index in) { offsets[count++] = {out, in}; });
    with_size(size, [&, count](auto element) {
        for_each_index(axes.subspan(2), to, from, [&, count](Index out, Index in) {
#pragma GCC unroll 4
            for (Index k = 0; k < count; ++k) {
                std::memcpy(pointer_to(out + offsets[k].to), pointer_to(in + offsets[k].from), element.value);
            }
        });
    });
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
        if (run <= widest_element && (run & (run - 1)) == 0) {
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
        const bool in_rows = axes[0].to == size && (axes[0].from == size || axes[0].from == 0) &&
                             axes[0].extent >= shortest_row;
        if (!in_rows && axes[0].extent * axes[1].extent <= most_listed)
            return copy_by_list({axes, axes + rank}, to.address, from.address, size);
    }

    const Kernels& table = kernels();
    const CopyKernel copy = table.copy(size);
    const Axis columns = axes[0];
    const Axis rows = axes[1];
    for_each_index({axes + 2, axes + rank}, to.address, from.address, [&](Index out, Index in) {
        const Plane target{pointer_to(out), rows.to, columns.to};
        if (from.positions) {
            table.positions(target, in, rows.from, columns.from, rows.extent, columns.extent);
        } else {
            copy(target, {pointer_to(in), rows.from, columns.from}, rows.extent, columns.extent);
        }
    });
}

}  // namespace weft::detail
