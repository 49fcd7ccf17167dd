// Finds the order of the elements along one axis.
#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/methods/sort_key.hpp"
#include "cpu/sweep/copy_box.hpp"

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

// For each element.
constexpr double cycles_of_few_winners = 6;
constexpr double cycles_of_sorting = 40;
/// Strided lines up to this long are copied so many together, which reads whole cache lines.
constexpr Index longest_shared_line = 1 << 14;
constexpr Index shared_lines = 16;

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

Index lanes_of(const Stage& stage) {
    return std::abs(stage.inputs[0].strides.back()) > 1 && stage.extents.back() <= longest_shared_line
               ? shared_lines
               : 1;
}

Index wanted_of(const Stage& stage) { return stage.extents[stage.as<op::Sort>().axis]; }

const Item* order_of(const Stage& stage, const std::byte* line, Item* items) {
    return with_element(stage.inputs[0].source.type, [&]<class T>(T) -> const Item* {
        if constexpr (std::is_arithmetic_v<T>) {
            return first_in_order(reinterpret_cast<const T*>(line), stage.extents.back(), wanted_of(stage),
                                  stage.as<op::Sort>().falling ? ~std::uint64_t{0} : 0, items);
        }
        return nullptr;
    });
}

void run(const Stage& stage, const Work& work) {
    const Placed& values = work.operands[0];
    const Index axis = stage.as<op::Sort>().axis;
    const Index count = stage.extents.back();
    const Index lanes = lanes_of(stage);
    const PerAxis outer = with_entry(work.extents.part(0, stage.rank), axis, 1);
    const PerAxis order = axes_by(outer, values.byte_strides);
    const Index across = order.empty() ? axis : order[0];
    const PerAxis steps = with_entry(PerAxis(stage.rank, 1), across, lanes);
    Bump memory(work.workspace);
    std::byte* const copies = memory.take(lanes * count * values.size);
    Item* const items = memory.take<Item>(0);
    PerAxis index(stage.rank, 0);
    do {
        const Index block[] = {std::min(lanes, outer[across] - index[across]), count};
        const Index to[] = {count * values.size, values.size};
        const Index from[] = {values.byte_strides[across], values.byte_strides[stage.rank]};
        copy_box(block, {address_of(copies), to, values.size}, {values.at(index), from, values.size});
        Index out = work.result.at(index);
        for (Index lane = 0; lane < block[0]; ++lane, out += work.result.byte_strides[across]) {
            const Item* const sorted = order_of(stage, copies + lane * to[0], items);
            for (Index k = 0; k < work.extents[axis]; ++k) {
                *pointer_to<Index>(out + k * work.result.byte_strides[axis]) = sorted[k].index;
            }
        }
    } while (advance(index, outer, steps.begin()));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    return {volume(with_entry(box, stage.as<op::Sort>().axis, 1)) *
            (wanted_of(stage) <= few_winners ? cycles_of_few_winners : cycles_of_sorting)};
}

Index workspace(const Stage& stage, const Work&) {
    const Index count = stage.extents.back();
    const Index items = wanted_of(stage) <= few_winners ? few_winners : 2 * count;
    return lanes_of(stage) * count * stage.inputs[0].source.size + items * Index{sizeof(Item)} + cache_line;
}

}  // namespace

template <>
Method method_for<op::Sort>() {
    return {.run = run, .cost = cost, .workspace = workspace};
}

}  // namespace weft::detail
