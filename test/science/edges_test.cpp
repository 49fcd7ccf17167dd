// The scientific functions on empty, special and bad input, and their gradients.
#include "grad/differences.hpp"

using namespace weft;
using namespace support;

TEST_CASE("a bad index leaves the destination of put and its kin as it was") {
    Array<int, 2> a{{1, 2}, {3, 4}};
    const Array<Index, 1> good{0, 1}, bad{0, 2};
    CHECK_THROWS_WITH(put(a, bad, 9), ContainsSubstring("put: index 2"));
    CHECK_THROWS_WITH((put<0, 1>(a, good, bad, 9)), ContainsSubstring("index 2 is out of range for axis 1"));
    CHECK_THROWS_AS((put<0, 1>(transpose(a), bad, good, 9)), IndexError);
    CHECK_THROWS_AS(put_along_axis<1>(a, expand_dims<1>(bad), 9), IndexError);
    CHECK_THROWS_AS(scatter_max(a, bad, 9), IndexError);
    CHECK_THROWS_AS(put(a, good, ones<int>(shape(3))), ShapeError);
    CHECK_THROWS_AS(masked(a, ones<bool>(shape(3))) = 9, ShapeError);
    CHECK_THROWS_AS(eval(take<0, 1>(a, good, -bad - 1)), IndexError);
    CHECK(same(a, table({{1, 2}, {3, 4}})));
}

TEST_CASE("writes see the old values, and of repeated indices the last wins") {
    Array<int, 1> a{1, 2, 3};
    put(a, Array<Index, 1>{2, 1, 0}, a);
    CHECK(same(a, list({3, 2, 1})));
    masked(a, flip(a) > 1) *= flip(a);
    CHECK(same(a, list({3, 4, 3})));
    a |= 8;
    a ^= 1;
    a &= 13;
    a %= 5;
    CHECK(same(a, list({3, 3, 3})));

    constexpr Index count = 300'000;
    Array<Index, 1> last(shape(1000));
    put(last, arange(count) % 1000, arange(count));
    CHECK(same(last, counting({1000}, count - 1000)));
}

TEST_CASE("the parts of stored complex numbers are views") {
    Array<std::complex<float>, 1> z{{1, 2}, {3, 4}};
    imag(z) = flip(real(z));
    real(flip(z)) += Array<float, 1>{10, 20};
    CHECK(same(stack(real(z), imag(z)), table({{21, 13}, {3, 1}})));
    STATIC_REQUIRE_FALSE(std::is_assignable_v<decltype(real(std::as_const(z))), float>);
}

TEST_CASE("empty arrays give empty or neutral results") {
    const Array<double, 1> nothing;
    const Array<double, 2> no_rows(shape(0, 3));
    CHECK(unique(nothing).size() == 0);
    CHECK(std::get<3>(unique_all(nothing)).size() == 0);
    CHECK(same(isin(ones(shape(2)) - 1, nothing), list({0, 0})));
    CHECK(same(median<0>(no_rows), list({not_a_number, not_a_number, not_a_number})));
    CHECK(eval(quantile<1>(no_rows, 0.5)).size() == 0);
    CHECK(same(std::get<0>(histogram(nothing, 2)), list({0, 0})));
    CHECK(eval(tile(no_rows, {2, 2})).shape() == shape(0, 6));
    CHECK(eval(repeat<1>(ones(shape(2, 2)), 0)).shape() == shape(2, 0));
    CHECK(same(polyval(nothing, ones(shape(2))), list({0, 0})));
    CHECK(same(trapezoid(nothing), single(0)));
    CHECK(same(segment_max(nothing, Array<Index, 1>(), 1), list({-infinity})));
    CHECK(unstack(no_rows).empty());
    CHECK(empty<float>(shape(2, 3)).shape() == shape(2, 3));
    CHECK(same(interp(Array<double, 1>{-infinity, 5, not_a_number}, ones(shape(1)), 7 * ones(shape(1))),
               list({7, 7, not_a_number})));
    CHECK(same(median(Array<double, 1>{1, infinity, infinity, infinity}), single(infinity)));
}

