// Kahan's summation, for the long sums that no tree can take.
#pragma once

#include <weft/core/promotion.hpp>

namespace weft::detail {

/// Adds `value` to `total`. `excess`, which starts at 0, is what rounding has added to it so far.
template <class T>
    requires(kind_of<T> >= 2)
void add_compensated(T& total, Computed<T>& excess, Computed<T> value) {
    const Computed<T> before = total;
    const Computed<T> corrected = value - excess;
    total = static_cast<T>(before + corrected);
    const Computed<T> error = (Computed<T>(total) - before) - corrected;
    // An infinite total must stay so, and not become NaN.
    excess = error - error == Computed<T>{} ? error : Computed<T>{};
}

}  // namespace weft::detail
