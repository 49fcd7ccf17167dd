// Computes and keeps tables of the roots of unity.
#include "fft/roots.hpp"

#include <mutex>
#include <numbers>

#include "fft/recent.hpp"

namespace weft::detail {

template <class Real>
std::shared_ptr<const Roots<Real>> Roots<Real>::of(Index length) {
    static auto& mutex = *new std::mutex;
    const std::scoped_lock lock(mutex);
    return recent_or_new<Roots>([&](const Roots& kept) { return kept.length() == length; }, length);
}

template <class Real>
Roots<Real>::Roots(Index length) {
    roots_.reserve(static_cast<std::size_t>(length));
    for (Index k = 0; k < length; ++k) {
        // Whole quarter turns are taken off as integers, which keeps the roots on the axes exact.
        const Index turns = (8 * k / length + 1) / 2;
        const long double angle = std::numbers::pi_v<long double> / 2 *
                                  static_cast<long double>(4 * k - turns * length) /
                                  static_cast<long double>(length);
        const auto cosine = static_cast<Real>(std::cos(angle)), sine = static_cast<Real>(std::sin(angle));
        const Real turned[] = {cosine, -sine, -cosine, sine};
        roots_.emplace_back(turned[turns % 4], turned[(turns + 1) % 4]);
    }
}

template class Roots<float>;
template class Roots<double>;

}  // namespace weft::detail
