// Adds values to the result, or otherwise combines them with it, at the positions that another operand holds.
//
// Each box owns a part of the result, and adds in the order of the inner axes.
#include <weft/functions/folds.hpp>

#include "core/compensated.hpp"
#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "ops/index_rules.hpp"

namespace weft::detail {
namespace {

/// A shorter axis does not pay for a loop of its own.
constexpr Index shortest_row = 4;
constexpr double cycles_per_zero = 0.25;
constexpr double cycles_per_index = 4;
constexpr Index listed_addends = 64;

/// Whether one element may get so many addends that their errors must be tracked.
bool compensates(const Stage& stage) {
    if (stage.as<op::Scatter>().kind != ScatterKind::sum) return false;
    // Rounding to 16 bits after each addition would stall even a short sum.
    if (stage.type != computed_type(stage.type)) return true;
    return stage.type >= ElementType::float16 && !stage.as<op::Scatter>().few_repeats &&
           volume(stage.extents.part(stage.rank, stage.extents.size())) > longest_run;
}

/// What is done with an element of the result, its excess and a value.
template <class T>
struct Adding {
    void operator()(T& total, Computed<T>&, Computed<T> value) const {
        if constexpr (std::same_as<T, bool>) {
            total = total || value;
        } else {
            total = static_cast<T>(wrapping(Computed<T>(total)) + wrapping(value));
        }
    }
};

template <class T, ScatterKind Kind>
struct Choosing {
    void operator()(T& kept, Computed<T>&, Computed<T> value) const {
        if constexpr (Kind == ScatterKind::replace) {
            kept = static_cast<T>(value);
        } else if constexpr (!ComplexElement<T>) {
            using F = std::conditional_t<Kind == ScatterKind::minimum, fn::Minimum, fn::Maximum>;
            kept = static_cast<T>(F::scalar(Computed<T>(kept), value));
        }
    }
};

/// The visitor that tracks the errors of its sums.
template <class T>
struct AddingWithExcess {
    void operator()(T& total, Computed<T>& excess, Computed<T> value) const {
        add_compensated(total, excess, value);
    }
};

template <class T>
struct ClearingExcess {
    void operator()(T&, Computed<T>& excess, Computed<T>) const { excess = {}; }
};

template <class T>
class Scattering {
public:
    Scattering(const Stage& stage, const Work& work)
        : stage_(stage),
          work_(work),
          scatter_(stage.as<op::Scatter>()),
          outer_(with_entry(work.extents, scatter_.axis, 1)),
          excess_strides_(work.extents.size(), 0) {
        // Along the values as they lie in memory; but among the inner axes only the last keeps their order.
        const auto pace = [&](Index axis) {
            return outer_[axis] < shortest_row ? std::numeric_limits<Index>::max() - outer_[axis]
                                               : std::abs(work.operands[1].byte_strides[axis]);
        };
        along_ = outer_.size() - 1;
        for (Index axis = 0; axis < stage.rank; ++axis) along_ = pace(axis) < pace(along_) ? axis : along_;
        count_ = std::exchange(outer_[along_], 1);
    }

    void run() {
        if (outer_.contains(0) || count_ == 0) return;
        if constexpr (kind_of<T> >= 2) {
            if (compensates(stage_)) return add_with_excess();
        }
        const Index unused = address_of(&unused_);
        switch (scatter_.kind) {
            case ScatterKind::sum: return for_each_addend(Adding<T>{}, unused);
            case ScatterKind::minimum: return for_each_addend(Choosing<T, ScatterKind::minimum>{}, unused);
            case ScatterKind::maximum: return for_each_addend(Choosing<T, ScatterKind::maximum>{}, unused);
            default: return for_each_addend(Choosing<T, ScatterKind::replace>{}, unused);
        }
    }

private:
    using C = Computed<T>;

    template <class Visit>
    static constexpr bool has_excess =
        std::same_as<Visit, AddingWithExcess<T>> || std::same_as<Visit, ClearingExcess<T>>;

    void add_with_excess() {
        const PerAxis box = work_.extents.part(0, stage_.rank);
        std::ranges::copy(dense_strides(box, sizeof(C)), excess_strides_.begin());
        const Index excesses = address_of(work_.workspace);
        if (volume(outer_) * as_double(count_) >= volume(box)) {
            std::fill_n(pointer_to<C>(excesses), box.product(), C{});
        } else {
            for_each_addend(ClearingExcess<T>{}, excesses);
        }
        for_each_addend(AddingWithExcess<T>{}, excesses);
    }

    /// Addresses, or the steps between them.
    struct Places {
        Index out, excess, indices, values;
    };

