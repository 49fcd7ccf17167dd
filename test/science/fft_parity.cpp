// The Fourier transforms beside NumPy.
#include <weft/fft.hpp>

#include "science/parity.hpp"

using namespace weft;
using parity::Session;

namespace {

template <class T>
void cases(Session& session) {
    const auto a = session.input<T, 2>("a");
    const auto p = session.input<T, 3>("p");
    session.expect("np.fft.fft(p)", fft(p));
    session.expect("np.fft.ifft(p, axis=1)", ifft<1>(p));
    session.expect("np.fft.fftn(p)", fft<0, 1, 2>(p));
    session.expect("np.fft.rfft(p.real)", rfft(real(p)));
    session.expect("np.fft.rfftn(p.real, axes=(2, 1))", rfft<2, 1>(real(p)));
    session.expect("np.fft.irfft(a)", irfft(a));
    session.expect("np.fft.irfft(p, 9, 1)", irfft<1>(p, 9));
    session.expect("np.fft.irfft2(a, (len(a), 301))", irfft<0, 1>(a, 301));
    session.expect("np.fft.fftshift(p)", fftshift(p));
    session.expect("np.fft.ifftshift(p, 1)", ifftshift<1>(p));
    session.expect("np.fft.fftfreq(len(a), 0.3)", fftfreq(a.shape()[0], 0.3));
    session.expect("np.fft.rfftfreq(len(a))", rfftfreq(a.shape()[0]));
}

}  // namespace

int main(int argc, char** argv) {
    return parity::run<float, double, std::complex<float>, std::complex<double>, Index>(
        argc, argv, []<class T>(Session& session, T) { cases<T>(session); });
}
