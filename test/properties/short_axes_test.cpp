// Arrays with a short last axis, such as pixels and points: each way of filling vectors from them gives what
// plain loops do.
#include <numeric>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

TEMPLATE_TEST_CASE("short rows are mirrored and repeated with no reach past either array", "", std::int8_t,
                   float16, float, double) {
    Draw draw(1);
    for (int round = 0; round < 400; ++round) {
        const Index rows = draw.between(46, 110), outer = draw.between(1, 4), inner = draw.between(1, 5);
        Indices strides{0, draw.one_in(2) ? 0 : 1, draw.one_in(3) ? 0 : 1};
        const std::size_t slower = draw.one_in(2) ? 1 : 2;
        const Indices extents{rows, outer, inner};
        strides[slower] *= (extents[3 - slower] - 1) * strides[3 - slower] + 1;
        const Index span = (outer - 1) * strides[1] + (inner - 1) * strides[2] + 1;
        strides[0] = draw.one_in(4) ? draw.between(1, span + 1) : span;
        // Vectors end where their elements do, so that AddressSanitizer sees a step beyond.
        std::vector<TestType> from(static_cast<std::size_t>((rows - 1) * strides[0] + span)),
            to(static_cast<std::size_t>(rows * outer * inner));
        for (TestType& element : from)
            element = static_cast<TestType>(static_cast<float>(draw.between(0, 100)));
        Index first = 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (!draw.one_in(2)) continue;
            first += (extents[axis] - 1) * strides[axis];
            strides[axis] *= -1;
        }
        CAPTURE(extents, strides);
        const auto source = view(from.data() + first, as_shape<3>(extents), as_array<3>(strides));
        const auto target = view(to.data(), source.shape());
        target = source;
        CHECK(same(target, plain(source)));
    }
}

TEMPLATE_TEST_CASE("short rows are copied between arrays with gaps, and the gaps stay", "", std::int8_t,
                   float, double) {
    Draw draw(12);
    for (int round = 0; round < 200; ++round) {
        const Indices extents{draw.between(48, 300), draw.between(1, 4), draw.between(1, 4)};
        const Plain values = draw.integers(extents, 1, 99);
        const Placement place = draw.placement(extents);
        std::vector<TestType> memory(static_cast<std::size_t>(place.size));
        const auto target =
            view(memory.data() + place.offset, as_shape<3>(extents), as_array<3>(place.strides));
        CAPTURE(extents, place.strides);
        target = scattered<TestType, 3>(values, draw);
        CHECK(same(target, values));
        CHECK(std::ranges::count(memory, TestType{}) == place.size - target.size());
    }
}

TEMPLATE_TEST_CASE("rows of up to a few vectors are each folded", "", int, std::int64_t, float, double) {
    Draw draw(9);
    for (Index length = 1; length < 140; length += length < 18 ? 1 : draw.between(1, 15)) {
        const Index rows = draw.one_of({1, 15, 16, 37, 300});
        CAPTURE(length, rows);
        const Plain values = draw.integers({rows, length + 1}), others = draw.integers({rows, length});
        const Plain part = oracle::stepped(values, 1, 1, length);
        const auto whole = tensor<TestType, 2>(values), b = tensor<TestType, 2>(others);
        const auto a = narrow<1>(whole, 1, length);
        CHECK(same(sum<1>(a), oracle::reduce(part, {1}, oracle::sum)));
        CHECK(same(max<1>(a), oracle::reduce(part, {1}, oracle::max)));
        CHECK(same(vecdot(a, b), oracle::reduce(part * others, {1}, oracle::sum)));
        CHECK(same(sum<1>(square(a)), oracle::reduce(part * part, {1}, oracle::sum)));
        Array<TestType, 2> spaced(shape(rows, 2));
        slice(spaced, all, 1) = min<1>(a);
        CHECK(same(slice(spaced, all, 1), oracle::reduce(part, {1}, oracle::min)));
        CHECK_FALSE(item(any_of(slice(spaced, all, 0))));
    }
}

TEST_CASE("a formula with no axes is its own sum") {
    const Array<float, 0> x(3.0F);
    CHECK(item(sum(x + 1)) == 4);
    CHECK(item(sum(x * x)) == 9);
    CHECK(item(norm(x)) == 3);
}

TEST_CASE("a NaN reaches the extreme of its own short row alone") {
    const Index length = GENERATE(11, 16, 23, 100);
    Array<float, 2> values = ones<float>(shape(2 * length, length));
    for (Index k = 0; k < length; ++k) values(2 * k, k) = std::nanf("");
    const auto has_nan = arange(2 * length) % 2 == 0;
    CHECK(item(all_of(isnan(max<1>(values)) == has_nan && isnan(min<1>(values)) == has_nan)));
}

