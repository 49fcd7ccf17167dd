// `det`, `adjugate`, `inverse` and `solve` against exact arithmetic, with plain elimination as the yardstick.
#include <boost/multiprecision/cpp_int.hpp>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

using Whole =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// Exactly `digits * 2^exponent`.
struct Exact {
    Whole digits;
    int exponent = 0;

    Exact(Whole whole, int power) : digits(std::move(whole)), exponent(power) {}
    Exact(double value = 0) {
        digits = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
        exponent -= 53;
    }

    friend Exact operator*(const Exact& a, const Exact& b) {
        return {a.digits * b.digits, a.exponent + b.exponent};
    }
    friend Exact operator+(const Exact& a, const Exact& b) {
        if (a.exponent < b.exponent) return b + a;
        return {a.digits * (Whole(1) << (a.exponent - b.exponent)) + b.digits, b.exponent};
    }

    /// The leading bits as a whole number, and their exponent.
    std::pair<double, int> leading() const {
        if (digits == 0) return {0, 0};
        const Whole size = abs(digits);
        const int dropped = std::max(static_cast<int>(msb(size)) - 63, 0);
        return {digits.sign() * static_cast<double>(static_cast<std::uint64_t>(size >> dropped)),
                exponent + dropped};
    }
};

double quotient(const Exact& a, const Exact& b = 1) {
    const auto [top, top_exponent] = a.leading();
    const auto [bottom, bottom_exponent] = b.leading();
    return std::ldexp(top / bottom, top_exponent - bottom_exponent);
}

/// A row-major matrix of `n` rows.
struct Matrix {
    Index n;
    Line values;

    Index columns() const { return n == 0 ? 0 : std::ssize(values) / n; }
    double& operator()(Index i, Index j) { return values[static_cast<std::size_t>(i * columns() + j)]; }
    double operator()(Index i, Index j) const { return values[static_cast<std::size_t>(i * columns() + j)]; }

    Matrix without(Index row, Index column) const {
        Matrix rest{n - 1, {}};
        for (Index k = 0; k < n * n; ++k) {
            if (k / n != row && k % n != column) rest.values.push_back((*this)(k / n, k % n));
        }
        return rest;
    }

    template <class T>
    Array<T, 2> as() const {
        return tensor<T, 2>(oracle::reshape(list(values), {n, columns()}));
    }
};

Matrix filled(Index rows, Index columns, const std::function<double(Index, Index)>& element) {
    Matrix m{rows, {}};
    for (Index k = 0; k < rows * columns; ++k) m.values.push_back(element(k / columns, k % columns));
    return m;
}

double sign_at(Index i, Index j) { return (i + j) % 2 == 0 ? 1 : -1; }

Exact exact_det(const Matrix& a) {
    Exact total = a.n == 0 ? 1 : 0;
    for (Index j = 0; j < a.n; ++j)
        total = total + Exact(sign_at(0, j) * a(0, j)) * exact_det(a.without(0, j));
    return total;
}

/// Elimination with partial pivoting, as in a textbook. Returns the determinant, and leaves the solution in
/// `b`.
double eliminate(Matrix a, Matrix& b) {
    double determinant = 1;
    for (Index k = 0; k < a.n; ++k) {
        Index best = k;
        for (Index i = k; i < a.n; ++i) best = std::abs(a(i, k)) > std::abs(a(best, k)) ? i : best;
        for (Matrix* m : {&a, &b}) {
            for (Index j = 0; j < m->columns(); ++j) std::swap((*m)(k, j), (*m)(best, j));
        }
        determinant *= best == k ? a(k, k) : -a(k, k);
        for (Index i = k + 1; i < a.n && a(k, k) != 0; ++i) {
            const double factor = a(i, k) / a(k, k);
            for (Matrix* m : {&a, &b}) {
                for (Index j = 0; j < m->columns(); ++j) (*m)(i, j) -= factor * (*m)(k, j);
            }
        }
    }
    for (Index i = a.n; i-- > 0;) {
        for (Index j = 0; j < b.columns(); ++j) {
            for (Index k = i + 1; k < a.n; ++k) b(i, j) -= a(i, k) * b(k, j);
            b(i, j) /= a(i, i);
        }
    }
    return determinant;
}

/// What the four functions give, in the order of `function_names`.
using Answers = std::array<Line, 4>;
constexpr std::array function_names{"det", "adjugate", "inverse", "solve"};

