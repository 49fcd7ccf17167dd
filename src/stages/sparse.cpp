// The stage that multiplies a sparse matrix by a dense one.
#include "stages/sparse.hpp"

#include "core/machine.hpp"

namespace weft::detail {

SparseProductStage::SparseProductStage(SharedSparse sparse, const Operand& dense)
    : Stage(Kind::sparse_product, "sparse matmul", dense.source.type, {sparse->extents[0], dense.extents[1]},
            {dense.extents[0]}),
      matrix(std::move(sparse)) {
    add_input(dense.source, {0, dense.strides[1], dense.strides[0]});
}

void SparseProductStage::run(const Work& work) const {
    const Placed& dense = work.operands[0];
    kernels().sparse_product(type, {work.extents[0],
                                    work.extents[1],
                                    matrix->offsets->data() + work.begin[0],
                                    matrix->columns.source.base,
                                    matrix->columns.source.size == sizeof(Index),
                                    matrix->values.source.base,
                                    {pointer_to(dense.address), dense.strides[2], dense.strides[1]},
                                    {pointer_to(work.result.address), work.result.strides[0], size}});
}

Cost SparseProductStage::cost(const PerAxis& box) const {
    const double per_row = real(matrix->offsets->back()) / real(std::max<Index>(extents[0], 1));
    return {real(box[0]) * (per_row + 3) * (3 + 2 * real(ceil_div(box[1] * size, machine().vector_bytes)))};
}

bool SparseProductStage::same_work(const Stage& other) const {
    return matrix == static_cast<const SparseProductStage&>(other).matrix;
}

Operand make_sparse_product(const SharedSparse& matrix, const Operand& dense) {
    if (dense.extents[0] != matrix->extents[1]) {
        fail<ShapeError>("matmul: inner extents differ: ", matrix->extents, " times ", dense.extents);
    }
    if (dense.rank() == 2) return make_stage<SparseProductStage>(matrix, dense);
    return {
        make_stage<SparseProductStage>(matrix, with_new_axis(dense, 1)).source, {matrix->extents[0]}, {1}};
}

}  // namespace weft::detail
