// Shapes, the two 16-bit floating types, and the rules of promotion.
#include <sstream>

#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

template <class A, class B, class Result>
constexpr bool add_to =
    has_elements<decltype(std::declval<Array<A, 1>>() + std::declval<Array<B, 1>>()), Result> &&
    has_elements<decltype(std::declval<Array<B, 1>>() + std::declval<Array<A, 1>>()), Result>;

template <class T, class S, class Result>
constexpr bool scales_to = has_elements<decltype(std::declval<Array<T, 1>>() * S{}), Result>;

}  // namespace

TEST_CASE("a shape mixes static and run-time extents") {
    const auto mixed = shape(known<2>, 5U);
    STATIC_REQUIRE(std::same_as<decltype(mixed), const Shape<2, dyn>>);
    STATIC_REQUIRE(std::same_as<decltype(shape(2, 5)), Shape<dyn, dyn>>);
    STATIC_REQUIRE(std::same_as<Index, std::ptrdiff_t>);
    CHECK(mixed[0] == 2);
    CHECK(mixed[-1] == 5);
    CHECK(mixed.size() == 10);
    CHECK(shape().size() == 1);
    CHECK_THROWS_AS(mixed[2], ShapeError);
    CHECK_THROWS_AS(mixed[-3], ShapeError);
    CHECK_THROWS_AS((Shape<2, dyn>(shape(3, 5))), ShapeError);
}

TEST_CASE("any two shapes compare") {
    CHECK(shape(known<2>, 5) == shape(2, known<5>));
    CHECK(shape(2, 5) != shape(5, 2));
    CHECK(shape(2, 5) != shape(2, 5, 1));
    CHECK(shape() != shape(1));
}

TEST_CASE("a shape prints as a tuple") {
    std::ostringstream out;
    out << shape(known<2>, 5) << shape(3) << shape();
    CHECK(out.str() == "(2, 5)(3,)()");
}

TEST_CASE("a negative extent or an overflow is refused before any allocation") {
    constexpr Index huge = Index{1} << 40;
    CHECK_THROWS_AS(shape(2, -1), ShapeError);
    CHECK_THROWS_WITH(shape(2, -3), ContainsSubstring("(2, -3)"));
    CHECK_THROWS_AS(shape(huge, huge), ShapeError);
    CHECK_THROWS_AS(shape(huge, 0, huge), ShapeError);
    CHECK_THROWS_AS(shape(std::numeric_limits<std::size_t>::max(), 2), ShapeError);
    CHECK_THROWS_AS((Array<double, 1>(shape(Index{1} << 62))), ShapeError);
    CHECK_THROWS_AS(zeros<float>(shape(huge, 1)) + zeros<float>(shape(huge)), ShapeError);
    CHECK_THROWS_AS(matmul(zeros<float>(shape(huge, 1)), zeros<float>(shape(1, huge))), ShapeError);
}

TEST_CASE("every error is a weft::Error and a std::runtime_error") {
    STATIC_REQUIRE(std::derived_from<Error, std::runtime_error>);
    STATIC_REQUIRE(std::derived_from<ShapeError, Error>);
    STATIC_REQUIRE(std::derived_from<IndexError, Error>);
    STATIC_REQUIRE(std::derived_from<ValueError, Error>);
    STATIC_REQUIRE(std::derived_from<FormatError, Error>);
    STATIC_REQUIRE(std::derived_from<IoError, Error>);
}

TEST_CASE("the higher kind keeps its type, and within a kind the wider wins") {
    STATIC_REQUIRE(add_to<bool, bool, bool>);
    STATIC_REQUIRE(add_to<bool, std::int8_t, std::int8_t>);
    STATIC_REQUIRE(add_to<std::int32_t, float, float>);
    STATIC_REQUIRE(add_to<std::int64_t, float16, float16>);
    STATIC_REQUIRE(add_to<std::int8_t, std::uint8_t, std::int16_t>);
    STATIC_REQUIRE(add_to<std::int32_t, std::uint16_t, std::int32_t>);
    STATIC_REQUIRE(add_to<std::int8_t, std::uint32_t, std::int64_t>);
    STATIC_REQUIRE(add_to<std::int64_t, std::uint64_t, double>);
    STATIC_REQUIRE(add_to<float16, bfloat16, float>);
    STATIC_REQUIRE(add_to<float, double, double>);
    STATIC_REQUIRE(add_to<double, std::complex<float>, std::complex<float>>);
    STATIC_REQUIRE(add_to<std::complex<float>, std::complex<double>, std::complex<double>>);
}

TEST_CASE("a scalar of no higher kind adapts to the array") {
    STATIC_REQUIRE(scales_to<float, double, float>);
    STATIC_REQUIRE(scales_to<float16, double, float16>);
    STATIC_REQUIRE(scales_to<std::uint8_t, long, std::uint8_t>);
    STATIC_REQUIRE(scales_to<bool, int, int>);
    STATIC_REQUIRE(scales_to<int, double, double>);
    STATIC_REQUIRE(scales_to<std::complex<float>, double, std::complex<float>>);
}

TEST_CASE("float16 rounds to the nearest value, and ties to even") {
    CHECK(float{float16(65519)} == 65504);
    CHECK(double{float16(65520)} == infinity);
    CHECK(float{float16(2049)} == 2048);
    CHECK(float{float16(2051)} == 2052);
    CHECK(float{float16(0x1p-25)} == 0);
    CHECK(float{float16(0x1.8p-25)} == 0x1p-24F);
    CHECK(float{bfloat16(257)} == 256);
    CHECK(float{bfloat16(259)} == 260);
}

TEST_CASE("a double is rounded to 16 bits once, not by way of float") {
    const Array<double, 1> just_over_a_tie{2049 + 0x1p-30, 257 + 0x1p-30};
    CHECK(same(cast<float16>(just_over_a_tie), list({2050, 257})));
    CHECK(same(cast<bfloat16>(just_over_a_tie), list({2048, 258})));
}

TEMPLATE_TEST_CASE("vector and scalar conversions agree on every 16-bit value", "", float16, bfloat16) {
    Array<TestType, 1> every(shape(1 << 16));
    for (int bits = 0; bits < every.size(); ++bits)
        every(bits) = TestType::from_bits(static_cast<std::uint16_t>(bits));
    const Array<float, 1> widened = every;
    CHECK(same(widened, plain(every)));
    CHECK(same(cast<TestType>(widened), plain(every)));

    const Array<float, 1> ties = narrow(widened, 0, 65535) / 2 + narrow(widened, 1, 65535) / 2;
    CHECK(same(cast<TestType>(ties),
               oracle::map(plain(ties), [](double tie) { return double{TestType(tie)}; })));
}

TEST_CASE("16-bit floats are rounded only when stored or cast") {
    const Array<float16, 1> x{2048, 2048};
    CHECK(same((x + 1) - x, list({1, 1})));
    CHECK(same(cache(x + 1) - x, list({1, 1})));
    CHECK(same(flatten(x + 1) - x, list({1, 1})));
    CHECK(same(cast<float16>(x + 1) - x, list({0, 0})));
    CHECK(same(eval(x + 1) - x, list({0, 0})));
    CHECK(same(x * x / x, list({2048, 2048})));
    CHECK(same(sum(Array<float16, 1>(ones<float16>(shape(5000)))), single(5000)));
}
