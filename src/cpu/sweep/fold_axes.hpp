// Chooses the two axes that each block of a reduction spans.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {

/// The reduced axes come first, and then the kept ones. A block spans one of each, or two reduced ones.
class FoldAxes : protected Sweep {
protected:
    static constexpr Index narrowest_lane = 4;

    /// Also decides which operands are packed.
    void arrange(const Folder& folder, const Work& work, Bump& memory);

    bool along() const { return column_ < reduced_; }
    Index kept() const { return !along() ? column_ : merges_rows() ? reduced_ : row_; }
    bool merges_rows() const { return along() && row_ < reduced_; }
    Index stacked_for(const Folder& folder, Index column) const;
    /// Whether each block across rows can give its results at once, and the blocks differ by strides alone.
    bool can_batch(const Folder& folder, Index column) const;

    std::span<Track> values_;
    Index reduced_;
    Index column_;
    Index row_;

private:
    Index row_axis_for(Index column) const;
    void follow_rows_of(const Track& track);
    static double cost_of_packing(const Track& track, Index row);
    double cost_of_columns(const Folder& folder, Index column) const;
};

}  // namespace weft::detail
