// Convolutions and pools against plain loops, on random shapes, options and layouts.
#include <numeric>

#include "grad/differences.hpp"

using namespace weft;
using namespace support;

namespace {

/// The arrays here have their channels first.
struct Setting {
    Indices input, weights, size, stride, padding, dilation;
    Index groups = 1;
    bool channels_last = false;

    Setting(Draw& draw, Index spatial) : groups(draw.one_of({1, 1, 2, 9})), channels_last(draw.one_in(2)) {
        const bool is_wide = groups == 1 && spatial < 3 && draw.one_in(2);
        const Index inputs = is_wide ? draw.one_of({5, 17}) : draw.between(1, 2);
        input = {draw.between(1, 2), groups * inputs};
        weights = {groups * (is_wide ? draw.one_of({8, 19, 70}) : draw.one_of({1, 1, 3})), inputs};
        for (Index axis = 0; axis < spatial; ++axis) {
            size.push_back(draw.between(1, spatial == 3 ? 3 : 4));
            stride.push_back(draw.one_of({1, 1, 2, 3}));
            dilation.push_back(draw.one_of({1, 1, 1, 2}));
            padding.push_back(draw.between(0, size.back() / 2));
            input.push_back(dilation.back() * (size.back() - 1) +
                            draw.between(1, spatial == 1 ? 40 : 21 / spatial));
            weights.push_back(size.back());
        }
    }

    static Spatial spatial(const Indices& values) {
        Spatial result;
        result.values = values;
        return result;
    }
    ConvOptions options(Index in_groups) const {
        return {spatial(stride), spatial(padding), spatial(dilation), in_groups,
                channels_last ? Layout::nhwc : Layout::nchw};
    }

    Plain laid_out(const Plain& x) const {
        Indices axes(x.extents.size());
        std::iota(axes.begin(), axes.end(), 0);
        if (channels_last) std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
        return oracle::transpose(x, axes);
    }

    Indices result(Index channels) const {
        Indices extents{input[0], channels};
        for (std::size_t k = 0; k < size.size(); ++k)
            extents.push_back((input[k + 2] + 2 * padding[k] - dilation[k] * (size[k] - 1) - 1) / stride[k] +
                              1);
        return extents;
    }

    /// The elements of one `channel` under the window at `place`.
    Line window(const Plain& x, Indices place, Index channel, double fill) const {
        Line values;
        place[1] = channel;
        oracle::for_each_index(size, [&](const Indices& tap) {
            Indices at = place;
            bool is_inside = true;
            for (std::size_t k = 0; k < tap.size(); ++k) {
                at[k + 2] = place[k + 2] * stride[k] + tap[k] * dilation[k] - padding[k];
                is_inside = is_inside && at[k + 2] >= 0 && at[k + 2] < input[k + 2];
            }
            values.push_back(is_inside ? x.at(at) : fill);
        });
        return values;
    }

    Plain convolved(const Plain& x, const Plain& w) const {
        return oracle::tabulate(result(weights[0]), [&](const Indices& place) {
            const double* weight = w.values.data() + place[1] * oracle::size_of(weights) / weights[0];
            double total = 0;
            for (Index channel = 0; channel < weights[1]; ++channel) {
                const Index first = place[1] / (weights[0] / groups) * weights[1];
                for (const double value : window(x, place, first + channel, 0)) total += value * *weight++;
            }
            return total;
        });
    }

