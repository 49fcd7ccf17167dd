// The kernels that only some shapes or values reach: each gives what plain loops do.
#include <sys/mman.h>
#include <unistd.h>

#include "support/scattered.hpp"

using namespace weft;
using namespace support;

TEST_CASE("a pad fuses with the windows that read it, also within one image") {
    Draw draw(1);
    auto x = tensor<float, 4>(draw.integers({1, 150, 130, 24}));
    const auto w = tensor<float, 3>(draw.integers({24, 3, 3}));
    const auto padded = pad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}});
    const auto e = sum<4, 5>(sliding_window<1, 2>(padded, {3, 3}) * w);
    const auto stored = eval(padded);
    Array<float, 4> expected(x.shape());
    for (Index k = 0; k < 9 * x.size(); ++k) {
        const Index down = k % 3, along = k / 3 % 3, channel = k / 9 % 24, column = k / 216 % 130,
                    row = k / 216 / 130;
        expected(0, row, column, channel) +=
            stored(0, row + down, column + along, channel) * w(channel, down, along);
    }
    CHECK(is_one_loop(e));
    CHECK(explain(e).text.find("in 1 tile") == std::string::npos);
    CHECK(always(e, plain(expected)));
    view(x) = e;
    CHECK(array_equal(x, expected));
}

TEMPLATE_TEST_CASE("channels interleave, and diagonals are masked", "", std::int8_t, float16, float, double) {
    Draw draw(2);
    const Plain values = draw.integers({3, 67, 131});
    const auto x = scattered<TestType, 3>(values, draw);
    const auto dense = tensor<TestType, 3>(values);
    CHECK(always(stack<2>(slice(dense, 0), slice(dense, 1), slice(dense, 2)),
                 oracle::transpose(values, {1, 2, 0})));
    CHECK(always(stack<2>(slice(x, 0), slice(dense, 1), slice(x, 2)), oracle::transpose(values, {1, 2, 0})));
    const auto repeated = eval(repeat<2>(dense, 3)), upper = eval(triu(x, 5)), lower = eval(tril(x, -2));
    Index wrong = 0;
    for (Index k = 0; k < x.size(); ++k) {
        const Index i = k / 131 % 67, j = k % 131;
        const float value = static_cast<float>(dense.data()[k]);
        wrong += static_cast<float>(repeated.data()[3 * k + k % 3]) != value ||
                 static_cast<float>(upper.data()[k]) != (j - i >= 5 ? value : 0) ||
                 static_cast<float>(lower.data()[k]) != (j - i <= -2 ? value : 0);
    }
    CHECK(wrong == 0);
    CHECK(eval(triu(narrow<1>(dense, 0, 0))).size() == 0);
}

TEST_CASE("a scatter is right beyond the caches, and careful where one index comes often") {
    constexpr Index count = 1'200'000;
    Array<Index, 1> indices = random_integers(shape(count), -count, count, 1);
    Array<float, 1> expected(shape(count));
    for (const Index index : indices) ++expected(index < 0 ? index + count : index);
    CHECK(always(bincount(indices, count, 1.0F), plain(expected)));
    slice(indices, range(none, none, 2)) = 7;
    const double exact = 0.1F * static_cast<double>(item(sum(indices == 7 || indices == 7 - count)));
    CHECK(bincount(indices, count, 0.1F).at(7) == Approx(exact).epsilon(1e-6));
}

TEMPLATE_TEST_CASE("all pairs of bytes divide exactly", "", std::int8_t, std::uint8_t) {
    const Array<TestType, 1> a = cast<TestType>(arange(1 << 16)), b = cast<TestType>(arange(1 << 16) >> 8);
    const Array<TestType, 1> quotients = a / b;
    Index wrong = 0;
    for (Index k = 0; k < a.size(); ++k)
        wrong += quotients(k) != (b(k) == 0 ? 0 : static_cast<TestType>(a(k) / b(k)));
    CHECK(wrong == 0);
}

