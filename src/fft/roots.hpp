// The roots of unity that the library's own transform takes.
#pragma once

#include <complex>
#include <memory>
#include <vector>
#include <weft/core/index.hpp>

namespace weft::detail {

/// `exp(-2 pi i k / length)` for each `k`.
template <class Real>
class Roots {
public:
    /// Those that are kept, or else new ones.
    static std::shared_ptr<const Roots> of(Index length);

    explicit Roots(Index length);

    Index length() const { return std::ssize(roots_); }
    const std::complex<Real>* data() const { return roots_.data(); }

private:
    std::vector<std::complex<Real>> roots_;
};

}  // namespace weft::detail
