// Where a transposition takes each flat position, for `transpose_indices`.
#pragma once

#include <weft/engine/formula.hpp>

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
};

/// Takes a position p to p * weight + sum of (p / stride) * weight. Its loop reads and writes 64-bit
/// integers, and throws `IndexError` for a position out of range.
///
/// The coordinates are differences of those quotients, so no remainder is needed and the
/// divisions are independent of each other.
struct PositionMap : Callable {
    struct Quotient {
        Divider by_stride;
        std::uint64_t weight = 0;  // modulo 2^64
    };

    /// With fewer positions than this, every factor fits in 32 bits.
    static constexpr std::uint64_t narrow_limit = std::uint64_t{1} << 31;

    bool is_signed;  // for errors
    std::uint64_t size = 0;
    std::uint64_t weight = 1;
    std::size_t term_count = 0;
    std::array<Quotient, max_rank> terms{};

    WEFT_EXPORT PositionMap(const PerAxis& extents, const PerAxis& axes, bool signed_positions);
    WEFT_EXPORT Index operator()(std::uint64_t position) const;
};

}  // namespace weft::detail