TEMPLATE_TEST_CASE("64-bit integers of every size divide exactly", "", std::int64_t, std::uint64_t) {
    Draw draw(3);
    const auto of_bits = [&](Index bits) {
        const auto word =
            static_cast<TestType>(static_cast<std::uint64_t>(draw.between(0, 0xffff'ffff)) << 32 |
                                  static_cast<std::uint64_t>(draw.between(0, 0xffff'ffff)));
        const TestType value = word >> (64 - bits);
        return value == 0 || value == TestType(-1) ? TestType{1} : value;
    };
    for (Index bits = 1; bits <= 64; ++bits) {
        Array<TestType, 1> a(shape(300)), b(a.shape());
        for (Index k = 0; k < a.size(); ++k) {
            b(k) = of_bits(bits);
            a(k) = of_bits(draw.between(40, 64));
            // A multiple, and its neighbour towards 0, are the nearest to a wrong quotient.
            if (k % 3 != 0) a(k) -= a(k) % b(k);
            if (k % 3 == 2) a(k) -= a(k) > 0;
        }
        const Array<TestType, 1> quotients = a / b;
        Index wrong = 0;
        for (Index k = 0; k < a.size(); ++k) wrong += quotients(k) != a(k) / b(k);
        CAPTURE(bits);
        CHECK(wrong == 0);
    }
}

TEMPLATE_TEST_CASE("integers divide exactly by each power of two, and by its neighbours", "", std::int8_t,
                   std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
    using T = TestType;
    Array<T, 1> a = cast<T>(arange(301) * 0x5851'f42d'4c95'7f2d >> arange(301) % 64);
    a(7) = std::numeric_limits<T>::min();
    a(8) = std::numeric_limits<T>::max();
    Index wrong = 0;
    for (std::size_t k = 0; k < 8 * sizeof(T) * 3; ++k) {
        const auto b = static_cast<T>((std::uint64_t{1} << k / 3) + k % 3 - 1);
        const Array<T, 1> quotients = a / b, remainders = a % b, floors = floor_divide(a, b),
                          rests = mod(a, b);
        for (Index i = 0; i < a.size(); ++i) {
            const detail::WideInteger x = a(i), quotient = b == 0 ? 0 : x / b, rest = b == 0 ? 0 : x % b;
            const int lower = rest != 0 && (rest < 0) != std::cmp_less(b, 0) ? 1 : 0;
            wrong += quotients(i) != static_cast<T>(quotient) || remainders(i) != static_cast<T>(rest) ||
                     floors(i) != static_cast<T>(quotient - lower) ||
                     rests(i) != static_cast<T>(rest + detail::WideInteger{b} * lower);
        }
    }
    CHECK(wrong == 0);
}

TEMPLATE_TEST_CASE("narrow integers shift by one count for all, and are raised to one power", "", std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t) {
    const Array<TestType, 1> x = cast<TestType>(arange(256) * 257);
    Index wrong = 0;
    for (int count = 0; count <= 17; ++count) {
        const Array<TestType, 1> left = x << count, right = x >> count, power = pow(x, count % 4);
        for (Index k = 0; k < x.size(); ++k) {
            const Index value = x(k);
            wrong += left(k) != static_cast<TestType>(value << count) || right(k) != value >> count ||
                     power(k) != static_cast<TestType>(std::llround(std::pow(value, count % 4)));
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("argmax finds the first of two equal values at each place of a long row") {
    constexpr Index length = 300;
    CHECK(always(argmax<1>(eye<float>(length) + eye<float>(length, length, 70)), counting({length})));
    CHECK(always(argmin<1>(where(eye<bool>(length), NAN, 1.0)), counting({length})));
}

TEST_CASE("argmin and argmax of a mask find its first falsehood and truth, or else its start") {
    Draw draw(31);
    for (const Indices& extents : {Indices{70, 5}, {9, 131}, {3, 40'001}}) {
        const Index rarity = extents[1];
        const Plain truths =
            oracle::tabulate(extents, [&](const Indices&) { return draw.one_in(rarity) ? 1 : 0; });
        const auto mask = tensor<bool, 2>(truths), opposite = eval(!mask);
        CHECK(always(argmax<1>(mask), oracle::reduce(truths, {1}, oracle::argmax)));
        CHECK(always(argmin<1>(opposite), oracle::reduce(truths, {1}, oracle::argmax)));
        CHECK(always(argmax<0>(mask), oracle::reduce(truths, {0}, oracle::argmax)));
        CHECK(
            always(argmax(scattered<bool, 2>(truths, draw)), oracle::reduce(truths, {0, 1}, oracle::argmax)));
    }
}

TEST_CASE("a pad of no width is still a copy, which may overwrite its operand") {
    Array<float, 1> x{1, 2, 3};
    view(x) = pad(flip(x), {{0, 0}});
    CHECK(same(x, list({3, 2, 1})));
}

TEMPLATE_TEST_CASE("argmin and argmax of narrow elements number more places than an element can", "",
                   std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, bool) {
    const Plain rare = oracle::map(Draw(6).integers({301, 523}, 0, 200), [](double x) { return x == 0; });
    const double top = std::numeric_limits<TestType>::max(), bottom = std::numeric_limits<TestType>::min();
    const auto peaks = tensor<TestType, 2>(rare * single(top - bottom) + single(bottom));
    const auto pits = tensor<TestType, 2>(rare * single(bottom - top) + single(top));
    for (const int axis : {0, 1}) {
        CHECK(always(argmax(peaks, {axis}), oracle::reduce(rare, {axis}, oracle::argmax)));
        CHECK(always(argmin(pits, {axis}), oracle::reduce(rare, {axis}, oracle::argmax)));
    }
}

TEST_CASE("argsort tells apart 64-bit values that differ only in their last bits") {
    Draw draw(7);
    Array<std::int64_t, 1> x(shape(5003));
    for (std::int64_t& value : x)
        value = draw.between(-3, 3) * (Index{1} << 61) + draw.between(0, 2) * (1 << 20) + draw.between(0, 9);
    Plain rising = counting({x.size()}), falling = rising;
    const auto at = [&](double k) { return x(static_cast<Index>(k)); };
    std::ranges::stable_sort(rising.values, std::less(), at);
    std::ranges::stable_sort(falling.values, std::greater(), at);
    CHECK(always(argsort(x), rising));
    CHECK(same(std::get<1>(topk(x, 20)), oracle::stepped(falling, 0, 0, 20)));
}

TEST_CASE("many values are searched for in a short vector") {
    Draw draw(GENERATE(0, 1, 2, 3));
    Plain edges = draw.integers({draw.one_of({16, 100, 1001})}, -600, 600);
    edges.values[0] = GENERATE(0.0, 1e300, -infinity);
    std::ranges::sort(edges.values);
    Plain keys = draw.integers({9001}, -1300, 1300) / single(2);
    keys.values[5] = infinity;
    keys.values[50] = -infinity;
    keys.values[500] = not_a_number;
    for (const Side side : {Side::left, Side::right}) {
        const Plain places = oracle::map(keys, [&](double key) {
            return static_cast<double>(std::ranges::count_if(edges.values, [&](double edge) {
                return side == Side::left ? !(edge >= key) : !(edge > key);
            }));
        });
        CHECK(always(searchsorted(tensor<double, 1>(edges), tensor<double, 1>(keys), side), places));
    }
}

TEMPLATE_TEST_CASE("rows of any length are reversed", "", std::int8_t, float16, float, double) {
    for (const Index length : {3, 8, 31, 64, 65, 200}) {
        const Plain values = Draw(8).integers({5, length}, -100, 100);
        CHECK(same(flip<1>(tensor<TestType, 2>(values)), oracle::stepped(values, 1, length - 1, length, -1)));
    }
}

TEMPLATE_TEST_CASE("long rows of complex numbers are summed and multiplied", "", float, double) {
    Draw draw(9);
    const Indices extents{3, GENERATE(7, 32, 77, 1030)};
    const Plain a = draw.integers(extents), b = draw.integers(extents), c = draw.integers(extents);
    const std::complex<TestType> i(0, 1);
    const auto z = eval(tensor<TestType, 2>(a) + i * tensor<TestType, 2>(b));
    const auto w = eval(tensor<TestType, 2>(c) + i * tensor<TestType, 2>(a));
    CHECK(always(imag(sum<1>(z)), oracle::reduce(b, {1}, oracle::sum)));
    CHECK(always(real(sum<1>(z * w)), oracle::reduce(a * c - b * a, {1}, oracle::sum)));
    CHECK(always(imag(sum<1>(z * w)), oracle::reduce(a * a + b * c, {1}, oracle::sum)));
}

TEST_CASE("strided operands share a buffer only while they are the same") {
    const Plain values = Draw(5).integers({3, 150, 170});
    const auto x = tensor<float, 3>(values);
    Array<float, 2> y(shape(170, 150));
    for (const Index other : {0, 1, 0, 2}) {
        y = transpose(slice(x, 0)) * 2 + transpose(slice(x, other));
        Index wrong = 0;
        for (Index i = 0; i < 170; ++i) {
            for (Index j = 0; j < 150; ++j) wrong += y(i, j) != x(0, j, i) * 2 + x(other, j, i);
        }
        CHECK(wrong == 0);
    }
}

TEST_CASE("a double next to a tie of float16 is rounded once") {
    const Array<double, 1> ties = (arange<double>(1024) + 1024.5) / 1024;
    for (const double scale : {0x1p-20, 0x1p-14, 1.0, -0x1p15}) {
        for (const double nudge : {1 - 0x1p-50, 1.0, 1 + 0x1p-50}) {
            const Array<double, 1> x = ties * scale * nudge;
            Array<float16, 1> expected(x.shape());
            std::copy(x.begin(), x.end(), expected.begin());
            CHECK(same(cast<float16>(x), plain(expected)));
        }
    }
}

TEMPLATE_TEST_CASE("thin products are right for every number of rows", "", float, double, std::int8_t) {
    Draw draw(3);
    const Plain wide = draw.integers({421, 203});
    const auto w = tensor<TestType, 2>(wide);
    for (Index rows = 1; rows <= 16; ++rows) {
        CAPTURE(rows);
        const Plain thin = draw.integers({rows, 203});
        CHECK(same(matmul(tensor<TestType, 2>(thin), transpose(w)),
                   oracle::matmul(thin, oracle::transpose(wide, {1, 0}))));
    }
}

TEST_CASE("a pad fuses with square windows over a matrix") {
    const Array<float, 2> x(shape(1500, 1500));
    CHECK(explain(sum<2, 3>(sliding_window<0, 1>(pad(x, {{1, 1}}), {3, 3}))).temporary_bytes < 64);
}

TEST_CASE("a complex determinant neither overflows nor underflows on the way") {
    using Diagonal = Array<std::complex<double>, 1>;
    CHECK(item(det(diag(Diagonal{1e5, 1e305, 1e-300}))).real() == Approx(1e10).epsilon(1e-14));
    CHECK(item(det(diag(Diagonal{1e-6, 1e-307, 1e300}))).real() * 1e13 == Approx(1).epsilon(1e-14));
}

TEST_CASE("a fold over two axes is right when its operands lie in different orders") {
    Draw draw(7);
    for (const Index rows : {17, 301, 1100}) {
        const Index columns = 60000 / rows;
        CAPTURE(rows, columns);
        const auto a = tensor<double, 3>(draw.integers({2, rows, columns}));
        const auto b = tensor<double, 3>(draw.integers({2, columns, rows}));
        const auto products = a * matrix_transpose(b);
        const auto sums = eval(sum<1, 2>(products)), peaks = eval(max<1, 2>(products));
        for (Index k = 0; k < 2; ++k) {
            double total = 0, peak = a(k, 0, 0) * b(k, 0, 0);
            for (Index i = 0; i < rows; ++i) {
                for (Index j = 0; j < columns; ++j) {
                    total += a(k, i, j) * b(k, j, i);
                    peak = std::max(peak, a(k, i, j) * b(k, j, i));
                }
            }
            CHECK(sums(k) == total);
            CHECK(peaks(k) == peak);
        }
        auto copy = eval(matrix_transpose(b));
        CHECK(array_equal(copy, matrix_transpose(b)));
        copy(1, rows - 1, columns / 2) += 1;
        CHECK(!array_equal(copy, matrix_transpose(b)));
    }
}

TEST_CASE("a small determinant of complex<float> has all its digits, also where most cancel") {
    Draw draw(11);
    for (const Index order : {1, 2, 3, 4}) {
        // Scaling a real matrix by 1 + 2i scales its determinant by a power of that.
        Plain values = draw.integers({40, order, order}, -900, 900);
        const auto first_row = values.values.begin();
        if (order > 1) std::transform(first_row, first_row + order, first_row + order, std::negate());
        values.values[0] += 1;
        const std::complex<double> scale = std::pow(std::complex<double>(1, 2), static_cast<int>(order));
        const auto result = eval(det(tensor<float, 3>(values) * std::complex<float>(1, 2)));
        const Plain plain_result = oracle::det(values);
        for (Index k = 0; k < result.size(); ++k) {
            const std::complex<double> expected = scale * plain_result.values.data()[k];
            CHECK(std::abs(std::complex<double>(result(k)) - expected) <= 1e-7 * std::abs(expected));
        }
    }
    Array<std::complex<float>, 2> z = eye<float>(3);
    z(2, 1) = std::numeric_limits<float>::quiet_NaN();
    CHECK(item(isnan(det(z))));
}

TEST_CASE("long rows are summed by segment, however they lie") {
    Draw draw(12);
    const Plain values = draw.integers({90, 150}), segments = draw.integers({150}, 0, 39);
    const Plain expected = oracle::tabulate({40, 90}, [&](const Indices& at) {
        double total = 0;
        for (Index k = 0; k < 150; ++k) {
            if (segments.values.data()[k] == static_cast<double>(at[0]))
                total += values.values.data()[at[1] * 150 + k];
        }
        return total;
    });
    CHECK(always(segment_sum(transpose(tensor<float, 2>(values)), tensor<Index, 1>(segments), 40), expected));
}

TEST_CASE("short rows are summed by segment and put along an axis, in the caches and beyond them") {
    for (const Index columns : {2, 5, 9}) {
        CAPTURE(columns);
        constexpr Index rows = 60'000, segments = 40'000;
        const Array<float, 2> x = cast<float>(random_integers(shape(rows, columns), -9, 9, 1));
        const Array<Index, 1> ids = random_integers(shape(rows), -segments, segments, 2);
        const Array<Index, 2> places = random_integers(x.shape(), 0, columns, 3);
        Array<float, 2> sums(shape(segments, columns)), found(x.shape()), expected(x.shape());
        for (Index k = 0; k < x.size(); ++k) {
            const Index row = k / columns, column = k % columns;
            sums((ids(row) + segments) % segments, column) += x(row, column);
            expected(row, places(row, column)) = x(row, column);
        }
        CHECK(array_equal(segment_sum(x, ids, segments), sums));
        put_along_axis(found, places, x);
        CHECK(array_equal(found, expected));
    }
}

TEMPLATE_TEST_CASE("short rows are copied with no reach past either array", "", std::int8_t, float16, float,
                   double, std::complex<double>) {
    Draw draw(13);
    for (int round = 0; round < 300; ++round) {
        const Index planes = draw.between(1, 2), rows = draw.between(40, 90), columns = draw.between(1, 9),
                    step = draw.between(-2, 2), reach = (columns - 1) * std::abs(step),
                    pitch = round % 2 == 0 ? reach + 1 : draw.between(1, reach + 3);
        CAPTURE(planes, rows, columns, step, pitch);
        // Vectors end where their elements do, so that AddressSanitizer sees a step beyond.
        std::vector<TestType> from(static_cast<std::size_t>(planes * ((rows - 1) * pitch + reach + 1))),
            to(static_cast<std::size_t>(planes * (rows + 1) * columns), TestType(-1));
        for (TestType& element : from)
            element = static_cast<TestType>(static_cast<float>(draw.between(0, 100)));
        const auto source = view(from.data() + (step < 0 ? reach : 0), shape(planes, rows, columns),
                                 {std::ssize(from) / planes, pitch, step});
        const auto target = view(to.data(), shape(planes, rows + 1, columns));
        narrow<1>(target, 0, rows) = source;
        Index wrong = 0;
        for (Index k = 0; k < target.size(); ++k) {
            const Index plane = k / columns / (rows + 1), row = k / columns % (rows + 1);
            wrong += to.data()[k] != (row < rows ? source(plane, row, k % columns) : TestType(-1));
        }
        CHECK(wrong == 0);
    }
}

TEMPLATE_TEST_CASE("rows of any length are taken whole, or filled", "", std::int8_t, float) {
    constexpr Index rows = 20'000;
    const Array<Index, 1> indices = random_integers(shape(300), -rows, rows, 1);
    for (const Index columns : {1, 2, 3, 4, 7, 8, 15, 16, 17, 64, 65, 257}) {
        CAPTURE(columns);
        const Array<TestType, 2> table = cast<TestType>(reshape(arange(rows * columns), rows, columns) % 101);
        const Array<TestType, 2> taken = take<0>(table, indices), filled = take<0>(table, indices, Fill{-1});
        Index wrong = 0;
        for (Index k = 0; k < taken.size(); ++k) {
            const Index index = indices(k / columns),
                        expected = ((index + rows) % rows * columns + k % columns) % 101;
            wrong += taken.data()[k] != static_cast<TestType>(expected) ||
                     filled.data()[k] != static_cast<TestType>(index < 0 ? -1 : expected);
        }
        CHECK(wrong == 0);
        CHECK_THROWS_AS(eval(take<0>(table, indices * 2)), IndexError);
    }
}

TEST_CASE("a copy of short rows reads nothing of the gaps between them") {
    constexpr Index rows = 64;
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), bytes = 2 * rows * page;
    const auto in_page = static_cast<Index>(page / sizeof(float));
    auto* const first =
        static_cast<float*>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(first != MAP_FAILED);
    for (Index row = 0; row < rows; ++row)
        REQUIRE(mprotect(first + 2 * row * in_page, page, PROT_READ | PROT_WRITE) == 0);
    const auto ends = view(first + in_page - 1, shape(rows, 3), {2 * in_page, -1});
    const Array<float, 2> values = reshape(arange<float>(3 * rows), rows, 3);
    ends = values;
    CHECK(array_equal(eval(ends), values));
    munmap(first, bytes);
}

TEST_CASE("stored 16-bit floats are joined as they are, and computed ones are not rounded first") {
    const Array<float16, 2> a = cast<float16>(reshape(arange(12), 3, 4) * 0.25 + 1);
    const Array<float, 2> wide = cast<float>(a);
    const auto joined = concatenate<1>(flip<1>(a), a);
    CHECK_THAT(explain(joined).text, ContainsSubstring("concatenate(a, b): float16"));
    CHECK(same(joined, plain(concatenate<1>(flip<1>(wide), wide))));
    CHECK(same(cast<float>(stack(a, a / 3) * 1.0F), plain(stack(wide, wide / 3))));
    CHECK(same(concatenate(a, cast<bfloat16>(a)), plain(concatenate(wide, wide))));
    CHECK(same(std::get<0>(grad(sum(square(joined)), a)), plain(4 * wide)));
    const Array<bfloat16, 2> b = cast<bfloat16>(a), nothing(shape(0, 4));
    CHECK(same(concatenate(b, b), plain(concatenate(wide, wide))));
    CHECK(same(concatenate(nothing, b), plain(wide)));
    Array<float16, 2> rolled = a;
    rolled = concatenate(slice(rolled, range(1, 3)), slice(rolled, range(0, 1)));
    CHECK(same(rolled, plain(roll<0>(wide, -1))));
}

TEMPLATE_TEST_CASE("complex sums and running sums are those of the parts, at any width", "", float, double) {
    Draw draw(12);
    for (const Index width : {1, 3, 4, 23, 300}) {
        CAPTURE(width);
        const Plain reals = draw.integers({37, width}, -9, 9),
                    imaginaries = draw.integers({37, width}, -9, 9);
        const Array<std::complex<TestType>, 2> z =
            tensor<TestType, 2>(reals) + tensor<TestType, 2>(imaginaries) * std::complex<TestType>(0, 1);
        const auto running = [](Line line) {
            std::partial_sum(line.begin(), line.end(), line.begin());
            return line;
        };
        const auto check = [&](const auto& result, const auto& expected_of) {
            const auto stored = eval(result);
            CHECK(same(real(stored), expected_of(reals)));
            CHECK(same(imag(stored), expected_of(imaginaries)));
        };
        check(cumsum<0>(z), [&](const Plain& part) { return oracle::along(part, 0, 37, running); });
        check(cumsum<1>(z), [&](const Plain& part) { return oracle::along(part, 1, width, running); });
        check(reshape(sum<0>(z), 1, width), [&](const Plain& part) {
            return oracle::along(part, 0, 1, [&](const Line& line) { return Line{running(line).back()}; });
        });
    }
}

TEMPLATE_TEST_CASE("bytes look up a table as they are, unless they could miss it", "", std::uint8_t, float) {
    Draw draw(1);
    const Plain values = draw.integers({300, 256}, 0, 255), places = draw.integers({300, 257}, 0, 255);
    const auto tables = tensor<TestType, 2>(values);
    auto bytes = tensor<std::uint8_t, 2>(places);
    const Plain row = oracle::reshape(oracle::stepped(values, 0, 0, 1), {256}),
                expected = oracle::take(row, 0, places);
    CHECK(explain(take(slice(tables, 0), bytes)).text.find("int64") == std::string::npos);
    CHECK(always(take(slice(tables, 0), bytes), expected));
    CHECK(always(take(slice(tables, 0), transpose(bytes)), oracle::transpose(expected, {1, 0})));
    CHECK(always(take(slice(tables, all, 0), bytes),
                 oracle::take(oracle::reshape(oracle::stepped(values, 1, 0, 1), {300}), 0, places)));
    CHECK(always(take_along_axis<1>(tables, bytes), oracle::tabulate({300, 257}, [&](const Indices& at) {
                     return values.at({at[0], static_cast<Index>(places.at(at))});
                 })));
    CHECK_THROWS_AS(eval(take(slice(tables, 0, range(0, 255)), bytes)), IndexError);
    if constexpr (std::same_as<TestType, std::uint8_t>) {
        bytes = take(slice(tables, 0), flip(bytes));
        CHECK(same(flip(bytes), expected));
    }
}

TEST_CASE("a running complex product rounds each of its products, so a number times its conjugate is real") {
    using Complex = std::complex<double>;
    for (const Index lines : {1, 3, 9, 40}) {
        const Array<Complex, 2> pairs =
            broadcast(Array<Complex, 2>{{Complex(0.1, 0.3)}, {Complex(0.1, -0.3)}}, shape(2, lines));
        CHECK(same(imag(slice(eval(cumprod<0>(pairs)), 1)), oracle::filled({lines}, 0)));
    }
}
