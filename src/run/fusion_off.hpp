// The switch by which tests compare fused results with unfused ones.
#pragma once

#include <weft/core/build.hpp>

namespace weft::detail {

/// While one lives, this thread's evaluations write out every stage, and keep no plan.
class FusionOff {
public:
    WEFT_EXPORT FusionOff();
    WEFT_EXPORT ~FusionOff();
    FusionOff(const FusionOff&) = delete;
    FusionOff& operator=(const FusionOff&) = delete;

    static bool is_in_force();
};

}  // namespace weft::detail
