// The inner loops of a scatter, over some rows of addends.
#pragma once

#include <weft/engine/block.hpp>
#include <weft/functions/folds.hpp>

#include "core/compensated.hpp"
#include "cpu/sweep/work.hpp"
#include "ops/index_rules.hpp"
#include "program/stage.hpp"

namespace weft::detail {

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

/// Addresses, or the steps between them.
struct Places {
    Index out, excess, indices, values;
};

/// How some rows of addends lie, and which entries of the indexed axis their box owns.
struct AddendRows {
    const Stage& stage;
    std::uint64_t extent, first, owned;
    Index wrap;  // as `from_front` takes it
    Index out_pitch, excess_pitch;
    Places step, down;  // along a row, and to the next
    Index count, rows;
    bool jumps_far;
};

/// Each loop takes its own copy, which no store to the result can change.
template <class T, class Visit>
class AddendLoops : AddendRows {
public:
    AddendLoops(const AddendRows& layout, const Places& start) : AddendRows(layout), at_(start) {}

    /// All of a row has the same index.
    static void with_one_index(AddendLoops own) {
        const bool in_runs = own.count >= least_run && own.step.out == sizeof(T) &&
                             own.step.values == sizeof(C) && (!has_excess || own.step.excess == sizeof(C));
        for (Index left = own.rows; left > 0; --left, own.next_row()) {
            if (own.jumps_far && left > fetched_ahead) own.fetch(fetched_ahead, own.down);
            const std::uint64_t entry = own.entry_of(0);
            if (entry >= own.owned) continue;
            if (in_runs) {
                visit_run(own.out_of(0, entry), own.excess_of(0, entry), pointer_to(own.at_.values),
                          own.count);
            } else {
                for (Index k = 0; k < own.count; ++k) own.visit(k, entry);
            }
        }
    }

    static void into_whole_axis(AddendLoops own) {
        // They are so already, but the compiler must know it.
        own.first = 0;
        own.owned = own.extent;
        const bool is_usual = own.step.indices == sizeof(Index) && own.step.out == 0 &&
                              own.out_pitch == sizeof(T) && (!has_excess || own.excess_pitch == sizeof(C));
        for (Index left = own.rows; left > 0; --left, own.next_row()) {
            Index k = is_usual ? visit_line(own) : 0;
            for (; own.jumps_far && k + fetched_ahead < own.count; ++k) {
                own.fetch(k + fetched_ahead, own.step);
                own.visit_if_owned(k);
            }
            for (; k < own.count; ++k) own.visit_if_owned(k);
        }
    }

    /// The box's own addends are listed first, with no branch to mispredict. Those of one list are fetched
    /// while the one before is added.
    static void into_part_of_axis(AddendLoops own) {
        for (Index left = own.rows; left > 0; --left, own.next_row()) {
            List lists[2];
            for (Index next = 0, turn = 0; next < own.count || lists[1 - turn].count > 0; turn = 1 - turn) {
                next = own.list_and_fetch(next, lists[turn]);
                const List& added = lists[1 - turn];
                for (Index k = 0, end = added.count; k < end; ++k)
                    own.visit(added.numbers[k], added.entries[k]);
            }
        }
    }

private:
    using C = Computed<T>;

    static constexpr bool has_excess =
        std::same_as<Visit, AddingWithExcess<T>> || std::same_as<Visit, ClearingExcess<T>>;
    /// A shorter row does not pay for vectors.
    static constexpr Index least_run = 8;
    static constexpr Index listed_addends = 64;
    /// The element of the index so many further on is fetched.
    static constexpr Index fetched_ahead = 24;

    struct List {
        Index count = 0;
        Index numbers[listed_addends];
        std::uint64_t entries[listed_addends];
    };

    WEFT_INLINE void next_row() {
        at_ = {at_.out + down.out, at_.excess + down.excess, at_.indices + down.indices,
               at_.values + down.values};
    }

    /// Of addend `k` within the box; not below `owned` if it is not the box's.
    WEFT_INLINE std::uint64_t entry_of(Index k) const {
        const Index index = *pointer_to<Index>(at_.indices + k * step.indices);
        auto entry = static_cast<std::uint64_t>(index);
        if (entry >= extent) [[unlikely]] {
            entry = from_front(index, wrap);
            if (entry >= extent) refuse_unless_skipped(stage, index);
        }
        return entry - first;
    }

