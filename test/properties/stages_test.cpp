// Products, gathers, joins, scans and sorts, alone and in chains, over random shapes and layouts.
//
// A failure prints the seed that repeats it.
#include <numeric>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

/// Calls `visit` with each of three axes as a compile-time constant, in turn as `seed` grows.
void with_axis(int seed, const auto& visit) {
    if (seed % 3 == 0) visit(known<0>);
    if (seed % 3 == 1) visit(known<1>);
    if (seed % 3 == 2) visit(known<2>);
}

/// The index that `Pad::edge`, `reflect` or `wrap` reads for `index`, which may lie outside the axis.
Index continued(Index index, Index extent, Pad mode) {
    if (mode == Pad::edge || extent == 1) return std::clamp<Index>(index, 0, extent - 1);
    const Index period = mode == Pad::wrap ? extent : 2 * extent - 2;
    const Index phase = (index % period + period) % period;
    return phase < extent ? phase : period - phase;
}

Line stable_order(const Line& line) {
    Line order = counting({std::ssize(line)}).values;
    std::ranges::stable_sort(order, {}, [&](double k) { return line[static_cast<std::size_t>(k)]; });
    return order;
}

/// A link of a chain, whose type does not depend on the links before it.
struct Link {
    decltype(cache(Array<double, 3>())) lazy;
    Plain expected;
};

Link link(const auto& e, const Plain& expected) {
    return {detail::staged<double, Shape<dyn, dyn, dyn>>(detail::operand_as<double>(e)), expected};
}