TEMPLATE_TEST_CASE("inner products conjugate their first factor, along any axis", "", float, double) {
    Draw draw(10);
    const Indices extents{GENERATE(1, 70), GENERATE(3, 33, 157)};
    const Plain p = draw.integers(extents), q = draw.integers(extents), r = draw.integers(extents),
                s = draw.integers(extents);
    const auto complex_of = [](const Plain& re, const Plain& im) {
        return eval(tensor<TestType, 2>(re) + tensor<TestType, 2>(im) * std::complex<TestType>(0, 1));
    };
    const auto a = complex_of(p, q), b = complex_of(r, s);
    const auto check = [&](const auto& products, Index axis) {
        CHECK(same(real(products), oracle::reduce(p * r + q * s, {axis}, oracle::sum)));
        CHECK(same(imag(products), oracle::reduce(p * s - q * r, {axis}, oracle::sum)));
    };
    check(eval(vecdot<0>(a, b)), 0);
    check(eval(vecdot<1>(a, b)), 1);
}

TEST_CASE("many short rows are folded into one") {
    Draw draw(2);
    for (const Index columns : {2, 3, 5, 16, 23, 40, 63}) {
        const Index rows = draw.one_of({17, 130, 1031, 30'011 / columns, 200'003 / columns});
        CAPTURE(rows, columns);
        const Plain values = draw.integers({rows, columns}), centre = draw.integers({columns}),
                    weights = draw.integers({rows, 1});
        const auto x = tensor<float, 2>(values);
        const auto down = [](const Plain& each, const auto& fold) { return oracle::reduce(each, {0}, fold); };
        CHECK(always(sum<0>(x), down(values, oracle::sum)));
        CHECK(always(min<0>(tensor<std::int8_t, 2>(values)), down(values, oracle::min)));
        CHECK(always(argmax<0>(x), down(values, oracle::argmax)));
        CHECK(always(var<0>(x), down(values, oracle::var), {1e-5, 0}));
        CHECK(always(mean<0>(tensor<std::int8_t, 2>(values)), down(values, oracle::mean), {1e-14, 0}));
        CHECK(always(sum<0>(x * tensor<float, 1>(centre) + Tensor<float>(1)),
                     down(values * centre + single(1), oracle::sum)));
        CHECK(always(sum<0>(x * tensor<float, 2>(weights)), down(values * weights, oracle::sum)));
        CHECK(always(reduce<0>([](float a, float b) { return a + b; }, 0, x), down(values, oracle::sum)));
        CHECK(always(imag(sum<0>(x * std::complex<float>(0, 1))), down(values, oracle::sum)));
    }
}

TEMPLATE_TEST_CASE("batches of small matrices are folded, summed up and flipped down their columns", "",
                   float, std::int8_t, std::int64_t) {
    Draw draw(13);
    const auto running = [](oracle::Line line) {
        std::partial_sum(line.begin(), line.end(), line.begin());
        return line;
    };
    for (int round = 0; round < 40; ++round) {
        const Index rows = draw.one_of({2, 3, 7, 17}), columns = draw.one_of({3, 5, 7, 8, 9, 20, 33, 140});
        const Indices extents{draw.between(1, 3), draw.one_of({2, 37, 150}), rows, columns};
        CAPTURE(extents);
        const Plain values = draw.integers(extents, -9, 9);
        const auto down = [&](const auto& fold) { return oracle::reduce(values, {2}, fold); };
        const auto dense = tensor<TestType, 4>(values);
        const auto x =
            draw.one_in(3) ? scattered<TestType, 4>(values, draw) : ArrayView<const TestType, 4>(dense);
        CHECK(same(max<2>(x), down(oracle::max)));
        CHECK(always(mean<2>(x), down(oracle::mean), {1e-6, 0}));
        CHECK(same(sum<2>(x * x), oracle::reduce(values * values, {2}, oracle::sum)));
        CHECK(same(cumsum<2>(x), oracle::along(values, 2, rows, running)));
        CHECK(same(flip<2>(x), oracle::stepped(values, 2, rows - 1, rows, -1)));

        // The results of one matrix do not adjoin those of the next.
        using Mean = typename decltype(mean<2>(x))::value_type;
        Array<Mean, 3> wider(shape(extents[0], extents[1], columns + 1));
        narrow<2>(wider, 0, columns) = mean<2>(x);
        CHECK(always(narrow<2>(wider, 0, columns), down(oracle::mean), {1e-6, 0}));
        CHECK(same(narrow<2>(wider, columns, 1), oracle::filled({extents[0], extents[1], 1}, 0)));
    }
}

