// The stage that reduces over its inner axes.
#include "stages/fold.hpp"

#include "core/element_dispatch.hpp"
#include "core/machine.hpp"

namespace weft::detail {
namespace {

PerAxis extents_of(const Erased& values) {
    PerAxis extents;
    for (const Index extent : values.extents) extents.push_back(extent);
    return extents;
}

PerAxis kept_axes(Index rank, const PerAxis& reduced) {
    PerAxis kept;
    for (Index axis = 0; axis < rank; ++axis) {
        if (!reduced.contains(axis)) kept.push_back(axis);
    }
    return kept;
}

PerAxis kept_extents(const PerAxis& extents, const FoldOptions& options) {
    return extents.pick(kept_axes(extents.size(), options.axes));
}

/// Keeping the axes is only a view, so the two forms of one reduction are equal stages.
Operand with_options(Operand result, const FoldOptions& options) {
    for (const Index axis : options.keep_axes ? options.axes : PerAxis())
        result = with_new_axis(result, axis);
    return result;
}

template <class T>
void divide(std::byte* states, Index count, double divisor) {
    auto* const values = reinterpret_cast<RealOf<T>*>(states);
    for (Index k = 0; k < count * (ComplexElement<T> ? 2 : 1); ++k) {
        values[k] = static_cast<RealOf<T>>(values[k] / divisor);
    }
}

}  // namespace

Folder folder_of(ReadyKernel ready, double divisor) {
    const Kernel& kernel = *ready.kernel;
    FoldLoops loops{machine().pick(kernel.loops), machine().pick(kernel.across), machine().pick(kernel.merge),
                    nullptr, kernel.state_size};
    with_element(kernel.type, [&]<class T>(T) {
        if constexpr (kind_of<T> >= 2 && !HalfElement<T>) loops.finish = divisor == 1 ? nullptr : divide<T>;
    });
    return {loops, ready.closure, kernel.size, kernel.cost, divisor};
}

FoldStage::FoldStage(const Erased& values, const FoldOptions& options, Kind stage_kind)
    : Stage(stage_kind, options.name, values.kernel->type, kept_extents(extents_of(values), options),
            extents_of(values).pick(options.axes)),
      fold(values.kernel->fold),
      arithmetic(std::in_place, *values.kernel, values.closure),
      folder_(folder_of({values.kernel, arithmetic->closure}, options.divisor)) {
    add_inputs(values, joined(kept_axes(extents.size(), options.axes), options.axes));
    whole = 0;
}

FoldStage::FoldStage(const Operand& values, const FoldOptions& options, ElementType result, FoldKind meaning,
                     const FoldLoops& loops, bool numbered)
    : Stage(Kind::fold, options.name, result, kept_extents(values.extents, options),
            values.extents.pick(options.axes)),
      fold(meaning),
      folder_{loops, nullptr, values.source.size, 8, options.divisor, numbered} {
    add_input(values.source,
              values.strides.pick(joined(kept_axes(values.rank(), options.axes), options.axes)));
    if (numbered) add_input({}, joined(PerAxis(rank, 0), dense_strides(extents.part(rank, extents.size()))));
    whole = 0;
}

Cost FoldStage::cost(const PerAxis& box) const {
    return {volume(box) * cycles_per_element(folder_.cost, folder_.value_size) + volume(box.part(0, rank))};
}

bool FoldStage::same_work(const Stage& other) const {
    const auto& twin = static_cast<const FoldStage&>(other);
    return folder_.loops.along == twin.folder_.loops.along && folder_.divisor == twin.folder_.divisor &&
           arithmetic == twin.arithmetic;
}

Operand make_fold(const Erased& values, const FoldOptions& options) {
    return with_options(make_stage<FoldStage>(values, options), options);
}

Operand make_arg_extreme(const Operand& values, bool greatest, const FoldOptions& options) {
    return with_options(make_stage<FoldStage>(values, options, ElementType::int64, FoldKind::other,
                                              kernels().arg_extreme(values.source.type, greatest), true),
                        options);
}

Operand make_deviations(const Operand& values, const FoldOptions& options) {
    return with_options(make_stage<FoldStage>(values, options, values.source.type, FoldKind::deviations,
                                              kernels().deviations(values.source.type), false),
                        options);
}

Operand make_sum(const Operand& values, const PerAxis& axes) {
    if (axes.empty()) return values;
    const ReadyKernel sum = sum_kernel(values.source.type);
    const OperandRef input{&values.source, values.strides.begin()};
    return make_fold({sum.kernel, sum.closure, values.extents, {&input, 1}}, {"sum", axes, true});
}

}  // namespace weft::detail
