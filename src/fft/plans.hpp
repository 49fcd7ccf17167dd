// Makes and keeps FFTW's plans. Its planner may be used by one thread at a time; a plan, by any number.
#pragma once

#include <weft/engine/fftw.hpp>

namespace weft::detail {

/// Transforms one line, which it leaves as it is, and does not scale.
template <class Real>
class LinePlan {
public:
    /// One that is kept, or else a new one. `in` and `out` are aligned arrays of the right sizes, and are not
    /// touched.
    static std::shared_ptr<const LinePlan> of(Transform which, Index length, void* in, void* out);

    LinePlan(Transform which, Index length, void* in, void* out);
    LinePlan(const LinePlan&) = delete;
    LinePlan& operator=(const LinePlan&) = delete;
    ~LinePlan();

    Index length() const { return length_; }
    void run(void* in, void* out) const;

private:
    Transform which_;
    Index length_;
    void* plan_;
};

}  // namespace weft::detail