/// One more random operation on the last link, which may also use an earlier one of the same shape.
Link extend(const std::vector<Link>& chain, Draw& draw) {
    const auto& [x, a] = chain.back();
    const auto partner =
        std::ranges::find(chain.begin() + draw.between(0, std::ssize(chain) - 1), chain.end(), a.extents,
                          [](const Link& other) { return other.expected.extents; });
    const Index axis = draw.between(0, 2);
    const Index extent = a.extent(axis);
    const Index room = 60'000 / (oracle::size_of(a.extents) / extent);
    const Indices axes = draw.permutation(3);
    const Index choice = draw.between(0, 11);
    UNSCOPED_INFO("step " << choice << " along " << axis << " of " << x.shape());
    switch (choice) {
        case 0: return link(transpose(x, as_array<3>(axes)), oracle::transpose(a, axes));
        case 1: return link(x - mean(x, {axis}, keepdims), a - oracle::reduce(a, {axis}, oracle::mean, true));
        case 2:
            return link(x - max(x, {axes[0], axes[1]}, keepdims),
                        a - oracle::reduce(a, {axes[0], axes[1]}, oracle::max, true));
        case 3: return link(relu(x) - partner->lazy, oracle::relu(a) - partner->expected);
        case 4: return link(softmax<2>(x), oracle::softmax(a, 2));
        case 5: {
            const Plain w =
                draw.fractions(
                    {a.extent(2),
                     draw.extents(1, std::min<Index>(130, 60'000 / (a.extent(0) * a.extent(1)) + 1), 1)[0]}) /
                single(std::sqrt(a.extent(2)));
            return link(matmul(x, scattered<double, 2>(w, draw)), oracle::matmul(a, w));
        }
        case 6:
            if (a.extent(0) * a.extent(1) * a.extent(1) > 60'000) break;
            return link(matmul(x, matrix_transpose(partner->lazy)) / static_cast<double>(a.extent(2)),
                        oracle::matmul(a, oracle::transpose(partner->expected, {0, 2, 1})) /
                            single(static_cast<double>(a.extent(2))));
        case 7: {
            const Plain indices = draw.integers({a.extent(1)}, 0, a.extent(1) - 1);
            return link(take<1>(x, scattered<Index, 1>(indices, draw)), oracle::take(a, 1, indices));
        }
        case 8:
            if (2 * extent > room) break;
            return link(concatenate<1>(x, partner->lazy), oracle::concatenate({a, partner->expected}, 1));
        case 9:
            return link(reshape(x, a.extent(axes[0]), a.extent(axes[1]), -1),
                        oracle::reshape(a, {a.extent(axes[0]), a.extent(axes[1]), a.extent(axes[2])}));
        case 10:
            return link(slice(x, all, range(none, none, -2)),
                        oracle::stepped(a, 1, a.extent(1) - 1, (a.extent(1) + 1) / 2, -2));
        default: break;
    }
    return link(mean(x, {axis}, keepdims), oracle::reduce(a, {axis}, oracle::mean, true));
}

}  // namespace

TEMPLATE_TEST_CASE("products are right for any batches, sizes and layouts", "", float, double, float16,
                   bfloat16, std::int8_t, std::int16_t, std::int32_t, std::uint64_t) {
    constexpr Index lowest = std::is_unsigned_v<TestType> ? 0 : -4;
    for (int seed = 0; seed < (std::floating_point<TestType> ? 80 : 25); ++seed) {
        Draw draw(seed);
        Indices size = draw.extents(3, 400'000);
        const Indices batch =
            draw.extents(2, std::clamp<Index>(100'000 / (oracle::size_of(size) + 1000), 1, 40), 1);
        const Indices left = draw.thinned(batch);
        const Plain a = draw.integers({left[0], left[1], size[0], size[1]}, lowest);
        const Plain b = draw.integers({draw.thinned(batch)[1], size[1], size[2]}, lowest);
        const auto x = scattered<TestType, 4>(a, draw);
        const auto y = scattered<TestType, 3>(b, draw);
        const Indices axes = draw.one_in(2) ? draw.permutation(4) : Indices{0, 1, 2, 3};
        CAPTURE(seed, a.extents, b.extents, x.strides(), y.strides(), axes);
        REQUIRE(always(transpose(cast<double>(matmul(x, y)), as_array<4>(axes)),
                       oracle::transpose(oracle::matmul(a, b), axes)));
    }
}

TEST_CASE("sparse products are right, plain and transposed, when a few rows hold most entries") {
    for (int seed = 0; seed < 30; ++seed) {
        Draw draw(seed);
        const Indices size = draw.extents(2, 100'000, 1);
        const Index width = draw.one_of({1, 1, 2, 7, 16, 33});
        Indices rows;
        Indices columns;
        std::vector<float> entries;
        Plain dense = oracle::filled(size, 0);
        for (const double value : draw.fractions({draw.between(0, oracle::size_of(size))}).values) {
            rows.push_back(draw.between(0, draw.between(0, draw.between(0, size[0] - 1))));
            columns.push_back(draw.between(0, size[1] - 1));
            entries.push_back(static_cast<float>(value));
            dense.values[static_cast<std::size_t>(rows.back() * size[1] + columns.back())] += value;
        }
        const auto matrix = Csr<float>::from_triplets(as_shape<2>(size), rows, columns, entries);
        const Plain right = draw.fractions({size[1], width});
        const Plain left = draw.fractions({size[0], 1});
        const Tolerance tolerance{0, 1e-5 * std::sqrt(size[0] + size[1])};
        CAPTURE(seed, size, width);
        REQUIRE(always(relu(matmul(matrix, scattered<float, 2>(right, draw))),
                       oracle::relu(oracle::matmul(dense, right)), tolerance));
        REQUIRE(always(matmul(transpose(matrix), slice(scattered<float, 2>(left, draw), all, 0)),
                       oracle::reduce(dense * left, {0}, oracle::sum), tolerance));
    }
}

TEST_CASE("einsum is right for any sizes and layouts") {
    for (int seed = 0; seed < 40; ++seed) {
        Draw draw(seed);
        const Indices size = draw.extents(5, 40'000);
        const Plain a = draw.integers({size[0], size[1], size[2], size[3]});
        const Plain b = draw.integers(draw.thinned({size[3], size[4], size[1]}));
        const Plain c = draw.integers({size[4], size[0]});
        const auto x = scattered<float, 4>(a, draw);
        const auto y = scattered<float, 3>(b, draw);
        const auto z = scattered<float, 2>(c, draw);
        CAPTURE(seed, size, b.extents);
        REQUIRE(always(einsum<"abcd,deb->eca">(x, y), oracle::einsum({"abcd", "deb"}, "eca", {a, b})));
        REQUIRE(always(einsum<"abcd,deb->be">(x, y), oracle::einsum({"abcd", "deb"}, "be", {a, b})));
        REQUIRE(always(einsum<"abcd,deb,ea->cb">(x, y, z),
                       oracle::einsum({"abcd", "deb", "ea"}, "cb", {a, b, c})));
    }
}

TEMPLATE_TEST_CASE("products whose factors are first laid out anew are right", "", std::int8_t, float) {
    for (int seed = 0; seed < 6; ++seed) {
        Draw draw(seed);
        const Plain a = draw.integers({draw.between(4, 6), draw.between(24, 27), draw.between(6, 9)});
        const Plain b = draw.integers({draw.between(8, 9), a.extents[1], draw.between(3, 5)});
        const Plain c = draw.integers({25, 24, 3}), d = draw.integers({24, draw.between(24, 27), 3});
        const auto x = scattered<TestType, 3>(a, draw), y = scattered<TestType, 3>(b, draw);
        const auto z = scattered<TestType, 3>(c, draw), w = scattered<TestType, 3>(d, draw);
        CAPTURE(seed);
        const Plain expected = oracle::einsum({"aib", "cid"}, "abcd", {a, b});
        REQUIRE(always(einsum<"aib,cid->abcd">(x, y), expected));
        REQUIRE(always(einsum<"aib,cid->acdb">(x, y), oracle::transpose(expected, {0, 2, 3, 1})));
        REQUIRE(always(tensordot<1>(transpose(y, {0, 2, 1}), transpose(x, {1, 0, 2})) + 1,
                       oracle::transpose(expected, {2, 3, 0, 1}) + single(1)));
        REQUIRE(always(einsum<"ijk,jlk->ilk">(z, w), oracle::einsum({"ijk", "jlk"}, "ilk", {c, d})));
        if constexpr (std::floating_point<TestType>) {
            const Plain weights = draw.integers({25, d.extents[1], 3});
            const auto [by_z, by_w] = vjp(einsum<"ijk,jlk->ilk">(z, w), tensor<float, 3>(weights), z, w);
            REQUIRE(same(by_z, oracle::einsum({"ilk", "jlk"}, "ijk", {weights, d})));
            REQUIRE(same(by_w, oracle::einsum({"ilk", "ijk"}, "jlk", {weights, c})));
        }
    }
}

TEST_CASE("take, scans and sorts are right along any axis") {
    for (int seed = 0; seed < 45; ++seed) {
        Draw draw(seed);
        const Plain values = draw.integers(draw.extents(3, 60'000, 1), -20, 20);
        const auto x = scattered<float, 3>(values, draw);
        CAPTURE(seed, values.extents, x.strides());
        with_axis(seed, [&]<Index Axis>(std::integral_constant<Index, Axis>) {
            const Index extent = values.extent(Axis);
            const Plain indices = draw.integers(draw.extents(2, extent + 3), -extent, extent - 1);
            const Plain sums = oracle::along(values, Axis, extent, [](Line line) {
                std::partial_sum(line.begin(), line.end(), line.begin());
                return line;
            });
            const Plain sorted = oracle::along(values, Axis, extent, [](Line line) {
                std::ranges::sort(line);
                return line;
            });
            const Index k = draw.between(1, draw.one_in(2) ? extent : std::min<Index>(extent, 5));
            REQUIRE(
                always(take<Axis>(x, scattered<int, 2>(indices, draw)), oracle::take(values, Axis, indices)));
            REQUIRE(always(cumsum<Axis>(x), sums));
            REQUIRE(always(sort<Axis>(x), sorted));
            REQUIRE(always(argsort<Axis>(x), oracle::along(values, Axis, extent, stable_order)));
            REQUIRE(always(take_along_axis<Axis>(x, argsort<Axis>(x)), sorted));
            REQUIRE(same(std::get<1>(topk<Axis>(x, k)),
                         oracle::along(values * single(-1), Axis, k, stable_order)));
        });
    }
}

TEST_CASE("joins are right along any axis, and under a transposition") {
    for (int seed = 0; seed < 45; ++seed) {
        Draw draw(seed);
        const Plain a = draw.integers(draw.extents(3, 30'000, 1), -99, 98);
        const auto x = scattered<float, 3>(a, draw);
        const Indices axes = draw.permutation(3);
        CAPTURE(seed, a.extents, x.strides(), axes);
        with_axis(seed, [&]<Index Axis>(std::integral_constant<Index, Axis>) {
            Indices other = a.extents;
            other[Axis] = draw.between(0, other[Axis] + 2);
            const Plain b = draw.integers(other);
            const auto joined = concatenate<Axis>(x * 2, scattered<std::int8_t, 3>(b, draw), x);
            const Plain expected = oracle::concatenate({a + a, b, a}, Axis);
            REQUIRE(always(transpose(joined, as_array<3>(axes)), oracle::transpose(expected, axes)));
            REQUIRE(always(sum(joined, {axes[0]}), oracle::reduce(expected, {axes[0]}, oracle::sum)));
        });

        const Pad mode =
            std::array{Pad::edge, Pad::reflect, Pad::wrap}.at(static_cast<std::size_t>(draw.between(0, 2)));
        const Index widths[3][2] = {{draw.between(0, 1), 0},
                                    {draw.between(0, 3), draw.between(0, 1)},
                                    {draw.between(0, 1), draw.between(0, 4)}};
        Plain padded = a;
        for (Index axis = 0; axis < 3; ++axis) {
            const Plain wanted = counting({widths[axis][0] + a.extent(axis) + widths[axis][1]},
                                          static_cast<double>(-widths[axis][0]));
            padded = oracle::take(
                padded, axis, oracle::map(wanted, [&](double index) {
                    return static_cast<double>(continued(static_cast<Index>(index), a.extent(axis), mode));
                }));
        }
        REQUIRE(always(pad(x, widths, mode) * 2, padded + padded));
    }
}

TEST_CASE("random chains of stages are right, fused or not, and written over their own input") {
    for (int seed = 0; seed < 200; ++seed) {
        Draw draw(seed);
        const Plain values = draw.fractions(draw.extents(3, 50'000, 1));
        const auto input = scattered<double, 3>(values, draw);
        std::vector<Link> chain{link(input, values)};
        for (Index steps = draw.between(2, 6); steps > 0; --steps) chain.push_back(extend(chain, draw));
        const Link& last = chain.back();
        const Tolerance tolerance{1e-10, 1e-10};
        INFO("seed " << seed << '\n' << explain(last.lazy));
        REQUIRE(always(last.lazy, last.expected, tolerance));
        if (last.expected.extents != values.extents) continue;
        input = last.lazy;
        REQUIRE(near(input, last.expected, tolerance));
    }
}
