// Gaussian elimination of one matrix.
#pragma once

#include <concepts>
#include <weft/engine/matrices.hpp>

namespace weft::detail {

// Both apply the batch's function to matrix `number`, and return false if that is singular to working
// precision and must not be.

/// Works in `double`, unless something might overflow or underflow there.
template <std::floating_point T>
bool apply_by_elimination(const MatrixBatch& batch, Index number, double* workspace);

/// Works in `long double`, for its range and its digits.
template <std::floating_point T>
bool apply_by_wide_elimination(const MatrixBatch& batch, Index number, double* workspace);

/// Far faster for a large matrix, but not for `adjugate`. It also returns false for a real matrix whose
/// range or pivots need the care of the other two.
template <class T>
bool apply_by_blocks(const MatrixBatch& batch, Index number, double* workspace);

}  // namespace weft::detail
