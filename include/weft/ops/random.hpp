// Lazy arrays of random values, each of which depends only on a seed and on its flat position.
#pragma once

#include <weft/nodes/cache.hpp>
#include <weft/ops/generators.hpp>

namespace weft {

/// An integer, or an integer expression of rank 0, which is read at each evaluation.
template <class T>
concept RandomSeed = std::integral<T> || (IntegerExpression<T> && detail::rank_of<T> == 0);

namespace detail::inline WEFT_BUILD {

template <class... Parts>
auto mixed_bits(const Parts&... parts) {
    using Bits = std::uint64_t;
    if constexpr ((Scalar<Parts> && ...)) {
        return fn::RandomBits::scalar(static_cast<Bits>(parts)...);
    } else {
        return map<Bits, Bits, Bits, Bits>("random", fn::RandomBits{}, parts...);
    }
}

/// The same of parts of rank 0, which are then mixed once and not for each element.
template <class... Parts>
auto seed_word(const Parts&... parts) {
    if constexpr ((Scalar<Parts> && ...)) {
        return mixed_bits(parts...);
    } else {
        return cache(mixed_bits(parts...));
    }
}

/// The two words that select the sequence of `seed`.
template <class Seed>
auto words_of_seed(const Seed& seed) {
    const auto mixed = seed_word(seed, 0U, 0U);
    return std::pair(seed_word(1U, mixed, 0U), seed_word(2U, mixed, 0U));
}

/// The top `Digits` of each position's 64 random bits, as a fraction in [0, 1).
template <class T, int Digits, class S, class Seed>
auto random_fractions(const S& shape, const Seed& seed) {
    using Whole = std::conditional_t<(Digits < 32), std::int32_t, std::int64_t>;
    constexpr auto unit = static_cast<Computed<T>>(1.0 / static_cast<double>(Whole{1} << Digits));
    const auto [start, key] = words_of_seed(seed);
    return promote<T>(cast<Whole>(mixed_bits(flat_positions(shape), start, key) >> (64 - Digits))) * unit;
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// Uniform values in [0, 1).
template <detail::FloatingElement T = double, AnyShape S, RandomSeed Seed>
auto random_uniform(const S& shape, const Seed& seed) {
    return detail::random_fractions<T, std::numeric_limits<T>::digits>(shape, seed);
}

/// Standard normal values.
template <detail::FloatingElement T = double, AnyShape S, RandomSeed Seed>
auto random_normal(const S& shape, const Seed& seed) {
    using C = detail::Computed<T>;
    // Box and Muller's method. Seeds of their own keep it independent of `random_uniform`.
    const auto words = detail::words_of_seed(seed);
    const auto fractions = [&](std::uint64_t from_end) {
        return detail::random_fractions<C, std::numeric_limits<C>::digits>(
            shape, detail::seed_word(-from_end, words.first, words.second));
    };
    const auto radius = weft::sqrt(-2 * weft::log(1 - fractions(1)));
    return weft::cast<T>(radius * weft::cos(fractions(2) * (2 * std::numbers::pi)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
