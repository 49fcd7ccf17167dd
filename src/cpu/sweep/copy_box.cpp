// Reduces a copy of any rank to calls of a kernel on two axes.
#include "cpu/sweep/copy_box.hpp"

#include <cstring>

#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/sweep/permuted_copy.hpp"

namespace weft::detail {
namespace {

/// The axes that matter, innermost in `to` first, and merged where they can be.
Index simplify(std::span<const Index> extents, const Placed& to, const Placed& from, CopyAxis* axes) {
    Index count = 0;
    for (std::size_t k = 0; k < extents.size(); ++k) {
        if (extents[k] == 1) continue;
        const CopyAxis axis{extents[k], to.byte_strides[k], from.byte_strides[k]};
        Index at = count++;
        for (; at > 0 && std::abs(axes[at - 1].to) > std::abs(axis.to); --at) axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    Index last = 0;
    for (Index k = 1; k < count; ++k) {
        CopyAxis& inner = axes[last];
        if (axes[k].to == inner.to * inner.extent && axes[k].from == inner.from * inner.extent) {
            inner.extent *= axes[k].extent;
        } else {
            axes[++last] = axes[k];
        }
    }
    return std::min(count, last + 1);
}

constexpr Index widest_element = 16;
/// A shorter row is not worth a vector.
constexpr Index shortest_row = 4;
/// A plane of up to this many elements takes less time to copy than to call a kernel for.
constexpr Index most_listed = 100;

/// Lists the offsets of the elements of the first two axes once, and uses them for every plane.
void copy_by_list(std::span<const CopyAxis> axes, Index to, Index from, Index size) {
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

/// A row of up to this many elements is copied with no loop of its own.
constexpr Index most_unrolled = 7;
/// The kernels interleave up to this many columns.
constexpr Index most_interleaved = 4;

/// Copies to contiguous rows of `Columns`, in the order of the rows and then of the third axis.
template <Index Size, Index Columns>
void copy_unrolled(const CopyAxis* axes, Index to, Index from) {
    const Index apart = axes[0].from;
    const CopyAxis rows = axes[1], planes = axes[2];
    for (Index plane = 0; plane < planes.extent; ++plane, to += planes.to, from += planes.from) {
        for (Index row = 0, out = to, in = from; row < rows.extent; ++row, out += rows.to, in += rows.from) {
#pragma GCC unroll 8
            for (Index k = 0; k < Columns; ++k)
                std::memcpy(pointer_to(out + k * Size), pointer_to(in + k * apart), Size);
        }
    }
}

void copy_short_rows(std::span<const CopyAxis> axes, Index to, Index from, Index size) {
    with_size(size, [&](auto element) {
        static constexpr auto loops = []<Index... Less>(std::integer_sequence<Index, Less...>) {
            return std::array{copy_unrolled<decltype(element)::value, Less + 1>...};
        }(std::make_integer_sequence<Index, most_unrolled>{});
        for_each_index(axes.subspan(3), to, from, [&](Index out, Index in) {
            loops[static_cast<std::size_t>(axes[0].extent - 1)](axes.data(), out, in);
        });
    });
}

/// A contiguous run of up to this many bytes is copied with no call of a kernel.
constexpr Index longest_short_run = 128;

/// Copies a run of `bytes` at each index of at least two `axes`, in pieces of which the last may overlap.
template <Index Piece = widest_element>
void copy_short_runs(std::span<const CopyAxis> axes, Index to, Index from, Index bytes) {
    if constexpr (Piece > 1) {
        if (bytes < Piece) return copy_short_runs<Piece / 2>(axes, to, from, bytes);
    }
    for_each_index(axes.subspan(2), to, from,
                   [rows = axes[0], planes = axes[1], last = bytes - Piece](Index first_out, Index first_in) {
                       for (Index plane = 0; plane < planes.extent; ++plane) {
                           Index out = first_out + plane * planes.to, in = first_in + plane * planes.from;
                           for (Index row = 0; row < rows.extent; ++row, out += rows.to, in += rows.from) {
                               std::memcpy(pointer_to(out), pointer_to(in), Piece);
                               for (Index at = Piece; at < last; at += Piece)
                                   std::memcpy(pointer_to(out + at), pointer_to(in + at), Piece);
                               std::memcpy(pointer_to(out + last), pointer_to(in + last), Piece);
                           }
                       }
                   });
}

/// Whether the kernels would interleave a few long columns, with whole vectors.
bool interleaves(const CopyAxis& columns, const CopyAxis& rows, Index size) {
    return rows.from == size && columns.extent <= most_interleaved && rows.extent > most_unrolled;
}

/// So many rows pay for preparing a shuffle.
constexpr Index least_shuffled_rows = 48;
/// A row that several short axes make has at most this many elements.
constexpr Index longest_shuffled_row = 32;

/// Whether a shuffle beats the kernels at rows of one axis.
bool is_worth_shuffling(const CopyAxis& columns, const CopyAxis& rows, Index size) {
    if (columns.from != size) return rows.to <= machine().vector_bytes && !interleaves(columns, rows, size);
    // A contiguous row takes only two moves, or is reversed as one element, so a shuffle must take several.
    const bool is_reversed_element = rows.from == -rows.to && (rows.to & (rows.to - 1)) == 0;
    return rows.to + std::abs(rows.from) <= machine().vector_bytes && !is_reversed_element;
}

/// Copies what shuffles can, and returns the axis of which they did the first indices, and how many. The
/// axes before it make one short row.
std::pair<Index, Index> shuffle_rows(std::span<const CopyAxis> axes, Index to, Index from, Index size) {
    std::size_t short_axes = 0;
    Index length = 1;
    for (; axes[short_axes].extent < least_shuffled_rows; ++short_axes) {
        if (axes[short_axes].to != length * size || short_axes + 1 == axes.size()) return {};
        if (length *= axes[short_axes].extent; length > longest_shuffled_row) return {};
    }
    const CopyAxis rows = axes[short_axes];
    if (short_axes == 0 || rows.to != length * size || rows.from == 0 ||
        (short_axes == 1 && !is_worth_shuffling(axes[0], rows, size)))
        return {};

    // A load would also take what lies in a gap, which may be unmapped or another thread's.
    CopyAxis by_stride[max_axes];
    std::ranges::partial_sort_copy(
        axes.first(short_axes), std::span(by_stride, short_axes), {},
        [](const CopyAxis& axis) { return std::abs(axis.from); },
        [](const CopyAxis& axis) { return std::abs(axis.from); });
    Index lowest = 0, span = size;
    for (const CopyAxis& axis : std::span(by_stride, short_axes)) {
        if (std::abs(axis.from) > span) return {};
        span += (axis.extent - 1) * std::abs(axis.from);
        lowest += (axis.extent - 1) * std::min<Index>(axis.from, 0);
    }
    if (std::abs(rows.from) > span) return {};

    Index offsets[longest_shuffled_row];
    Index* next = offsets;
    for_each_index(axes.first(short_axes), 0, 0, [&](Index, Index in) { *next++ = in; });
    const ShortRows pattern{rows.extent, rows.from, size, {offsets, next}, lowest, span};
    Index done = 0;
    for_each_index(axes.subspan(short_axes + 1), to, from, [&](Index out, Index in) {
        done = kernels().shuffle_rows(pointer_to(out), pointer_to(in), pattern);
    });
    return {short_axes, done};
}

/// Whether `copy_short_rows` beats the kernels, which are better at contiguous rows and at transposing long
/// ones.
bool has_short_rows(const CopyAxis& columns, const CopyAxis& rows, Index size) {
    const bool transposes = rows.from == size && columns.from != 0 && rows.extent > most_listed;
    return columns.to == size && columns.extent <= most_unrolled && columns.from != size && !transposes &&
           !interleaves(columns, rows, size);
}

/// Planes whose rows alternate take turns on so many bytes, which stay in the L1 cache, or on so many rows.
constexpr Index turn_bytes = 8 << 10;
constexpr Index least_turn = 32;

}  // namespace

void copy_box(std::span<const Index> extents, const Placed& to, const Placed& from) {
    CopyAxis storage[max_axes + 2];
    CopyAxis* axes = storage;
    Index rank = simplify(extents, to, from, axes);
    Index size = to.size;
    Index out = to.address, in = from.address;
    const Kernels& table = kernels();
    const PermuteKernel permute = from.positions ? nullptr : table.permute();
    if (permute && copy_by_permuting(permute, {axes, axes + rank}, out, in, size)) return;
    if (rank == 1 && !from.positions) {
        return table.copy(size)({pointer_to(out), 0, axes[0].to}, {pointer_to(in), 0, axes[0].from}, 1,
                                axes[0].extent);
    }
    if (rank > 1 && !from.positions) {
        const auto [rows, done] = shuffle_rows({axes, axes + rank}, out, in, size);
        axes[rows].extent -= done;
        if (axes[rows].extent == 0) return;
        out += done * axes[rows].to;
        in += done * axes[rows].from;
    }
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
    if (!from.positions && has_short_rows(axes[0], axes[1], size)) {
        for (; rank < 3; ++rank) axes[rank] = {1, 0, 0};
        return copy_short_rows({axes, axes + rank}, out, in, size);
    }
    Index turn = std::numeric_limits<Index>::max();
    if (rank > 2 && !from.positions) {
        // Reading in order suits the prefetcher, and brings a transposition's other side to the kernel.
        std::sort(axes + 1, axes + rank,
                  [](const CopyAxis& a, const CopyAxis& b) { return std::abs(a.from) < std::abs(b.from); });
        const bool in_rows = axes[0].to == size && (axes[0].from == size || axes[0].from == 0) &&
                             axes[0].extent >= shortest_row;
        const bool fills_vectors = axes[0].to == size && axes[1].to == axes[0].extent * size &&
                                   interleaves(axes[0], axes[1], size) &&
                                   axes[1].extent * size >= 2 * machine().vector_bytes;
        if (!in_rows && !fills_vectors && axes[0].extent * axes[1].extent <= most_listed)
            return copy_by_list({axes, axes + rank}, out, in, size);
        // Each plane is a call, which a few rows do not pay for.
        if (in_rows && axes[1].extent <= most_unrolled) {
            const Index run = axes[0].extent * size;
            if (axes[0].from == size && run <= longest_short_run)
                return copy_short_runs({axes + 1, axes + rank}, out, in, run);
            std::swap(axes[1], *std::ranges::max_element(axes + 1, axes + rank, {}, &CopyAxis::extent));
            turn = std::max(turn_bytes / std::max({std::abs(axes[1].to), std::abs(axes[1].from), run}),
                            least_turn);
        }
    }

    const CopyKernel copy = table.copy(size);
    const CopyAxis columns = axes[0];
    const CopyAxis rows = axes[1];
    for (Index height = 0, left = rows.extent; left > 0;
         left -= height, out += height * rows.to, in += height * rows.from) {
        height = std::min(turn, left);
        for_each_index({axes + 2, axes + rank}, out, in, [&](Index plane_out, Index plane_in) {
            const Plane target{pointer_to(plane_out), rows.to, columns.to};
            if (from.positions) {
                table.positions(target, plane_in, rows.from, columns.from, height, columns.extent);
            } else {
                copy(target, {pointer_to(plane_in), rows.from, columns.from, from.uncached}, height,
                     columns.extent);
            }
        });
    }
}

}  // namespace weft::detail
