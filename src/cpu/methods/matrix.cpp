// Applies a function of linear algebra to each matrix of a batch.
#include <weft/engine/matrices.hpp>

#include "cpu/methods/elimination.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"

namespace weft::detail {
namespace {

/// Of the matrices that are copied out and worked on at a time, which then stay in the L1 cache.
constexpr Index elements_in_bunch = 2048;
/// A smaller matrix is not worth sharing among threads.
constexpr Index least_shared_order = 96;

// For each element of a matrix.
constexpr double cycles_of_closed_form = 4;
constexpr double cycles_of_pivoting = 20;

/// The sizes of a stage's matrices.
struct Sizes {
    Index order;
    Index columns;    // of the right sides
    Index result;     // in elements
    Index lanes = 1;  // matrices that are eliminated side by side
    Index bunch;

    explicit Sizes(const Stage& stage)
        : order(stage.extents.back()),
          columns(stage.as<op::Matrix>().function == MatrixFunction::solve ? stage.extents[stage.rank - 1]
                                                                           : 0),
          result(stage.extents.part(stage.as<op::Matrix>().batch_rank, stage.rank).product()) {
        // Two lanes gain nothing.
        if (stage.type < ElementType::complex64 && order > largest_closed_form &&
            stage.result_count() > result && suits_lanes(stage.as<op::Matrix>().function, order, columns) &&
            machine().isa != Isa::baseline)
            lanes = machine().vector_bytes / Index{sizeof(double)};
        bunch = round_up(
            std::max<Index>(elements_in_bunch / std::max<Index>(order * (order + columns), 1), 1), lanes);
    }
};

struct Buffers {
    double* workspace;
    std::byte* matrices;
    std::byte* right_sides;
    std::byte* results;
    std::byte* lanes;

    Buffers(const Sizes& sizes, Index element_size, bool is_complex, Bump& memory)
        : workspace(memory.take<double>(matrix_workspace(sizes.order, sizes.columns) * (is_complex ? 2 : 1))),
          matrices(memory.take(sizes.bunch * sizes.order * sizes.order * element_size)),
          right_sides(memory.take(sizes.bunch * sizes.order * sizes.columns * element_size)),
          results(memory.take(sizes.bunch * sizes.result * element_size)),
          lanes(sizes.lanes > 1
                    ? memory.take(lane_vectors(sizes.order, sizes.columns) * machine().vector_bytes)
                    : nullptr) {}
};

void run(const Stage& stage, const Work& work) {
    const MatrixFunction function = stage.as<op::Matrix>().function;
    const Index batch_rank = stage.as<op::Matrix>().batch_rank;
    const Index rank = stage.rank;
    const Sizes sizes(stage);
    Bump memory(work.workspace);
    const Buffers buffers(sizes, stage.size, stage.type >= ElementType::complex64, memory);

    const PerAxis batch = work.extents.part(0, batch_rank);
    const Index along = std::max<Index>(std::ranges::max_element(batch) - batch.begin(), 0);
    const PerAxis steps = with_entry(PerAxis(batch_rank + 1, 1), along, sizes.bunch);
    PerAxis index(batch_rank, 0);
    do {
        const Index count = batch.empty() ? 1 : std::min(sizes.bunch, batch[along] - index[along]);
        const auto copy = [&](const Placed& placed, const PerAxis& axes, std::byte* buffer, bool out) {
            const PerAxis box = joined({count}, stage.extents.pick(axes));
            PerAxis strides{placed.byte_strides[along]};
            for (const Index axis : axes) strides.push_back(placed.byte_strides[axis]);
            const PerAxis dense = dense_strides(box, stage.size);
            const Placed inside{address_of(buffer), dense.begin(), stage.size};
            const Placed outside{placed.at(index), strides.begin(), stage.size};
            if (!box.contains(0)) copy_box(box, out ? outside : inside, out ? inside : outside);
        };
        const Placed& given = work.operands[0];
        const bool is_dense =
            given.byte_strides[rank + 1] == stage.size &&
            given.byte_strides[rank] == sizes.order * stage.size &&
            (count == 1 || given.byte_strides[along] == sizes.order * sizes.order * stage.size);
        if (!is_dense) copy(given, {rank, rank + 1}, buffers.matrices, false);
        if (function == MatrixFunction::solve)
            copy(work.operands[1], {rank, rank - 1}, buffers.right_sides, false);
        const Index singular = apply_to_batch(
            {function, stage.type, count, sizes.order, sizes.columns,
             is_dense ? pointer_to(given.at(index)) : buffers.matrices, buffers.right_sides, buffers.results,
             sizes.order >= least_shared_order ? threads_within(work) : 1, buffers.lanes},
            buffers.workspace);
        if (singular >= 0) {
            const PerAxis all = stage.extents.part(0, batch_rank);
            const PerAxis numbers = joined(dense_strides(all), {0});
            fail_singular(function,
                          offset_by(work.begin.part(0, batch_rank), numbers.begin()) +
                              offset_by(index, numbers.begin()) + singular * numbers[along],
                          all);
        }
        copy(work.result, first_axes(rank).part(batch_rank, rank), buffers.results, true);
    } while (advance(index, batch, steps.begin()));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const Sizes sizes(stage);
    const double each = sizes.order <= largest_closed_form
                            ? cycles_of_closed_form
                            : cycles_of_pivoting + as_double(sizes.order + sizes.columns);
    const double steps =
        std::ceil(volume(box.part(0, stage.as<op::Matrix>().batch_rank)) / as_double(sizes.lanes));
    return {steps * as_double(sizes.order) * as_double(sizes.order) * each};
}

Index workspace(const Stage& stage, const Work&) {
    Bump memory;
    [[maybe_unused]] const Buffers buffers(Sizes(stage), stage.size, stage.type >= ElementType::complex64,
                                           memory);
    return memory.used();
}

}  // namespace

template <>
Method method_for<op::Matrix>() {
    return {.run = run, .cost = cost, .workspace = workspace};
}

}  // namespace weft::detail
