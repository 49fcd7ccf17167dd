// The functions of the library weft-linalg.
#pragma once

#include <weft/engine/operand.hpp>

namespace weft {

/// Which half of a matrix, with the diagonal, is read.
enum class Triangle { lower, upper };

namespace detail {

/// With what each gives, of an m by n matrix whose lesser extent is k. Matrices are stored by columns.
enum class Factorisation {
    cholesky,     // l (n, n)
    qr,           // r (k, n), the reflectors with their scales as a last row (m + 1, k)
    qr_basis,     // of those reflectors, q (m - 1, n)
    lu,           // the row of l that each row comes from (m), l (m, k), u (k, n)
    eigh,         // values (n), vectors (n, n)
    eigvalsh,     // values (n)
    eig,          // as `eigh`, always complex
    eigvals,      // as `eigvalsh`, always complex
    svd,          // values (k), u (m, k), vh (k, n)
    svdvals,      // values (k)
    slogdet,      // the sign, the logarithm
    lstsq,        // the solution (n, columns)
    solve_lower,  // the same
    solve_upper,
};

/// All that it gives of each matrix of `a`, in one row. `b` has the right sides, if it takes any. Throws
/// `ShapeError` if the shapes do not fit, or are beyond LAPACK's integers.
WEFT_EXPORT Operand make_factorisation(Factorisation which, const Operand& a, const Operand* b = nullptr);

}  // namespace detail
}  // namespace weft
