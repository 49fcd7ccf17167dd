// Multiplies a few rows by a wide factor, which is read once and where it is.
#include "cpu/methods/method.hpp"

namespace weft::detail {
namespace {

constexpr double cycles_per_step = 0.55;  // of one row on one vector
constexpr double cycles_per_result = 4;
/// A box starts each of its streams anew, which the prefetcher takes a while to follow.
constexpr double cycles_to_start = 400;

void run(const Stage& stage, const Work& work) {
    const auto [row, column] = stage.as<op::ThinProduct>();
    const Index depth = stage.rank;
    const Placed& thin = work.operands[0];
    const Placed& wide = work.operands[1];
    const Placed& result = work.result;
    const ThinKernels kernel =
        kernels().thin_product(stage.inputs[0].source.type, stage.inputs[1].source.type);
    const auto multiply = stage.inputs[1].strides.back() == 1 ? kernel.along_depth : kernel.along_rows;
    const Index rows = row == column ? 1 : work.extents[row];
    const Index columns = work.extents[column];
    const auto plane = [&, row = row, column = column](const Placed& array, const PerAxis& index) {
        return Plane{pointer_to(array.at(index)), array.byte_strides[row], array.byte_strides[column]};
    };
    const PerAxis outer = with_entry(with_entry(work.extents.part(0, depth), row, 1), column, 1);
    PerAxis index(depth, 0);
    do {
        const Plane out = plane(result, index);
        multiply({rows,
                  columns,
                  work.extents[depth],
                  pointer_to(thin.at(index)),
                  thin.byte_strides[row],
                  {pointer_to(wide.at(index)), wide.byte_strides[depth], wide.byte_strides[column]},
                  out});
        if (work.operands.size() < 3) continue;
        const Plane scale = plane(work.operands[2], index);
        for (Index i = 0; i < rows; ++i) {
            for (Index j = 0; j < columns; ++j) *out.at<float>(i, j) *= *scale.at<float>(i, j);
        }
    } while (advance(index, outer));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const auto [row, column] = stage.as<op::ThinProduct>();
    const double lanes = as_double(machine().vector_bytes / stage.inputs[0].source.size);
    // Fewer columns than the kernel takes side by side leave it waiting for its own sums.
    const double fill = as_double(round_up(box[column], thin_columns)) / as_double(box[column]);
    const double loads = row == column ? 2 : 1 + 1 / as_double(box[row]);
    return {cycles_to_start + fill * (volume(box) / lanes * cycles_per_step * loads +
                                      volume(box.part(0, stage.rank)) * cycles_per_result)};
}

}  // namespace

template <>
Method method_for<op::ThinProduct>() {
    return {.run = run, .cost = cost, .folder = [](const Stage& stage, Index) {
                return std::optional(library_folder(stage.type));
            }};
}

}  // namespace weft::detail
