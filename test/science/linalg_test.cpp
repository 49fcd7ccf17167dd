// The factorisations on empty and bad input, from several threads, and their gradients.
#include <thread>
#include <weft/linalg.hpp>

#include "grad/differences.hpp"

using namespace weft;
using namespace support;

TEST_CASE("the manual's factorisation") {
    const Array<double, 2> a{{3, 0}, {0, -4}, {0, 0}};
    const auto [u, s, vh] = svd(a);              // nothing runs yet
    const auto [values, axes] = eval(s, vh);     // one call of LAPACK: values is [4 3]
    const auto again = eval(matmul(u * s, vh));  // and one for this
    CHECK(same(values, list({4, 3})));
    CHECK(same(abs(axes), table({{0, 1}, {1, 0}})));
    CHECK(same(again, plain(a)));
}

TEST_CASE("a matrix that cannot be factorised is named by its batch index") {
    Array<double, 4> batch = broadcast(eye(3), shape(2, 900, 3, 3));
    batch(1, 700, 2, 2) = 0;
    const auto place = ContainsSubstring("batch index (1, 700)");
    CHECK_THROWS_WITH(eval(cholesky(batch)), place && ContainsSubstring("not positive definite"));
    CHECK_THROWS_WITH(eval(solve(batch, ones(shape(3)), Triangle::upper)),
                      place && ContainsSubstring("singular"));
    batch(1, 700, 2, 0) = GENERATE(not_a_number, infinity);
    CHECK_THROWS_WITH(eval(svdvals(batch)), place && ContainsSubstring("not finite"));
    CHECK_THROWS_WITH(eval(eigvals(batch)), place);
    CHECK_THROWS_WITH(eval(eigvalsh(batch)), place);
    CHECK_THROWS_AS(eval(lstsq(batch, ones(shape(3)))), ValueError);
    CHECK_THROWS_AS(eval(pinv(batch)), ValueError);
}

TEST_CASE("shapes that do not fit, or that LAPACK cannot count, are refused") {
    CHECK_THROWS_WITH(eigh(ones(shape(2, 3))), ContainsSubstring("not square"));
    CHECK_THROWS_AS(lstsq(ones(shape(2, 3)), ones(shape(3))), ShapeError);
    CHECK_THROWS_AS(solve(ones(shape(2, 3, 3)), ones(shape(4, 3, 1)), Triangle::lower), ShapeError);
    CHECK_THROWS_WITH(qr(ones(shape(Index{1} << 31, 1))), ContainsSubstring("32-bit"));
    CHECK_THROWS_WITH(svd(ones(shape(30'000, 30'000))), ContainsSubstring("32-bit"));
    CHECK_THROWS_AS(matrix_power(eye<int>(2), -1), ValueError);
}

TEST_CASE("empty batches and extents of 0 and 1 work") {
    CHECK(eval(cholesky(ones(shape(0, 3, 3)))).shape() == shape(0, 3, 3));
    CHECK(eval(std::get<0>(qr(ones(shape(2, 3, 0))))).shape() == shape(2, 3, 0));
    CHECK(same(std::get<0>(lu(ones(shape(2, 0)))), table({{1, 0}, {0, 1}})));
    CHECK(same(std::get<0>(slogdet(ones(shape(0, 0)))), single(1)));
    CHECK(same(lstsq(ones(shape(0, 2)), ones(shape(0))), list({0, 0})));
    CHECK(eval(pinv(ones(shape(0, 2)))).shape() == shape(2, 0));
    CHECK(same(matrix_rank(ones(shape(3, 0))), single(0)));
    CHECK(same(cholesky(Array<int, 2>{{9}}), table({{3}})));
    CHECK(same(std::get<1>(slogdet(zeros(shape(2, 2)))), single(-infinity)));
    STATIC_REQUIRE(has_shape<decltype(std::get<2>(svd(Tensor<float, 5, 4, 2>()))), 5, 2, 2>);
}

TEST_CASE("small matrices have the same bits on any threads, and several threads may factorise at once") {
    Draw draw(2);
    const auto a = drawn<3>(draw, {500, 6, 5});
    const auto [u, s, vh] = svd(a);
    const Expr<double, 3> product = matmul(u * expand_dims<1>(s), vh);
    CHECK(always(product, plain(a), {.absolute = 1e-13}));
    std::vector<Array<double, 3>> results(4);
    {
        std::vector<std::jthread> threads;
        for (auto& result : results) threads.emplace_back([&product, out = &result] { *out = product; });
    }
    for (const auto& result : results) CHECK(array_equal(result, product));
}

TEST_CASE("an infinite pivot has a sign, and a power of 0 has a gradient") {
    CHECK(same(std::get<0>(slogdet(Array<double, 2>{{infinity, 0}, {0, -1}})), single(-1)));
    const Array<double, 2> m{{1, 2}, {3, 4}};
    CHECK(same(std::get<0>(grad(sum(matrix_power(m, 0)), m)), table({{0, 0}, {0, 0}})));
}

TEST_CASE("the factorisations that have gradients") {
    Draw draw(3);
    auto x = drawn<3>(draw, {2, 4, 4});
    auto b = drawn<2>(draw, {4, 3});
    const auto positive = matmul(x, matrix_transpose(x)) + eye(4);
    CHECK(differentiates(cholesky(positive), x));
    CHECK(differentiates(eigvalsh(positive), x));
    CHECK(differentiates(svdvals(matmul(x, b)), x, b));
    CHECK(differentiates(std::get<1>(slogdet(x)), x));
    CHECK(differentiates(solve(x + 3 * eye(4), b, Triangle::lower), x, b));
    CHECK(differentiates(solve(x + 3 * eye(4), slice(b, all, 0), Triangle::upper), x, b));
    CHECK(differentiates(std::get<0>(lazy_grad(sum(cholesky(positive)), x)), x));
    CHECK_THROWS_WITH(grad(sum(std::get<0>(qr(x))), x), ContainsSubstring("qr"));
}