    template <class Visit>
    void for_each_addend(const Visit& visit, Index excesses) const {
        PerAxis index(outer_.size(), 0);
        do {
            visit_row(visit, {work_.result.at(index), excesses + offset_by(index, excess_strides_.begin()),
                              work_.operands[0].at(index), work_.operands[1].at(index)});
        } while (advance(index, outer_));
    }

    template <class Visit>
    void visit_row(const Visit& visit, Places at) const {
        const Index axis = scatter_.axis;
        const ElementType index_type = stage_.inputs[0].source.type;
        const Index extent = stage_.extents[axis];
        const auto first = static_cast<std::uint64_t>(work_.begin[axis]);
        const auto owned = static_cast<std::uint64_t>(work_.extents[axis]);
        const Index wrap = scatter_.skips_bad || index_type == ElementType::uint64 ? 0 : extent;
        const Index out_pitch = work_.result.byte_strides[axis];
        const Index excess_pitch = excess_strides_[axis];
        const Places step{work_.result.byte_strides[along_], excess_strides_[along_],
                          work_.operands[0].byte_strides[along_], work_.operands[1].byte_strides[along_]};
        const bool is_one_run = step.indices == 0 && step.out == sizeof(T) && step.values == sizeof(C) &&
                                (!has_excess<Visit> || step.excess == sizeof(C));
        // The box's own addends are listed first, with no branch to mispredict, and their places are fetched.
        struct {
            Index out, excess, values;
        } listed[listed_addends];
        for (Index left = count_; left > 0;) {
            Index count = 0;
            for (Index run = std::min(left, listed_addends); run > 0; --run, --left) {
                const Index index = *pointer_to<Index>(at.indices);
                const auto row = from_front(index, wrap);
                if (row >= static_cast<std::uint64_t>(extent) && !scatter_.skips_bad) [[unlikely]]
                    fail_index(stage_.name, index, index_type, axis, extent);
                const bool is_own = row - first < owned;
                const auto place = static_cast<Index>((row - first) & -std::uint64_t{is_own});
                const Index out = at.out + place * out_pitch, excess = at.excess + place * excess_pitch;
                if (step.indices == 0 && !is_own) return;
                if (is_one_run)
                    return visit_run(visit, pointer_to<T>(out), pointer_to<C>(excess), pointer_to(at.values),
                                     left);
                __builtin_prefetch(pointer_to(out));
                if constexpr (has_excess<Visit>) __builtin_prefetch(pointer_to(excess));
                listed[count] = {out, excess, at.values};
                count += is_own;
                at = {at.out + step.out, at.excess + step.excess, at.indices + step.indices,
                      at.values + step.values};
            }
            for (const auto& [out, excess, values] : std::span(listed, listed + count))
                visit(*pointer_to<T>(out), *pointer_to<C>(excess), read<C>(pointer_to(values)));
        }
    }

    template <class Visit>
    static void visit_run(const Visit& visit, T* __restrict totals, C* __restrict excesses,
                          const std::byte* values, Index count) {
        constexpr Index excess_step = has_excess<Visit> ? 1 : 0;
        for (Index k = 0; k < count; ++k)
            visit(totals[k], excesses[k * excess_step], read<C>(values + k * Index{sizeof(C)}));
    }

    const Stage& stage_;
    const Work& work_;
    const op::Scatter& scatter_;
    PerAxis outer_;           // the extents of the addends, but for the axis of the rows
    PerAxis excess_strides_;  // in bytes
    Index along_;
    Index count_;
    C unused_{};
};

FoldKind fold_kind_of(ScatterKind kind) {
    return kind == ScatterKind::sum       ? FoldKind::sum
           : kind == ScatterKind::minimum ? FoldKind::minimum
                                          : FoldKind::maximum;
}

void run(const Stage& stage, const Work& work) {
    const auto& scatter = stage.as<op::Scatter>();
    with_element(stage.type, [&]<class T>(T) {
        T identity{};
        if constexpr (std::is_arithmetic_v<T>) {
            if (scatter.kind == ScatterKind::minimum) identity = identity_of<opcode_of<fn::Minimum>, T>;
            if (scatter.kind == ScatterKind::maximum) identity = identity_of<opcode_of<fn::Maximum>, T>;
        }
        if (!scatter.in_place)
            copy_box(work.extents.part(0, stage.rank), work.result,
                     {address_of(&identity), PerAxis(stage.rank, 0).begin(), stage.size});
        Scattering<T>(stage, work).run();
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
    return {zeros + additions + indices * cycles_per_index};
}

Index workspace(const Stage& stage, const Work& work) {
    return compensates(stage) ? work.extents.part(0, stage.rank).product() * stage.inputs[1].source.size : 0;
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
