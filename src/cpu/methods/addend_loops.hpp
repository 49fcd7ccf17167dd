// The inner loops of a scatter, over some rows of addends.
#pragma once

#include <bit>
#include <weft/engine/block.hpp>
#include <weft/functions/folds.hpp>

#include "core/compensated.hpp"
#include "cpu/methods/lookahead.hpp"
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
            if (own.jumps_far && left > rows_ahead) own.fetch(rows_ahead, own.down);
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
        if (own.jumps_far && own.count <= elements_ahead) own.visit_short_rows();
        for (; own.rows > 0; --own.rows, own.next_row()) {
            Index k = is_usual ? visit_line(own) : 0;
            for (; own.jumps_far && k + elements_ahead < own.count; ++k) {
                own.fetch(k + elements_ahead, own.step);
                own.visit_if_owned(k);
            }
            for (; k < own.count; ++k) own.visit_if_owned(k);
        }
    }

    /// The box's own addends are listed first, with no branch to mispredict. Each is fetched as one that
    /// stands earlier in the list is added.
    static void into_part_of_axis(AddendLoops own) {
        constexpr auto ahead = static_cast<std::size_t>(elements_ahead);
        Index ring[ring_length];
        for (Index left = own.rows; left > 0; --left, own.next_row()) {
            std::size_t listed = 0, fetched = 0;
            for (Index next = 0; next < own.count;) {
                for (const Index end = std::min(next + listed_together, own.count); next < end; ++next) {
                    ring[listed % ring_length] = next;
                    listed += own.entry_of(next) < own.owned ? 1 : 0;
                }
                for (; fetched < listed; ++fetched) {
                    own.fetch(ring[fetched % ring_length], own.step);
                    if (fetched >= ahead) own.visit_if_owned(ring[(fetched - ahead) % ring_length]);
                }
            }
            for (std::size_t k = listed - std::min(listed, ahead); k < listed; ++k)
                own.visit_if_owned(ring[k % ring_length]);
        }
    }

private:
    using C = Computed<T>;

    static constexpr bool has_excess =
        std::same_as<Visit, AddingWithExcess<T>> || std::same_as<Visit, ClearingExcess<T>>;
    /// A shorter row does not pay for vectors.
    static constexpr Index least_run = 8;
    static constexpr Index listed_together = 256;
    static constexpr auto ring_length = std::bit_ceil(std::size_t{listed_together + elements_ahead + 1});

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

    WEFT_INLINE static void fetch_entry(Index line, std::uint64_t entry, Index pitch) {
        __builtin_prefetch(entry_at(line, static_cast<Index>(entry), pitch), 1);
    }

    WEFT_INLINE void fetch(Index place, const Places& apart) const {
        const auto entry = *pointer_to<std::uint64_t>(at_.indices + place * apart.indices) - first;
        if (owned != extent && entry >= owned) return;
        fetch_entry(at_.out + place * apart.out, entry, out_pitch);
        if constexpr (has_excess) fetch_entry(at_.excess + place * apart.excess, entry, excess_pitch);
    }

    /// Fetches for a later row, and leaves the last rows, which have none.
    WEFT_INLINE void visit_short_rows() {
        const Index lead = ceil_div(elements_ahead, count);
        if (rows <= lead) return;
        AddendLoops later = *this;
        for (Index row = 0; row < lead; ++row) later.next_row();
        for (; rows > lead; --rows, next_row(), later.next_row()) {
            for (Index k = 0; k < count; ++k) {
                later.fetch(k, step);
                visit_if_owned(k);
            }
        }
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
        for (; own.jumps_far && k + elements_ahead < own.count; ++k) {
            __builtin_prefetch(pointer_to(own.at_.indices + (k + indices_ahead) * Index{sizeof(Index)}));
            __builtin_prefetch(pointer_to(own.at_.values + (k + indices_ahead) * own.step.values));
            const auto later = static_cast<std::uint64_t>(indices[k + elements_ahead]);
            fetch_entry(own.at_.out, later, sizeof(T));
            if constexpr (has_excess) fetch_entry(own.at_.excess, later, sizeof(C));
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