Answers exact_answers(const Matrix& a, const Matrix& b) {
    const Exact determinant = exact_det(a);
    Answers answers{Line{quotient(determinant)}};
    for (Index i = 0; i < a.n; ++i) {
        Exact total;
        for (Index j = 0; j < a.n; ++j) {
            const Exact cofactor = sign_at(i, j) * exact_det(a.without(j, i));
            answers[1].push_back(quotient(cofactor));
            answers[2].push_back(quotient(cofactor, determinant));
            total = total + cofactor * b(j, 0);
        }
        answers[3].push_back(quotient(total, determinant));
    }
    return answers;
}

Answers eliminated_answers(const Matrix& a, Matrix b) {
    Matrix inverted = filled(a.n, a.n, std::equal_to{});
    eliminate(a, inverted);
    const Matrix cofactors = filled(a.n, a.n, [&](Index i, Index j) {
        Matrix no_sides{a.n - 1, {}};
        return sign_at(i, j) * eliminate(a.without(j, i), no_sides);
    });
    return {Line{eliminate(a, b)}, cofactors.values, inverted.values, b.values};
}

/// The last two are empty if Weft refuses to divide.
template <class T>
Answers weft_answers(const Matrix& a, const Matrix& b) {
    const Array<T, 2> x = a.as<T>();
    Answers answers{plain(det(x)).values, plain(adjugate(x)).values};
    try {
        answers[2] = plain(inverse(x)).values;
        answers[3] = plain(solve(x, b.as<T>())).values;
    } catch (const ValueError&) {
        answers[2].clear();
    }
    return answers;
}

double largest(const Line& values) {
    double most = 0;
    for (const double value : values) most = std::isnan(value) ? infinity : std::max(most, std::abs(value));
    return most;
}

double relative_error(const Line& actual, const Line& truth) {
    return largest((list(actual) - list(truth)).values) / largest(truth);
}

/// The residual as a fraction of the largest sum of terms that made it.
double backward_error(const Matrix& a, const Matrix& b, const Line& x) {
    Line residuals;
    Line terms;
    for (Index i = 0; i < a.n; ++i) {
        Exact residual = -b(i, 0);
        terms.push_back(std::abs(b(i, 0)));
        for (Index j = 0; j < a.n; ++j) {
            residual = residual + Exact(a(i, j)) * x[static_cast<std::size_t>(j)];
            terms.back() += std::abs(a(i, j) * x[static_cast<std::size_t>(j)]);
        }
        residuals.push_back(quotient(residual));
    }
    return largest(residuals) / largest(terms);
}

enum class Family { ordinary, rank_one, rank_two, one_rank_short, close_rows, sparse, triangular };
enum class Scaling { none, rows, columns, both, whole };

/// A value with all 53 bits in use, between -1 and 1.
double fraction(Draw& draw) {
    constexpr Index half = Index{1} << 27;
    return (static_cast<double>(draw.between(-half, half - 1)) +
            static_cast<double>(draw.between(1, half - 1)) / half) /
           half;
}

double power_of_two(Draw& draw, Index lowest, Index highest) {
    return std::ldexp(1.0, static_cast<int>(draw.between(lowest, highest)));
}

template <class T>
Matrix draw_matrix(Draw& draw, Index n, Family family) {
    const auto any = [&](Index, Index) { return fraction(draw); };
    const Matrix left = filled(n, n, any);
    const Matrix right = filled(n, n, any);
    const double gap = power_of_two(draw, 12 - std::numeric_limits<T>::digits, -2);
    const auto near_rank = [&](Index rank, Index i, Index j) {
        double total = gap * fraction(draw);
        for (Index k = 0; k < std::min(rank, n); ++k) total += left(i, k) * right(k, j);
        return total;
    };
    return filled(n, n, [&](Index i, Index j) {
        switch (family) {
            case Family::rank_one: return near_rank(1, i, j);
            case Family::rank_two: return near_rank(2, i, j);
            case Family::one_rank_short: return near_rank(n - 1, i, j);
            case Family::close_rows: return left(0, j) + (i == j ? gap : 0);
            case Family::sparse: return i + j == n - 1 || draw.one_in(2) ? left(i, j) : 0;
            case Family::triangular: return j < i ? 0 : left(i, j) * (i == j ? gap : 1);
            default: return left(i, j);
        }
    });
}

