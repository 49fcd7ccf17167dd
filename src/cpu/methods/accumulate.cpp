// Adds arrays into the result through strides, which may overlap.
//
// Each box owns a run of the result, and adds to each element in an order that does not depend on the run.
#include <weft/functions/functions.hpp>

#include "core/compensated.hpp"
#include "cpu/methods/method.hpp"
#include "program/overlap.hpp"

namespace weft::detail {
namespace {

/// A shorter row does not pay for calling the vector loop.
constexpr Index shortest_row = 16;
constexpr double cycles_per_zero = 0.25;
constexpr double cycles_per_addend = 20;

PerAxis inner_extents(const Stage& stage, std::size_t input) {
    return stage.domains[input].extents.part(1, stage.extents.size());
}

/// Whether one element may get so many addends that their errors must be tracked.
bool compensates(const Stage& stage) {
    double most = 0;
    for (std::size_t k = 1; k < stage.inputs.size() && most <= longest_run; k += 2) {
        const PerAxis extents = inner_extents(stage, k);
        const bool is_apart = is_nested(extents, stage.inputs[k].strides.begin() + 1);
        most += is_apart ? 1 : volume(extents) / as_double(std::ranges::max(extents));
    }
    return most > longest_run;
}

/// Adds one array to the box.
template <class T>
class Adder {
public:
    Adder(const Work& work, const AxisList& extents, const Placed& values, const Placed& positions,
          T* excesses)
        : work_(work),
          extents_(extents),
          strides_(values.byte_strides),
          steps_(positions.byte_strides),
          reach_(extents.size(), 0),
          excesses_(excesses) {
        for (Index axis = extents.size() - 1; axis > 0; --axis) {
            reach_[axis - 1] = reach_[axis] + (extents[axis] - 1) * steps_[axis];
        }
    }

    /// Adds the part that spans the axes from `axis` on. `position` counts from the box's start.
    void add(Index axis, Index position, Index values) const {
        const Index step = std::max<Index>(steps_[axis], 1);
        const auto steps_to = [&](Index distance) {
            return distance <= 0 ? 0 : step == 1 ? distance : ceil_div(distance, step);
        };
        const Index first = steps_to(-position - reach_[axis]);
        const Index last = std::min(extents_[axis], steps_to(work_.extents[0] - position));
        if (axis + 1 == extents_.size()) {
            return add_row(position + first * step, step, values + first * strides_[axis], strides_[axis],
                           last - first);
        }
        for (Index i = first; i < last; ++i) add(axis + 1, position + i * step, values + i * strides_[axis]);
    }

private:
    void add_row(Index position, Index step, Index values, Index stride, Index count) const {
        const Index pitch = step * work_.result.byte_strides[0];
        const Index out = work_.result.address + position * work_.result.byte_strides[0];
        if (excesses_) {
            for (Index i = 0; i < count; ++i) {
                add_compensated(*pointer_to<T>(out + i * pitch), excesses_[position + i * step],
                                *pointer_to<T>(values + i * stride));
            }
        } else if (pitch == sizeof(T) && stride == sizeof(T) && count >= shortest_row) {
            const Rows terms[] = {{pointer_to(out), 0, false}, {pointer_to(values), 0, false}};
            add_(nullptr, {1, count, terms, pointer_to(out), 0, false});
        } else {
            for (Index i = 0; i < count; ++i)
                *pointer_to<T>(out + i * pitch) += *pointer_to<T>(values + i * stride);
        }
    }

    const Work& work_;
    const AxisList& extents_;
    const Index* strides_;
    const Index* steps_;
    PerAxis reach_;  // of the axes after each one
    T* excesses_;    // null if errors are not tracked
    EvalLoop add_ = function_loop(opcode_of<fn::Add>, element_type_of<T>());
};

template <class T>
void add_all(const Stage& stage, const Work& work) {
    std::fill_n(pointer_to<T>(work.result.address), work.extents[0], T{});
    T* const excesses = compensates(stage) ? reinterpret_cast<T*>(work.workspace) : nullptr;
    if (excesses) std::fill_n(excesses, work.extents[0], T{});
    for (std::size_t k = 0; k < work.operands.size(); k += 2) {
        const Placed& values = work.operands[k];
        const Placed& positions = work.operands[k + 1];
        Adder<T>(work, stage.domains[k].extents, values, positions, excesses)
            .add(1, positions.address - work.begin[0], values.address);
    }
}

Cost cost(const Stage& stage, const PerAxis& box) {
    double additions = 0;
    for (std::size_t k = 0; k < stage.inputs.size(); k += 2) additions += volume(stage.domains[k].extents);
    // Each domain has the result's axis too.
    additions /= as_double(stage.extents[0]);
    return {as_double(box[0]) * (cycles_per_zero + additions / as_double(stage.extents[0])) +
            cycles_per_addend * as_double(std::ssize(stage.inputs) / 2)};
}

}  // namespace

template <>
Method method_for<op::Accumulate>() {
    return {
        .run =
            [](const Stage& stage, const Work& work) {
                stage.type == ElementType::float32 ? add_all<float>(stage, work)
                                                   : add_all<double>(stage, work);
            },
        .cost = cost,
        .workspace = [](const Stage& stage,
                        const Work& work) { return compensates(stage) ? work.extents[0] * stage.size : 0; }};
}

}  // namespace weft::detail
