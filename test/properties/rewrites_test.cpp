// The rewrites of programs and the methods for large work: each is taken, and gives what plain loops do.
#include <algorithm>
#include <atomic>

#include "grad/differences.hpp"
#include "support/scattered.hpp"

using namespace weft;
using namespace support;

namespace {

Verdict says(const Explanation& plan, std::string_view words) {
    return {plan.text.find(words) != std::string::npos, plan.text};
}

Plain transposed(const Plain& x) { return oracle::transpose(x, {1, 0}); }

}  // namespace

TEST_CASE("costly work under a broadcast is computed once") {
    Draw draw(1);
    const Plain x = draw.fractions({300, 400}), column = draw.fractions({300, 1});
    const auto a = tensor<double, 2>(x), c = tensor<double, 2>(column);
    const Plain expected = x * oracle::map(column, [](double v) { return std::log1p(v * v); });
    CHECK(says(explain(a * log1p(c * c)), "computed once"));
    CHECK(always(a * log1p(c * c), expected, {1e-15}));
    CHECK(always(sum<1>(a * log1p(c * c)), oracle::reduce(expected, {1}, oracle::sum), {.absolute = 1e-12}));
    CHECK(always(reduce<1>(std::plus(), 0, a * log1p(c * c)), oracle::reduce(expected, {1}, oracle::sum),
                 {.absolute = 1e-12}));
    CHECK(array_equal(a * log1p(c * c), a * eval(log1p(c * c))));

    auto in_place = a;
    in_place *= exp(slice(in_place, all, range(0, 1)));
    CHECK(array_equal(in_place, a * eval(exp(slice(a, all, range(0, 1))))));
}

TEST_CASE("a stencil of a stencil needs no temporary, unless a lambda would be called again") {
    Draw draw(3);
    const Plain values = draw.integers({900, 700});
    auto x = tensor<double, 2>(values);
    const auto stencil = [](const auto& f) {
        return slice(f, range(2, none), range(1, none)) - 2 * slice(f, range(0, -2), range(0, -1));
    };
    const auto plain_stencil = [](const Plain& f) {
        const auto part = [&](Index row, Index column) {
            return oracle::stepped(oracle::stepped(f, 0, row, f.extent(0) - 2), 1, column, f.extent(1) - 1);
        };
        return part(2, 1) - single(2) * part(0, 0);
    };
    const Plain expected = plain_stencil(plain_stencil(values));
    CHECK(is_one_loop(stencil(cache(stencil(x)))));
    CHECK(always(stencil(cache(stencil(x))), expected));

    std::atomic<Index> calls = 0;
    const auto counted = [&](double value) {
        ++calls;
        return value;
    };
    CHECK(same(stencil(cache(elementwise(counted, stencil(x)))), expected));
    CHECK(calls == stencil(x).size());

    const auto inner = slice(x, range(2, -2), range(1, -1));
    inner = stencil(cache(stencil(x)));
    CHECK(same(inner, expected));
}

TEMPLATE_TEST_CASE("a product with few rows reads its other factor in that one's type", "", float, float16,
                   bfloat16, std::int8_t, std::uint8_t) {
    Draw draw(GENERATE(Catch::Generators::range(0, 8)));
    const Index rows = draw.one_of({1, 2, 3, 4, 7, 16}), depth = draw.one_of({257, 1030, 2051}),
                columns = draw.one_of({201, 330});
    const Plain left = draw.integers({rows, depth}), right = draw.integers({columns, depth}, 0, 9),
                scales = draw.integers({columns, 1});
    const Plain expected = oracle::matmul(left, transposed(right));
    const auto x = tensor<float, 2>(left);
    const auto w = tensor<TestType, 2>(right), turned = tensor<TestType, 2>(transposed(right));
    CHECK(says(explain(matmul(x, transpose(w))), "few rows"));
    CHECK(always(matmul(x, transpose(w)), expected));
    CHECK(always(matmul(w, transpose(x)), transposed(expected)));
    CHECK(always(matmul(x + 0, turned), expected));
    CHECK(always(matmul(x, transpose(w * tensor<float, 2>(scales))), expected * transposed(scales)));
    CHECK(
        always(matmul(stack(x, x), stack(turned, turned)), oracle::broadcast(expected, {2, rows, columns})));
    if constexpr (std::integral<TestType>) {
        const auto bytes = tensor<std::int8_t, 2>(left);
        CHECK(always(matmul(bytes, transpose(w)), expected));
        CHECK(always(matmul(bytes, turned), expected));
    }
}