/// A matrix and one right side, both made of values of `T`.
template <class T>
std::pair<Matrix, Matrix> draw_system(Draw& draw, Index n, Family family, Scaling scaling) {
    // Half the draws stay where the closed forms apply.
    const Index reach = std::numeric_limits<T>::max_exponent / (draw.one_in(2) ? 3 : 12);
    const auto scales = [&](Scaling alone) {
        const bool varies = scaling == alone || scaling == Scaling::both;
        const double common = scaling == Scaling::whole ? power_of_two(draw, -reach, reach) : 1;
        return filled(n, 1,
                      [&](Index, Index) { return varies ? power_of_two(draw, -reach, reach) : common; });
    };
    const Matrix rows = scales(Scaling::rows);
    const Matrix columns = scales(Scaling::columns);
    const Matrix a = draw_matrix<T>(draw, n, family);
    const double side_scale = scaling == Scaling::none ? 1 : power_of_two(draw, -reach, reach);
    // A side close to a column has a small solution, so the terms of Cramer's rule cancel. One exactly along
    // it would let elimination be exact by chance, which is no yardstick.
    const double distance = draw.one_in(2) ? 1024 * double{std::numeric_limits<T>::epsilon()} : 1;
    const auto side = [&](Index i) { return a(i, 0) / 3 + distance * fraction(draw); };
    return {
        filled(n, n, [&](Index i, Index j) { return static_cast<T>(a(i, j) * rows(i, 0) * columns(j, 0)); }),
        filled(n, 1, [&](Index i, Index) { return static_cast<T>(side(i) * rows(i, 0) * side_scale); })};
}

/// How many times the error of elimination, or one rounding if that is more, a result may have.
constexpr double small_multiple = 4;

}  // namespace

TEMPLATE_TEST_CASE("a small matrix is as accurate as elimination makes it", "", float, double) {
    using enum Family;
    using Limits = std::numeric_limits<TestType>;
    const Index n = GENERATE(1, 2, 3, 4);
    const Family family =
        GENERATE(ordinary, rank_one, rank_two, one_rank_short, close_rows, sparse, triangular);
    Draw draw(static_cast<int>(n * 10) + static_cast<int>(family));
    const double epsilon = Limits::epsilon();
    for (int round = 0; round < 40; ++round) {
        const auto scaling = static_cast<Scaling>(round % 5);
        const auto [a, b] = draw_system<TestType>(draw, n, family, scaling);
        CAPTURE(n, family, scaling, round);
        const Answers truth = exact_answers(a, b);
        const Answers yardstick = eliminated_answers(a, b);
        const Answers actual = weft_answers<TestType>(a, b);
        for (std::size_t k = 0; k < truth.size(); ++k) {
            const double size = largest(truth[k]);
            if (size < Limits::min() || size > Limits::max()) continue;
            CAPTURE(function_names[k]);
            const double reference = relative_error(yardstick[k], truth[k]);
            if (actual[k].empty()) {
                // Only a matrix of whose inverse elimination gets few digits may be refused.
                CHECK(relative_error(yardstick[2], truth[2]) > 1e-3);
                continue;
            }
            // Where elimination itself leaves the range, the result must be good all the same.
            const double allowed = reference < 1 ? std::max(reference, epsilon) : 0.25;
            CHECK(relative_error(actual[k], truth[k]) <= small_multiple * allowed);
            if (k == 3 && std::ranges::none_of(
                              truth[k], [](double x) { return x != 0 && std::abs(x) < Limits::min(); })) {
                const double residual = std::isfinite(reference) ? backward_error(a, b, yardstick[k]) : 0;
                CHECK(backward_error(a, b, actual[k]) <= small_multiple * std::max(residual, epsilon));
            }
        }
    }
}

TEMPLATE_TEST_CASE("small integers give exact results, also where they cancel", "", float, double) {
    const Index n = GENERATE(1, 2, 3, 4);
    const Index reach = GENERATE(1, 3, 25);
    Draw draw(2);
    for (int round = 0; round < 50; ++round) {
        const Plain a = draw.integers({n, n}, -reach, reach);
        const Plain x = draw.integers({n, 2}, -1, 1);
        CAPTURE(n, reach, round);
        const auto matrix = tensor<TestType, 2>(a);
        const auto sides = tensor<TestType, 2>(oracle::matmul(a, x));
        CHECK(same(det(matrix), oracle::det(a)));
        CHECK(same(det(matrix / 2), oracle::det(a / single(2))));
        CHECK(same(adjugate(matrix), oracle::adjugate(a)));
        if (oracle::det(a).values[0] == 0) {
            CHECK_THROWS_AS(eval(solve(matrix, sides)), ValueError);
        } else {
            CHECK(same(solve(matrix, sides), x));
        }
    }
}

