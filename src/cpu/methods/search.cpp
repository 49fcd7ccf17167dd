// Finds where values belong in a sorted vector.
#include <cstring>

#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/sort_key.hpp"
#include "cpu/machine.hpp"
#include "cpu/methods/sort_keys.hpp"
#include "cpu/methods/sorted_table.hpp"

namespace weft::detail {
namespace {

/// With up to this many elements, and this many for each lane, comparing vectors of values with all of them
/// is faster than halving.
constexpr Index most_counted = 32;
constexpr Index most_counted_per_lane = 4;

/// Stands in for `SortedTable`, for a vector so short that a place is found by counting.
template <class T, class Stored>
class ShortTable {
public:
    static constexpr Index together = counted_together;

    // Reversing the order of the keys counts the greater ones instead.
    ShortTable(const Stage& stage, const Work& work, bool after_equals)
        : type_(stage.inputs[1].source.type),
          count_(stage.extents.back()),
          after_equals_(after_equals),
          flip_(static_cast<Key>(after_equals_ ? ~top_bit_of<T> : top_bit_of<T>)) {
        const Placed& sorted = work.operands[0];
        for (Index k = 0; k < count_; ++k)
            keys_[k] = sort_key(convert<T>(
                           read<Stored>(pointer_to(sorted.address + k * sorted.byte_strides[stage.rank])))) ^
                       flip_;
    }

    void search(const T (&values)[together], Index (&places)[together]) const {
        Key keys[together];
        kernels().sort_keys(type_, values, keys, together, flip_);
        kernels().count_lesser(sizeof(Key), keys_, count_, keys, together, places);
        if (!after_equals_) return;
        for (Index& place : places) place = count_ - place;
    }

private:
    using Key = KeyOf<T>;

    ElementType type_;
    Index count_;
    bool after_equals_;
    Key flip_;  // which also makes the keys signed
    Key keys_[most_counted];
};

template <class T, class Searched>
void search_with(const Stage& stage, const Work& work) {
    // The guide serves the thread's next tiles too.
    if (!work.same_extents || !work.operands[0].stable)
        new (work.workspace) Searched(stage, work, stage.as<op::Search>().after_equals != 0);
    const auto& table = *std::launder(reinterpret_cast<const Searched*>(work.workspace));
    constexpr Index together = Searched::together;
    PerAxis outer = work.extents.part(0, stage.rank), index(stage.rank, 0);
    const Index along = std::ranges::max_element(outer) - outer.begin();
    const Index length = outer.empty() ? 1 : std::exchange(outer[along], 1);
    const Index in_step = work.operands[1].byte_strides[along], out_step = work.result.byte_strides[along];
    // Values that are strided or left over wait for those of later rows, so that short rows share a search.
    T waiting[together] = {};
    Index targets[together], places[together], count = 0;
    const auto search_waiting = [&] {
        table.search(waiting, places);
        for (Index k = 0; k < count; ++k) *pointer_to<Index>(targets[k]) = places[k];
        count = 0;
    };
    const bool in_order = in_step == sizeof(T) && out_step == sizeof(Index);
    do {
        const Index in = work.operands[1].at(index), out = work.result.at(index);
        Index k = 0;
        for (; in_order && k + together <= length; k += together) {
            T values[together];
            std::memcpy(values, pointer_to(in + k * in_step), sizeof values);
            table.search(values, places);
            std::memcpy(pointer_to(out + k * out_step), places, sizeof places);
        }
        for (; k < length; ++k) {
            waiting[count] = read<T>(pointer_to(in + k * in_step));
            targets[count] = out + k * out_step;
            if (++count == together) search_waiting();
        }
    } while (advance(index, outer));
    if (count > 0) search_waiting();
}

template <class T, class Stored>
void search_box(const Stage& stage, const Work& work) {
    const Index lanes = machine().vector_bytes / Index{sizeof(T)};
    if (lanes >= least_counting_lanes &&
        stage.extents.back() <= std::min(most_counted, most_counted_per_lane * lanes))
        return search_with<T, ShortTable<T, Stored>>(stage, work);
    search_with<T, SortedTable<T, Stored>>(stage, work);
}

void run(const Stage& stage, const Work& work) {
    with_element(stage.inputs[0].source.type, [&]<class Stored>(Stored) {
        with_element(stage.inputs[1].source.type, [&]<class T>(T) {
            if constexpr (is_searched_as<Stored, T>) search_box<T, Stored>(stage, work);
        });
    });
}

Cost cost(const Stage& stage, const PerAxis& box) {
    return {volume(box.part(0, stage.rank)) * cycles_per_halving *
            std::log2(as_double(stage.extents.back() + 2))};
}

}  // namespace

template <>
Method method_for<op::Search>() {
    return {.run = run,
            .cost = cost,
            .workspace = [](const Stage&, const Work&) { return Index{sizeof(SortedTable<double, double>)}; },
            .looks_up = true};
}

}  // namespace weft::detail
