// Multiplies a sparse matrix by a dense one.
#include "cpu/methods/method.hpp"
#include "ops/sparse_matrix.hpp"

namespace weft::detail {
namespace {

/// Starting a row costs as much as this many entries.
constexpr double entries_per_row_start = 3;
constexpr double cycles_per_entry = 3;
constexpr double cycles_per_vector = 2;

const SparseMatrix& matrix_of(const Stage& stage) { return *stage.as<op::SparseProduct>().matrix; }

void run(const Stage& stage, const Work& work) {
    const SparseMatrix& matrix = matrix_of(stage);
    const Placed& dense = work.operands[0];
    kernels().sparse_product(stage.type,
                             {work.extents[0],
                              work.extents[1],
                              matrix.offsets->data() + work.begin[0],
                              matrix.columns.source.base,
                              matrix.columns.source.size == sizeof(Index),
                              matrix.values.source.base,
                              {pointer_to(dense.address), dense.byte_strides[2], dense.byte_strides[1]},
                              {pointer_to(work.result.address), work.result.byte_strides[0], stage.size}});
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const double per_row =
        as_double(matrix_of(stage).offsets->back()) / as_double(std::max<Index>(stage.extents[0], 1));
    const double vectors = as_double(ceil_div(box[1] * stage.size, machine().vector_bytes));
    return {as_double(box[0]) * (per_row + entries_per_row_start) *
            (cycles_per_entry + cycles_per_vector * vectors)};
}

}  // namespace

template <>
Method method_for<op::SparseProduct>() {
    return {.run = run, .cost = cost, .running_weights = [](const Stage& stage) {
                return std::span<const Index>(*matrix_of(stage).offsets);
            }};
}

}  // namespace weft::detail