TEST_CASE("the integer adjoint of batch_matmul is exact where its terms pass 2^53") {
    const Index n = GENERATE(3, 4);
    Draw draw(3);
    for (int round = 0; round < 20; ++round) {
        const Matrix a{n, (draw.integers({n, n}) + single(1e9)).values};
        const auto product = batch_matmul(a.as<Index>(), eye<Index>(n), {.adjoint_x = true});
        CHECK(plain(product).values == exact_answers(a, a)[1]);
    }
}

TEMPLATE_TEST_CASE("a result depends on neither its neighbours nor where it is stored", "", float, double) {
    const Index n = GENERATE(1, 2, 3, 4);
    const Index columns = GENERATE(1, 4, 9, 300);
    CAPTURE(n, columns);
    constexpr Index count = 43;
    Draw draw(4);
    Array<TestType, 3> a(shape(count, n, n));
    for (Index k = 0; k < count; ++k) {
        const Family family = k % 2 == 0 ? Family::ordinary : Family::close_rows;
        slice(a, k) = draw_system<TestType>(draw, n, family, k % 3 == 0 ? Scaling::whole : Scaling::none)
                          .first.template as<TestType>();
    }
    a(5, 0, 0) = std::numeric_limits<TestType>::quiet_NaN();
    const auto b = tensor<TestType, 3>(draw.fractions({count, n, columns}));
    const auto determinants = eval(det(a));
    const auto adjugates = eval(adjugate(a));
    const auto inverses = eval(inverse(a));
    const auto solutions = eval(solve(a, b));
    for (Index k = 0; k < count; ++k) {
        const auto one = slice(a, k);
        CHECK(same(det(one), plain(slice(determinants, k))));
        CHECK(same(adjugate(one), plain(slice(adjugates, k))));
        CHECK(same(inverse(one), plain(slice(inverses, k))));
        CHECK(same(solve(one, slice(b, k)), plain(slice(solutions, k))));
        if (n == 4) {
            InlineTensor<TestType, 4, 4> held;
            std::ranges::copy(one, held.data());
            CHECK(same(inverse(held), plain(slice(inverses, k))));
        }
    }
    const auto first = slice(a, 2);
    const double tolerance = 1000 * std::numeric_limits<TestType>::epsilon();
    CHECK(near(matmul(first, slice(solutions, 2)), plain(slice(b, 2)), {0, tolerance}));
}

TEMPLATE_TEST_CASE("matrices that are eliminated side by side get the bits that each gets alone", "", float,
                   double) {
    const Index n = GENERATE(5, 6, 11, 12, 16), columns = GENERATE(1, 7, 16, 17);
    CAPTURE(n, columns);
    constexpr Index count = 21;
    Draw draw(5);
    auto a = tensor<TestType, 3>(draw.fractions({count, n, n}));
    const auto b = tensor<TestType, 3>(draw.fractions({count, n, columns}));
    a(1, n - 1, 0) = std::numeric_limits<TestType>::quiet_NaN();
    a(2, 1, 1) = std::numeric_limits<TestType>::infinity();
    slice(a, 3) *= std::numeric_limits<TestType>::min() * 1024;
    slice(a, 4) *= std::sqrt(std::numeric_limits<TestType>::max());
    // Candidates for the pivot tie.
    slice(a, 5, all, 0) = sign(slice(a, 5, all, 0));
    const auto determinants = eval(det(a));
    const auto inverses = eval(inverse(a));
    const auto solutions = eval(solve(a, b));
    for (Index k = 0; k < count; ++k) {
        CAPTURE(k);
        const auto one = slice(a, k);
        CHECK(same(det(one), plain(slice(determinants, k))));
        CHECK(same(inverse(one), plain(slice(inverses, k))));
        CHECK(same(solve(one, slice(b, k)), plain(slice(solutions, k))));
    }
    const double tolerance = 1e4 * std::numeric_limits<TestType>::epsilon();
    CHECK(near(matmul(cast<double>(slice(a, count - 1)), slice(solutions, count - 1)),
               plain(slice(b, count - 1)), {0, tolerance}));

    slice(a, 13, 2) = slice(a, 13, 0);
    slice(a, 18, 1) = 0;
    CHECK(eval(det(a))(18) == 0);
    CHECK_THROWS_WITH(eval(inverse(a)), ContainsSubstring("at batch index (13,)"));
}

