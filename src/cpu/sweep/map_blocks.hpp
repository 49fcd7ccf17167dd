// Chooses the blocks of a map: their rows, their extents, and which operands are packed or fetched.
#pragma once

#include "cpu/sweep/map_sweep.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {

/// The axes are in the order of the result in memory.
class MapBlocks : protected Sweep {
protected:
    /// Streaming stores pay only for whole cache lines, so the rows must be long or aligned.
    static constexpr Index long_row_bytes = 2048;
    static constexpr std::size_t most_scattered = 2;

    /// Returns the bytes that it uses, which are at most `capacity`.
    Index prepare(const Mapper& mapper, const Work& work, Bump memory, Index capacity);

    std::span<const Track* const> scattered() const { return {scattered_, scattered_count_}; }

    const Track* scattered_[most_scattered];  // distant operands that are fetched a block ahead
    std::size_t scattered_count_;
    Index column_axes_;  // that together form a row
    bool stacks_;        // each row is a chunk of the last of those, and a block all the whole ones
    bool copies_;        // with no Eval loop and no buffer
    Track* in_result_;   // an operand whose buffer is the result's block, or null

private:
    bool fits_rows(const Track& track, Index count) const;
    Index block_volume() const;
    bool has_only_small_buffers() const;
    bool is_scattered(const Track& track) const;
    bool comes_in_time(const Track& track, const Work& work) const;
    bool stack_rows(const Work& work, Bump& memory, Index capacity);
    bool joins_unaligned_rows(const Mapper& mapper, const Work& work, Index row_bytes) const;
    bool worth_lengthening_rows(const Mapper& mapper, const Work& work) const;
    void shorten_rows(const Work& work);
    void lengthen_runs(const Track& track, Index wanted);
    void choose_chunks(Index side, Index least);
    void widen_rows(Index least_columns);
    bool comes_by_itself(const Work& work) const;
    bool is_transposed(const Track& track) const;
    void choose_operand_in_result(const Work& work);
};

}  // namespace weft::detail
