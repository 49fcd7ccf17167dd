// Functions of an element's position: transposing it, and drawing random bits from it.
#pragma once

#include <weft/formula/formula.hpp>

namespace weft::detail {

/// Division of numbers below 2^`bits` by a fixed divisor, as a product and a shift.
struct Divider {
    std::uint64_t multiplier = 0;
    int shift = 0;

    Divider() = default;
    Divider(Index divisor, int bits);

    std::uint64_t operator()(std::uint64_t dividend) const {
        __extension__ using Wide = unsigned __int128;
        return static_cast<std::uint64_t>(Wide{dividend} * multiplier >> shift);
    }
    bool operator==(const Divider&) const = default;
};

/// Where a transposition takes each flat position p: to p * weight + sum of (p / stride) * weight.
///
/// The coordinates are differences of those quotients, so no remainder is needed and the
/// divisions are independent of each other.
struct PositionMap {
    struct Quotient {
        Divider by_stride;
        std::uint64_t weight = 0;  // modulo 2^64
        bool operator==(const Quotient&) const = default;
    };

    /// With fewer positions than this, every factor fits in 32 bits.
    static constexpr std::uint64_t narrow_limit = std::uint64_t{1} << 31;

    std::uint64_t size = 0;
    std::uint64_t weight = 1;
    std::size_t term_count = 0;
    std::array<Quotient, max_rank> terms{};

    PositionMap(const PerAxis& extents, const PerAxis& axes);
    bool operator==(const PositionMap&) const = default;
};

inline namespace WEFT_MATH {

struct TransposeIndex {
    static constexpr int cost = 16;
    static constexpr bool checks_values = true;

    PositionMap map;

    template <class T>
    Index operator()(T index) const {
        const auto position = static_cast<std::uint64_t>(index);
        if (position >= map.size) {
            fail<IndexError>("transpose_indices: index ", index, " is out of range for ", map.size,
                             " elements");
        }
        std::uint64_t result = position * map.weight;
        for (std::size_t k = 0; k < map.term_count; ++k) {
            result += map.terms[k].by_stride(position) * map.terms[k].weight;
        }
        return static_cast<Index>(result);
    }
    bool operator==(const TransposeIndex&) const = default;
};

/// 64 random bits from a position and a seed: two rounds of multiplying and folding, each keyed.
struct RandomBits {
    static constexpr int cost = 32;
    // The constants of SplitMix64 (Steele, Lea and Flood; finaliser by Stafford).
    static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    static constexpr std::uint64_t first = 0xbf58476d1ce4e5b9;
    static constexpr std::uint64_t second = 0x94d049bb133111eb;

    std::uint64_t start = 0;
    std::uint64_t key = 0;  // keeps two seeds from being one sequence, shifted

    static constexpr RandomBits from_seed(std::uint64_t seed) {
        const RandomBits of_seed{RandomBits{}(static_cast<Index>(seed)), 0};
        return {of_seed(1), of_seed(2)};
    }
    constexpr std::uint64_t operator()(Index position) const {
        std::uint64_t bits = static_cast<std::uint64_t>(position) * golden + start;
        bits = (bits ^ (bits >> 30)) * first + key;
        bits = (bits ^ (bits >> 27)) * second;
        return bits ^ (bits >> 31);
    }
    bool operator==(const RandomBits&) const = default;
};

}  // namespace WEFT_MATH
}  // namespace weft::detail