TEST_CASE("bad arguments name their cause") {
    const Array<double, 1> v{1, 2, 3, 4};
    CHECK_THROWS_WITH(quantile(v, 50), ContainsSubstring("q is 50"));
    CHECK_THROWS_WITH(histogram(v, 0), ContainsSubstring("bins is 0"));
    CHECK_THROWS_WITH(histogram(v / 0, 3), ContainsSubstring("not finite"));
    CHECK_THROWS_WITH(histogram(v, flip(v)), ContainsSubstring("rising"));
    CHECK_THROWS_WITH(tile(v, {-1}), ContainsSubstring("is -1"));
    CHECK_THROWS_AS(tile(v, {Index{1} << 62}), ShapeError);
    CHECK_THROWS_AS(repeat(v, Array<int, 1>{1, 1, -1, 1}), ShapeError);
    CHECK_THROWS_WITH(cross(v, v), ContainsSubstring("extent 3"));
    CHECK_THROWS_AS(vecdot(v, narrow(v, 0, 1)), ShapeError);
    CHECK_THROWS_AS(tensordot<1>(v, narrow(v, 0, 3)), ShapeError);
    CHECK_THROWS_AS(interp(v, v, narrow(v, 0, 3)), ShapeError);
    CHECK_THROWS_AS(convolve(v, narrow(v, 0, 0)), ShapeError);
    CHECK_THROWS_AS(gradient(narrow(v, 0, 1)), ShapeError);
    CHECK_THROWS_AS(segment_sum(v, arange(3), 3), ShapeError);
    CHECK_THROWS_AS(eval(segment_sum(v, arange(4), 3)), IndexError);
    CHECK_THROWS_WITH(rearrange<"(a b) -> b a">(v, extent<"a">(3)),
                      ContainsSubstring("axis 0 of shape (4,)"));
    CHECK_THROWS_AS(random_integers(shape(1), 3, 3, 1), ValueError);
    CHECK_THROWS_AS(random_integers<std::int8_t>(shape(1), 0, 300, 1), ValueError);
}

TEST_CASE("flat segments, knots and infinities of interp") {
    const Array<double, 1> xp{1, 2, 3}, flat{0, 0, 0}, x{1.5}, knot{2};
    CHECK(same(std::get<0>(grad(sum(interp(x, xp, flat)), flat)), list({0.5, 0.5, 0})));
    CHECK(same(std::get<0>(grad(sum(interp(knot, xp, 2 * xp)), knot)), list({2})));
    const Array<double, 1> at{-infinity, 1, 1.2, 2, 2.5, infinity, not_a_number};
    CHECK(same(interp(at, xp, Array<double, 1>{infinity, 1, -infinity}),
               list({infinity, infinity, infinity, 1, -infinity, -infinity, not_a_number})));
    CHECK(same(interp(x, xp, Array<double, 1>{infinity, infinity, 1}), list({infinity})));
    CHECK(same(interp(x, xp, Array<double, 1>{infinity, -infinity, 1}), list({not_a_number})));
}

TEST_CASE("scalars, shifts in place, and the ends of the range") {
    Array<int, 1> a{1, 3, 8};
    CHECK(same(isin(a, 3), list({0, 1, 0})));
    CHECK(same(isin(8.0, a), single(1)));
    a <<= 2;
    masked(a, a > 4) >>= 1;
    CHECK(same(a, list({4, 6, 16})));
    CHECK(same(median(Array<double, 1>{5e-324, 5e-324}), single(5e-324)));
    CHECK(same(median(Array<double, 1>{1.5e308, 1.5e308}), single(1.5e308)));
    CHECK_THROWS_WITH(histogram(Array<double, 1>{1e17, 1e17}, 4), ContainsSubstring("too narrow for 4 bins"));
    const Array<double, 1> x{1, 2};
    CHECK(same(std::get<0>(grad(sum(polyval(Array<double, 1>{7}, x)), x)), list({0, 0})));
}

