// Sparse matrices in compressed rows, and their products with dense expressions.
#pragma once

#include <vector>
#include <weft/arrays/eval.hpp>
#include <weft/engine/sparse.hpp>
#include <weft/nodes/contract.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft {

/// An immutable sparse matrix. Copies share its data.
template <Element T>
class Csr {
public:
    using value_type = T;

    /// Row `i` has `values[k]` in `columns[k]` for `k` from `row_offsets[i]` up to `row_offsets[i + 1]`.
    /// Columns may be unsorted, and repeats add up. Throws `ShapeError` for lists of the wrong
    /// length, `ValueError` for offsets that do not rise from 0 to the last value, and `IndexError` for a bad
    /// column.
    Csr(const Shape<dyn, dyn>& shape, const std::vector<Index>& row_offsets,
        const std::vector<Index>& columns, const std::vector<T>& values)
        : matrix_(detail::sparse_from_rows(shape.extents(), row_offsets, columns, computed(values))) {}

    /// Entry `k` is `values[k]` at (`rows[k]`, `columns[k]`), in any order, and repeats add up.
    /// Throws `ShapeError` if the lengths differ, and `IndexError` for a bad row or column.
    static Csr from_triplets(const Shape<dyn, dyn>& shape, const std::vector<Index>& rows,
                             const std::vector<Index>& columns, const std::vector<T>& values) {
        return Csr(detail::sparse_from_triplets(shape.extents(), rows, columns, computed(values)));
    }

    explicit Csr(detail::SharedSparse matrix) : matrix_(std::move(matrix)) {}
    // With no move, there is no empty state.
    Csr(const Csr&) = default;
    Csr& operator=(const Csr&) = default;
    ~Csr() = default;

    Shape<dyn, dyn> shape() const { return Shape<dyn, dyn>(detail::extents_of(*matrix_)); }
    /// The number of stored entries.
    Index nonzeros() const { return detail::values_of(*matrix_).extents[0]; }

    friend const detail::SharedSparse& sparse_of(const Csr& matrix) { return matrix.matrix_; }

private:
    static detail::Operand computed(const std::vector<T>& values) {
        Array<detail::Computed<T>, 1> copy(detail::Uninitialised{}, weft::shape(values.size()));
        std::copy(values.begin(), values.end(), copy.begin());
        return detail::stored_operand(copy);
    }

    detail::SharedSparse matrix_;
};

inline namespace WEFT_BUILD {

/// The transpose. The first call sorts the entries by column, and the matrix keeps that copy.
template <Element T>
Csr<T> transpose(const Csr<T>& matrix) {
    return Csr<T>(detail::transposed(sparse_of(matrix)));
}

/// `matrix` times a dense vector or matrix. Throws `ShapeError` if the inner extents differ.
template <Element T, Expression X>
    requires(X::rank == 1 || X::rank == 2)
auto matmul(const Csr<T>& matrix, const X& x) {
    using Result = detail::ProductOf<T, detail::ValueOf<X>>;
    using C = detail::Computed<Result>;
    detail::SharedSparse factor = sparse_of(matrix);
    if constexpr (!std::same_as<C, detail::Computed<T>>) {
        const auto values = detail::staged<detail::Computed<T>, Shape<dyn>>(detail::values_of(*factor));
        factor = detail::with_values(*factor, detail::in_memory(weft::cast<C>(values)));
    }
    const auto dense = detail::operand_as<C>(x);
    using S = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, 0, dyn)>;
    return detail::staged<Result, S>(detail::make_sparse_product(factor, dense));
}

/// A new tensor with the entries of `matrix`, and zeros elsewhere.
template <Element T>
Array<T, 2> to_dense(const Csr<T>& matrix) {
    Array<detail::Computed<T>, 2> dense(matrix.shape());
    detail::write_entries(*sparse_of(matrix), dense.data());
    if constexpr (detail::HalfElement<T>) {
        return weft::cast<T>(dense);
    } else {
        return dense;
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
