// Adds values to the result, or otherwise combines them with it, at the positions that another operand holds.
//
// Each box owns a part of the result, and adds in the order of the inner axes.
#include <weft/functions/folds.hpp>

#include "core/compensated.hpp"
#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "ops/index_rules.hpp"
#include "ops/repeats.hpp"

namespace weft::detail {
namespace {

/// A shorter axis does not pay for a loop of its own.
constexpr Index shortest_row = 2;
/// Nor does a shorter row pay for vectors.
constexpr Index least_run = 8;
constexpr Index long_row = 32;
constexpr double cycles_per_zero = 0.25;
constexpr double cycles_per_index = 4;
/// For an index that places a piece of a row of values, which the prefetcher cannot follow.
constexpr double cycles_per_piece = 160;
/// More for each index, if a box must pick its own from those of others.
constexpr double cycles_per_listing = 4;
constexpr Index listed_addends = 64;
/// The element of the index so many further on is fetched.
constexpr Index fetched_ahead = 24;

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
    return are_spread_out(pointer_to(indices.address), indices.byte_strides[last], count, extent,
                          reinterpret_cast<std::uint8_t*>(work.workspace));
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
            // With NaN apart, the choice is one instruction and no branch.
            const Computed<T> old = kept;
            const Computed<T> best = (Kind == ScatterKind::minimum ? value < old : value > old) ? value : old;
            kept = static_cast<T>(best);
            if (value != value) [[unlikely]]
                kept = static_cast<T>(value);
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