TEST_CASE("scaling by powers of two costs no accuracy at any order, up to the ends of the range") {
    const Index n = GENERATE(2, 3, 4, 5, 6, 8);
    // The exponents of the even rows, of the odd rows, and of the right side beyond those.
    const auto [even, odd, side] = GENERATE(Catch::Generators::table<int, int, int>({{0, 0, 1000},
                                                                                     {0, 0, -1000},
                                                                                     {1018, 1018, 0},
                                                                                     {-1070, -1070, 0},
                                                                                     {900, -900, 0},
                                                                                     {-1060, 1000, 10}}));
    CAPTURE(n, even, odd, side);
    Draw draw(5);
    const Matrix a = filled(
        n, n, [&](Index i, Index j) { return i == j ? 15.0 : static_cast<double>(draw.between(-1, 1)); });
    const Matrix b = filled(n, 1, [&](Index i, Index) { return static_cast<double>(i + 5); });
    const auto scaled = [&, powers = std::array{even, odd}](const Matrix& m, int extra) {
        return filled(
                   n, m.columns(),
                   [&](Index i, Index j) { return std::ldexp(m(i, j), powers[i % 2 == 0 ? 0 : 1] + extra); })
            .as<double>();
    };
    const Answers expected = eliminated_answers(a, b);
    const double tolerance = 1e-13;
    const auto x = solve(scaled(a, 0), scaled(b, side)) * std::ldexp(1.0, -side);
    CHECK(relative_error(plain(x).values, expected[3]) < tolerance);
    if (n % 2 == 0 && even == -odd)
        CHECK(relative_error(plain(det(scaled(a, 0))).values, expected[0]) < tolerance);
}

TEST_CASE("an adjugate is found where the product of the pivots leaves the range") {
    const Index n = GENERATE(3, 4, 5, 6);
    Array<double, 2> a = eye(n);
    a(0, 0) = a(1, 1) = 0x1p600;
    a(2, 2) = 0x1p-700;
    Array<double, 2> expected = eye(n) * 0x1p500;
    expected(0, 0) = expected(1, 1) = 0x1p-100;
    expected(2, 2) = infinity;
    CHECK(same(adjugate(a), plain(expected)));
}

TEST_CASE("the noise of a large row is not taken for a pivot") {
    const Index n = GENERATE(3, 5);
    Array<double, 2> a = eye(n);
    // The second column of the first two rows cancels, but for rounding.
    slice(a, range(0, 3), range(0, 3)) =
        Array<double, 2>{{0.7e100, 0.1e100, 0}, {0.21e100, 0.03e100, 1e100}, {0, 1, 1}};
    CHECK(near(solve(a, sum<1>(a)), oracle::filled({n}, 1), {1e-14}));
}

TEST_CASE("a NaN reaches the determinant and the solution, but not the cofactors that leave it out") {
    const Index n = GENERATE(1, 2, 3, 4, 5);
    for (Index k = 0; k < n * n; ++k) {
        CAPTURE(n, k);
        Array<double, 2> a = eye(n);
        a(k / n, k % n) = not_a_number;
        CHECK(same(det(a), single(not_a_number)));
        CHECK(std::isnan(sum(solve(a, ones(shape(n)))).at()));
        if (n <= 4) CHECK(adjugate(a).at(k % n, k / n) == (k / n == k % n ? 1 : 0));
        a(0, 0) = 0;
        if (k != 0) CHECK(same(det(a), single(not_a_number)));
    }
}

TEST_CASE("an infinity on the diagonal gives an infinite determinant and a zero in the inverse") {
    const Index n = GENERATE(1, 2, 3, 4, 5);
    Array<double, 2> a = eye(n);
    Array<double, 2> expected = eye(n);
    a(0, 0) = infinity;
    expected(0, 0) = 0;
    CHECK(same(det(a), single(infinity)));
    CHECK(same(inverse(a), plain(expected)));
}