TEMPLATE_TEST_CASE("the means of many short rows are correctly rounded", "", float, double) {
    const Plain values = Draw(3).integers({1000, 3});
    const auto third = [](const Line& row) { return double{static_cast<TestType>(oracle::sum(row) / 3)}; };
    CHECK(always(mean<1>(tensor<TestType, 2>(values)), oracle::reduce(values, {1}, third)));
}

TEST_CASE("short rows are taken by a matrix of indices, however that lies") {
    Draw draw(4);
    for (int round = 0; round < 20; ++round) {
        const Plain table = draw.integers({2, 50, draw.between(1, 4), draw.between(1, 3)}),
                    indices = draw.integers({draw.between(1, 400), draw.between(1, 3)}, 0, 49);
        const Plain expected = oracle::take(table, 1, indices);
        CHECK(always(take<1>(tensor<float, 4>(table), tensor<Index, 2>(indices)), expected));
        CHECK(
            always(take<1>(scattered<float, 4>(table, draw), scattered<Index, 2>(indices, draw)), expected));
    }
}

TEMPLATE_TEST_CASE("short rows of narrow elements become long ones", "", std::int8_t, std::int16_t) {
    Draw draw(5);
    for (Index columns = 2; columns <= 17; ++columns) {
        const Plain values = draw.integers({draw.between(15, 70), columns}, -99, 99);
        const std::vector<TestType> stored(values.values.begin(), values.values.end());
        CHECK(same(eval(transpose(view(stored.data(), as_shape<2>(values.extents)))),
                   oracle::transpose(values, {1, 0})));
    }
}

TEMPLATE_TEST_CASE("a matrix that runs backwards or has small gaps is transposed", "", std::int8_t, float16,
                   float) {
    Draw draw(14);
    for (const Index step : {-1, 2, 3, 4}) {
        for (const Index length : {16, 67, 131, 290}) {
            const Index rows = draw.one_of({16, 17, 50}), span = (length - 1) * std::abs(step) + 1;
            CAPTURE(step, length, rows);
            const Plain values = draw.integers({rows, span}, -99, 99);
            CHECK(same(eval(transpose(slice(tensor<TestType, 2>(values), all, range(none, none, step)))),
                       oracle::transpose(oracle::stepped(values, 1, step < 0 ? span - 1 : 0, length, step),
                                         {1, 0})));
        }
    }
}

TEMPLATE_TEST_CASE("products with a few columns or little depth write only their own result", "", float,
                   double) {
    Draw draw(6);
    for (Index columns = 2; columns <= 9; ++columns) {
        const Plain a = draw.integers({40, draw.between(2, 19), 3}), b = draw.integers({40, 3, columns});
        Array<TestType, 3> result = full(shape(40, a.extents[1] + 1, columns), TestType{7});
        narrow<1>(result, 0, a.extents[1]) = matmul(tensor<TestType, 3>(a), tensor<TestType, 3>(b));
        CHECK(same(result,
                   oracle::concatenate({oracle::matmul(a, b), oracle::filled({40, 1, columns}, 7)}, 1)));

        const Plain few = draw.integers({9, columns}), many = draw.integers({1000 + columns, columns});
        CHECK(always(matmul(tensor<TestType, 2>(few), transpose(tensor<TestType, 2>(many))),
                     oracle::matmul(few, oracle::transpose(many, {1, 0}))));
    }
}

TEMPLATE_TEST_CASE("outer products of any length are exact, and hold no -0", "", float, double) {
    Draw draw(13);
    for (const Index columns : {2, 3, 4, 11, 37, 130}) {
        const Index batches = draw.one_of({1, 5, 401}), rows = draw.between(2, 14);
        CAPTURE(batches, rows, columns);
        const Plain a = draw.integers({batches, rows}), b = draw.integers({batches, columns});
        const auto outers =
            einsum<"ni,nj->nij">(scattered<TestType, 2>(a, draw), scattered<TestType, 2>(b, draw));
        CHECK(always(outers,
                     oracle::reshape(a, {batches, rows, 1}) * oracle::reshape(b, {batches, 1, columns})));
        CHECK_FALSE(item(any_of(outers == 0 && signbit(outers))));
    }
}

