// `scatter_add`, `put` and their kin, which check and evaluate all that they read before they write.
#include <weft/engine/device.hpp>

#include "ops/builders.hpp"
#include "ops/index_rules.hpp"
#include "program/overlap.hpp"
#include "run/evaluate.hpp"

namespace weft::detail {
namespace {

void check_indices(const char* name, const Operand& indices, Index axis, Index extent) {
    const ElementType type = indices.source.type;
    const std::span list(pointer_to<Index>(first_address(indices.source)),
                         static_cast<std::size_t>(indices.extents.product()));
    if (are_from_front(list, extent)) return;
    for (const Index index : list) {
        if (from_front(index, type == ElementType::uint64 ? 0 : extent) >=
            static_cast<std::uint64_t>(extent)) {
            fail_index(name, index, type, axis, extent);
        }
    }
}

/// Nothing may fail, or change, once the destination is being written.
Operand apart_from(const Operand& operand, const Operand& destination, bool dense) {
    const bool usable = operand.source.kind == Source::Kind::memory &&
                        !may_overlap(footprint_of(operand), footprint_of(destination)) &&
                        (!dense || operand.strides == dense_strides(operand.extents));
    return usable ? operand : evaluated(operand);
}

/// `indices` and `values` span the axes of `destination`, and then inner ones.
void write_scattered(const Scattering& how, const Operand& destination, const Operand& indices,
                     const Operand& values) {
    const op::Scatter scatter{.axis = how.axis, .skips_bad = false, .in_place = true, .kind = how.kind};
    evaluate(std::array{assignment_to(destination, make_scatter(scatter, how.name, destination.source.type,
                                                                destination.extents, indices, values))});
}

Operand checked_indices(const Scattering& how, const Operand& indices, const Operand& destination) {
    require_host(how.name, destination.source);
    require_host(how.name, indices.source);
    check_writable(destination);
    Operand stored = apart_from(indices, destination, true);
    check_indices(how.name, stored, how.axis, destination.extents[how.axis]);
    return stored;
}

}  // namespace

void scatter_into(const Scattering& how, const Operand& destination, const Operand& indices,
                  const Operand& values) {
    const PerAxis taken = taken_extents(destination.extents, how.axis, indices.extents);
    strides_over(how.name, values.extents, values.strides, taken);
    const Operand stored = checked_indices(how, indices, destination);
    const Operand spread = as_scattered(
        broadcast_operand(how.name, apart_from(values, destination, false), taken), how.axis, indices.rank());
    write_scattered(how, destination, broadcast_operand(how.name, stored, spread.extents), spread);
}

void scatter_along_into(const Scattering& how, const Operand& destination, const Operand& indices,
                        const Operand& values) {
    const PerAxis taken = with_entry(destination.extents, how.axis, indices.extents[how.axis]);
    for (const Operand* operand : {&indices, &values})
        strides_over(how.name, operand->extents, operand->strides, taken);
    const auto spread = [&](const Operand& operand) {
        return as_scattered(broadcast_operand(how.name, operand, taken), how.axis, 1);
    };
    const Operand stored = checked_indices(how, indices, destination);
    write_scattered(how, destination, spread(stored), spread(apart_from(values, destination, false)));
}

void scatter_over_axes_into(const Scattering& how, Index count, const Operand& destination,
                            const Operand& positions, const Operand& values) {
    const PerAxis merged = merged_extents(destination.extents, how.axis, count);
    check_writable(destination);
    if (const auto strides = reshaped_strides(destination, merged))
        return scatter_into(how, {destination.source, merged, *strides}, positions, values);
    const Operand copy = evaluated(destination);
    scatter_into(how, reshaped(copy, merged), positions, values);
    evaluate(std::array{assignment_to(destination, copy)});
}

}  // namespace weft::detail
