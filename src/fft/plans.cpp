// Makes and keeps FFTW's plans.
#include "fft/plans.hpp"

#include <fftw3.h>

#include <mutex>
#include <weft/core/errors.hpp>

#include "fft/recent.hpp"

namespace weft::detail {
namespace {

/// Recursive, since making a plan may destroy an old one. Never destroyed, since the destructor of a static
/// object may still evaluate.
std::recursive_mutex& planner() {
    static auto* const mutex = new std::recursive_mutex;
    return *mutex;
}

#define WEFT_FFTW(name) std::get<sizeof(Real) == 8 ? 1 : 0>(std::make_pair(fftwf_##name, fftw_##name))

template <class Real>
using TheirPlan = std::conditional_t<sizeof(Real) == 8, fftw_plan, fftwf_plan>;

template <class Real>
auto* as_complex(void* data) {
    return static_cast<Real(*)[2]>(data);
}

}  // namespace

template <class Real>
std::shared_ptr<const LinePlan<Real>> LinePlan<Real>::of(Transform which, Index length, void* in, void* out) {
    const std::scoped_lock lock(planner());
    const auto matches = [&](const LinePlan& plan) { return plan.which_ == which && plan.length_ == length; };
    return recent_or_new<LinePlan>(matches, which, length, in, out);
}

template <class Real>
LinePlan<Real>::LinePlan(Transform which, Index length, void* in, void* out)
    : which_(which), length_(length) {
    // A measured plan would depend on timings, and so would the bits of its results.
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    const fftw_iodim64 line{length, 1, 1};
    if (which == Transform::rfft) {
        plan_ = WEFT_FFTW(plan_guru64_dft_r2c)(1, &line, 0, nullptr, static_cast<Real*>(in),
                                               as_complex<Real>(out), flags);
    } else if (which == Transform::irfft) {
        plan_ = WEFT_FFTW(plan_guru64_dft_c2r)(1, &line, 0, nullptr, as_complex<Real>(in),
                                               static_cast<Real*>(out), flags);
    } else {
        plan_ = WEFT_FFTW(plan_guru64_dft)(1, &line, 0, nullptr, as_complex<Real>(in), as_complex<Real>(out),
                                           which == Transform::fft ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    }
    if (!plan_) fail<ValueError>("fft: FFTW has no plan for a length of ", length);
}

template <class Real>
LinePlan<Real>::~LinePlan() {
    const std::scoped_lock lock(planner());
    WEFT_FFTW(destroy_plan)(static_cast<TheirPlan<Real>>(plan_));
}

template <class Real>
void LinePlan<Real>::run(void* in, void* out) const {
    const auto plan = static_cast<TheirPlan<Real>>(plan_);
    if (which_ == Transform::rfft)
        return WEFT_FFTW(execute_dft_r2c)(plan, static_cast<Real*>(in), as_complex<Real>(out));
    if (which_ == Transform::irfft)
        return WEFT_FFTW(execute_dft_c2r)(plan, as_complex<Real>(in), static_cast<Real*>(out));
    WEFT_FFTW(execute_dft)(plan, as_complex<Real>(in), as_complex<Real>(out));
}

template class LinePlan<float>;
template class LinePlan<double>;

}  // namespace weft::detail
