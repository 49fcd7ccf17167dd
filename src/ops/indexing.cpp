// `take`, `bincount` and the reductions by segment.
#include <cstring>
#include <weft/core/errors.hpp>

#include "ops/builders.hpp"
#include "ops/index_rules.hpp"
#include "program/coordinates.hpp"
#include "program/formulas.hpp"
#include "program/index_rule.hpp"

namespace weft::detail {
namespace {

/// A formula is computed after the gather, and not for all of its table, if that is this many times larger.
constexpr Index least_spared_ratio = 4;

/// `take` of a formula, as the formula of what is taken from its inputs.
std::optional<Operand> take_before_formula(const Operand& table, Index axis, const Operand& indices) {
    const Stage* const map = table.source.stage();
    if (!map || !map->is<op::Map>() || map->role == Role::checkpoint || map->definition ||
        !map->also_reads.empty() || has_effects(*map) || table.extents.contains(0) ||
        indices.extents.product() > table.extents[axis] / least_spared_ratio)
        return std::nullopt;
    const Coordinates coordinates = coordinates_of({table.source, table.strides}, table.extents, *map);
    std::vector<Operand> taken;
    for (const Input& input : map->inputs) {
        const std::optional<Input> seen = read_through(coordinates, *map, input);
        if (!seen || input.source.kind == Source::Kind::positions ||
            input.source.kind == Source::Kind::object ||
            (input.source.stage() && input.source.stage()->is<op::Map>()))
            return std::nullopt;
        taken.push_back(make_take({seen->source, table.extents, seen->strides}, axis, indices, nullptr));
    }
    // With no input, nothing would check the indices.
    if (taken.empty()) return std::nullopt;
    auto stage = new_stage(op::Map{}, "map", map->type, taken[0].extents, taken[0].rank());
    stage->copy_formula(*map);
    for (const Operand& input : taken) stage->add_input(input);
    return result_of(std::move(stage));
}

IndexRule rule_of_check(const Callable& self) {
    const auto& check = static_cast<const IndexCheck&>(self);
    const auto extent = static_cast<Word>(check.extent);
    return {.count = extent, .wrap = check.type == ElementType::uint64 ? 0 : extent};
}

}  // namespace

void fail_index(const char* operation, Index index, ElementType type, Index axis, Index extent) {
    fail<IndexError>(
        operation, ": index ",
        type == ElementType::uint64 ? text_of(static_cast<std::uint64_t>(index)) : text_of(index),
        " is out of range for axis ", axis, " of extent ", extent);
}

Operand make_gather(const op::Gather& gather, const char* name, const Operand& table,
                    const Operand& indices) {
    auto stage = new_stage(gather, name, table.source.type, table.extents, indices.rank());
    stage->add_input(table);
    stage->add_input(indices);
    stage->repeatable = true;
    return result_of(std::move(stage));
}

Operand make_take(const Operand& table, Index axis, const Operand& indices, const void* fill) {
    if (auto taken = fill ? std::nullopt : take_before_formula(table, axis, indices))
        return std::move(*taken);
    Operand spread_table{table.source, {}, {}};
    Operand spread_indices{indices.source, {}, {}};
    const auto add_axis = [&](Index extent, Index table_stride, Index index_stride) {
        spread_table.extents.push_back(extent);
        spread_table.strides.push_back(table_stride);
        spread_indices.extents.push_back(extent);
        spread_indices.strides.push_back(index_stride);
    };
    for (Index k = 0; k < axis; ++k) add_axis(table.extents[k], table.strides[k], 0);
    for (Index k = 0; k < indices.rank(); ++k) add_axis(indices.extents[k], 0, indices.strides[k]);
    for (Index k = axis + 1; k < table.rank(); ++k) add_axis(table.extents[k], table.strides[k], 0);
    spread_table.extents.push_back(table.extents[axis]);
    spread_table.strides.push_back(table.strides[axis]);

    op::Gather gather{axis, fill != nullptr, {}};
    if (fill) std::memcpy(gather.fill.data(), fill, table.source.size);
    return make_gather(gather, "take", spread_table, spread_indices);
}

Operand make_take_along_axis(const Operand& table, Index axis, const Operand& indices) {
    return gather_along({axis, false, {}}, "take_along_axis", table, indices);
}

Operand gather_along(const op::Gather& gather, const char* name, const Operand& table,
                     const Operand& indices) {
    const Index axis = gather.axis;
    const PerAxis others = with_entry(table.extents, axis, 1);
    const PerAxis result = common_extents(name, others, indices.extents);
    const Operand spread{table.source, joined(result, {table.extents[axis]}),
                         joined(strides_over(name, others, table.strides, result), {table.strides[axis]})};
    return make_gather(gather, name, spread, broadcast_operand(name, indices, result));
}

Operand make_scatter(const op::Scatter& scatter, const char* name, ElementType type, const PerAxis& result,
                     const Operand& indices, const Operand& values) {
    auto stage = new_stage(scatter, name, type,
                           joined(result, values.extents.part(result.size(), values.rank())), result.size());
    stage->add_input(indices.source, with_entry(indices.strides, scatter.axis, 0));
    stage->add_input(values.source, with_entry(values.strides, scatter.axis, 0));
    return result_of(std::move(stage));
}

PerAxis taken_extents(const PerAxis& extents, Index axis, const PerAxis& indices) {
    return joined(joined(extents.part(0, axis), indices), extents.part(axis + 1, extents.size()));
}

PerAxis merged_extents(const PerAxis& extents, Index axis, Index count) {
    return joined(joined(extents.part(0, axis), {extents.part(axis, axis + count).product()}),
                  extents.part(axis + count, extents.size()));
}

Operand as_scattered(const Operand& taken, Index axis, Index count) {
    const PerAxis axes = first_axes(taken.rank() + 1);
    const Index after = axis + 1 + count;
    return permuted(
        with_new_axis(taken, axis),
        joined(joined(axes.part(0, axis + 1), axes.part(after, axes.size())), axes.part(axis + 1, after)));
}

Operand make_take_over_axes(const Operand& table, Index axis, Index count, const Operand& positions) {
    return make_take(reshaped(table, merged_extents(table.extents, axis, count)), axis, positions, nullptr);
}

Operand make_segments(const char* name, ScatterKind kind, const Operand& values, const Operand& ids,
                      Index count) {
    if (count < 0) fail<ShapeError>(name, ": the number of segments is ", count);
    if (ids.extents[0] != values.extents[0])
        fail<ShapeError>(name, ": there are ", ids.extents[0], " ids for shape ", values.extents);
    if (count == 0 && ids.extents[0] > 0) fail<IndexError>(name, ": there are ids, but no segments");
    const Operand rows = as_scattered(values, 0, 1);
    return make_scatter({.axis = 0, .skips_bad = false, .in_place = false, .kind = kind}, name,
                        values.source.type, with_entry(values.extents, 0, count),
                        broadcast_operand(name, ids, rows.extents), rows);
}

IndexCheck::IndexCheck(const char* operation, Index along, Index length, ElementType given)
    : Callable{operation, run, false, rule_of_check}, axis(along), extent(length), type(given) {}

void IndexCheck::run(const Callable& self, std::byte* out, const Rows* arguments, Index count) {
    const auto& check = static_cast<const IndexCheck&>(self);
    const Index extent = check.extent, wrap = check.type == ElementType::uint64 ? 0 : extent;
    const auto* const indices = reinterpret_cast<const Index*>(arguments[0].data);
    if (!arguments[0].constant && are_from_front({indices, indices + count}, extent)) {
        std::memmove(out, indices, static_cast<std::size_t>(count) * sizeof(Index));
        return;
    }
    for (Index k = 0, step = arguments[0].constant ? 0 : 1; k < count; ++k) {
        const std::uint64_t place = from_front(indices[k * step], wrap);
        if (place >= static_cast<std::uint64_t>(extent))
            fail_index(check.name, indices[k * step], check.type, check.axis, extent);
        reinterpret_cast<std::uint64_t*>(out)[k] = place;
    }
}

Operand make_bincount(const Operand& indices, Index count, const Operand& weights) {
    if (count < 0) fail<ShapeError>("bincount: the number of bins is ", count);
    if (count == 0 && !indices.extents.contains(0))
        fail<IndexError>("bincount: there are indices, but no bins");
    return make_scatter({.axis = 0, .skips_bad = false, .in_place = false}, "bincount", weights.source.type,
                        {count}, with_new_axis(indices, 0),
                        with_new_axis(broadcast_operand("bincount", weights, indices.extents), 0));
}

}  // namespace weft::detail
