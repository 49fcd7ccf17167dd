// Hashes lists of words, and numbers things by their hashes without allocating.
#pragma once

#include <bit>
#include <weft/engine/formula.hpp>

namespace weft::detail {

inline constexpr Word hash_multiplier = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio

/// Its high bits are the good ones. The products do not wait for each other.
inline Word hash_of(std::span<const Word> words, Word hash = 0) {
    constexpr int turn = 23;
    for (const Word word : words) hash = std::rotl(hash, turn) + word * hash_multiplier;
    return (hash ^ hash >> 32) * hash_multiplier;
}

/// Finds the number that an equal thing was given before. The caller holds the things.
class NumberTable {
public:
    /// Empties it, with room for `count` things.
    void reset(std::size_t count) {
        const std::size_t size = std::bit_ceil(2 * count + 2);
        shift_ = 64 - std::countr_zero(size);
        cells_.assign(size, vacant);
    }

    /// The number for which `is_equal` holds or, failing that, `next`, which is then entered.
    template <class IsEqual>
    std::int32_t find_or_add(Word hash, std::size_t next, const IsEqual& is_equal) {
        std::size_t cell = hash >> shift_;
        while (cells_[cell] != vacant && !is_equal(static_cast<std::size_t>(cells_[cell]))) {
            cell = (cell + 1) & (cells_.size() - 1);
        }
        if (cells_[cell] == vacant) cells_[cell] = static_cast<std::int32_t>(next);
        return cells_[cell];
    }

private:
    static constexpr std::int32_t vacant = -1;

    std::vector<std::int32_t> cells_;
    int shift_ = 0;
};

}  // namespace weft::detail
