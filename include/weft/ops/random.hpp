// Lazy arrays of random values, each of which depends only on a seed and on its flat position.
#pragma once

#include <weft/nodes/cache.hpp>
#include <weft/ops/generators.hpp>
#include <weft/ops/sorting.hpp>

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

/// What draws from a seed of its own, so as to be independent of all else that is given the user's seed.
enum class Stream : std::uint64_t { normal_radius = 1, normal_angle, dropout, categorical };

template <class Seed>
auto seed_of_stream(Stream stream, const Seed& seed) {
    const auto [start, key] = words_of_seed(seed);
    return seed_word(-static_cast<std::uint64_t>(stream), start, key);
}

template <class S, class Seed>
auto random_words(const S& shape, const Seed& seed) {
    const auto [start, key] = words_of_seed(seed);
    return mixed_bits(flat_positions(shape), start, key);
}

/// The top `Digits` of each position's 64 random bits, as a fraction in [0, 1).
template <class T, int Digits, class S, class Seed>
auto random_fractions(const S& shape, const Seed& seed) {
    using Whole = std::conditional_t<(Digits < 32), std::int32_t, std::int64_t>;
    constexpr auto unit = static_cast<Computed<T>>(1.0 / static_cast<double>(Whole{1} << Digits));
    return promote<T>(cast<Whole>(random_words(shape, seed) >> (64 - Digits))) * unit;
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
    // Box and Muller's method.
    const auto fractions = [&](detail::Stream stream) {
        return detail::random_fractions<C, std::numeric_limits<C>::digits>(
            shape, detail::seed_of_stream(stream, seed));
    };
    const auto radius = weft::sqrt(-2 * weft::log(1 - fractions(detail::Stream::normal_radius)));
    return weft::cast<T>(radius *
                         weft::cos(fractions(detail::Stream::normal_angle) * (2 * std::numbers::pi)));
}

/// Uniform integers in [`low`, `high`). Throws `ValueError` if there are none, or if `T` cannot hold them.
template <detail::IntegerElement T = Index, AnyShape S, RandomSeed Seed>
auto random_integers(const S& shape, Index low, Index high, const Seed& seed) {
    if (low >= high)
        detail::fail<ValueError>("random_integers: there is nothing from ", low, " up to ", high);
    detail::adapt<T>("random_integers", low);
    detail::adapt<T>("random_integers", high - 1);
    // The upper half of the product of 64 random bits and the count, from products of 32 bits.
    using Bits = std::uint64_t;
    constexpr Bits half = 0xffffffff;
    const Bits count = static_cast<Bits>(high) - static_cast<Bits>(low);
    const auto bits = weft::cache(detail::random_words(shape, seed));
    const auto middle = (bits >> 32) * (count & half) + ((bits & half) * (count & half) >> 32);
    const auto carried = (bits & half) * (count >> 32) + (middle & half);
    return weft::cast<T>((bits >> 32) * (count >> 32) + (middle >> 32) + (carried >> 32) +
                         static_cast<Bits>(low));
}

/// 0 to `count - 1` in a random order. Throws `ShapeError` for a negative count.
template <detail::ExtentArgument Count, RandomSeed Seed>
auto random_permutation(Count count, const Seed& seed) {
    return weft::argsort(detail::random_words(shape(count), seed));
}

}  // namespace WEFT_BUILD
}  // namespace weft
