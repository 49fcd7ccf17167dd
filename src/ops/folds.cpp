// The stages that reduce or scan.
#include "ops/builders.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// The axes of an operand in the order of a stage that reduces it.
struct Arrangement {
    PerAxis order;
    PerAxis extents;
    Index rank = 0;

    Arrangement(std::span<const Index> all, AxisSet reduced) {
        for (const bool inner : {false, true}) {
            rank = order.size();
            for (Index axis = 0; axis < std::ssize(all); ++axis) {
                if (has(reduced, axis) != inner) continue;
                order.push_back(axis);
                extents.push_back(all.data()[axis]);
            }
        }
    }
};

/// Keeping the axes is only a view, so the two forms of one reduction are equal stages.
Operand result_with(const FoldAxes& axes, std::shared_ptr<const Stage> stage) {
    Operand result = result_of(std::move(stage));
    for (AxisSet rest = axes.keep ? axes.reduced : 0; rest != 0; rest &= rest - 1) {
        result.extents = inserted(result.extents, std::countr_zero(rest), 1);
        result.strides = inserted(result.strides, std::countr_zero(rest), 0);
    }
    return result;
}

std::shared_ptr<Stage> reducing(const Operation& operation, ElementType type, const Operand& values,
                                const FoldAxes& axes) {
    const Arrangement space(values.extents, axes.reduced);
    auto stage = new_stage(operation, axes.name, type, space.extents, space.rank);
    stage->add_input(values.source, values.strides.pick(space.order));
    return stage;
}

}  // namespace

Operand make_fold(const LazyRef& values, const op::Fold& fold, const FoldAxes& axes, const Source* function) {
    const Arrangement space(values.extents, axes.reduced);
    auto stage = new_stage(fold, axes.name, values.formula->code.back().type, space.extents, space.rank);
    stage->take_formula(values, space.order);
    if (function) stage->add_input(*function, {});
    return result_with(axes, std::move(stage));
}

Operand make_fold(FoldKind kind, const Operand& values, const PerAxis& axes, Index divisor) {
    if (axes.empty() && divisor == 1) return values;
    FoldAxes over{"fold", 0, true};
    for (const Index axis : axes) over.reduced |= bit(axis);
    const OperandRef input{&values.source, values.strides.begin()};
    return make_fold({&copying_formula(values.source.type), {}, values.extents, {&input, 1}}, {kind, divisor},
                     over);
}

Operand make_arg_extreme(const Operand& values, bool greatest, const FoldAxes& axes) {
    auto stage = reducing(op::ArgExtreme{greatest}, ElementType::int64, values, axes);
    const PerAxis inner = stage->extents.part(stage->rank, values.rank());
    stage->add_input({}, joined(PerAxis(stage->rank, 0), dense_strides(inner)));
    return result_with(axes, std::move(stage));
}

Operand make_variance(const Operand& values, Index divisor, const FoldAxes& axes) {
    return result_with(axes, reducing(op::Variance{divisor}, values.source.type, values, axes));
}

Operand make_scan(const op::Scan& scan, const char* name, std::span<const Operand> operands,
                  const Source* function) {
    PerAxis extents;
    for (const Operand& operand : operands.subspan(1))
        extents = common_extents(name, extents, operand.extents);
    auto stage = new_stage(scan, name, operands[0].source.type, extents, extents.size());
    const Operand initial = broadcast_operand(name, operands[0], without(extents, scan.axis));
    stage->add_input(with_new_axis(initial, scan.axis));
    for (const Operand& operand : operands.subspan(1))
        stage->add_input(broadcast_operand(name, operand, extents));
    if (function) stage->add_input(*function, {});
    stage->whole = bit(scan.axis);
    return result_of(std::move(stage));
}

}  // namespace weft::detail
