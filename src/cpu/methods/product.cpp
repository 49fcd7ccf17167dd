// Sums the products of two operands: by the product kernel, or as a fold if no element is used twice.
#include "cpu/methods/method.hpp"
#include "cpu/sweep/product_sweep.hpp"
#include "cpu/sweep/window_sweep.hpp"

namespace weft::detail {
namespace {

/// Two loads, a product and a sum.
constexpr int cost_of_dot = 4;
/// The totals that two multiply-add units need to be kept busy; the kernel has up to this many rows.
constexpr double most_rows_in_kernel = 8;
constexpr double latency_in_totals = 2;
constexpr double cycles_to_store_total = 2;
constexpr double cycles_per_packed_byte = 0.1;
constexpr double cycles_per_gathered_byte = 0.12;  // of a left factor whose rows are strided
constexpr double cycles_per_reread_byte = 0.04;    // of one whose rows are not
/// Beyond this depth, the blocks of the right factor are cut along it, which reads the left one no more.
constexpr double usual_block_depth = 1024;

bool is_dot(const Stage& stage) { return stage.as<op::Product>().column == op::Product::no_column; }

Folder dot_folder(const Stage& stage) {
    return {
        .loops = kernels().dot(stage.inputs[0].source.type), .value_size = stage.size, .cost = cost_of_dot};
}

Product product_of(const Stage& stage) {
    const ElementType a = stage.inputs[0].source.type, b = stage.inputs[1].source.type;
    return {a == ElementType::int8 || a == ElementType::uint8 ? kernels().byte_product(a, b)
                                                              : kernels().product(a),
            stage.rank, stage.as<op::Product>().column};
}

Cost cost(const Stage& stage, const PerAxis& box) {
    if (is_dot(stage)) {
        return {volume(box) * cycles_per_element(cost_of_dot, stage.size) + volume(box.part(0, stage.rank))};
    }
    const auto& [kernel, rank, column] = product_of(stage);
    const AxisList& a = stage.inputs[0].strides;
    const AxisList& b = stage.inputs[1].strides;
    double rows = 1;
    double batches = 1;
    for (Index axis = 0; axis < column; ++axis) (b[axis] == 0 ? rows : batches) *= as_double(box[axis]);
    const double depth = volume(box.part(rank, box.size())) / as_double(kernel.group);
    const double vectors = as_double(ceil_div(box[column], kernel.lanes));

    // Few rows or columns leave too few totals to cover the latency.
    const double totals =
        std::min(rows, most_rows_in_kernel) * std::min(vectors, as_double(kernel.strip / kernel.lanes));
    const double pace = kernel.cycles * (1 + latency_in_totals / totals);
    double cycles = batches * rows * vectors * (depth * pace + cycles_to_store_total);

    const double right_bytes = depth * vectors * as_double(kernel.lanes * stage.size);
    const double blocks = right_bytes / as_double(product_block_bytes());
    const double passes = std::max(1.0, blocks * std::min(1.0, usual_block_depth / depth));
    const bool gathers_a = is_far_step(a[box.size() - 1] * stage.size);
    cycles += batches * rows * depth * as_double(stage.size) *
              ((gathers_a ? cycles_per_gathered_byte : 0) + cycles_per_reread_byte * (passes - 1));

    const bool one_strip = kernel.group == 1 && box.size() == rank + 1 && std::abs(b[rank]) <= kernel.strip;
    if ((rows <= few_rows || one_strip) && b[column] == 1) return {cycles};
    const double packing = batches * right_bytes * cycles_per_packed_byte;
    const auto held = static_cast<Index>(std::min(right_bytes, as_double(most_packed_bytes)));
    if (batches > 1 || right_bytes > most_packed_bytes) {
        return {cycles + packing, 0, std::min(held, product_block_bytes())};
    }
    return {cycles + (blocks > 1 ? packing : 0), packing, held};
}

}  // namespace

template <>
Method method_for<op::Product>() {
    return {.run =
                [](const Stage& stage, const Work& work) {
                    if (!is_dot(stage)) return run_product(product_of(stage), work);
                    const Folder folder = dot_folder(stage);
                    if (!fold_windows(stage, WindowFold::dot, folder, work)) run_fold(folder, work);
                },
            .cost = cost,
            .workspace =
                [](const Stage& stage, const Work& work) {
                    return is_dot(stage)
                               ? std::max(fold_workspace(dot_folder(stage), work), window_workspace(stage))
                               : product_workspace(product_of(stage), work);
                },
            .folder = [](const Stage& stage, Index) { return std::optional(library_folder(stage.type)); },
            .packed_input = [](const Stage& stage) { return is_dot(stage) ? nullptr : &stage.inputs[1]; },
            .adapts_to_workspace = true};
}

}  // namespace weft::detail
