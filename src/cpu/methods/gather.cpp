// Reads a table at the positions that another operand holds.
#include <cstring>

#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"
#include "ops/index_rules.hpp"

namespace weft::detail {
namespace {

/// A shorter axis does not pay for a loop of its own.
constexpr Index shortest_row = 8;
constexpr double cycles_per_index = 4;
constexpr double cycles_per_copied_row = 30;
constexpr double cycles_per_copied_byte = 0.1;

/// The addresses at which a row starts.
struct Row {
    Index out, table, indices;
};

template <Index Size>
void gather_row(const Stage& stage, const Work& work, Index along, Index count, Row at) {
    const auto& gather = stage.as<op::Gather>();
    const ElementType index_type = stage.inputs[1].source.type;
    const auto extent = static_cast<std::uint64_t>(stage.extents.back());
    const Index wrap = gather.fills || index_type == ElementType::uint64 ? 0 : stage.extents.back();
    const Index pitch = work.operands[0].byte_strides[stage.rank];
    const Row step{work.result.byte_strides[along], work.operands[0].byte_strides[along],
                   work.operands[1].byte_strides[along]};
    if (step.indices == 0 && step.table == Size && step.out == Size) {
        if (const auto row = from_front(*pointer_to<Index>(at.indices), wrap); row < extent) {
            std::copy_n(pointer_to(at.table + static_cast<Index>(row) * pitch), count * Size,
                        pointer_to(at.out));
            return;
        }
    }
    if (step.indices == sizeof(Index) && step.table == 0 && step.out == Size) {
        // The usual case, up to an index that is negative or bad.
        const auto* const indices = pointer_to<std::uint64_t>(at.indices);
        Index done = 0;
#pragma GCC unroll 4
        for (; done < count; ++done) {
            if (indices[done] >= extent) break;
            std::memcpy(pointer_to(at.out + done * Size),
                        pointer_to(at.table + static_cast<Index>(indices[done]) * pitch), Size);
        }
        at = {at.out + done * Size, at.table, at.indices + done * step.indices};
        count -= done;
    }
    for (; count > 0; --count, at.out += step.out, at.table += step.table, at.indices += step.indices) {
        const Index index = *pointer_to<Index>(at.indices);
        const auto row = from_front(index, wrap);
        const void* from = pointer_to(at.table + static_cast<Index>(row * static_cast<std::uint64_t>(pitch)));
        if (row >= extent) [[unlikely]] {
            if (!gather.fills) fail_index(stage.name, index, index_type, gather.axis, stage.extents.back());
            from = gather.fill.data();
        }
        std::memcpy(pointer_to(at.out), from, Size);
    }
}

void run(const Stage& stage, const Work& work) {
    const Index rank = stage.rank;
    PerAxis outer = work.extents.part(0, rank);
    Index along = std::max<Index>(rank - 1, 0);
    for (Index axis = along; axis-- > 0 && outer[along] < shortest_row;) {
        if (outer[axis] > outer[along]) along = axis;
    }
    const Index count = rank == 0 ? 1 : std::exchange(outer[along], 1);
    with_size(stage.size, [&](auto element) {
        PerAxis index(rank, 0);
        do {
            gather_row<element.value>(
                stage, work, along, count,
                {work.result.at(index), work.operands[0].at(index), work.operands[1].at(index)});
        } while (advance(index, outer));
    });
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const double count = volume(box.part(0, stage.rank));
    if (stage.rank == 0 || stage.inputs[1].strides[stage.rank - 1] != 0) return {count * cycles_per_index};
    return {count * (cycles_per_copied_byte * as_double(stage.size) +
                     cycles_per_copied_row / as_double(box[stage.rank - 1]))};
}

}  // namespace

template <>
Method method_for<op::Gather>() {
    return {.run = run, .cost = cost, .looks_up = true};
}

}  // namespace weft::detail
