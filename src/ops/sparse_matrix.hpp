// A sparse matrix.
#pragma once

#include <mutex>
#include <vector>
#include <weft/engine/sparse.hpp>

#include "core/axes.hpp"

namespace weft::detail {

/// Compressed rows, whose columns are sorted and distinct.
class SparseMatrix {
public:
    SparseMatrix();

    const std::uint64_t identity;
    Extents<2> extents{};
    std::shared_ptr<const std::vector<Index>> offsets;
    Operand columns;  // of 32 bits where they fit, since the product is bound by reading them
    Operand values;

    mutable std::once_flag transposing;
    mutable SharedSparse transpose;

    Index column(Index entry) const {
        const Index first = first_address(columns.source);
        return columns.source.size == sizeof(Index) ? pointer_to<Index>(first)[entry]
                                                    : pointer_to<std::int32_t>(first)[entry];
    }
};

}  // namespace weft::detail
