// The stage that reads a table at the positions that another operand holds.
#include "stages/gather.hpp"

#include <weft/nodes/gather.hpp>

#include "core/element_dispatch.hpp"

namespace weft::detail {

void fail_index(const char* operation, Index index, ElementType type, Index axis, Index extent) {
    fail<IndexError>(
        operation, ": index ",
        type == ElementType::uint64 ? text_of(static_cast<std::uint64_t>(index)) : text_of(index),
        " is out of range for axis ", axis, " of extent ", extent);
}

GatherStage::GatherStage(const char* stage_name, const PerAxis& result, const Operand& table,
                         Index table_axis, const PerAxis& table_strides, const Operand& indices,
                         const void* fill)
    : Stage(Kind::gather, stage_name, table.source.type, result, {table.extents[table_axis]}),
      axis_(table_axis),
      fills_(fill != nullptr) {
    add_input(table.source, joined(table_strides, {table.strides[table_axis]}));
    add_input(indices.source, indices.strides);
    if (fill) std::copy_n(static_cast<const std::byte*>(fill), size, fill_.begin());
    repeatable = true;
}

template <Index Size>
void GatherStage::gather_row(Index count, Index out, Index table, Index indices, const Work& work,
                             Index along) const {
    const auto extent = static_cast<std::uint64_t>(extents[rank]);
    const Index wrap = fills_ || inputs[1].source.type == ElementType::uint64 ? 0 : extents[rank];
    const Index pitch = work.operands[0].strides[rank];
    const Index table_step = work.operands[0].strides[along];
    const Index index_step = work.operands[1].strides[along];
    const Index out_step = work.result.strides[along];
    if (index_step == 0 && table_step == Size && out_step == Size) {
        if (const auto row = from_front(*pointer_to<Index>(indices), wrap); row < extent) {
            std::copy_n(pointer_to(table + static_cast<Index>(row) * pitch), count * Size, pointer_to(out));
            return;
        }
    }
    for (; count > 0; --count, out += out_step, table += table_step, indices += index_step) {
        const Index index = *pointer_to<Index>(indices);
        const auto row = from_front(index, wrap);
        if (row >= extent && !fills_) fail_index(name, index, inputs[1].source.type, axis_, extents[rank]);
        std::memcpy(pointer_to(out),
                    row < extent ? pointer_to(table + static_cast<Index>(row) * pitch) : fill_.data(), Size);
    }
}

void GatherStage::run(const Work& work) const {
    PerAxis outer = work.extents.part(0, rank);
    // The last axis, unless it is too short to pay for a loop of its own.
    Index along = rank - 1;
    for (Index axis = rank - 1; axis-- > 0 && outer[along] < 8;)
        along = outer[axis] > outer[along] ? axis : along;
    const Index count = rank == 0 ? 1 : std::exchange(outer[along], 1);
    with_size(size, [&](auto element) {
        PerAxis index(rank, 0);
        do {
            const auto at = [&](const Placed& placed) {
                return placed.address + offset_by(index, placed.strides);
            };
            gather_row<element.value>(count, at(work.result), at(work.operands[0]), at(work.operands[1]),
                                      work, std::max<Index>(along, 0));
        } while (advance(index, outer));
    });
}

Cost GatherStage::cost(const PerAxis& box) const {
    const bool copies_rows = rank > 0 && inputs[1].strides[rank - 1] == 0;
    return {volume(box.part(0, rank)) * (copies_rows ? 0.1 * real(size) + 30 / real(box[rank - 1]) : 4)};
}

bool GatherStage::same_work(const Stage& other) const {
    const auto& twin = static_cast<const GatherStage&>(other);
    return fills_ == twin.fills_ && fill_ == twin.fill_;
}

Operand make_take(const Operand& table, Index axis, const Operand& indices, const void* fill) {
    const auto around = [&](const PerAxis& outer, const PerAxis& middle) {
        return joined(joined(outer.part(0, axis), middle), outer.part(axis + 1, outer.size()));
    };
    const PerAxis result = around(table.extents, indices.extents);
    return make_stage<GatherStage>(
        "take", result, table, axis, around(table.strides, PerAxis(indices.rank(), 0)),
        Operand{indices.source, result, around(PerAxis(table.rank(), 0), indices.strides)}, fill);
}

Operand make_take_along_axis(const Operand& table, Index axis, const Operand& indices) {
    const char* const name = "take_along_axis";
    const PerAxis others = with_entry(table.extents, axis, 1);
    const PerAxis result = common_extents(name, others, indices.extents);
    return make_stage<GatherStage>(name, result, table, axis,
                                   strides_over(name, others, table.strides, result),
                                   broadcast_operand(name, indices, result), nullptr);
}

}  // namespace weft::detail
