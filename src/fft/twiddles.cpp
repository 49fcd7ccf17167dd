// The factors between the two passes of a long transform.
#include "fft/twiddles.hpp"

#include <algorithm>
#include <numbers>
#include <weft/engine/formula.hpp>
#include <weft/functions/functions.hpp>

namespace weft::detail {
namespace {

/// Shorter runs would spend their time on calling the loop that multiplies, and longer ones on sines.
constexpr Index usual_run = 64;

Rows row_at(const void* data, bool constant = false) {
    return {static_cast<const std::byte*>(data), 0, constant};
}

}  // namespace

template <class Real>
Twiddles<Real>::Twiddles(Index order, int sign, Index length)
    : order_(order),
      sign_(sign),
      length_(length),
      run_(std::min(usual_run, length)),
      exponents_(static_cast<std::size_t>(run_ + (length + run_ - 1) / run_)),
      quarter_turns_(exponents_.size()),
      angles_(exponents_.size()),
      cosines_(exponents_.size()),
      sines_(exponents_.size()),
      powers_(exponents_.size()) {}

template <class Real>
void Twiddles<Real>::compute_powers() {
    // Whole quarter turns are taken off as integers, so that the angles lose no digits.
    const double quarters_per_power = 4 / static_cast<double>(order_);
    for (std::size_t k = 0; k < exponents_.size(); ++k) {
        const auto eighths = static_cast<Index>(static_cast<double>(2 * exponents_[k]) * quarters_per_power);
        quarter_turns_[k] = (eighths + 1) / 2;
        const Index rest = 4 * exponents_[k] - quarter_turns_[k] * order_;
        angles_[k] = static_cast<double>(rest) / static_cast<double>(order_) * (std::numbers::pi / 2);
    }
    const Rows angles = row_at(angles_.data());
    run_function(opcode_of<fn::Cos>, ElementType::float64, cosines_.data(), &angles, std::ssize(angles_));
    run_function(opcode_of<fn::Sin>, ElementType::float64, sines_.data(), &angles, std::ssize(angles_));
    for (std::size_t k = 0; k < powers_.size(); ++k) {
        const double turned[] = {cosines_[k], -sines_[k], -cosines_[k], sines_[k]};
        const Index turns = quarter_turns_[k];
        powers_[k] = {static_cast<Real>(turned[turns % 4]),
                      static_cast<Real>(sign_ * turned[(turns + 3) % 4])};
    }
}

template <class Real>
void Twiddles<Real>::apply(std::complex<Real>* line, Index number) {
    for (Index k = 0; Index & exponent : exponents_) {
        exponent = number * (k < run_ ? k : (k - run_) * run_);
        ++k;
    }
    compute_powers();
    const std::complex<Real>* of_run = powers_.data() + run_;
    for (Index first = 0; first < length_; first += run_, ++of_run) {
        for (const Rows& powers : {row_at(powers_.data()), row_at(of_run, true)}) {
            const Rows factors[] = {row_at(line + first), powers};
            run_function(opcode_of<fn::Multiply>, element_type_of<std::complex<Real>>(), line + first,
                         factors, std::min(run_, length_ - first));
        }
    }
}

template class Twiddles<float>;
template class Twiddles<double>;

}  // namespace weft::detail
