// Determinants, inverses and linear systems, of each matrix in the last two axes.
#pragma once

#include <weft/nodes/contract.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/views.hpp>

namespace weft {
namespace detail {

template <Index Rows, Index Columns>
constexpr void check_square() {
    static_assert(Rows == Columns || Rows == dyn || Columns == dyn, "the matrix is not square");
}

template <class X>
concept Matrices = Expression<X> && (rank_of<X> >= 2);

inline namespace WEFT_BUILD {

template <class S, class X>
auto matrix_function(MatrixFunction function, const X& x) {
    using T = Floating<ValueOf<X>>;
    check_square<ShapeOf<X>::static_extents[X::rank - 2], ShapeOf<X>::static_extents.back()>();
    if constexpr (StaysInline<S, X> && !ComplexElement<T>) {
        return matrix_function_inline<T, S>(function, x, x, 0);
    } else {
        return staged<T, S>(make_matrix_function(function, operand_as<Computed<T>>(x)));
    }
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

// Of integers these give `double`. Each throws `ShapeError` if the matrices are not square.

/// The determinant of each matrix.
template <detail::Matrices X>
auto det(const X& x) {
    return detail::matrix_function<detail::BatchShape<detail::ShapeOf<X>>>(detail::MatrixFunction::det, x);
}

/// The transposed cofactors of each matrix, also of a singular one.
template <detail::Matrices X>
    requires RealExpression<X>
auto adjugate(const X& x) {
    return detail::matrix_function<detail::ShapeOf<X>>(detail::MatrixFunction::adjugate, x);
}

/// The inverse of each matrix. Evaluating it throws `ValueError` for a singular one, with its batch index.
template <detail::Matrices X>
auto inverse(const X& x) {
    return detail::matrix_function<detail::ShapeOf<X>>(detail::MatrixFunction::inverse, x);
}

/// The `x` for which `matmul(a, x)` is `b`: a vector, or a batch of matrices that broadcasts with `a`.
/// Evaluating it throws `ValueError` for a singular matrix, with its batch index.
template <detail::Matrices A, Expression B>
    requires(B::rank > 0)
auto solve(const A& a, const B& b) {
    using T = detail::Floating<detail::Common<A, B>>;
    using S = detail::ShapeOf<decltype(weft::matmul(a, b))>;
    constexpr auto left = A::shape_type::static_extents;
    detail::check_square<left[A::rank - 2], left.back()>();
    if constexpr (detail::StaysInline<S, A, B> && !detail::ComplexElement<T> && A::rank == 2 &&
                  B::rank <= 2) {
        return detail::matrix_function_inline<T, S>(detail::MatrixFunction::solve, a, b,
                                                    B::rank == 1 ? 1 : b.shape()[-1]);
    } else {
        using C = detail::Computed<T>;
        return detail::staged<T, S>(detail::make_solve(detail::operand_as<C>(a), detail::operand_as<C>(b)));
    }
}

/// The sum of the main diagonal of each matrix, which need not be square.
template <Expression X>
    requires(X::rank >= 2)
auto trace(const X& x) {
    return weft::sum<-1>(weft::diagonal<-2, -1>(x));
}

}  // namespace WEFT_BUILD
}  // namespace weft
