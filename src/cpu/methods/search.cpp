// Finds where values belong in a sorted vector.
#include <weft/functions/about.hpp>

#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/methods/sort_key.hpp"

namespace weft::detail {
namespace {

constexpr double cycles_per_halving = 10;

template <class T>
Index place_of(T value, Index sorted, Index byte_stride, Index count, bool after_equals) {
    const std::uint64_t key = sort_key(value);
    const auto goes_before = [&](Index k) {
        const std::uint64_t other = sort_key(read<T>(pointer_to(sorted + k * byte_stride)));
        return after_equals ? other <= key : other < key;
    };
    // The steps do not depend on the comparisons, which therefore need no branch.
    Index first = 0;
    for (; count > 1; count -= count / 2) first += goes_before(first + count / 2 - 1) ? count / 2 : 0;
    return count == 1 && goes_before(first) ? first + 1 : first;
}

void run(const Stage& stage, const Work& work) {
    const Placed& sorted = work.operands[0];
    const bool after_equals = stage.as<op::Search>().after_equals != 0;
    const PerAxis box = work.extents.part(0, stage.rank);
    with_element(stage.inputs[0].source.type, [&]<class T>(T) {
        if constexpr (std::is_arithmetic_v<T>) {
            PerAxis index(stage.rank, 0);
            do {
                *pointer_to<Index>(work.result.at(index)) =
                    place_of(read<T>(pointer_to(work.operands[1].at(index))), sorted.address,
                             sorted.byte_strides[stage.rank], stage.extents.back(), after_equals);
            } while (advance(index, box));
        }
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
