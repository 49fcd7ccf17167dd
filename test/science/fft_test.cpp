// The Fourier transforms on empty and odd input, and from several threads.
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
