// The functions of linear algebra on one matrix, mostly by Gaussian elimination.
#pragma once

#include <complex>
#include <concepts>
#include <weft/engine/matrices.hpp>

namespace weft::detail {

/// A bound on the magnitude, which is cheaper for a complex number.
template <class T>
double size_of_value(T value) {
    return std::abs(std::real(value)) + std::abs(std::imag(value));
}

/// Whether real matrices may be eliminated side by side. One alone is then not blocked, and so gets the same
/// bits.
bool suits_lanes(MatrixFunction function, Index size, Index columns);

// These apply the batch's function to matrix `number`, and return false if that is singular to working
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

/// Only for the determinant of `complex<float>`, up to `largest_closed_form`. It returns false if so many
/// digits cancel that elimination should judge, or an element is not finite.
bool apply_by_minors(const MatrixBatch& batch, Index number);

}  // namespace weft::detail