    void run() {
        if (outer_.contains(0) || count_ == 0 || rows_ == 0) return;
        if constexpr (kind_of<T> >= 2) {
            if (compensates(stage_) && !has_spread_out_line(stage_, work_)) return add_with_excess();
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
        if (volume(outer_) * as_double(rows_) * as_double(count_) >= volume(box)) {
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
            visit_rows(visit, {work_.result.at(index), excesses + offset_by(index, excess_strides_.begin()),
                               work_.operands[0].at(index), work_.operands[1].at(index)});
        } while (advance(index, outer_));
    }

    Places steps_along(Index axis) const {
        return {work_.result.byte_strides[axis], excess_strides_[axis], work_.operands[0].byte_strides[axis],
                work_.operands[1].byte_strides[axis]};
    }

    template <class Visit>
    [[gnu::noinline]] void visit_rows(const Visit& visit, Places at) const {
        const Index axis = scatter_.axis;
        const ElementType index_type = stage_.inputs[0].source.type;
        const auto extent = static_cast<std::uint64_t>(stage_.extents[axis]);
        const auto first = static_cast<std::uint64_t>(work_.begin[axis]);
        const auto owned = static_cast<std::uint64_t>(work_.extents[axis]);
        const Index wrap = scatter_.skips_bad || index_type == ElementType::uint64 ? 0 : stage_.extents[axis];
        const Index out_pitch = work_.result.byte_strides[axis], excess_pitch = excess_strides_[axis];
        const Places step = steps_along(along_), down = steps_along(down_);
        const Index count = count_;
        const bool jumps_far = cycles_per_jump(jumping_bytes(stage_, work_.extents)) > 0;
        // Of addend `k` within the box; not below `owned` if it is not the box's.
        const auto entry_of = [&](Index k) {
            const Index index = *pointer_to<Index>(at.indices + k * step.indices);
            auto row = static_cast<std::uint64_t>(index);
            if (row >= extent) [[unlikely]] {
                row = from_front(index, wrap);
                if (row >= extent && !scatter_.skips_bad)
                    fail_index(stage_.name, index, index_type, axis, stage_.extents[axis]);
            }
            return row - first;
        };
        const auto out_of = [&](Index k, std::uint64_t entry) {
            return pointer_to<T>(at.out + k * step.out + static_cast<Index>(entry) * out_pitch);
        };
        const auto excess_of = [&](Index k, std::uint64_t entry) {
            return pointer_to<C>(
                at.excess +
                (has_excess<Visit> ? k * step.excess + static_cast<Index>(entry) * excess_pitch : 0));
        };
        const auto visit_one = [&](Index k, std::uint64_t entry) {
            visit(*out_of(k, entry), *excess_of(k, entry), read<C>(pointer_to(at.values + k * step.values)));
        };

        // An index that is negative or bad only fetches in vain.
        const auto fetch = [&](Index place, const Places& apart) {
            const auto entry = *pointer_to<std::uint64_t>(at.indices + place * apart.indices) - first;
            if (owned != extent && entry >= owned) return;
            const auto fetch_in = [&](Index line, Index pitch) {
                __builtin_prefetch(pointer_to(static_cast<Index>(static_cast<std::uint64_t>(line) +
                                                                 entry * static_cast<std::uint64_t>(pitch))),
                                   1);
            };
            fetch_in(at.out + place * apart.out, out_pitch);
            if constexpr (has_excess<Visit>) fetch_in(at.excess + place * apart.excess, excess_pitch);
        };
        const auto each_row = [&](const auto& visit_row) {
            for (Index left = rows_; left > 0; --left) {
                if (jumps_far && step.indices == 0 && left > fetched_ahead) fetch(fetched_ahead, down);
                visit_row();
                at = {at.out + down.out, at.excess + down.excess, at.indices + down.indices,
                      at.values + down.values};
            }
        };

        if (step.indices == 0) {
            const bool in_runs = count >= least_run && step.out == sizeof(T) && step.values == sizeof(C) &&
                                 (!has_excess<Visit> || step.excess == sizeof(C));
            return each_row([&] {
                const std::uint64_t entry = entry_of(0);
                if (entry >= owned) return;
                if (in_runs)
                    return visit_run(visit, out_of(0, entry), excess_of(0, entry), pointer_to(at.values),
                                     count);
                for (Index k = 0; k < count; ++k) visit_one(k, entry);
            });
        }
        if (owned == extent) {
            const bool is_usual = step.indices == sizeof(Index) && step.out == 0 && out_pitch == sizeof(T) &&
                                  (!has_excess<Visit> || excess_pitch == sizeof(C));
            return each_row([&] {
                const auto visit_if_owned = [&](Index k) {
                    if (const std::uint64_t entry = entry_of(k); entry < owned) [[likely]]
                        visit_one(k, entry);
                };
                Index k = 0;
                if (is_usual) k = visit_line(visit, at, step.values, count, extent, jumps_far);
                for (; jumps_far && k + fetched_ahead < count; ++k) {
                    fetch(k + fetched_ahead, step);
                    visit_if_owned(k);
                }
                for (; k < count; ++k) visit_if_owned(k);
            });
        }
        // The box's own addends are listed first, with no branch to mispredict. Those of one list are fetched
        // while the one before is added.
        each_row([&] {
            struct {
                Index count = 0;
                Index numbers[listed_addends];
                std::uint64_t entries[listed_addends];
            } lists[2];
            for (Index next = 0, turn = 0; next < count || lists[1 - turn].count > 0; turn = 1 - turn) {
                auto &fetched = lists[turn], &added = lists[1 - turn];
                Index listed = 0;
                for (const Index end = std::min(next + listed_addends, count); next < end; ++next) {
                    fetched.numbers[listed] = next;
                    const std::uint64_t entry = fetched.entries[listed] = entry_of(next);
                    listed += entry < owned ? 1 : 0;
                }
                fetched.count = listed;
                for (Index k = 0; k < listed; ++k) {
                    __builtin_prefetch(out_of(fetched.numbers[k], fetched.entries[k]), 1, 2);
                    if constexpr (has_excess<Visit>)
                        __builtin_prefetch(excess_of(fetched.numbers[k], fetched.entries[k]), 1, 2);
                }
                for (Index k = 0, end = added.count; k < end; ++k)
                    visit_one(added.numbers[k], added.entries[k]);
            }
        });
    }

    /// Of adjacent indices into adjacent totals. It stops at one that is negative or bad, and says where.
    template <class Visit>
    [[gnu::noinline]] static Index visit_line(const Visit& visit, const Places at, Index value_step,
                                              Index count, std::uint64_t extent, bool fetches) {
        const auto* const indices = pointer_to<std::uint64_t>(at.indices);
        T* const totals = pointer_to<T>(at.out);
        C* const excesses = pointer_to<C>(at.excess);
        const auto visit_if_usual = [&](Index k) {
            const std::uint64_t entry = indices[k];
            if (entry >= extent) [[unlikely]]
                return false;
            visit(totals[entry], excesses[has_excess<Visit> ? entry : 0],
                  read<C>(pointer_to(at.values + k * value_step)));
            return true;
        };
        Index k = 0;
        for (; fetches && k + fetched_ahead < count; ++k) {
            const std::uint64_t later = std::min(indices[k + fetched_ahead], extent);
            __builtin_prefetch(totals + later, 1);
            if constexpr (has_excess<Visit>) __builtin_prefetch(excesses + later, 1);
            if (!visit_if_usual(k)) return k;
        }
#pragma GCC unroll 4
        for (; k < count; ++k) {
            if (!visit_if_usual(k)) break;
        }
        return k;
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
    PerAxis outer_;           // the extents of the addends, but for the two axes of `visit_rows`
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

void run(const Stage& stage, const Work& work) {
    const auto& scatter = stage.as<op::Scatter>();
    with_element(stage.type, [&]<class T>(T) {
        T identity{};
        if constexpr (std::is_arithmetic_v<T>) {
            if (scatter.from_negative_zero) identity = static_cast<T>(-0.0);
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
