// A plan that is kept from an earlier evaluation never changes what a later one gives.
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

using Matrix = ArrayView<double, 2>;

/// A square in `pool`. There are few ways to draw one, so shapes and strides recur with other overlaps.
Matrix drawn_square(Array<double, 2>& pool, Index n, Draw& draw) {
    const auto some = [&] {
        const Index first = draw.one_of({0, 0, 1, n, n + 1});
        return range(first, first + n);
    };
    const auto rows = some();
    const Matrix square = slice(pool, rows, some());
    return draw.one_in(5) ? transpose(square) : square;
}

Plain turned(const Plain& x) { return oracle::transpose(x, {1, 0}); }

struct Statement {
    Expr<double, 2> value;
    Plain expected;
};

Statement drawn_statement(Index kind, const Matrix& a, const Matrix& b, double c) {
    const Plain pa = plain(a), pb = plain(b), pc = single(c);
    const Expr<double, 2> shared = a * c + b;
    const Plain ps = pa * pc + pb;
    switch (kind) {
        case 0: return {a, pa};
        case 1: return {shared, ps};
        case 2: return {shared * shared - a, ps * ps - pa};
        case 3: return {shared + transpose(shared), ps + turned(ps)};
        case 4: return {matmul(a, b) + c, oracle::matmul(pa, pb) + pc};
        case 5: return {a - sum<1>(shared, keepdims), pa - oracle::reduce(ps, {1}, oracle::sum, true)};
        // These two stages are one if the constants are equal, or if the operands are.
        case 6: return {cache(a * c) - cache(b * 1.0), pa * pc - pb};
        default: return {max<0>(shared) * b, oracle::reduce(ps, {0}, oracle::max) * pb};
    }
}

}  // namespace

TEST_CASE("assignments are right, warm and cold, whatever overlaps and whatever the constants") {
    const Index n = GENERATE(2, 9, 130);
    const bool cold = GENERATE(false, true);
    Draw draw(static_cast<int>(n));
    const Plain start = draw.integers({2 * n + 1, 2 * n + 1});
    int pairs = 0;
    for (int round = 0; round < (n < 100 ? 600 : 60); ++round) {
        CAPTURE(n, cold, round);
        if (cold) release_memory();
        auto pool = tensor<double, 2>(start);
        const auto square = [&] { return drawn_square(pool, n, draw); };
        const auto statement = [&] {
            const Matrix a = square();
            const Matrix b = square();
            const auto constant = static_cast<double>(draw.between(-1, 2));
            return drawn_statement(draw.between(0, 7), a, b, constant);
        };
        const Matrix first = square(), second = square();
        const Statement one = statement(), other = statement();

        // The same writes, one element at a time, to a copy of the pool.
        Plain expected = start;
        std::vector<int> writes(expected.values.size());
        const auto write = [&](const Matrix& destination, const Plain& values) {
            const double* next = values.values.data();
            for (const double& element : destination) {
                const auto place = static_cast<std::size_t>(&element - pool.data());
                expected.values[place] = *next++;
                ++writes[place];
            }
        };
        write(first, one.expected);
        if (draw.one_in(3)) {
            first = one.value;
        } else if (write(second, other.expected); std::ranges::max(writes) > 1) {
            REQUIRE_THROWS_AS(assign(into(first, second), one.value, other.value), ValueError);
            expected = start;
        } else {
            assign(into(first, second), one.value, other.value);
            ++pairs;
        }
        REQUIRE(same(pool, expected));
    }
    CHECK(pairs > 10);
}

TEST_CASE("the bits of a sum do not depend on what was planned before") {
    const auto x = tensor<float, 2>(Draw(1).fractions({5000, 256}));
    const auto total = sum<0>(((x * 2.0F + 1.0F) * 3.0F + 1.0F) * 5.0F + 1.0F);
    release_memory();
    const Plain cold = plain(total);
    release_memory();
    static_cast<void>(eval(var<0>(x)));
    CHECK(same(total, cold));
    CHECK(same(total, cold));
}

TEST_CASE("a kept plan takes the settings, lambdas and lengths of the statement that it runs") {
    const Index n = 70'000;
    const auto x = eval(arange<double>(n));
    const auto indices = eval(arange(n) - 1);
    for (const double value : {1.0, 2.0, 0.5, -1.0}) {
        CHECK(take(x, indices, Fill{value}).at(0) == value);
        CHECK(eval(take(x, indices, Fill{value}))(0) == value);
        CHECK(eval(pad(x, {{1, 0}}, value))(0) == value);
        CHECK(eval(pow(x, value))(4) == std::pow(4.0, value));
        CHECK(eval(elementwise([value](double v) { return v * value; }, x))(3) == 3 * value);
        CHECK(eval(scan<0>([value](double, double v) { return v + value; }, 0.0, x))(3) == 3 + value);
        const auto s = Csr<double>::from_triplets(shape(n, n), {0}, {value > 1 ? 4 : 2}, {value});
        CHECK(eval(matmul(s, x))(0) == value * (value > 1 ? 4 : 2));
    }
    // More statements than there are plans kept.
    for (Index length = n - 1500; length < n; ++length) {
        REQUIRE(item(max(narrow<0>(x, 0, length))) == static_cast<double>(length - 1));
    }
}
