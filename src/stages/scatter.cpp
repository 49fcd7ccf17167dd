// The stage that adds values into its result at the positions that another operand holds.
#include "stages/scatter.hpp"

#include <weft/formula/arithmetic.hpp>

#include "core/element_dispatch.hpp"
#include "stages/fold.hpp"
#include "stages/gather.hpp"
#include "sweep/copy_box.hpp"

namespace weft::detail {
namespace {

template <class T>
void add_to(Index target, Index value) {
    T& total = *pointer_to<T>(target);
    total = static_cast<T>(Add{}(Computed<T>(total), read<Computed<T>>(pointer_to(value))));
}

}  // namespace

ScatterStage::ScatterStage(const ScatterOptions& scatter, ElementType element, const PerAxis& result,
                           const Operand& indices, const Operand& values)
    : Stage(Kind::scatter, scatter.name, element, result, values.extents.part(result.size(), values.rank())),
      options(scatter) {
    add_input(indices.source, with_entry(indices.strides, options.axis, 0));
    add_input(values.source, with_entry(values.strides, options.axis, 0));
    updates = options.in_place;
    if (options.in_place) return;
    folder_ = folder_of(sum_kernel(type));
    whole = 0;
}

template <class T>
void ScatterStage::add_row(Index count, Index out, Index indices, Index values, const Work& work,
                           Index along) const {
    constexpr Index value_size = sizeof(Computed<T>);
    const Index axis = options.axis;
    const auto extent = static_cast<std::uint64_t>(extents[axis]);
    const auto first = static_cast<std::uint64_t>(work.begin[axis]);
    const auto owned = static_cast<std::uint64_t>(work.extents[axis]);
    const Index wrap = options.skips_bad || inputs[0].source.type == ElementType::uint64 ? 0 : extents[axis];
    const Index pitch = work.result.strides[axis];
    const Index index_step = work.operands[0].strides[along];
    const Index value_step = work.operands[1].strides[along];
    const Index out_step = work.result.strides[along];
    for (; count > 0; --count, out += out_step, indices += index_step, values += value_step) {
        const Index index = *pointer_to<Index>(indices);
        const auto row = from_front(index, wrap);
        if (row - first >= owned) {
            if (row >= extent && !options.skips_bad)
                fail_index(name, index, inputs[0].source.type, axis, extents[axis]);
            if (index_step == 0) return;
            continue;
        }
        const Index target = out + static_cast<Index>(row - first) * pitch;
        if (index_step == 0 && out_step == sizeof(T) && value_step == value_size) {
            for (Index k = 0; k < count; ++k)
                add_to<T>(target + k * Index{sizeof(T)}, values + k * value_size);
            return;
        }
        add_to<T>(target, values);
    }
}

void ScatterStage::run(const Work& work) const {
    if (!options.in_place) {
        const std::complex<double> zero;
        copy_box(work.extents.part(0, rank), work.result,
                 {address_of(&zero), PerAxis(rank, 0).begin(), size});
    }
    PerAxis outer = with_entry(work.extents, options.axis, 1);
    if (outer.contains(0)) return;
    // Along the values as they lie in memory; but among the inner axes only the last keeps their order.
    const Index last = outer.size() - 1;
    const auto pace = [&](Index axis) {
        return outer[axis] < 4 ? std::numeric_limits<Index>::max() - outer[axis]
                               : std::abs(work.operands[1].strides[axis]);
    };
    Index along = last;
    for (Index axis = 0; axis < rank; ++axis) along = pace(axis) < pace(along) ? axis : along;
    const Index count = std::exchange(outer[along], 1);
    with_element(type, [&]<class T>(T) {
        PerAxis index(outer.size(), 0);
        do {
            const auto at = [&](const Placed& placed) {
                return placed.address + offset_by(index, placed.strides);
            };
            add_row<T>(count, at(work.result), at(work.operands[0]), at(work.operands[1]), work, along);
        } while (advance(index, outer));
    });
}

Cost ScatterStage::cost(const PerAxis& box) const {
    double indices = 1;
    for (Index axis = 0; axis < box.size(); ++axis)
        indices *= inputs[0].strides[axis] != 0 ? real(box[axis]) : 1;
    const double zeros = options.in_place ? 0 : volume(box.part(0, rank)) * 0.25;
    const double additions = volume(box) / real(std::max<Index>(extents[options.axis], 1));
    // A box that owns only some of the rows cannot predict which indices are its own.
    return {zeros + indices * (box[options.axis] < extents[options.axis] ? 12 : 4) + additions};
}

bool ScatterStage::same_work(const Stage& other) const {
    const ScatterOptions& twin = static_cast<const ScatterStage&>(other).options;
    return options.axis == twin.axis && options.skips_bad == twin.skips_bad && !options.in_place &&
           !twin.in_place;
}

}  // namespace weft::detail
