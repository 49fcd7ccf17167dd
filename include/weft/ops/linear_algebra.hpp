// Determinants, inverses and linear systems, of each matrix in the last two axes.
#pragma once

#include <weft/nodes/contract.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/views.hpp>

namespace weft {
namespace detail {

enum class MatrixFunction { det, adjugate, inverse, solve };

Operand make_matrix_function(MatrixFunction function, const Operand& matrices);
Operand make_solve(const Operand& matrices, const Operand& right_sides);

/// Row-major matrices of `size` rows, one after the other.
struct MatrixBatch {
    MatrixFunction function;
    ElementType type;
    Index count;
    Index size;
    Index columns;  // of the right sides of `solve`
    const void* matrices;
    const void* right_sides;
    void* results;
};

/// The number of `double` that `apply_to_batch` needs as workspace.
constexpr Index matrix_workspace(Index size, Index columns) {
    return size * (2 * size + std::max(size, columns) + 3);
}

/// Returns the number of the first singular matrix, or -1 if that is no obstacle.
Index apply_to_batch(const MatrixBatch& batch, double* workspace);

[[noreturn]] void fail_singular(MatrixFunction function, Index number, const PerAxis& batch_extents);

template <Index Rows, Index Columns>
constexpr void check_square() {
    static_assert(Rows == Columns || Rows == dyn || Columns == dyn, "the matrix is not square");
}

template <class X>
concept Matrices = RealExpression<X> && (rank_of<X> >= 2);

inline namespace WEFT_MATH {

template <class T, class S, class A, class B>
auto apply_inline(MatrixFunction function, const A& a, const B& b, Index columns) {
    constexpr Index size = ShapeOf<A>::static_extents.back();
    const auto matrices = promote<Computed<T>>(a);
    const auto right_sides = promote<Computed<T>>(b);
    InlineValue<T, S> result([](Index) { return Computed<T>{}; });
    std::array<double, static_cast<std::size_t>(matrix_workspace(size, ShapeOf<B>::static_extents.back()))>
        workspace;
    using Batch = BatchShape<ShapeOf<A>>;
    const Index singular = apply_to_batch({function, element_type_of<Computed<T>>(), Batch().size(), size,
                                           columns, matrices.data(), right_sides.data(), result.data()},
                                          workspace.data());
    if (singular >= 0) fail_singular(function, singular, Batch::static_extents);
    return result;
}

template <class S, class X>
auto matrix_function(MatrixFunction function, const X& x) {
    using T = Floating<ValueOf<X>>;
    check_square<ShapeOf<X>::static_extents[X::rank - 2], ShapeOf<X>::static_extents.back()>();
    if constexpr (StaysInline<S, X>) {
        return apply_inline<T, S>(function, x, x, 0);
    } else {
        const auto matrices = operand_as<Computed<T>>(x);
        return staged<T, S>(make_matrix_function(function, matrices), matrices);
    }
}

}  // namespace WEFT_MATH
}  // namespace detail

inline namespace WEFT_MATH {

// Of integers these give `double`. Each throws `ShapeError` if the matrices are not square.

/// The determinant of each matrix.
template <detail::Matrices X>
auto det(const X& x) {
    return detail::matrix_function<detail::BatchShape<detail::ShapeOf<X>>>(detail::MatrixFunction::det, x);
}

/// The transposed cofactors of each matrix, also of a singular one.
template <detail::Matrices X>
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
template <detail::Matrices A, RealExpression B>
    requires(B::rank > 0)
auto solve(const A& a, const B& b) {
    using T = detail::Floating<detail::Common<A, B>>;
    using S = detail::ShapeOf<decltype(weft::matmul(a, b))>;
    constexpr auto left = A::shape_type::static_extents;
    detail::check_square<left[A::rank - 2], left.back()>();
    if constexpr (detail::StaysInline<S, A, B> && A::rank == 2 && B::rank <= 2) {
        return detail::apply_inline<T, S>(detail::MatrixFunction::solve, a, b,
                                          B::rank == 1 ? 1 : b.shape()[-1]);
    } else {
        const auto matrices = detail::operand_as<detail::Computed<T>>(a);
        const auto right_sides = detail::operand_as<detail::Computed<T>>(b);
        return detail::staged<T, S>(detail::make_solve(matrices, right_sides), matrices, right_sides);
    }
}

/// The sum of the main diagonal of each matrix, which need not be square.
template <Expression X>
    requires(X::rank >= 2)
auto trace(const X& x) {
    return weft::sum<-1>(weft::diagonal<-2, -1>(x));
}

}  // namespace WEFT_MATH
}  // namespace weft
