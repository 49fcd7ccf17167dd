// Finds where values belong in a sorted vector.
#include <weft/functions/about.hpp>

#include "core/element_dispatch.hpp"
#include "cpu/kernels/sort_key.hpp"
#include "cpu/methods/method.hpp"

namespace weft::detail {
namespace {

constexpr double cycles_per_halving = 3;
/// The searches that take each step together, so that their reads overlap.
constexpr Index together = 16;

/// The sorted vector, whose elements are `Stored` and are compared as `T`.
template <class T, class Stored>
struct Table {
    Index address, byte_stride, count;
    bool after_equals;

    /// The steps do not depend on the comparisons, which therefore need no branch.
    template <bool AfterEquals, bool HasNan>
    void search(const T (&values)[together], Index (&places)[together]) const {
        const auto goes_before = [&](Index k, T value) {
            const T other = convert<T>(read<Stored>(pointer_to(address + k * byte_stride)));
            if constexpr (HasNan)
                return AfterEquals ? sort_key(other) <= sort_key(value) : sort_key(other) < sort_key(value);
            return AfterEquals ? other <= value : other < value;
        };
        std::fill_n(places, together, 0);
        for (Index left = count; left > 0;) {
            const Index half = std::max<Index>(left / 2, 1);
            for (Index k = 0; k < together; ++k)
                places[k] += half & -Index{goes_before(places[k] + half - 1, values[k])};
            left -= half;
        }
    }

    void search(const T (&values)[together], Index (&places)[together]) const {
        if constexpr (std::floating_point<T>) {
            if (std::ranges::any_of(values, [](T value) { return std::isnan(value); }))
                return after_equals ? search<true, true>(values, places)
                                    : search<false, true>(values, places);
        }
        after_equals ? search<true, false>(values, places) : search<false, false>(values, places);
    }
};

template <class T, class Stored>
void search_box(const Stage& stage, const Work& work) {
    const Placed& sorted = work.operands[0];
    const Table<T, Stored> table{sorted.address, sorted.byte_strides[stage.rank], stage.extents.back(),
                                 stage.as<op::Search>().after_equals != 0};
    PerAxis outer = work.extents.part(0, stage.rank), index(stage.rank, 0);
    const Index along = std::ranges::max_element(outer) - outer.begin();
    const Index length = outer.empty() ? 1 : std::exchange(outer[along], 1);
    const Index in_step = work.operands[1].byte_strides[along], out_step = work.result.byte_strides[along];
    do {
        const Index in = work.operands[1].at(index), out = work.result.at(index);
        for (Index first = 0; first < length; first += together) {
            const Index count = std::min(together, length - first);
            T values[together] = {};
            Index places[together];
            for (Index k = 0; k < count; ++k) values[k] = read<T>(pointer_to(in + (first + k) * in_step));
            table.search(values, places);
            for (Index k = 0; k < count; ++k) *pointer_to<Index>(out + (first + k) * out_step) = places[k];
        }
    } while (advance(index, outer));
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
    return {.run = run, .cost = cost, .looks_up = true};
}

}  // namespace weft::detail
