// Adds values to the result, or otherwise combines them with it, at the positions that another operand holds.
//
// Each box owns a part of the result, and adds in the order of the inner axes.
#include "core/element_dispatch.hpp"
#include "cpu/methods/addend_loops.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "ops/repeats.hpp"
#include "ops/scatter_identity.hpp"

namespace weft::detail {
namespace {

/// A shorter axis does not pay for a loop of its own.
constexpr Index shortest_row = 2;
constexpr Index long_row = 32;
constexpr double cycles_per_zero = 0.25;
constexpr double cycles_per_index = 4;
/// For an index that places a piece of a row of values, which the prefetcher cannot follow.
constexpr double cycles_per_piece = 160;
/// More for each index, if a box must pick its own from those of others.
constexpr double cycles_per_listing = 4;

/// Whether one element may get so many addends that their errors must be tracked.
bool compensates(const Stage& stage) {
    if (stage.as<op::Scatter>().kind != ScatterKind::sum) return false;
    // Rounding to 16 bits after each addition would stall even a short sum.
    if (stage.type != computed_type(stage.type)) return true;
    return stage.type >= ElementType::float16 && !stage.as<op::Scatter>().few_repeats &&
           volume(stage.extents.part(stage.rank, stage.extents.size())) > longest_run;
}

/// The part of the result in which neighbouring addends may land: the axes before the indexed one come in
/// turn.
double jumping_bytes(const Stage& stage, const PerAxis& box) {
    return volume(box.part(stage.as<op::Scatter>().axis, stage.rank)) * as_double(stage.size);
}

/// Whether the indices are one line, and that is spread out.
bool has_spread_out_line(const Stage& stage, const Work& work) {
    const Placed& indices = work.operands[0];
    const Index last = work.extents.size() - 1, count = work.extents[last];
    if (stage.type != computed_type(stage.type) || last != stage.rank ||
        std::any_of(indices.byte_strides, indices.byte_strides + last,
                    [](Index stride) { return stride != 0; }))
        return false;
    const Index extent = stage.extents[stage.as<op::Scatter>().axis];
    return count_if_spread_out({pointer_to(indices.address), indices.byte_strides[last], count}, extent,
                               {reinterpret_cast<std::uint8_t*>(work.workspace),
                                static_cast<std::size_t>(bucket_count(count, extent))});
}

template <class T>
class Scattering {
public:
    Scattering(const Stage& stage, const Work& work)
        : stage_(stage),
          work_(work),
          scatter_(stage.as<op::Scatter>()),
          outer_(with_entry(work.extents, scatter_.axis, 1)),
          excess_strides_(work.extents.size(), 0) {
        // Along the operands as they lie in memory; but among the inner axes only the last keeps their order.
        const auto pace = [&](Index axis) {
            return outer_[axis] < shortest_row ? std::numeric_limits<Index>::max() - outer_[axis]
                                               : std::abs(work.operands[0].byte_strides[axis]) +
                                                     std::abs(work.operands[1].byte_strides[axis]);
        };
        along_ = outer_.size() - 1;
        for (Index axis = 0; axis < stage.rank; ++axis) along_ = pace(axis) < pace(along_) ? axis : along_;
        // Rather gather a long row of values than scatter the sums over as many cache lines.
        if (const Index row = stage.rank - 1; outer_[row] >= long_row &&
                                              work.operands[0].byte_strides[row] == 0 &&
                                              work.result.byte_strides[row] == stage.size)
            along_ = row;
        count_ = std::exchange(outer_[along_], 1);
        down_ = outer_.size() - 1;
        while (down_ > 0 && outer_[down_] == 1) --down_;
        rows_ = std::exchange(outer_[down_], 1);
    }

    void combine() {
        const Index unused = address_of(&unused_);
        switch (scatter_.kind) {
            case ScatterKind::sum: return for_each_addend<Adding<T>>(unused);
            case ScatterKind::minimum: return for_each_addend<Choosing<T, ScatterKind::minimum>>(unused);
            case ScatterKind::maximum: return for_each_addend<Choosing<T, ScatterKind::maximum>>(unused);
            default: return for_each_addend<Choosing<T, ScatterKind::replace>>(unused);
        }
    }

    void add_with_excess() {
        const PerAxis box = work_.extents.part(0, stage_.rank);
        std::ranges::copy(dense_strides(box, sizeof(C)), excess_strides_.begin());
        const Index excesses = address_of(work_.workspace);
        if (volume(outer_) * as_double(rows_) * as_double(count_) >= volume(box)) {
            std::fill_n(pointer_to<C>(excesses), box.product(), C{});
        } else {
            for_each_addend<ClearingExcess<T>>(excesses);
        }
        for_each_addend<AddingWithExcess<T>>(excesses);
    }

private:
    using C = Computed<T>;

