// The library's linear algebra on matrices that are in memory.
#pragma once

#include <algorithm>
#include <weft/engine/operations.hpp>

namespace weft::detail {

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
    Index threads = 1;                    // that one matrix may be shared among
    std::byte* lane_workspace = nullptr;  // if the matrices are to be eliminated side by side
};

/// The number of `double` that `apply_to_batch` needs as workspace; twice that for complex matrices.
constexpr Index matrix_workspace(Index size, Index columns) {
    return size * (2 * size + std::max(size, columns) + 3);
}

/// Returns the number of the first singular matrix, or -1 if that is no obstacle.
WEFT_EXPORT Index apply_to_batch(const MatrixBatch& batch, double* workspace);

[[noreturn]] WEFT_EXPORT void fail_singular(MatrixFunction function, Index number,
                                            const PerAxis& batch_extents);

}  // namespace weft::detail