TEMPLATE_TEST_CASE("channels from anywhere are stacked, and one of three is taken", "", std::uint8_t, float,
                   double) {
    Draw draw(11);
    for (const Indices& extents : {Indices{1, 9}, {3, 64}, {2, 65}, {130, 301}}) {
        CAPTURE(extents);
        const Plain r = draw.integers(extents, 0, 9), g = draw.integers(extents, 0, 9),
                    b = draw.integers({extents[1]}, 0, 9);
        const auto column = [&](const Plain& x) {
            return oracle::reshape(oracle::broadcast(x, extents), {extents[0], extents[1], 1});
        };
        const auto red = tensor<TestType, 2>(r);
        const auto pixels =
            stack<2>(red, scattered<TestType, 2>(g, draw), broadcast(tensor<TestType, 1>(b), red.shape()));
        CHECK(always(pixels, oracle::concatenate({column(r), column(g), column(b)}, 2)));
        CHECK(always(stack<2>(red + red, red, red, red * red),
                     oracle::concatenate({column(r + r), column(r), column(r), column(r * r)}, 2)));
        // It ends where its elements do, so that AddressSanitizer sees a step beyond.
        const auto stored = eval(pixels);
        const std::vector<TestType> exact(stored.begin(), stored.end());
        CHECK(same(eval(slice(view(exact.data(), stored.shape()), all, all, 2)),
                   oracle::broadcast(b, extents)));
    }
}

TEST_CASE("the tiles of a large stack keep its pixels whole") {
    const Array<std::int8_t, 2> x(shape(2003, 2053)), y(x.shape());
    const Explanation plan = explain(stack<2>(x, y));
    CAPTURE(plan.text);
    CHECK(plan.text.find(", 2) on ") != std::string::npos);
}

TEST_CASE("short inner axes are reduced after the outer ones, with the same result") {
    Draw draw(21);
    for (const Indices& extents : {Indices{131, 9, 3, 3}, {40, 33, 1, 7}, {9, 300, 2, 5}}) {
        CAPTURE(extents);
        const Plain values = draw.integers(extents), centres = draw.integers({extents[1], 1, 1});
        const auto x = tensor<double, 4>(values);
        const auto deviations = x - tensor<double, 3>(centres);
        CHECK_THAT((explain(sum<0, 2, 3>(x)).text), ContainsSubstring("short inner axes are reduced last"));
        CHECK(always(mean<0, 2, 3>(x), oracle::reduce(values, {0, 2, 3}, oracle::mean)));
        CHECK(always(max<0, 3>(deviations, keepdims),
                     oracle::reduce(values - centres, {0, 3}, oracle::max, true)));
        CHECK(always(x - sum<0, 2, 3>(2 * deviations, keepdims),
                     values - oracle::reduce(single(2) * (values - centres), {0, 2, 3}, oracle::sum, true)));
    }
}

TEST_CASE("short rows are taken along a middle axis of a batch") {
    Draw draw(22);
    const Plain values = draw.integers({3, 41, 5, 7}, -99, 99), rows = list({4, 0, 0, 3});
    CHECK(always(take<2>(tensor<float, 4>(values), tensor<Index, 1>(rows)), oracle::take(values, 2, rows)));
    CHECK(always(take<2>(scattered<float, 4>(values, draw), tensor<Index, 1>(rows)),
                 oracle::take(values, 2, rows)));
}

TEST_CASE("inner products around a kept axis, and batches of tiny matrices of bytes, are exact") {
    Draw draw(23);
    const Plain a = draw.integers({200, 7, 7}, -128, 127), b = draw.integers({200, 7, 7}, 0, 255);
    CHECK(always(einsum<"bij,bij->i">(tensor<double, 3>(a), tensor<double, 3>(b)),
                 oracle::einsum({"bij", "bij"}, "i", {a, b})));
    const auto left = tensor<std::int8_t, 3>(a);
    const auto right = tensor<std::uint8_t, 3>(b);
    STATIC_REQUIRE(has_elements<decltype(matmul(left, right)), std::int32_t>);
    CHECK(always(matmul(left, right), oracle::matmul(a, b)));
    CHECK(always(einsum<"bij,bij->i">(left, right), oracle::einsum({"bij", "bij"}, "i", {a, b})));
}

TEST_CASE("a sum of products with the second factor conjugated keeps the sign of its imaginary part") {
    using Complex = std::complex<double>;
    Draw draw(24);
    const Plain a = draw.integers({5, 23}), b = draw.integers({5, 23}), c = draw.integers({23}),
                d = draw.integers({23});
    const auto x = eval(tensor<double, 2>(a) + Complex(0, 1) * tensor<double, 2>(b));
    const auto y = eval(tensor<double, 1>(c) + Complex(0, 1) * tensor<double, 1>(d));
    for (const Index axis : {0, 1}) {
        const auto totals = eval(sum(x * conj(y), {axis}));
        CHECK(same(real(totals), oracle::reduce(a * c + b * d, {axis}, oracle::sum)));
        CHECK(same(imag(totals), oracle::reduce(b * c - a * d, {axis}, oracle::sum)));
    }
}
