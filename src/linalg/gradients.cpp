// The gradients of the factorisations of real matrices. This part lies on top of the library, so it writes
// them as a user would. As in PyTorch, that of a symmetric matrix is symmetric.
#include "linalg/gradients.hpp"

#include <weft/linalg.hpp>

namespace weft::detail {
namespace {

template <class T>
std::vector<Operand> gradients_as(const ExternalPullback& pullback) {
    using Matrices = Expr<T, 3>;
    // LAPACK has the matrices by columns.
    const Matrices a = matrix_transpose(expr_of<T, 3>(pullback.inputs[0]));
    const Expr<T, 2> given = expr_of<T, 2>(pullback.gradient);
    const Index count = a.shape()[0], n = a.shape()[2];
    const auto as_matrices = [&](const Operand& rows) -> Matrices {
        return matrix_transpose(reshape(expr_of<T, 2>(rows), count, given.shape()[1] / n, n));
    };
    const auto by_columns = [](const Matrices& x) { return operand_as<T>(matrix_transpose(x)); };
    const auto which = static_cast<Factorisation>(pullback.setting);
    switch (which) {
        case Factorisation::cholesky: {
            const Matrices upper = matrix_transpose(as_matrices(pullback.result));
            const Matrices half = tril(matmul(upper, as_matrices(pullback.gradient)));
            const Matrices middle = (half + matrix_transpose(tril(half, -1))) / 2;
            return {by_columns(
                solve(upper, matrix_transpose(solve(upper, middle, Triangle::upper)), Triangle::upper))};
        }
        case Factorisation::slogdet:
            return {by_columns(slice(given, all, 1, newaxis, newaxis) * matrix_transpose(inverse(a)))};
        case Factorisation::eigvalsh: {
            const Matrices vectors = std::get<1>(eigh(a));
            return {by_columns(matmul(vectors * expand_dims<1>(given), matrix_transpose(vectors)))};
        }
        case Factorisation::svdvals: {
            const auto factors = svd(a);
            return {by_columns(matmul(std::get<0>(factors) * expand_dims<1>(given), std::get<2>(factors)))};
        }
        default: {
            const bool lower = which == Factorisation::solve_lower;
            const Matrices sides = solve(matrix_transpose(a), as_matrices(pullback.gradient),
                                         lower ? Triangle::upper : Triangle::lower);
            const Matrices whole = -matmul(sides, matrix_transpose(as_matrices(pullback.result)));
            return {by_columns(lower ? Matrices(tril(whole)) : Matrices(triu(whole))), by_columns(sides)};
        }
    }
}

}  // namespace

std::vector<Operand> factorisation_gradients(const ExternalPullback& pullback) {
    return pullback.result.source.type == ElementType::float32 ? gradients_as<float>(pullback)
                                                               : gradients_as<double>(pullback);
}

}  // namespace weft::detail
