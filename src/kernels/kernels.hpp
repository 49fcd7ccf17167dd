// The compiled kernels, of which there is one table for each instruction set.
#pragma once

#include <weft/core/element.hpp>
#include <weft/simd/block.hpp>

namespace weft::detail {

/// A strided matrix. Strides are in bytes.
struct Plane {
    std::byte* data;
    Index row_stride;
    Index column_stride;
};

/// Copies between two matrices that do not overlap. It is fastest if the columns of `to` are adjacent.
using CopyKernel = void (*)(Plane to, Plane from, Index rows, Index columns);

/// `c = a * b`, or `c += a * b`, for each of `batches`. The columns of `b` and `c` are adjacent.
struct ProductBlock {
    Index rows, columns, depth;
    const std::byte* a;
    Index a_row, a_depth;  // strides in bytes, as are those below
    const std::byte* b;
    Index b_depth, b_panel;
    std::byte* c;
    Index c_row;
    bool accumulate;
    Index batches = 1;
    Index a_batch = 0, b_batch = 0, c_batch = 0;
};

struct ProductKernel {
    void (*multiply)(const ProductBlock& block);
    Index panel;    // columns of `b` that one pass over the depth covers
    Index lanes;    // columns that cost as much as one
    double cycles;  // for one step of the depth, of one row, on `lanes` columns
};

/// A block that also knows the position of each element among those that are reduced.
struct FoldBlock : Block {
    Index position;
    Index row_step;
    Index column_step;
};

/// The loops of a reduction. See `Kernel` for the first three.
struct FoldLoops {
    EvalLoop along;
    EvalLoop across;
    EvalLoop merge;
    /// Replaces states by as many adjacent results. Null if the states are the results.
    void (*finish)(std::byte* states, Index count, double divisor);
    Index state_size;
};

/// Some rows of a sparse matrix times a dense one. The columns of `out` are adjacent.
struct SparseBlock {
    Index rows, columns;
    const Index* offsets;
    const void* indices;
    bool wide_indices;  // 64 bits, and not 32
    const void* values;
    Plane dense;
    Plane out;
};

/// The matrices that the closed forms take at once.
inline constexpr Index small_matrix_lanes = 32;

/// Square matrices of up to four rows, with the same element of all of them adjacent.
struct SmallMatrices {
    using Lanes = double[small_matrix_lanes];
    Lanes elements[16];
    Lanes adjugates[16];
    Lanes determinants;
    Lanes bounds;  // on the sum of the magnitudes of the determinant's terms
};

struct Kernels {
    CopyKernel (*copy)(Index element_size);
    /// Writes `first + row * row_step + column * column_step`.
    void (*positions)(Plane to, Index first, Index row_step, Index column_step, Index rows, Index columns);
    /// Copies `rows` of `bytes` each, cut into panels. The column strides are from panel to panel.
    void (*pack_panels)(Plane to, Plane from, Index rows, Index bytes);
    /// That of `int16` takes pairs along the depth as its elements, and gives `int32`.
    ProductKernel (*product)(ElementType factors);
    FoldLoops (*arg_extreme)(ElementType values, bool greatest);
    FoldLoops (*deviations)(ElementType values);
    void (*sparse_product)(ElementType type, const SparseBlock& block);
    void (*adjugates)(Index size, SmallMatrices& matrices);
};

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

/// The table for the instruction set in use.
const Kernels& kernels();

}  // namespace weft::detail
