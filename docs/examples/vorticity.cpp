// Twenty steps of the 2-D vorticity equation on a periodic square, by the pseudo-spectral method.
#include <weft/fft.hpp>

#include "example.hpp"

using namespace weft;
using namespace std::complex_literals;

Array<double, 2> vorticity(const Array<double, 2>& start) {
    constexpr double viscosity = 1e-3, time_step = 1e-2;
    const Index n = start.shape()[0];
    const double spacing = 1 / static_cast<double>(n);
    const Array<double, 1> along = rfftfreq(n, spacing), down = fftfreq(n, spacing);
    const auto [kx, ky] = meshgrid(along, down);
    const Array<double, 2> k2 = kx * kx + ky * ky;
    const Array<double, 2> to_stream = where(k2 == 0, 0, 1 / k2);
    // The top third of the frequencies is dropped, so that products do not alias.
    const Array<double, 2> decay = exp(-viscosity * time_step * k2) * (3 * maximum(abs(kx), abs(ky)) < n);

    Array<std::complex<double>, 2> w = rfft<0, 1>(start);
    const auto slope = [&](const auto& k, const auto& field) { return irfft<0, 1>(1i * k * field, n); };
    const auto advection = slope(ky, w * to_stream) * slope(kx, w) - slope(kx, w * to_stream) * slope(ky, w);
    for (int step = 0; step < 20; ++step) w = decay * (w - time_step * rfft<0, 1>(advection));
    return irfft<0, 1>(w, n);
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([start = example.input<2, double>("start")] { return vorticity(start); });
}
