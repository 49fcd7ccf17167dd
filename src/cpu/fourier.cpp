// Decides which lines the library's own Fourier transform takes, and factorises their length.
#include <weft/engine/fourier.hpp>

#include "cpu/kernels/kernels.hpp"

namespace weft::detail {
namespace {

/// Of complex points. The two buffers of longer lines would outgrow the L2 cache.
constexpr Index most_points = 4096;
static_assert(most_radices == 8 && most_points < 6561,
              "three to the eighth has the most radices for its size");

/// A real line of even length is taken as a complex one of half that.
Index points_of(Transform which, Index length) {
    return (which == Transform::rfft || which == Transform::irfft) && length % 2 == 0 ? length / 2 : length;
}

/// The outermost first, which leaves the powers of two for the innermost passes. Empty if a factor is too
/// large.
PerAxis radices_of(Index points) {
    PerAxis radices;
    // Two fours take less time than an eight and a two.
    for (; points % 8 == 0 && points % 32 != 16; points /= 8) radices.push_back(8);
    for (; points % 4 == 0; points /= 4) radices.push_back(4);
    for (Index radix = 2; radix <= largest_radix && points > 1; ++radix) {
        for (; points % radix == 0; points /= radix) radices.push_back(radix);
    }
    std::ranges::reverse(radices);
    return points == 1 ? radices : PerAxis();
}

}  // namespace

bool fits_lanes(Transform which, Index length) {
    const Index points = points_of(which, length);
    return machine().isa != Isa::baseline && length > 2 && points <= most_points &&
           !radices_of(points).empty();
}

Index lane_transform_scratch(Index columns) {
    return (2 * (std::min(columns, most_points) + 1) + std::min(columns, largest_radix)) * 2 *
           machine().vector_bytes;
}

void transform_in_lanes(Transform which, Index length, const void* roots, const ExternalCall& call) {
    const Index points = points_of(which, length);
    kernels().transform_lines({which, length, points, radices_of(points), roots, call});
}

}  // namespace weft::detail