    Plain pooled(const Plain& x, double fill, double (*fold)(const Line&)) const {
        return oracle::tabulate(result(input[1]),
                                [&](const Indices& place) { return fold(window(x, place, place[1], fill)); });
    }
};

template <std::size_t Rank>
void check_windows(int seed) {
    Draw draw(seed);
    const Setting setting(draw, Rank - 2);
    CAPTURE(seed, setting.input, setting.weights, setting.stride, setting.padding, setting.dilation,
            setting.channels_last);
    const Plain input = draw.fractions(setting.input), weights = draw.fractions(setting.weights);
    auto x = tensor<double, Rank>(setting.laid_out(input)), w = tensor<double, Rank>(weights);
    const ConvOptions options = setting.options(setting.groups), pooling = setting.options(1);
    const Spatial size = Setting::spatial(setting.size);

    const Plain expected = setting.laid_out(setting.convolved(input, weights));
    CHECK(always(conv(x, w, options), expected, {1e-12, 1e-12}));
    CHECK(near(conv(cast<float>(x), cast<float>(w), options), expected, {1e-5, 1e-4}));
    const auto greatest = [](const Line& values) { return std::ranges::max(values); };
    const Plain peaks = setting.laid_out(setting.pooled(input, -infinity, greatest));
    CHECK(always(max_pool(x, size, pooling), peaks));
    CHECK(always(mean_pool(x, size, pooling), setting.laid_out(setting.pooled(input, 0, oracle::mean)),
                 {1e-12, 1e-12}));

    CHECK(differentiates(conv(x, w, options), x, w));
    CHECK(differentiates(mean_pool(x, size, pooling), x));
    if (std::ranges::min(peaks.values) > -infinity) CHECK(differentiates(max_pool(x, size, pooling), x));
}

}  // namespace

TEST_CASE("convolutions and pools, and their gradients, are those of plain loops") {
    for (int seed = 0; seed < 30; ++seed) {
        check_windows<3>(seed);
        check_windows<4>(seed);
        if (seed < 8) check_windows<5>(seed);
    }
}

TEST_CASE("the extremes of small windows, and their places, heed NaN and ties") {
    for (int seed = 0; seed < 12; ++seed) {
        Draw draw(seed);
        Plain values = draw.integers({6, draw.one_of({13, 40, 151})});
        values.values.data()[draw.between(0, 70)] = not_a_number;
        const auto x = tensor<float, 2>(values);
        const auto windows = slice(sliding_window<0, 1>(x, {3, 2}), all, range(none, none, seed % 3 + 1));
        const Plain taps = plain(windows);
        const Plain spoilt = oracle::reduce(taps, {2, 3}, oracle::sum) * single(0);
        CHECK(always(min<2, 3>(windows), oracle::reduce(taps, {2, 3}, oracle::min) + spoilt));
        CHECK(always(max<2, 3>(windows), oracle::reduce(taps, {2, 3}, oracle::max) + spoilt));
        const Plain ranks =
            oracle::map(taps, [](double value) { return std::isnan(value) ? infinity : value; });
        const Plain firsts = oracle::reduce(ranks, {2, 3}, oracle::argmax);
        Plain expected = oracle::filled(values.extents, 0);
        oracle::for_each_index(firsts.extents, [&](const Indices& at) {
            const auto tap = static_cast<Index>(firsts.at(at));
            ++expected.values.data()[(at[0] + tap / 2) * values.extent(1) + at[1] * (seed % 3 + 1) + tap % 2];
        });
        const auto pooled = max_pool(reshape(x, 1, 1, 6, -1), {3, 2}, {.stride = {1, seed % 3 + 1}});
        CHECK(same(std::get<0>(grad(sum(pooled), x)), expected));
    }
}

TEST_CASE("a convolution has second derivatives") {
    Draw draw(1);
    auto x = drawn<4>(draw, {2, 3, 9, 8}), w = drawn<4>(draw, {8, 3, 3, 3});
    const auto [dx, dw] =
        lazy_grad(sum(square(max_pool(conv(x, w, {.stride = {2, 1}, .padding = 1}), 2))), x, w);
    CHECK(differentiates(dx, x, w));
    CHECK(differentiates(dw, x, w));
}

TEST_CASE("the gradient of overlapping windows is not written out for each tap") {
    const Array<float, 4> x(shape(4, 40, 40, 32)), w(shape(32, 32, 5, 5)), up(shape(4, 40, 40, 32));
    const auto [dx] = lazy_grad(sum(up * conv(x, w, {.padding = 2, .layout = Layout::nhwc})), x);
    CHECK(explain(dx).temporary_bytes < 4 * sizeof(float) * static_cast<std::size_t>(x.size()));
}