TEST_CASE("static extents are kept") {
    Tensor<float, 2, 6> x;
    STATIC_REQUIRE(has_shape<decltype(rearrange<"a (b c) -> (c a) b">(x, extent<"c">(known<2>))), 4, 3>);
    STATIC_REQUIRE(has_shape<decltype(kron(x, x)), 4, 36>);
    STATIC_REQUIRE(has_shape<decltype(median<0>(x)), 6>);
    STATIC_REQUIRE(has_shape<decltype(cov(x)), 2, 2>);
    STATIC_REQUIRE(has_shape<decltype(gradient<1>(x)), 2, 6>);
    const auto [first, second] = unstack(x);
    second = 1;
    rearrange<"a b -> b a">(x) += 1;
    CHECK(same(first + second, oracle::filled({6}, 3)));
}

TEST_CASE("random integers are uniform over any range, and a permutation has each number once") {
    const auto counts = eval(bincount(random_integers(shape(70'000), -3, 4, 5) + 3, 7));
    CHECK(near(counts, oracle::filled({7}, 10'000), {.absolute = 400}));
    constexpr Index most = std::numeric_limits<Index>::max();
    CHECK(item(stddev(random_integers(shape(10'000), -most, most, 5))) / static_cast<double>(most) ==
          Approx(1 / std::sqrt(3.0)).epsilon(0.02));
    CHECK(same(sort(random_permutation(1000, 2)), counting({1000})));
    CHECK(item(sum(random_permutation(1000, 2) == arange(1000))) < 8);
}

TEST_CASE("the compositions and the further functions have gradients") {
    Draw draw(4);
    auto x = drawn<2>(draw, {5, 3}, 0.2, 2), y = drawn<2>(draw, {5, 3});
    auto v = drawn<1>(draw, {3});
    const Array<Index, 1> ids{2, 0, 2, 2, 0};
    CHECK(differentiates(cbrt(x) + exp2(y) + erfc(y) + lgamma(x) + logaddexp(x, y) + copysign(x, y), x, y));
    CHECK(differentiates(std::get<0>(lazy_grad(sum(lgamma(x)), x)), x));
    CHECK(differentiates(segment_sum(x, ids, 3) + maximum(segment_max(y, ids, 3), -9), x, y));
    CHECK(differentiates(take<0, 1>(x, ids, flip(ids)), x));
    CHECK(differentiates(median<0>(x) + quantile<0>(y, 0.3) + nanmean<0>(x) + nanmax<0>(y), x, y));
    CHECK(differentiates(sort<0>(y), y));
    CHECK(differentiates(cross(x, y) + gradient<0>(x) + polyval(v, y) + convolve<0>(x, v, Mode::same), x, y,
                         v));
    CHECK(differentiates(kron(x, v) + tile(y, {3}) + repeat<1>(y, 3), x, y, v));
    CHECK(differentiates(cov(x) + corrcoef(y) + diag(trapezoid(x)), x, y));
    CHECK(differentiates(interp(y, arange(3) - 0.9, v), y, v));
}

TEST_CASE("counts and codes near the ends of their types do not wrap") {
    constexpr Index most = std::numeric_limits<Index>::max();
    CHECK_THROWS_AS(repeat(Array<int, 1>{1, 2, 3}, Array<Index, 1>{most, most, 3}), ShapeError);
    CHECK(item(dequantize(Array<std::uint64_t, 1>{std::uint64_t{1} << 63}, 1.0, 0)) == 0x1p63);
}

TEST_CASE("a histogram of a 16-bit expression counts its extremes") {
    const Array<float16, 1> x{1, 2, 3};
    CHECK(item(sum(std::get<0>(histogram(x * 1.2F, 2)))) == 3);
}