TEST_CASE("a matrix times its own transpose is mirrored, and a transposed factor is packed") {
    Draw draw(2);
    const Plain values = draw.integers({211, 301}), wide = draw.integers({211, 1500});
    auto a = tensor<double, 2>(values);
    CHECK(says(explain(matmul(transpose(a), a)), "mirror"));
    CHECK(always(matmul(transpose(a), a), oracle::matmul(transposed(values), values)));
    CHECK(same(std::get<0>(grad(sum(matmul(a, transpose(a))), a)),
               oracle::broadcast(oracle::reduce(values + values, {0}, oracle::sum), {211, 301})));
    CHECK(always(matmul(transpose(a), tensor<double, 2>(wide)), oracle::matmul(transposed(values), wide)));
}

TEST_CASE("so is a computed matrix, unless its two uses differ") {
    const Plain values = Draw(5).integers({211, 301}), moved = values - single(2);
    auto a = tensor<double, 2>(values);
    const Array<double, 2> other = a + 1;
    CHECK(says(explain(matmul(transpose(a - 2), a - 2)), "mirror"));
    CHECK(always(matmul(transpose(a - 2), a - 2), oracle::matmul(transposed(moved), moved)));
    CHECK(same(matmul(transpose(a - 2), a - 0), oracle::matmul(transposed(moved), values)));
    CHECK(same(matmul(transpose(a - 2), a + 2), oracle::matmul(transposed(moved), values + single(2))));
    CHECK(same(matmul(transpose(a - 2), other - 2), oracle::matmul(transposed(moved), moved + single(1))));
    CHECK(same(std::get<0>(grad(sum(matmul(a - 2, transpose(a - 2))), a)),
               oracle::broadcast(oracle::reduce(moved + moved, {0}, oracle::sum), {211, 301})));
}

TEST_CASE("a reduction that leaves out NaN computes a costly operand once") {
    const Plain x = Draw(6).integers({90, 301}, -3, 9);
    const auto a = tensor<double, 2>(x);
    const auto of_numbers = [&](const std::function<double(const Line&)>& fold) {
        return oracle::reduce(x, {1}, [&](const Line& line) {
            Line numbers;
            for (const double value : line) {
                if (value >= 0) numbers.push_back(std::log(value + 0.5));
            }
            return fold(numbers);
        });
    };
    CHECK(always(nanmean<1>(log(a + 0.5)), of_numbers(oracle::mean), {1e-14}));
    CHECK(always(nanmax<1>(log(a + 0.5)), of_numbers(oracle::max), {1e-14}));
    const std::string plan = explain(nanmean<1>(log(a))).text;
    CHECK(plan.find("log(") == plan.rfind("log("));
}

TEST_CASE("a few rows of a lazy table are computed without the others") {
    Draw draw(4);
    auto table = drawn<2>(draw, {3000, 40}), scales = drawn<2>(draw, {3000, 1});
    const Array<Index, 2> rows{{5, -1}, {5, 77}};
    const auto taken = take<0>(table * scales, rows);
    CHECK(always(taken, oracle::take(plain(table) * plain(scales), 0, oracle::table({{5, 2999}, {5, 77}}))));
    CHECK_FALSE(says(explain(taken), "(3000, 40)"));
    CHECK(differentiates(take<0>(sin(table), rows), table));
    CHECK_THROWS_AS(eval(take<0>(table * scales, rows + 3000)), IndexError);
}

