// The stage that sums products of two operands.
#include "stages/product.hpp"

#include "core/machine.hpp"
#include "stages/fold.hpp"
#include "stages/join.hpp"
#include "sweep/product_sweep.hpp"

namespace weft::detail {
namespace {

/// A product of matrices: `column` moves only `b`, and some other axis only `a`.
class ProductStage : public Stage {
public:
    ProductStage(const Operand& a, const Operand& b, Index result_rank, Index column)
        : Stage(Kind::product, "matmul",
                a.source.type == ElementType::int16 ? ElementType::int32 : a.source.type,
                a.extents.part(0, result_rank), a.extents.part(result_rank, a.rank())),
          product_{kernels().product(a.source.type), result_rank, column,
                   a.source.type == ElementType::int16},
          folder_(folder_of(sum_kernel(type))) {
        add_input(a.source, a.strides);
        add_input(b.source, b.strides);
        whole = product_.pairs ? bit(extents.size() - 1) : 0;
        kept_input = 1;
    }

    void run(const Work& work) const override { run_product(product_, work); }
    Index workspace(const Work& work) const override { return product_workspace(product_, work); }
    const Folder* folder() const override { return &folder_; }

    Cost cost(const PerAxis& box) const override {
        const PerAxis& a = inputs[0].strides;
        const PerAxis& b = inputs[1].strides;
        double rows = 1;
        double batches = 1;
        for (Index axis = 0; axis < product_.column; ++axis)
            (b[axis] == 0 ? rows : batches) *= real(box[axis]);
        const double depth = volume(box.part(rank, box.size())) / (product_.pairs ? 2 : 1);
        const ProductKernel& kernel = product_.kernel;
        const Index columns = box[product_.column];
        const double vectors = real(ceil_div(columns, kernel.lanes));
        // Few rows or columns leave too few totals to cover the latency.
        const double totals = std::min(rows, 8.0) * std::min(vectors, real(kernel.panel / kernel.lanes));
        const double pace = kernel.cycles * (1 + 2 / totals);
        double cycles = batches * rows * vectors * (depth * pace + 2);

        const double bytes = depth * vectors * real(kernel.lanes * size);
        const double blocks = bytes / real(product_block_bytes());
        const bool gathers_a = std::abs(a[extents.size() - (product_.pairs ? 2 : 1)]) * size > 2 * cache_line;
        const double passes = std::max(1.0, blocks * std::min(1.0, 1024 / depth));
        cycles += batches * rows * depth * real(size) * (gathers_a ? 0.12 * passes : 0.04 * (passes - 1));
        const bool one_panel =
            !product_.pairs && extents.size() == rank + 1 && std::abs(b[rank]) <= kernel.panel;
        if ((rows <= few_rows || one_panel) && b[product_.column] == 1) return {cycles};

        const double packing = batches * bytes * 0.1;
        const auto held = static_cast<Index>(std::min(bytes, real(most_kept_bytes)));
        if (batches > 1 || bytes > most_kept_bytes)
            return {cycles + packing, 0, std::min(held, product_block_bytes())};
        return {cycles + (blocks > 1 ? bytes * 0.1 : 0), packing, held};
    }

private:
    Product product_;
    Folder folder_;
};

/// The last axis split in twos, for a kernel that multiplies pairs.
Operand in_pairs(Operand factor) {
    const Index last = factor.rank() - 1;
    if (factor.extents[last] % 2 != 0) {
        Operand distinct = factor;
        for (Index axis = 0; axis < last; ++axis) {
            if (factor.strides[axis] == 0) distinct.extents[axis] = 1;
        }
        const Operand zeros = filled_operand(factor.source.type, 0, with_entry(distinct.extents, last, 1));
        factor = broadcast_operand("matmul", make_concatenation(std::array{distinct, zeros}, last, false),
                                   with_entry(factor.extents, last, factor.extents[last] + 1));
    }
    const Index stride = factor.strides[last];
    return {factor.source, joined(factor.extents.part(0, last), {factor.extents[last] / 2, 2}),
            joined(factor.strides.part(0, last), {2 * stride, stride})};
}

}  // namespace

Operand make_product(const Operand& a, const Operand& b, Index rank) {
    Index column = rank - 1;
    while (column >= 0 && a.extents[column] == 1) --column;
    const bool swapped = column >= 0 && a.strides[column] != 0;
    const Operand& left = swapped ? b : a;
    const Operand& right = swapped ? a : b;
    bool has_rows = false;
    for (Index axis = 0; axis < column; ++axis) {
        has_rows = has_rows || (right.extents[axis] > 1 && right.strides[axis] == 0);
    }
    if (has_rows && left.strides[column] == 0 && a.rank() > rank && !a.extents.contains(0)) {
        if (a.source.type != ElementType::int16) return make_stage<ProductStage>(left, right, rank, column);
        return make_stage<ProductStage>(in_pairs(left), in_pairs(right), rank, column);
    }
    // With no element of a factor to use twice, it is a plain sum.
    const ReadyKernel dot = dot_kernel(a.source.type);
    const OperandRef factors[] = {{&a.source, a.strides.begin()}, {&b.source, b.strides.begin()}};
    return make_stage<FoldStage>(Erased{dot.kernel, dot.closure, a.extents, factors},
                                 FoldOptions{"matmul", first_axes(a.rank()).part(rank, a.rank()), false},
                                 Stage::Kind::product);
}

}  // namespace weft::detail
