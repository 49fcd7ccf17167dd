// The stages that apply a function of linear algebra to each matrix of a batch.
#include <weft/core/errors.hpp>
#include <weft/engine/matrices.hpp>

#include "ops/builders.hpp"

namespace weft::detail {
namespace {

const char* name_of(MatrixFunction function) {
    constexpr const char* names[] = {"det", "adjugate", "inverse", "solve"};
    return names[static_cast<std::size_t>(function)];
}

void check_square(MatrixFunction function, const Operand& matrices) {
    if (matrices.extents.back() != matrices.extents[matrices.rank() - 2]) {
        fail<ShapeError>(name_of(function), ": the matrices of shape ", matrices.extents, " are not square");
    }
}

PerAxis batch_of(const PerAxis& list) { return list.part(0, list.size() - 2); }
PerAxis matrix_of(const PerAxis& list) { return list.part(list.size() - 2, list.size()); }

std::shared_ptr<Stage> matrix_stage(MatrixFunction function, const PerAxis& result, const Operand& matrices) {
    const Index batch_rank = matrices.rank() - 2;
    auto stage = new_stage(op::Matrix{function, batch_rank}, name_of(function), matrices.source.type,
                           joined(result, matrix_of(matrices.extents)), result.size());
    const PerAxis outer = joined(batch_of(matrices.strides), PerAxis(result.size() - batch_rank, 0));
    stage->add_input(matrices.source, joined(outer, matrix_of(matrices.strides)));
    stage->whole = axes_between(batch_rank, result.size());
    return stage;
}

}  // namespace

void fail_singular(MatrixFunction function, Index number, const PerAxis& batch_extents) {
    PerAxis index = batch_extents;
    for (Index axis = index.size(); axis-- > 0; number /= batch_extents[axis]) {
        index[axis] = number % batch_extents[axis];
    }
    fail<ValueError>(name_of(function), ": the matrix ",
                     index.empty() ? "" : text_of("at batch index ", index, " "),
                     "is singular to working precision");
}

Operand make_matrix_function(MatrixFunction function, const Operand& matrices) {
    check_square(function, matrices);
    const PerAxis result = function == MatrixFunction::det ? batch_of(matrices.extents) : matrices.extents;
    return result_of(matrix_stage(function, result, matrices));
}

Operand make_solve(const Operand& matrices, const Operand& right_sides) {
    check_square(MatrixFunction::solve, matrices);
    const Operand sides = right_sides.rank() == 1 ? with_new_axis(right_sides, 1) : right_sides;
    if (matrix_of(sides.extents)[0] != matrices.extents.back()) {
        fail<ShapeError>("solve: matrices of shape ", matrices.extents, " do not fit right sides of shape ",
                         right_sides.extents);
    }
    const PerAxis batch = common_extents("solve", batch_of(matrices.extents), batch_of(sides.extents));
    const Operand a = broadcast_operand("solve", matrices, joined(batch, matrix_of(matrices.extents)));
    const Operand b = broadcast_operand("solve", sides, joined(batch, matrix_of(sides.extents)));
    auto stage = matrix_stage(MatrixFunction::solve, b.extents, a);
    stage->add_input(b.source, joined(batch_of(b.strides), {0, b.strides.back(), b.strides[batch.size()]}));
    const Operand x = result_of(std::move(stage));
    return right_sides.rank() == 1 ? permuted(x, first_axes(x.rank() - 1)) : x;
}

}  // namespace weft::detail
