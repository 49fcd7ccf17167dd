// The stage that finds the order of the elements along one axis.
#include <weft/ops/sorting.hpp>

#include "core/element_dispatch.hpp"
#include "stages/sort_key.hpp"
#include "stages/stage.hpp"
#include "sweep/copy_box.hpp"
#include "sweep/sweep.hpp"

namespace weft::detail {
namespace {

struct Item {
    std::uint64_t key;
    Index index;

    bool operator<(const Item& other) const {
        return key != other.key ? key < other.key : index < other.index;
    }
};

/// Below this, clearing the counts of a radix sort costs more than comparing.
constexpr Index radix_threshold = 128;
/// Up to this many winners are kept in order as the elements go by.
constexpr Index few_winners = 32;

/// Stable, a byte at a time. Returns whichever of the two lists holds the result.
Item* radix_sort(Item* items, Item* spare, Index count, int key_bytes) {
    for (int shift = 0; shift < 8 * key_bytes; shift += 8) {
        Index starts[256] = {};
        for (Index k = 0; k < count; ++k) ++starts[items[k].key >> shift & 0xff];
        if (starts[items[0].key >> shift & 0xff] == count) continue;
        Index total = 0;
        for (Index& start : starts) total += std::exchange(start, total);
        for (Index k = 0; k < count; ++k) spare[starts[items[k].key >> shift & 0xff]++] = items[k];
        std::swap(items, spare);
    }
    return items;
}

/// The first `wanted` of `values` in rising order of their keys, after flipping those by `flip`.
template <class T>
const Item* first_in_order(const T* values, Index count, Index wanted, std::uint64_t flip, Item* items) {
    const auto item = [&](Index k) { return Item{sort_key(values[k]) ^ flip, k}; };
    if (wanted <= few_winners) {
        for (Index k = 0; k < count; ++k) {
            const Item next = item(k);
            if (k >= wanted && next.key >= items[wanted - 1].key) continue;
            Index at = std::min(k, wanted - 1);
            for (; at > 0 && items[at - 1].key > next.key; --at) items[at] = items[at - 1];
            items[at] = next;
        }
        return items;
    }
    for (Index k = 0; k < count; ++k) items[k] = item(k);
    if (count >= radix_threshold && wanted > count / 4)
        return radix_sort(items, items + count, count, sizeof(T));
    std::nth_element(items, items + wanted - 1, items + count);
    std::sort(items, items + wanted);
    return items;
}

class SortStage : public Stage {
public:
    SortStage(const Operand& values, Index axis, Index wanted, bool falling)
        : Stage(Kind::order, falling ? "topk" : "argsort", ElementType::int64,
                with_entry(values.extents, axis, wanted), {values.extents[axis]}),
          axis_(axis),
          falling_(falling) {
        add_input(values.source, joined(with_entry(values.strides, axis, 0), {values.strides[axis]}));
        whole |= bit(axis);
    }

    void run(const Work& work) const override {
        const Placed& values = work.operands[0];
        const Index count = extents[rank];
        const PerAxis outer = with_entry(work.extents.part(0, rank), axis_, 1);
        const PerAxis order = axes_by(outer, values.strides);
        const Index across = order.empty() ? axis_ : order[0];
        const PerAxis steps = with_entry(PerAxis(rank, 1), across, lanes());
        Arena arena(work.workspace);
        std::byte* const copies = arena.take(lanes() * count * values.size);
        Item* const items = arena.take<Item>(0);
        PerAxis index(rank, 0);
        do {
            const Index block[] = {std::min(lanes(), outer[across] - index[across]), count};
            const Index to[] = {count * values.size, values.size};
            const Index from[] = {values.strides[across], values.strides[rank]};
            copy_box(block, {address_of(copies), to, values.size},
                     {values.address + offset_by(index, values.strides), from, values.size});
            Index out = work.result.address + offset_by(index, work.result.strides);
            for (Index lane = 0; lane < block[0]; ++lane, out += work.result.strides[across]) {
                const Item* const sorted = order_of(copies + lane * to[0], items);
                for (Index k = 0; k < extents[axis_]; ++k) {
                    *pointer_to<Index>(out + k * work.result.strides[axis_]) = sorted[k].index;
                }
            }
        } while (advance(index, outer, steps.begin()));
    }

    Cost cost(const PerAxis& box) const override {
        return {volume(with_entry(box, axis_, 1)) * (extents[axis_] <= few_winners ? 6 : 40)};
    }

    Index workspace(const Work&) const override {
        const Index items = extents[axis_] <= few_winners ? few_winners : 2 * extents[rank];
        return lanes() * extents[rank] * inputs[0].source.size + items * Index{sizeof(Item)} + cache_line;
    }

    bool same_work(const Stage& other) const override {
        const auto& twin = static_cast<const SortStage&>(other);
        return axis_ == twin.axis_ && falling_ == twin.falling_;
    }

private:
    /// The lines that are copied together, so that a strided axis is read by whole cache lines.
    Index lanes() const {
        return std::abs(inputs[0].strides[rank]) > 1 && extents[rank] <= (1 << 14) ? 16 : 1;
    }

    const Item* order_of(const std::byte* line, Item* items) const {
        return with_element(inputs[0].source.type, [&]<class T>(T) -> const Item* {
            if constexpr (std::is_arithmetic_v<T>) {
                return first_in_order(reinterpret_cast<const T*>(line), extents[rank], extents[axis_],
                                      falling_ ? ~std::uint64_t{0} : 0, items);
            }
            return nullptr;
        });
    }

    Index axis_;
    bool falling_;
};

}  // namespace

Operand make_argsort(const Operand& values, Index axis) {
    return make_stage<SortStage>(values, axis, values.extents[axis], false);
}

Operand make_sort(const Operand& values, Index axis) {
    return make_take_along_axis(values, axis, make_argsort(values, axis));
}

Operand make_top_indices(const Operand& values, Index axis, Index count) {
    if (count < 0 || count > values.extents[axis]) {
        fail<ValueError>("topk: k is ", count, ", but axis ", axis, " has extent ", values.extents[axis]);
    }
    return make_stage<SortStage>(values, axis, count, true);
}

}  // namespace weft::detail