    static void refuse_unless_skipped(const Stage& stage, Index index) {
        if (const auto& scatter = stage.as<op::Scatter>(); !scatter.skips_bad)
            fail_index(stage.name, index, stage.inputs[0].source.type, scatter.axis,
                       stage.extents[scatter.axis]);
    }

    WEFT_INLINE T* out_of(Index k, std::uint64_t entry) const {
        return pointer_to<T>(at_.out + k * step.out + static_cast<Index>(entry) * out_pitch);
    }

    WEFT_INLINE C* excess_of(Index k, std::uint64_t entry) const {
        return pointer_to<C>(at_.excess +
                             (has_excess ? k * step.excess + static_cast<Index>(entry) * excess_pitch : 0));
    }

    WEFT_INLINE void visit(Index k, std::uint64_t entry) const {
        Visit{}(*out_of(k, entry), *excess_of(k, entry), read<C>(pointer_to(at_.values + k * step.values)));
    }

    WEFT_INLINE void visit_if_owned(Index k) const {
        if (const std::uint64_t entry = entry_of(k); entry < owned) [[likely]]
            visit(k, entry);
    }

    /// An index that is negative or bad only fetches in vain.
    WEFT_INLINE void fetch(Index place, const Places& apart) const {
        const auto entry = *pointer_to<std::uint64_t>(at_.indices + place * apart.indices) - first;
        if (owned != extent && entry >= owned) return;
        const auto address_in = [entry](Index line, Index pitch) {
            return pointer_to(static_cast<Index>(static_cast<std::uint64_t>(line) +
                                                 entry * static_cast<std::uint64_t>(pitch)));
        };
        __builtin_prefetch(address_in(at_.out + place * apart.out, out_pitch), 1);
        if constexpr (has_excess)
            __builtin_prefetch(address_in(at_.excess + place * apart.excess, excess_pitch), 1);
    }

    /// Of some addends from `next` on. Returns the first that is left.
    WEFT_INLINE Index list_and_fetch(Index next, List& list) const {
        Index listed = 0;
        for (const Index end = std::min(next + listed_addends, count); next < end; ++next) {
            list.numbers[listed] = next;
            const std::uint64_t entry = list.entries[listed] = entry_of(next);
            listed += entry < owned ? 1 : 0;
        }
        list.count = listed;
        for (Index k = 0; k < listed; ++k) {
            __builtin_prefetch(out_of(list.numbers[k], list.entries[k]), 1, 2);
            if constexpr (has_excess) __builtin_prefetch(excess_of(list.numbers[k], list.entries[k]), 1, 2);
        }
        return next;
    }

    /// Of adjacent indices into adjacent totals. It stops at a bad one, and says where.
    [[gnu::noinline]] static Index visit_line(const AddendLoops own) {
        const auto* const indices = pointer_to<Index>(own.at_.indices);
        T* const totals = pointer_to<T>(own.at_.out);
        C* const excesses = pointer_to<C>(own.at_.excess);
        const auto visit_if_good = [&](Index k) {
            auto entry = static_cast<std::uint64_t>(indices[k]);
            if (entry >= own.extent) [[unlikely]] {
                entry = from_front(indices[k], own.wrap);
                if (entry >= own.extent) return false;
            }
            Visit{}(totals[entry], excesses[has_excess ? entry : 0],
                    read<C>(pointer_to(own.at_.values + k * own.step.values)));
            return true;
        };
        Index k = 0;
        for (; own.jumps_far && k + fetched_ahead < own.count; ++k) {
            const auto later = std::min(static_cast<std::uint64_t>(indices[k + fetched_ahead]), own.extent);
            __builtin_prefetch(totals + later, 1);
            if constexpr (has_excess) __builtin_prefetch(excesses + later, 1);
            if (!visit_if_good(k)) return k;
        }
#pragma GCC unroll 4
        for (; k < own.count; ++k) {
            if (!visit_if_good(k)) break;
        }
        return k;
    }

    static void visit_run(T* __restrict totals, C* __restrict excesses, const std::byte* values,
                          Index count) {
        constexpr Index excess_step = has_excess ? 1 : 0;
        for (Index k = 0; k < count; ++k)
            Visit{}(totals[k], excesses[k * excess_step], read<C>(values + k * Index{sizeof(C)}));
    }

    Places at_;
};

}  // namespace weft::detail