    template <class Visit>
    void for_each_addend(Index excesses) const {
        const Index axis = scatter_.axis;
        const bool wraps = !scatter_.skips_bad && stage_.inputs[0].source.type != ElementType::uint64;
        const AddendRows rows{.stage = stage_,
                              .extent = static_cast<std::uint64_t>(stage_.extents[axis]),
                              .first = static_cast<std::uint64_t>(work_.begin[axis]),
                              .owned = static_cast<std::uint64_t>(work_.extents[axis]),
                              .wrap = wraps ? stage_.extents[axis] : 0,
                              .out_pitch = work_.result.byte_strides[axis],
                              .excess_pitch = excess_strides_[axis],
                              .step = steps_along(along_),
                              .down = steps_along(down_),
                              .count = count_,
                              .rows = rows_,
                              .jumps_far = cycles_per_jump(jumping_bytes(stage_, work_.extents)) > 0};
        using Loops = AddendLoops<T, Visit>;
        const auto loop = rows.step.indices == 0      ? Loops::with_one_index
                          : rows.owned == rows.extent ? Loops::into_whole_axis
                                                      : Loops::into_part_of_axis;
        PerAxis index(outer_.size(), 0);
        do {
            loop({rows,
                  {work_.result.at(index), excesses + offset_by(index, excess_strides_.begin()),
                   work_.operands[0].at(index), work_.operands[1].at(index)}});
        } while (advance(index, outer_));
    }

    Places steps_along(Index axis) const {
        return {work_.result.byte_strides[axis], excess_strides_[axis], work_.operands[0].byte_strides[axis],
                work_.operands[1].byte_strides[axis]};
    }

    const Stage& stage_;
    const Work& work_;
    const op::Scatter& scatter_;
    PerAxis outer_;           // the extents of the addends, but for the two axes of their rows
    PerAxis excess_strides_;  // in bytes
    Index along_, count_;
    Index down_, rows_;
    C unused_{};
};

FoldKind fold_kind_of(ScatterKind kind) {
    return kind == ScatterKind::sum       ? FoldKind::sum
           : kind == ScatterKind::minimum ? FoldKind::minimum
                                          : FoldKind::maximum;
}

/// Joined tiles have the workspace of one, so they are taken apart again.
template <class T>
void add_with_excess(const Stage& stage, const Work& work) {
    const Index axis = stage.as<op::Scatter>().axis;
    const Index entry_bytes =
        with_entry(work.extents.part(0, stage.rank), axis, 1).product() * Index{sizeof(Computed<T>)};
    const Index most_entries = work.workspace_bytes / entry_bytes;
    Work piece = work;
    for (Index done = 0; done < work.extents[axis]; done += most_entries) {
        piece.begin[axis] = work.begin[axis] + done;
        piece.extents[axis] = std::min(most_entries, work.extents[axis] - done);
        piece.result.address = work.result.address + done * work.result.byte_strides[axis];
        Scattering<T>(stage, piece).add_with_excess();
    }
}

void run(const Stage& stage, const Work& work) {
    const auto& scatter = stage.as<op::Scatter>();
    with_element(stage.type, [&]<class T>(T) {
        const T identity = identity_for<T>(scatter);
        if (!scatter.in_place)
            copy_box(work.extents.part(0, stage.rank), work.result,
                     {address_of(&identity), PerAxis(stage.rank, 0).begin(), stage.size});
        if (work.extents.contains(0)) return;
        if constexpr (kind_of<T> >= 2) {
            if (compensates(stage) && !has_spread_out_line(stage, work))
                return add_with_excess<T>(stage, work);
        }
        Scattering<T>(stage, work).combine();
    });
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const auto& scatter = stage.as<op::Scatter>();
    const Index extent = stage.extents[scatter.axis];
    double indices = 1;
    for (Index axis = 0; axis < box.size(); ++axis) {
        if (stage.inputs[0].strides[axis] != 0) indices *= as_double(box[axis]);
    }
    const double zeros = scatter.in_place ? 0 : volume(box.part(0, stage.rank)) * cycles_per_zero;
    const double additions = volume(box) / as_double(std::max<Index>(extent, 1));
    const bool jumps = stage.inputs[0].strides[box.size() - 1] != 0;
    const double own_indices = indices * as_double(box[scatter.axis]) / as_double(std::max<Index>(extent, 1));
    const double waiting = jumps ? own_indices * cycles_per_jump(jumping_bytes(stage, box)) : 0;
    const double per_index = cycles_per_index + (box[scatter.axis] < extent ? cycles_per_listing : 0);
    // Values that are far apart from one index to the next are added as rows.
    const Index row = stage.rank - 1;
    const bool cuts_rows = std::abs(stage.inputs[1].strides[box.size() - 1]) > 1 && row != scatter.axis &&
                           stage.inputs[0].strides[row] == 0 && box[row] < stage.extents[row];
    return {zeros + additions + waiting + indices * per_index +
            (cuts_rows ? own_indices * cycles_per_piece : 0)};
}

Index workspace(const Stage& stage, const Work& work) {
    if (!compensates(stage)) return 0;
    const Index buckets = bucket_count(work.extents.back(), stage.extents[stage.as<op::Scatter>().axis]);
    return std::max(buckets, work.extents.part(0, stage.rank).product() * stage.inputs[1].source.size);
}

}  // namespace

template <>
Method method_for<op::Scatter>() {
    return {.run = run, .cost = cost, .workspace = workspace, .folder = [](const Stage& stage, Index) {
                return stage.as<op::Scatter>().in_place
                           ? std::nullopt
                           : std::optional(
                                 library_folder(stage.type, fold_kind_of(stage.as<op::Scatter>().kind)));
            }};
}

}  // namespace weft::detail
