// The stage that finds where values belong in a sorted vector.
#include <weft/ops/sorting.hpp>

#include "core/element_dispatch.hpp"
#include "stages/sort_key.hpp"
#include "stages/stage.hpp"

namespace weft::detail {
namespace {

class SearchStage : public Stage {
public:
    SearchStage(const Operand& sorted, const Operand& values, Side side)
        : Stage(Kind::order, "searchsorted", ElementType::int64, values.extents, sorted.extents),
          side_(side) {
        add_input(sorted.source, joined(PerAxis(rank, 0), sorted.strides));
        add_input(values.source, values.strides);
    }

    void run(const Work& work) const override {
        with_element(inputs[0].source.type, [&]<class T>(T) {
            if constexpr (std::is_arithmetic_v<T>) {
                const PerAxis box = work.extents.part(0, rank);
                const Placed& values = work.operands[1];
                PerAxis index(rank, 0);
                do {
                    const T value = read<T>(pointer_to(values.address + offset_by(index, values.strides)));
                    *pointer_to<Index>(work.result.address + offset_by(index, work.result.strides)) =
                        place_of(value, work.operands[0]);
                } while (advance(index, box));
            }
        });
    }

    Cost cost(const PerAxis& box) const override {
        return {volume(box.part(0, rank)) * 10 * std::log2(real(extents[rank] + 2))};
    }

    bool same_work(const Stage& other) const override {
        return side_ == static_cast<const SearchStage&>(other).side_;
    }

private:
    template <class T>
    Index place_of(T value, const Placed& sorted) const {
        const std::uint64_t key = sort_key(value);
        const auto goes_before = [&](Index k) {
            const std::uint64_t other =
                sort_key(read<T>(pointer_to(sorted.address + k * sorted.strides[rank])));
            return side_ == Side::left ? other < key : other <= key;
        };
        // The steps do not depend on the comparisons, which therefore need no branch.
        Index first = 0;
        Index count = extents[rank];
        for (; count > 1; count -= count / 2) first += goes_before(first + count / 2 - 1) ? count / 2 : 0;
        return count == 1 && goes_before(first) ? first + 1 : first;
    }

    Side side_;
};

}  // namespace

Operand make_search(const Operand& sorted, const Operand& values, Side side) {
    return make_stage<SearchStage>(sorted, values, side);
}

}  // namespace weft::detail
