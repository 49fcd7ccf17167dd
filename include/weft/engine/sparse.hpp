// The library's sparse matrices.
#pragma once

#include <weft/core/shape.hpp>
#include <weft/engine/operand.hpp>

namespace weft::detail {

class SparseMatrix;
using SharedSparse = std::shared_ptr<const SparseMatrix>;

/// Both take values in memory, check all they are given, and copy it.
WEFT_EXPORT SharedSparse sparse_from_rows(Extents<2> extents, std::span<const Index> offsets,
                                          std::span<const Index> columns, const Operand& values);
WEFT_EXPORT SharedSparse sparse_from_triplets(Extents<2> extents, std::span<const Index> rows,
                                              std::span<const Index> columns, const Operand& values);

/// Made on first use, and kept.
WEFT_EXPORT SharedSparse transposed(const SharedSparse& matrix);
WEFT_EXPORT SharedSparse with_values(const SparseMatrix& matrix, const Operand& values);
WEFT_EXPORT Operand values_of(const SparseMatrix& matrix);
WEFT_EXPORT Extents<2> extents_of(const SparseMatrix& matrix);

WEFT_EXPORT void write_entries(const SparseMatrix& matrix, void* row_major);
WEFT_EXPORT Operand make_sparse_product(const SharedSparse& matrix, const Operand& dense);

}  // namespace weft::detail
