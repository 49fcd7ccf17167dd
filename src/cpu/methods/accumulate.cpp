// Adds arrays into the result through strides, which may overlap.
//
// Each box owns a run of the result, and adds to each element in an order that does not depend on the run.
#include <weft/functions/functions.hpp>

#include "core/compensated.hpp"
#include "cpu/machine.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "program/overlap.hpp"

namespace weft::detail {
namespace {

/// A shorter row does not pay for calling the vector loop.
constexpr Index shortest_row = 16;
/// Nor does a shorter axis pay for being the innermost loop.
constexpr Index least_inner_extent = 8;
/// A run takes this part of the L2 cache, unless there are so many addends that looking at each would cost
/// more.
constexpr Index l2_divisor = 8;
constexpr Index least_run_per_operand = 256;
/// The piece of transposed values that is turned at once, which stays in the L1 cache.
constexpr Index band_rows = 16;
constexpr Index band_columns = 128;
/// With fewer rows in a run, or shorter ones, turning them costs more than reading them with a stride.
constexpr Index least_band_rows = 3;
constexpr Index shortest_band_row = 64;
constexpr double cycles_per_zero = 0.25;
constexpr double cycles_per_addend = 20;

Index cached_run(Index size) { return machine().l2_bytes / l2_divisor / size; }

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
          strides_(std::span(values.byte_strides, values.byte_strides + extents.size())),
          steps_(std::span(positions.byte_strides, positions.byte_strides + extents.size())),
          reach_(extents.size(), 0),
          excesses_(excesses) {
        // Rather long rows with a stride than short ones, as of a pool's windows.
        const Index last = extents.size() - 1;
        if (last > 1 && extents[last] < least_inner_extent && extents[last - 1] > extents[last]) {
            for (PerAxis* list : {&extents_, &strides_, &steps_}) std::swap((*list)[last - 1], (*list)[last]);
        }
        for (Index axis = last; axis > 0; --axis) {
            reach_[axis - 1] = reach_[axis] + (extents_[axis] - 1) * steps_[axis];
        }
    }

    /// Adds the part that spans the axes from `axis` on. `position` counts from the box's start.
    void add(Index axis, Index position, Index values) const {
        const Index step = std::max<Index>(steps_[axis], 1);
        const auto [first, last] = within_box(axis, position);
        if (axis + 1 == extents_.size()) {
            return add_row(position + first * step, step, values + first * strides_[axis], strides_[axis],
                           last - first);
        }
        if (axis + 2 == extents_.size() && is_transposed(axis)) {
            // Rows may overlap, so where bands and their pieces are cut must not depend on the box.
            for (Index i = first, end = 0; i < last; i = end) {
                end = std::min(round_up(i + 1, band_rows), last);
                add_band(axis, position + i * step, values + i * strides_[axis], end - i);
            }
            return;
        }
        for (Index i = first; i < last; ++i) add(axis + 1, position + i * step, values + i * strides_[axis]);
    }

private:
    /// The indices along `axis` whose parts reach into the box.
    std::pair<Index, Index> within_box(Index axis, Index position) const {
        if (position >= 0 && position + reach_[axis - 1] < work_.extents[0]) return {0, extents_[axis]};
        const Index step = std::max<Index>(steps_[axis], 1);
        const auto steps_to = [&](Index distance) {
            return distance <= 0 ? 0 : step == 1 ? distance : ceil_div(distance, step);
        };
        return {steps_to(-position - reach_[axis]),
                std::min(extents_[axis], steps_to(work_.extents[0] - position))};
    }

    /// Whether the values lie along `axis`, and the result along the long rows of the next.
    bool is_transposed(Index axis) const {
        return strides_[axis] == sizeof(T) && std::abs(strides_[axis + 1]) > Index{sizeof(T)} &&
               steps_[axis + 1] == 1 && extents_[axis + 1] >= shortest_band_row &&
               extents_[axis] >= least_band_rows && steps_[axis] * least_band_rows <= cached_run(sizeof(T));
    }

    /// Adds some such rows, which go through a buffer piece by piece.
    [[gnu::noinline]] void add_band(Index axis, Index position, Index values, Index rows) const {
        alignas(cache_line) T buffer[band_rows][band_columns];
        constexpr Index buffer_strides[] = {sizeof buffer[0], sizeof(T)};
        const Index before_box = std::max<Index>(-position - (rows - 1) * steps_[axis], 0);
        for (Index column = before_box / band_columns * band_columns; column < extents_[axis + 1];
             column += band_columns) {
            const Index columns = std::min(band_columns, extents_[axis + 1] - column);
            if (position + column >= work_.extents[0]) return;
            copy_box(std::array{rows, columns}, {address_of(buffer), buffer_strides, sizeof(T)},
                     {values + column * strides_[axis + 1], strides_.begin() + axis, sizeof(T)});
            for (Index row = 0; row < rows; ++row) {
                const Index start = position + row * steps_[axis] + column;
                const auto [first, last] = within_box(axis + 1, start);
                if (const Index count = std::min(last, columns) - first; count > 0)
                    add_row(start + first, 1, address_of(buffer[row] + first), sizeof(T), count);
            }
        }
    }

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
#pragma GCC unroll 4
            for (Index i = 0; i < count; ++i)
                *pointer_to<T>(out + i * pitch) += *pointer_to<T>(values + i * stride);
        }
    }

    const Work& work_;
    PerAxis extents_, strides_, steps_;
    PerAxis reach_;  // of the axes after each one
    T* excesses_;    // null if errors are not tracked
    EvalLoop add_ = function_loop(opcode_of<fn::Add>, element_type_of<T>());
};

template <class T>
void add_to_run(const Stage& stage, const Work& work, T* excesses) {
    std::fill_n(pointer_to<T>(work.result.address), work.extents[0], T{});
    if (excesses) std::fill_n(excesses, work.extents[0], T{});
    for (std::size_t k = 0; k < work.operands.size(); k += 2) {
        const Placed& values = work.operands[k];
        const Placed& positions = work.operands[k + 1];
        Adder<T>(work, stage.domains[k].extents, values, positions, excesses)
            .add(1, positions.address - work.begin[0], values.address);
    }
}

/// A long run is cut, so that each part stays in the cache from its zeros to its last addend.
template <class T>
void add_all(const Stage& stage, const Work& work) {
    const Index longest = std::max(cached_run(stage.size), least_run_per_operand * std::ssize(work.operands));
    T* const excesses = compensates(stage) ? reinterpret_cast<T*>(work.workspace) : nullptr;
    Work part = work;
    for (Index done = 0; done < work.extents[0]; done += longest) {
        part.begin[0] = work.begin[0] + done;
        part.extents[0] = std::min(longest, work.extents[0] - done);
        part.result.address = work.result.address + done * stage.size;
        add_to_run(stage, part, excesses);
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
