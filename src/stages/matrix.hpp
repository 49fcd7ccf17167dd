// The stage that applies a function of linear algebra to each matrix of a batch.
#pragma once

#include <weft/ops/linear_algebra.hpp>

#include "stages/stage.hpp"

namespace weft::detail {

/// The inner axes are the rows and the columns of the matrices. The right sides of `solve` are
/// the second input, and run over those rows and the columns of the result.
class MatrixStage : public Stage {
public:
    MatrixStage(MatrixFunction applied, const PerAxis& result, const Operand& matrices,
                const Operand* right_sides);

    void run(const Work& work) const override;
    Cost cost(const PerAxis& box) const override;
    Index workspace(const Work& work) const override;
    bool same_work(const Stage& other) const override;

    MatrixFunction function;
    Index batch_rank;

private:
    Index order() const { return extents.back(); }
    Index columns() const { return function == MatrixFunction::solve ? extents[rank - 1] : 0; }
    Index result_size() const { return extents.part(batch_rank, rank).product(); }
    /// The matrices that are copied out and worked on at a time.
    Index group() const;
};

}  // namespace weft::detail