TEST_CASE("huge lazy values are not stored") {
    const Array<float, 1> x(shape(50'000));
    const auto o = outer(x, x);
    const Array<float, 2> p(shape(100'000, 1)), q(shape(1, 10'000));
    const auto distances = cache(abs(p - q));
    const auto values = detail::staged<float, Shape<dyn>>(
        detail::make_top(detail::operand_as<float>(flatten(o)), 0, 5).first);
    for (const Explanation& plan :
         {explain(argmax(flatten(o))), explain(logsumexp(o)), explain(bincount(cast<int>(flatten(o)), 9)),
          explain(values), explain(mean(min<0>(distances)) + mean(min<1>(distances)))}) {
        CAPTURE(plan.text);
        CHECK(plan.temporary_bytes + plan.scratch_bytes < 16 << 20);
    }
}

TEST_CASE("and what is computed from them is right") {
    Draw draw(3);
    const Plain values = draw.fractions({700}), many = draw.fractions({6000});
    const auto x = tensor<double, 1>(values), y = tensor<double, 1>(many);
    const Plain products = oracle::reshape(oracle::reshape(values, {700, 1}) * values, {700 * 700});
    CHECK(says(explain(argmin(flatten(outer(x, x)))), "split again"));
    CHECK(always(argmin(flatten(outer(x, x))), single(oracle::argmin(products.values))));
    CHECK(always(flatten(outer(x, x)) + 1, products + single(1)));
    double total = 0;
    for (const double a : many.values) {
        for (const double b : many.values) total += std::exp(a * b);
    }
    CHECK(says(explain(logsumexp(outer(y, y))), "computed again"));
    CHECK(near(logsumexp(outer(y, y)), single(std::log(total)), {1e-10}));
}

TEMPLATE_TEST_CASE("long lines are sorted, ranked and searched", "", float, double, std::int8_t,
                   std::uint16_t, std::int64_t) {
    using T = TestType;
    Draw draw(GENERATE(0, 1, 2));
    const Index length = draw.one_of({1000, 70'001, 200'003}), k = draw.one_of({1, 7, 300});
    auto x =
        tensor<T, 1>(draw.integers({length}, std::is_signed_v<T> ? -120 : 0, sizeof(T) == 1 ? 120 : 60'000));
    if constexpr (std::floating_point<T>) x(3) = x(length / 2) = std::numeric_limits<T>::quiet_NaN();
    const Line values = plain(x).values;
    const auto before = [&](double i, double j) {
        const double a = values[static_cast<std::size_t>(i)], b = values[static_cast<std::size_t>(j)];
        return a < b || (std::isnan(b) && !std::isnan(a));
    };
    Plain rising = counting({length}), falling = rising;
    std::ranges::stable_sort(rising.values, before);
    std::ranges::stable_sort(falling.values, [&](double i, double j) { return before(j, i); });
    const Plain sorted = oracle::take(list(values), 0, rising);
    CHECK(always(argsort(x), rising));
    CHECK(always(sort(x), sorted));
    CHECK(same(std::get<1>(topk(x, k)), oracle::stepped(falling, 0, 0, k)));
    const Plain keys = draw.integers({50}, -130, 130) + single(0.5);
    CHECK(same(searchsorted(sort(x), tensor<double, 1>(keys)), oracle::map(keys, [&](double key) {
                   return static_cast<double>(
                       std::ranges::count_if(values, [&](double value) { return value < key; }));
               })));
}

TEST_CASE("sort keeps the order of zeros of either sign") {
    CHECK(same(signbit(sort(Array<float, 1>{1, 0, -0.0F, -1, -0.0F, 0})), list({1, 0, 1, 1, 0, 0})));
}

TEST_CASE("long masks, running sums and searches for a truth") {
    Draw draw(4);
    const Plain values = draw.integers({413, 517});
    const auto x = tensor<float, 2>(values);
    Line chosen, rows, sums;
    for (const double value : values.values) {
        if (value > 1)
            chosen.push_back(value), rows.push_back(std::floor(static_cast<double>(sums.size()) / 517));
        sums.push_back(value + (sums.empty() ? 0 : sums.back()));
    }
    CHECK(same(compress(x > 1, x), list(chosen)));
    CHECK(same(nonzero(x > 1)[0], list(rows)));
    CHECK(always(cumsum(x), list(sums)));

    const Array<Index, 1> numbers = arange(3'000'000);
    for (const Index place : {0, 1'234'567, 2'999'999, 3'000'000}) {
        CHECK(always(any_of(numbers == place), single(place < 3'000'000)));
        CHECK(always(all_of(numbers != place), single(place >= 3'000'000)));
    }
    CHECK_THROWS_AS(item(any_of(take(numbers, numbers + 1) > 0)), IndexError);
}

TEST_CASE("large matrices are eliminated by blocks") {
    const Index n = GENERATE(12, 37, 130, 301);
    Draw draw(5);
    const Plain matrix = draw.fractions({n, n}), x = draw.integers({n, 70});
    auto a = tensor<double, 2>(matrix);
    CHECK(always(solve(a, tensor<double, 2>(oracle::matmul(matrix, x))), x, {.absolute = 1e-9}));
    CHECK(near(matmul(inverse(a), a), plain(eye(n)), {.absolute = 1e-10}));
    CHECK(item(det(flip<0>(triu(a, 1) + 2 * eye(n)))) ==
          std::ldexp(n / 2 % 2 == 0 ? 1 : -1, static_cast<int>(n)));
    slice(a, n - 2) = slice(a, 1);
    CHECK_THROWS_AS(eval(inverse(a)), ValueError);
    CHECK_THROWS_AS(eval(inverse(a * std::complex<double>(1, 1))), ValueError);
}

TEST_CASE("a computed piece is written straight to its place in a join") {
    Draw draw(20);
    const Plain x = draw.integers({301, 410}), y = draw.integers({301, 77});
    const auto a = tensor<float, 2>(x), b = tensor<float, 2>(y);
    const auto joined = concatenate<1>(a * 2, b, a + a * a);
    const Plain expected = oracle::concatenate({x + x, y, x + x * x}, 1);
    CHECK(says(explain(joined), "straight to its place"));
    CHECK(always(joined, expected));
    CHECK(always(joined - sum(joined), expected - single(oracle::sum(expected.values))));
    CHECK(always(concatenate(a + 1, a - 1), oracle::concatenate({x + single(1), x - single(1)}, 0)));

    Array<float, 2> wider(shape(301, 900));
    slice(wider, range(none, none, -1), range(2, 899)) = joined;
    CHECK(same(flip<0>(wider),
               oracle::concatenate({oracle::filled({301, 2}, 0), expected, oracle::filled({301, 1}, 0)}, 1)));

    auto in_place = a;
    in_place = concatenate<1>(narrow<1>(in_place, 200, 210) + 1, narrow<1>(in_place, 0, 200) + 1);
    CHECK(same(in_place,
               oracle::concatenate({oracle::stepped(x, 1, 200, 210), oracle::stepped(x, 1, 0, 200)}, 1) +
                   single(1)));
}

TEST_CASE("the pieces of a join are reduced where they are") {
    Draw draw(23);
    const Plain x = draw.integers({131, 257}), y = draw.integers({131, 257}), z = draw.integers({131, 1});
    const auto a = scattered<float, 2>(x, draw), b = scattered<float, 2>(y, draw);
    const auto c = tensor<float, 2>(z);
    const auto layer = [](const Plain& values) { return oracle::reshape(values, {131, 1, 257}); };
    const Plain layers = oracle::concatenate({layer(x), layer(y), layer(x * y)}, 1);
    const auto stacked = stack<1>(a, b, a * b);
    CHECK(says(explain(max<1>(stacked)), "reduced where they are"));
    CHECK(always(max<1>(stacked), oracle::reduce(layers, {1}, oracle::max)));
    CHECK(always(mean<1>(stacked), oracle::reduce(layers, {1}, oracle::mean), {1e-6}));
    CHECK(always(sum<0, 1>(stacked * stacked + 2),
                 oracle::reduce(layers * layers + single(2), {0, 1}, oracle::sum)));
    CHECK(always(all_of<1>(stacked > 0),
                 oracle::reduce(oracle::map(layers, [](double v) { return v > 0; }), {1}, oracle::min)));

    const Plain corner = oracle::stepped(x, 1, 0, 131), turned = oracle::transpose(corner, {1, 0});
    auto square = tensor<float, 2>(corner);
    CHECK(always(mean<0>(stack(square, transpose(square))), (corner + turned) / single(2)));
    view(square) = max<0>(stack(square, transpose(square)));
    CHECK(same(square, oracle::zip(corner, turned, [](double p, double q) { return std::max(p, q); })));

    const Plain columns = oracle::concatenate({x, z, y}, 1);
    const auto joined = concatenate<1>(a, c, b);
    CHECK(always(sum<1>(joined * 3), oracle::reduce(columns * single(3), {1}, oracle::sum)));
    CHECK(always(min<0>(transpose(flip<0>(joined))),
                 oracle::reduce(oracle::stepped(columns, 0, 130, 131, -1), {1}, oracle::min)));
    // These leave a part out, keep the joined axis, or read the join again.
    CHECK(always(sum<1>(narrow<1>(joined, 1, 514)),
                 oracle::reduce(oracle::stepped(columns, 1, 1, 514, 1), {1}, oracle::sum)));
    CHECK(always(sum<0>(joined), oracle::reduce(columns, {0}, oracle::sum)));
    CHECK(
        always(joined - max<1>(joined, keepdims), columns - oracle::reduce(columns, {1}, oracle::max, true)));

    const auto minus_zero = eval(full(a.shape(), -0.0F));
    CHECK_FALSE(item(any_of(signbit(eval(sum<0>(stack(minus_zero, minus_zero)))))));
}

TEST_CASE("a stage may leave its values where the last one overwrites them") {
    Draw draw(22);
    // The result outgrows two L2 caches of any size.
    const Plain x = draw.integers({1301, 407}), w = draw.integers({5, 407}), y = draw.integers({1301, 5});
    const auto a = tensor<double, 2>(x);
    const auto product = matmul(tensor<double, 2>(y), tensor<double, 2>(w));
    const Plain plain = oracle::matmul(y, w), flipped = oracle::stepped(plain, 1, 406, 407, -1);
    CHECK(always(product * a - sum<1>(product, keepdims),
                 plain * x - oracle::reduce(plain, {1}, oracle::sum, true)));
    CHECK(always(product - flip<1>(product), plain - flipped));
    CHECK(always(cumsum<0>(product + a) * 0 + flip<1>(product), flipped));

    auto in_place = a;
    in_place += product;
    CHECK(same(in_place, x + plain));
}

TEST_CASE("positions under a broadcast do not narrow a loop of bytes") {
    const Plain x = Draw(21).integers({9001, 1}, 0, 255);
    const auto bits = (tensor<std::uint8_t, 2>(x) >> arange<std::uint8_t>(8)) & 1;
    CHECK(says(explain(bits), "computed once"));
    CHECK(always(bits, oracle::zip(x, oracle::counting({8}), [](double byte, double place) {
                     return static_cast<int>(byte) >> static_cast<int>(place) & 1;
                 })));
}

TEMPLATE_TEST_CASE("comparisons and choices in a long interpreted formula are those of each element", "",
                   float, double) {
    Draw draw(22);
    Plain x = draw.integers({3, 1301}), y = draw.integers({3, 1301});
    for (double& value : x.values) value = value == 4 ? not_a_number : value;
    const Plain column = draw.integers({3, 1}), truths = draw.integers({3, 1301}, 0, 1);
    using Value = Expr<TestType, 2>;
    const Value a = tensor<TestType, 2>(x), b = tensor<TestType, 2>(y), c = tensor<TestType, 2>(column);
    const Expr<bool, 2> less = a < b, stored = tensor<bool, 2>(truths);
    const auto each = [&](const auto& formula) {
        return oracle::tabulate(x.extents, [&](const Indices& at) -> double {
            return formula(x.at(at), y.at(at), column.at(at), truths.at(at) != 0);
        });
    };
    CHECK(always(where(less, a + b, c) + where(!less && b != c, 2, b * b) + cast<TestType>(less || isnan(a)),
                 each([](double p, double q, double r, bool) {
                     return (p < q ? p + q : r) + (!(p < q) && q != r ? 2 : q * q) +
                            (p < q || std::isnan(p) ? 1 : 0);
                 })));
    CHECK(always(where(c <= b, where(a == b, c, 1), fma(a, b, c)) * fma(c, 2, b + 1),
                 each([](double p, double q, double r, bool) {
                     return (r <= q ? (p == q ? r : 1) : p * q + r) * (r * 2 + q + 1);
                 })));
    // A truth that is stored, or is the result, has a byte.
    CHECK(always(where(less && stored, a * b + b, b - c) * where(b < c, b, 3) + where(less, 1, b),
                 each([](double p, double q, double r, bool t) {
                     return (p < q && t ? p * q + q : q - r) * (q < r ? q : 3) + (p < q ? 1 : q);
                 })));
    CHECK(always(where(b < 0, -b, b + c) * b + c < a,
                 each([](double p, double q, double r, bool) { return (q < 0 ? -q : q + r) * q + r < p; })));
}

TEST_CASE("an interpreted formula is folded down many long rows") {
    Draw draw(23);
    for (const Index columns : {64, 100, 256, 300}) {
        const Plain x = draw.integers({401, columns}), y = draw.integers({columns});
        const Expr<float, 2> product = tensor<float, 2>(x) * tensor<float, 1>(y);
        CHECK(always(sum<0>(product + 1), oracle::reduce(x * y + single(1), {0}, oracle::sum)));
        CHECK(always(min<0>(product - 1), oracle::reduce(x * y - single(1), {0}, oracle::min)));
    }
}

TEST_CASE("rows and columns of positions are right in long rows, converted or compared") {
    Draw draw(24);
    for (const Index columns : {1301, 9001}) {
        const Plain x = draw.integers({61, columns}), ramp = oracle::counting({columns}),
                    row = oracle::counting({61, 1});
        const auto a = tensor<float, 2>(x);
        CHECK(says(explain(a * arange<float>(columns)), "computed once"));
        CHECK(always(a * arange<float>(columns), x * ramp));
        CHECK(always(sum<1>(tensor<double, 2>(x) * arange(columns)),
                     oracle::reduce(x * ramp, {1}, oracle::sum)));
        const auto distance = arange(columns) - 20 * expand_dims<1>(arange(61));
        CHECK(always(where(distance * distance < 2500, a, flip(slice(a, 0))),
                     oracle::tabulate(x.extents, [&](const Indices& at) {
                         return std::abs(ramp.at(at) - 20 * row.at(at)) < 50 ? x.at(at)
                                                                             : x.at({0, columns - 1 - at[1]});
                     })));
    }
}
