// The stage that carries a value along one axis.
#include "stages/scan.hpp"

#include "sweep/sweep.hpp"

namespace weft::detail {

ScanStage::ScanStage(ScanKernel scan, Index scanned_axis, const PerAxis& result,
                     std::span<const Operand> operands)
    : Stage(Kind::scan, scan.name, operands[0].source.type, result),
      kernel(std::move(scan)),
      axis(scanned_axis) {
    const Operand initial = broadcast_operand(name, operands[0], without(result, axis));
    add_input(initial.source, inserted(initial.strides, axis, 0));
    for (const Operand& operand : operands.subspan(1)) {
        add_input(operand.source, strides_over(name, operand.extents, operand.strides, result));
    }
    whole = bit(axis);
}

void ScanStage::run(const Work& work) const {
    PerAxis outer = with_entry(work.extents, axis, 1);
    const Index* const strides = work.result.strides;
    const PerAxis order = axes_by(outer, strides);
    const Index across = order.empty() ? axis : order[0];
    // Lanes that are far apart each need a cache line of their own, so fewer go together.
    const Index lanes = std::abs(strides[across]) > std::abs(strides[axis]) ? 4 : max_scan_lanes;
    const PerAxis steps = with_entry(PerAxis(rank, 1), across, lanes);
    auto* const operands = reinterpret_cast<Lanes*>(work.workspace);
    PerAxis index(rank, 0);
    do {
        const auto lanes_of = [&](const Placed& placed) {
            return Lanes{pointer_to(placed.address + offset_by(index, placed.strides)), placed.strides[axis],
                         placed.strides[across]};
        };
        std::ranges::transform(work.operands, operands, lanes_of);
        kernel.loop(kernel.function.get(), {extents[axis], std::min(lanes, outer[across] - index[across]),
                                            operands, lanes_of(work.result)});
    } while (advance(index, outer, steps.begin()));
}

Cost ScanStage::cost(const PerAxis& box) const {
    return {volume(box) * (kernel.kind == FoldKind::other ? 8 : 3)};
}

bool ScanStage::same_work(const Stage& other) const {
    const auto& twin = static_cast<const ScanStage&>(other);
    return kernel.kind != FoldKind::other && kernel.loop == twin.kernel.loop && axis == twin.axis;
}

Operand make_scan(ScanKernel kernel, Index axis, std::span<const Operand> operands) {
    PerAxis extents;
    for (const Operand& operand : operands.subspan(1))
        extents = common_extents(kernel.name, extents, operand.extents);
    return make_stage<ScanStage>(std::move(kernel), axis, extents, operands);
}

}  // namespace weft::detail
