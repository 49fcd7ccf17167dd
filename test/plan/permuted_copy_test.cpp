// The permutations that copy short rows. A plain loop applies them, so every processor runs these tests.
#include "cpu/sweep/permuted_copy.hpp"

#include <cstring>
#include <set>

#include "support/catch.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace weft::detail;
using support::Draw;

namespace {

/// The addresses of all bytes that a mask let through.
std::set<Index> bytes_loaded;

void permute_plainly(const Permutation& permutation, Plane to, Plane from, Index count) {
    constexpr Index width = Permutation::width;
    for (Index row = 0; row < count; ++row) {
        std::byte table[2 * width] = {};
        for (Index k = 0; k < 2 * width; ++k) {
            if ((permutation.loaded[k / width] >> k % width & 1) == 0) continue;
            const Index address = address_of(from.data) + row * from.row_stride + permutation.from + k;
            table[k] = *pointer_to(address);
            bytes_loaded.insert(address);
        }
        const Index table_size = permutation.loaded[1] == 0 ? width : 2 * width;
        for (Index k = 0; k < width; ++k) {
            if ((permutation.stored >> k & 1) != 0)
                to.data[row * to.row_stride + permutation.to + k] = table[permutation.order[k] % table_size];
        }
    }
}

/// The axes of a copy, and the bytes that each side covers.
struct Layout {
    std::vector<CopyAxis> axes;
    Index to_bytes, from_bytes;
    Index first_read = 0;
};

Layout draw_layout(Draw& draw, Index size) {
    Layout layout{{}, size, size};
    for (Index k = draw.between(0, 2); k > 0; --k) layout.axes.push_back({draw.between(2, 5), 0, 0});
    layout.axes.push_back({draw.between(48, 150), 0, 0});
    if (draw.one_in(3)) layout.axes.push_back({2, 0, 0});
    const auto gap = [&] { return draw.one_in(3) ? size * draw.between(1, 6) : 0; };
    for (CopyAxis& axis : layout.axes) {
        axis.to = layout.to_bytes + gap();
        layout.to_bytes += (axis.extent - 1) * axis.to;
    }
    auto order = draw.permutation(std::ssize(layout.axes));
    if (!draw.one_in(3)) std::ranges::sort(order);
    for (const Index k : order) {
        CopyAxis& axis = layout.axes[static_cast<std::size_t>(k)];
        axis.from = draw.one_in(8) ? 0 : layout.from_bytes + gap();
        layout.from_bytes += (axis.extent - 1) * axis.from;
        if (!draw.one_in(3)) continue;
        layout.first_read += (axis.extent - 1) * axis.from;
        axis.from *= -1;
    }
    return layout;
}

}  // namespace

TEST_CASE("permutations move every element, and touch no byte between elements") {
    Draw draw(1);
    int permuted = 0;
    for (int round = 0; round < 300; ++round) {
        const Index size = draw.one_of({1, 2, 4, 8});
        const Layout layout = draw_layout(draw, size);
        std::vector<std::int8_t> from(static_cast<std::size_t>(layout.from_bytes)),
            to(static_cast<std::size_t>(layout.to_bytes), -1), expected = to;
        for (std::int8_t& byte : from) byte = static_cast<std::int8_t>(draw.between(1, 127));
        const Index first = address_of(from.data()) + layout.first_read;

        bytes_loaded.clear();
        std::set<Index> bytes_of_elements;
        if (copy_by_permuting(permute_plainly, layout.axes, address_of(to.data()), first, size)) {
            ++permuted;
            for_each_index(layout.axes, address_of(expected.data()), first, [&](Index out, Index in) {
                std::memcpy(pointer_to(out), pointer_to(in), static_cast<std::size_t>(size));
                for (Index k = 0; k < size; ++k) bytes_of_elements.insert(in + k);
            });
        }
        CAPTURE(round);
        CHECK((to == expected));
        CHECK((bytes_loaded == bytes_of_elements));
    }
    CHECK(permuted > 50);
}
