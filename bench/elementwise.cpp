// Weft's side of the element-wise workloads and the transpositions.
#include "arrays.hpp"

namespace bench {
namespace {

void add(Problem& p) {
    const auto a = input<1>(p, 0), b = input<1>(p, 1);
    time_assignment(p, [&] { return a + b; });
}

void chain(Problem& p) {
    const auto a = input<1>(p, 0), b = input<1>(p, 1), c = input<1>(p, 2), d = input<1>(p, 3),
               e = input<1>(p, 4);
    time_assignment(p, [&] { return a * b + c * d - e; });
}

void activation(Problem& p) {
    const auto x = input<1>(p, 0);
    time_assignment(p, [&] { return gelu_tanh(x); });
}

template <std::size_t ChannelRank>
void normalise(Problem& p) {
    const auto x = input<4>(p, 0);
    const auto m = input<ChannelRank>(p, 1), s = input<ChannelRank>(p, 2);
    time_assignment(p, [&] { return (x - m) * s; });
}

template <std::size_t Rank, class T = float>
void transposition(Problem& p) {
    const auto x = input<Rank, T>(p, 0);
    time_assignment(p, [&, axes = first<Rank>(p.options)] { return transpose(x, axes); });
}

void any_transposition(Problem& p) {
    (p.sizes.size() == 2 ? transposition<2> : p.sizes.size() == 4 ? transposition<4> : transposition<6>)(p);
}

template <std::size_t Rank>
void update(const Problem& p, const char* variant) {
    const auto x = input<Rank>(p, 0);
    auto y = zeros_of<Rank>(p.shape);
    p.time(variant, y.data(), [&, axes = first<Rank>(p.options)] { y = 2 * transpose(x, axes) + 4 * y; });
}

void update_both_ways(Problem& p) {
    const std::array by_rank{update<2>, update<3>, update<4>, update<5>, update<6>};
    by_rank.at(p.sizes.size() - 2)(p, "weft");
    update<2>(Problem({p.name, p.kind, {1, p.size()}, {0, 1}}), "untransposed");
}

void strided(Problem& p) {
    const auto x = input<2>(p, 0);
    const Index down = p.options[0], across = p.options[1];
    time_assignment(p, [&] { return 2 * slice(x, range(none, none, down), range(none, none, across)); });
}

void symmetrise(Problem& p) {
    const auto a = input<2>(p, 0);
    time_assignment(p, [&] { return 0.5 * (a + transpose(a)); });
}

void image(Problem& p) {
    const auto x = input<4, std::uint8_t>(p, 0);
    const auto m = input<3>(p, 1), s = input<3>(p, 2);
    time_assignment(p, [&] { return (cast<float>(transpose(x, {0, 3, 1, 2})) / 255 - m) / s; });
}

void indices(Problem& p) {
    const auto positions = input<1, std::int64_t>(p, 0);
    const auto extents = shape(p.sizes[1], p.sizes[2], p.sizes[3], p.sizes[4]);
    time_assignment(p,
                    [&, axes = first<4>(p.options)] { return transpose_indices(positions, extents, axes); });
}

void stencil(Problem& p) {
    const auto u = input<2>(p, 0);
    time_assignment(p, [&] { return inner(u) + 0.1 * laplacian(u); });
}

void stencil3(Problem& p) {
    const auto u = input<3>(p, 0);
    const auto low = range(none, -2), mid = range(1, -1), high = range(2, none);
    time_assignment(p, [&] {
        const auto centre = slice(u, mid, mid, mid);
        return centre + 0.1 * (slice(u, low, mid, mid) + slice(u, high, mid, mid) + slice(u, mid, low, mid) +
                               slice(u, mid, high, mid) + slice(u, mid, mid, low) + slice(u, mid, mid, high) -
                               6 * centre);
    });
}

const bool added = solve({
    {"add", add},
    {"chain", chain},
    {"gelu", activation},
    {"norm_first", normalise<3>},
    {"norm_last", normalise<1>},
    {"transpose", any_transposition},
    {"transpose_u8", transposition<4, std::uint8_t>},
    {"transpose_i16", transposition<4, std::int16_t>},
    {"transpose_f64", transposition<4, double>},
    {"update", update_both_ways},
    {"strided", strided},
    {"symm", symmetrise},
    {"image", image},
    {"indices", indices},
    {"stencil", stencil},
    {"stencil3", stencil3},
});

}  // namespace
}  // namespace bench
