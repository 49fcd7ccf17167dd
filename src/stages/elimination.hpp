// Gaussian elimination of one matrix, in `double`.
#pragma once

#include <weft/ops/linear_algebra.hpp>

namespace weft::detail {

/// Applies the batch's function to matrix `number`. False if that is singular and must not be.
template <std::floating_point T>
bool apply_by_elimination(const MatrixBatch& batch, Index number, double* workspace);

}  // namespace weft::detail