TEST_CASE("a convolution that is written as a sum has a product for its gradient too") {
    Draw draw(2);
    auto x = drawn<3>(draw, {40, 37, 9}), w = drawn<3>(draw, {9, 3, 4});
    const auto e = sum<3, 4>(slice(sliding_window<0, 1>(x, {3, 4}), all, range(none, none, 2)) * w);
    CHECK(always(e,
                 plain(einsum<"hwcij,cij->hwc">(
                     eval(slice(sliding_window<0, 1>(x, {3, 4}), all, range(none, none, 2))), w)),
                 {1e-12, 1e-12}));
    CHECK(differentiates(e, x, w));
    CHECK_THAT(explain(std::get<0>(lazy_grad(sum(square(e)), x))).text, ContainsSubstring("matmul("));
}

TEST_CASE("the first of equal elements gets the gradient of a max_pool") {
    const Array<float, 3> x{{{1, 1, 0, 2, 2, 2}}};
    CHECK(same(std::get<0>(grad(sum(max_pool(x, 3)), x)),
               oracle::reshape(list({1, 0, 0, 1, 0, 0}), {1, 1, 6})));
}

TEST_CASE("a window that is all padding gives no element a gradient") {
    const Array<float, 3> x{{{1, 1, 1, 1, 1}}};
    CHECK(same(std::get<0>(grad(sum(max_pool(x, 2, {.padding = 2})), x)),
               oracle::reshape(list({1, 0, 1, 0, 1}), {1, 1, 5})));
}

TEST_CASE("convolutions and pools take integers and empty batches") {
    const Array<std::int8_t, 3> x{{{-100, -120, 100}}}, w{{{100, 100}}};
    CHECK(same(conv(x, w), oracle::reshape(list({-22000, -2000}), {1, 1, 2})));
    CHECK(same(max_pool(x, 2, {.padding = 1}), oracle::reshape(list({-100, 100}), {1, 1, 2})));
    CHECK(same(mean_pool(x, 2, {.padding = 1}), oracle::reshape(list({-50, -10}), {1, 1, 2})));
    const Array<float, 4> nothing(shape(0, 3, 5, 5)), weights(shape(9, 3, 3, 3));
    CHECK(eval(conv(nothing, weights)).shape() == shape(0, 9, 3, 3));
    CHECK(eval(max_pool(nothing, 2)).shape() == shape(0, 3, 2, 2));
    STATIC_REQUIRE(
        has_shape<decltype(conv(Tensor<float, 2, 1, 4>(), Tensor<float, 1, 1, 2>())), 2, dyn, dyn>);
}

TEST_CASE("options and channels that do not fit are named") {
    const Array<float, 4> x(shape(1, 4, 5, 5)), w(shape(6, 4, 3, 3)), one(shape(6, 1, 3, 3));
    CHECK_THROWS_AS(conv(x, one), ShapeError);
    CHECK_THROWS_AS(conv(narrow<1>(x, 0, 1), w), ShapeError);
    CHECK_THROWS_WITH(conv(x, one, {.groups = 4}),
                      ContainsSubstring("in 4 groups do not fit the 4 channels"));
    CHECK_THROWS_AS(conv(x, w, {.groups = 0}), ValueError);
    CHECK_THROWS_WITH(conv(x, w, {.stride = {1, 0}}), ContainsSubstring("the stride (1, 0) is below 1"));
    CHECK_THROWS_WITH(conv(x, w, {.padding = {1, 1, 1}}), ContainsSubstring("3 numbers for 2 spatial axes"));
    CHECK_THROWS_WITH(conv(x, w, {.dilation = 3}), ContainsSubstring("does not fit in (5, 5)"));
    CHECK_THROWS_AS(conv(x, w, {.dilation = std::numeric_limits<Index>::max()}), ShapeError);
    CHECK_THROWS_AS(conv(x, w, {.padding = std::numeric_limits<Index>::max()}), ShapeError);
    CHECK_THROWS_AS(max_pool(x, 0), ValueError);
    CHECK_THROWS_AS(mean_pool(x, 2, {.groups = 2}), ValueError);
}
