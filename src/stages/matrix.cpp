// The stage that applies a function of linear algebra to each matrix of a batch.
#include "stages/matrix.hpp"

#include "sweep/copy_box.hpp"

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

}  // namespace

void fail_singular(MatrixFunction function, Index number, const PerAxis& batch_extents) {
    PerAxis index = batch_extents;
    for (Index axis = index.size(); axis-- > 0; number /= batch_extents[axis])
        index[axis] = number % batch_extents[axis];
    fail<ValueError>(name_of(function), ": the matrix ",
                     index.empty() ? "" : text_of("at batch index ", index, " "), "is singular");
}

MatrixStage::MatrixStage(MatrixFunction applied, const PerAxis& result, const Operand& matrices,
                         const Operand* right_sides)
    : Stage(Kind::matrix, name_of(applied), matrices.source.type, result, matrix_of(matrices.extents)),
      function(applied),
      batch_rank(matrices.rank() - 2) {
    add_input(matrices.source, joined(joined(batch_of(matrices.strides), PerAxis(rank - batch_rank, 0)),
                                      matrix_of(matrices.strides)));
    if (right_sides) {
        const PerAxis& strides = right_sides->strides;
        add_input(right_sides->source, joined(batch_of(strides), {0, strides.back(), strides[batch_rank]}));
    }
    whole = axes_between(batch_rank, extents.size());
}

Index MatrixStage::group() const {
    constexpr Index elements = 2048;  // keeps a group in the L1 cache
    return std::max<Index>(elements / std::max<Index>(order() * (order() + columns()), 1), 1);
}

void MatrixStage::run(const Work& work) const {
    const Index n = order();
    Arena arena(work.workspace);
    auto* const doubles = arena.take<double>(matrix_workspace(n, columns()));
    std::byte* const matrices = arena.take(group() * n * n * size);
    std::byte* const right_sides = arena.take(group() * n * columns() * size);
    std::byte* const results = arena.take(group() * result_size() * size);

    const PerAxis batch = work.extents.part(0, batch_rank);
    const Index along = std::max<Index>(std::ranges::max_element(batch) - batch.begin(), 0);
    const PerAxis steps = with_entry(PerAxis(batch_rank + 1, 1), along, group());
    PerAxis index(batch_rank, 0);
    do {
        const Index count = batch.empty() ? 1 : std::min(group(), batch[along] - index[along]);
        const auto copy = [&](const Placed& placed, const PerAxis& axes, std::byte* buffer, bool out) {
            const PerAxis box = joined({count}, extents.pick(axes));
            PerAxis strides{placed.strides[along]};
            for (const Index axis : axes) strides.push_back(placed.strides[axis]);
            const PerAxis dense = dense_strides(box, size);
            const Placed inside{address_of(buffer), dense.begin(), size};
            const Placed outside{placed.address + offset_by(index, placed.strides), strides.begin(), size};
            if (!box.contains(0)) copy_box(box, out ? outside : inside, out ? inside : outside);
        };
        copy(work.operands[0], {rank, rank + 1}, matrices, false);
        if (function == MatrixFunction::solve) copy(work.operands[1], {rank, rank - 1}, right_sides, false);
        const Index singular =
            apply_to_batch({function, type, count, n, columns(), matrices, right_sides, results}, doubles);
        if (singular >= 0) {
            const PerAxis all = extents.part(0, batch_rank);
            const PerAxis numbers = joined(dense_strides(all), {0});
            fail_singular(function,
                          offset_by(work.begin.part(0, batch_rank), numbers.begin()) +
                              offset_by(index, numbers.begin()) + singular * numbers[along],
                          all);
        }
        copy(work.result, first_axes(rank).part(batch_rank, rank), results, true);
    } while (advance(index, batch, steps.begin()));
}

Cost MatrixStage::cost(const PerAxis& box) const {
    const double n = real(order());
    return {volume(box.part(0, batch_rank)) * n * n * (n <= 4 ? 4 : 20 + n + real(columns()))};
}

Index MatrixStage::workspace(const Work&) const {
    return matrix_workspace(order(), columns()) * Index{sizeof(double)} +
           group() * (order() * (order() + columns()) + result_size()) * size + 4 * cache_line;
}

bool MatrixStage::same_work(const Stage& other) const {
    return function == static_cast<const MatrixStage&>(other).function;
}

Operand make_matrix_function(MatrixFunction function, const Operand& matrices) {
    check_square(function, matrices);
    return make_stage<MatrixStage>(
        function, function == MatrixFunction::det ? batch_of(matrices.extents) : matrices.extents, matrices,
        nullptr);
}

Operand make_solve(const Operand& matrices, const Operand& right_sides) {
    check_square(MatrixFunction::solve, matrices);
    const Operand sides = right_sides.rank() == 1 ? with_new_axis(right_sides, 1) : right_sides;
    if (matrix_of(sides.extents)[0] != matrices.extents.back()) {
        fail<ShapeError>("solve: matrices of shape ", matrices.extents, " do not fit right sides of shape ",
                         right_sides.extents);
    }
    const PerAxis batch = common_extents("solve", batch_of(matrices.extents), batch_of(sides.extents));
    const Operand b = broadcast_operand("solve", sides, joined(batch, matrix_of(sides.extents)));
    Operand x = make_stage<MatrixStage>(
        MatrixFunction::solve, b.extents,
        broadcast_operand("solve", matrices, joined(batch, matrix_of(matrices.extents))), &b);
    if (right_sides.rank() == 1) x.extents.pop_back(), x.strides.pop_back();
    return x;
}

}  // namespace weft::detail
