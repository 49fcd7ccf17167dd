// Dropout, whose mask is computed from the seed wherever it is needed, and never stored.
#pragma once

#include <weft/ops/random.hpp>

namespace weft::inline WEFT_BUILD {

/// `x` with each element made 0 with probability `rate`, and the others divided by `1 - rate`. The choice
/// depends only on `seed` and the flat position. Throws `ValueError` unless `rate` is from 0 to 1.
template <FloatingExpression X, RandomSeed Seed>
auto dropout(const X& x, double rate, const Seed& seed) {
    if (!(rate >= 0 && rate <= 1))
        detail::fail<ValueError>("dropout: the rate is ", rate, ", not from 0 to 1");
    const auto draws =
        weft::random_uniform<float>(x.shape(), detail::seed_of_stream(detail::Stream::dropout, seed));
    const double scale = rate < 1 ? 1 / (1 - rate) : 0;
    return weft::where(draws < rate, 0, x * scale);
}

}  // namespace weft::inline WEFT_BUILD
