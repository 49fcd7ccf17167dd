// The factors between the two passes of a long transform.
#pragma once

#include <complex>
#include <vector>
#include <weft/core/index.hpp>

namespace weft::detail {

/// Multiplies lines by powers of a root of unity.
template <class Real>
class Twiddles {
public:
    /// The root is `exp(sign * 2 pi i / order)`, and the lines have `length` elements.
    Twiddles(Index order, int sign, Index length);

    /// Multiplies element `k` by the power `k * number`, which is less than the order.
    void apply(std::complex<Real>* line, Index number);

private:
    /// Writes the powers of `exponents_`.
    void compute_powers();

    Index order_;
    int sign_;
    Index length_;
    Index run_;  // a power is the product of one for the place in a run, and one for the run
    // Those for the places, and then those for the runs.
    std::vector<Index> exponents_, quarter_turns_;
    std::vector<double> angles_, cosines_, sines_;
    std::vector<std::complex<Real>> powers_;
};

}  // namespace weft::detail
