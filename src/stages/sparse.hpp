// A sparse matrix, and the stage that multiplies it by a dense one.
#pragma once

#include <mutex>
#include <weft/ops/sparse.hpp>

#include "stages/stage.hpp"

namespace weft::detail {

/// Compressed rows, whose columns are sorted and distinct.
class SparseMatrix {
public:
    Extents<2> extents{};
    std::shared_ptr<const std::vector<Index>> offsets;
    Operand columns;  // of 32 bits where they fit, since the product is bound by reading them
    Operand values;

    mutable std::once_flag transposing;
    mutable SharedSparse transpose;

    Index column(Index entry) const {
        const Index first = first_address(columns.source);
        return columns.source.size == 4 ? pointer_to<std::int32_t>(first)[entry]
                                        : pointer_to<Index>(first)[entry];
    }
};

/// The one input is the dense matrix, and the inner axis runs along its rows.
class SparseProductStage : public Stage {
public:
    SparseProductStage(SharedSparse sparse, const Operand& dense);

    void run(const Work& work) const override;
    Cost cost(const PerAxis& box) const override;
    bool same_work(const Stage& other) const override;
    std::span<const Index> running_weights() const override { return *matrix->offsets; }

    SharedSparse matrix;
};

}  // namespace weft::detail
