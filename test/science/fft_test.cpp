// The Fourier transforms on empty and odd input, and from several threads.
#include <random>
#include <thread>
#include <weft/fft.hpp>

#include "grad/differences.hpp"

using namespace weft;
using namespace support;

TEST_CASE("the manual's transform") {
    const Array<double, 1> wave = sin(linspace(0, 2 * std::numbers::pi, 33));
    const auto samples = slice(wave, range(0, -1));
    const auto turns = std::complex<double>(0, 1) * rfftfreq(32, 1.0 / 32);
    const auto slope = eval(irfft(turns * rfft(samples), 32));  // the cosine
    CHECK(near(slope,
               oracle::map(counting({32}), [](double k) { return std::cos(k * std::numbers::pi / 16); }),
               {.absolute = 1e-13}));
}

TEST_CASE("empty batches and single points work, and no points are refused") {
    CHECK(eval(fft(ones(shape(0, 4)))).shape() == shape(0, 4));
    CHECK(same(real(fft<0, 1>(3 * ones(shape(1, 1)))), table({{3}})));
    CHECK(same(irfft(ones(shape(1)), 1), list({1})));
    CHECK_THROWS_WITH(rfft(ones(shape(4, 0))), ContainsSubstring("0 points"));
    CHECK_THROWS_AS(irfft(ones(shape(1))), ShapeError);
    CHECK_THROWS_AS(irfft(ones(shape(3)), -1), ShapeError);
    STATIC_REQUIRE(has_shape<decltype(rfft<0>(Tensor<float, 8, 3>())), 5, 3>);
}

TEST_CASE("a transform may overwrite its operand, and its bits do not depend on alignment or threads") {
    Draw draw(1);
    const Plain values = draw.fractions({300, 101});
    auto x = tensor<float, 2>(values);
    CHECK(always(irfft<0, 1>(rfft<0, 1>(x), 101), values, {.absolute = 1e-5}));
    const auto shifted = slice(x, all, range(1, none));
    CHECK(array_equal(rfft(shifted), rfft(eval(shifted))));
    Array<std::complex<float>, 2> z = x;
    z = fft(z);
    CHECK(array_equal(z, fft(x)));
}

TEMPLATE_TEST_CASE("a long line, which takes two passes, is as accurate as a short one", "", float, double) {
    // Even halves, odd ones, one of the least that is split off, and a prime, which is not split.
    const Index length = GENERATE(1 << 18, 525 * 511, 16 * 16411, 262147);
    Plain values = Draw(2).fractions({length, 2, 2});
    // In the order drawn, their last bits follow a pattern, which piles rounding errors up in a few terms.
    std::shuffle(values.values.begin(), values.values.end(), std::mt19937(static_cast<unsigned>(length)));
    const auto parts = tensor<TestType, 3>(values);
    const auto z = eval(slice(parts, all, all, 0) + std::complex<TestType>(0, 1) * slice(parts, all, all, 1));
    const auto spectra = eval(fft<0>(z));
    constexpr double epsilon = std::numeric_limits<TestType>::epsilon();
    for (const Index k : {Index{1}, Index{777}, length / 2 + 5, length - 1}) {
        std::complex<long double> sum;
        for (Index j = 0; j < length; ++j) {
            const auto turns = static_cast<long double>(j * k % length) / static_cast<long double>(length);
            sum += std::complex<long double>(z(j, 1)) *
                   std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
        }
        CAPTURE(length, k);
        CHECK(std::abs(sum - std::complex<long double>(spectra(k, 1))) < 8 * epsilon * std::sqrt(length));
    }
    CHECK(item(max(abs(ifft<0>(spectra) - z))) < 24 * epsilon);
    const ThreadLimit one(1);
    CHECK(array_equal(fft(eval(slice(z, all, 1))), slice(spectra, all, 1)));
}

TEMPLATE_TEST_CASE("many short lines are each transformed as the definition says, however they lie", "",
                   float, double) {
    using Complex = std::complex<TestType>;
    // Each radix alone and after another, the largest, and lengths on both sides of the limits.
    const Index length = GENERATE(2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 30, 49, 64, 96, 127, 131, 250, 286, 1024,
                                  4096, 4100, 4374, 3645, 8192);
    Draw draw(static_cast<int>(length));
    const Index lines = draw.one_of({8, 16, 19, 37}), last = lines - 1;
    CAPTURE(length, lines);
    const auto x = tensor<TestType, 2>(draw.fractions({lines, length}));
    const Array<Complex, 2> z = x + Complex(0, 1) * tensor<TestType, 2>(draw.fractions({lines, length}));
    const auto spectra = eval(fft(z)), halves = eval(rfft(x));
    constexpr double epsilon = std::numeric_limits<TestType>::epsilon();
    for (const Index k :
         {Index{0}, Index{1}, length / 4, draw.between(0, length / 2), length / 2, length - 1}) {
        std::complex<long double> of_z, of_x;
        for (Index j = 0; j < length; ++j) {
            const auto turns = static_cast<long double>(j * k % length) / static_cast<long double>(length);
            const auto root = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
            of_z += std::complex<long double>(z(last, j)) * root;
            of_x += static_cast<long double>(x(last, j)) * root;
        }
        const double bound = 8 * epsilon * std::sqrt(length);
        CHECK(std::abs(of_z - std::complex<long double>(spectra(last, k))) < bound);
        if (2 * k <= length) CHECK(std::abs(of_x - std::complex<long double>(halves(last, k))) < bound);
    }
    CHECK(item(max(abs(ifft(spectra) - z))) < 24 * epsilon);
    CHECK(item(max(abs(irfft(halves, length) - x))) < 24 * epsilon);
    CHECK(array_equal(transpose(eval(fft<0>(eval(transpose(z))))), spectra));
    CHECK(array_equal(transpose(eval(rfft<0>(eval(transpose(x))))), halves));
    CHECK(array_equal(transpose(eval(irfft<0>(eval(transpose(halves)), length))), irfft(halves, length)));
    Array<Complex, 3> spaced(shape(lines, length, 2));
    slice(spaced, all, all, 1) = fft(flip<1>(eval(flip<1>(z))));
    CHECK(array_equal(slice(spaced, all, all, 1), spectra));
    CHECK_FALSE(item(any_of(slice(spaced, all, all, 0))));
}

TEST_CASE("among many lines, a NaN stays in its own, and the end terms of a real one count as real") {
    Array<std::complex<float>, 2> terms = ones<float>(shape(20, 5));
    const auto expected = eval(irfft(terms));
    slice(terms, all, range(none, none, 4)) = std::complex<float>(1, 7);
    terms(3, 2) = std::nanf("");
    const auto lines = eval(irfft(terms));
    CHECK(array_equal(any_of<1>(lines != expected), arange(20) == 3));
}

TEST_CASE("several threads may plan at once") {
    std::atomic<int> wrong = 0;
    {
        std::vector<std::jthread> threads;
        for (Index first = 1; first <= 4; ++first) {
            threads.emplace_back([&wrong, first] {
                for (Index n = first; n < 200; n += 3)
                    wrong += allclose(irfft(rfft(arange(n)), n), arange(n), 0, 1e-9) ? 0 : 1;
            });
        }
    }
    CHECK(wrong == 0);
}
