// Draws classes with the probabilities that logits give.
#pragma once

#include <weft/ops/random.hpp>
#include <weft/ops/reductions.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

/// Values of the standard Gumbel distribution. They are finite, so no draw outweighs a logit of -inf, and are
/// `double`, whose tail is long enough for the rarest classes of a large vocabulary.
template <class S, class Seed>
auto gumbel_noise(const S& shape, const Seed& seed) {
    // The spare digit holds half a step, which keeps the fractions from both 0 and 1.
    constexpr int digits = std::numeric_limits<double>::digits - 1;
    constexpr double half_step = std::numeric_limits<double>::epsilon() / 2;
    return -weft::log(-weft::log(random_fractions<double, digits>(shape, seed) + half_step));
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// One `Index` for each line along the last axis, drawn with the probabilities `softmax(logits)`. A line
/// with a NaN, with +inf or with only -inf gives its `argmax`. Throws `ValueError` if there is no class.
template <RealExpression X, RandomSeed Seed>
    requires(X::rank > 0)
auto random_categorical(const X& logits, const Seed& seed) {
    const auto noise =
        detail::gumbel_noise(logits.shape(), detail::seed_of_stream(detail::Stream::categorical, seed));
    return detail::argmax_over(logits + noise,
                               detail::static_reduction<-1>("random_categorical", logits.shape()));
}

}  // namespace WEFT_BUILD
}  // namespace weft
