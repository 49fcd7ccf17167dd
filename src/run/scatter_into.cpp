// `scatter_add`, `put` and their kin, which check and evaluate all that they read before they write.
#include <weft/engine/device.hpp>

#include "core/element_dispatch.hpp"
#include "ops/builders.hpp"
#include "ops/scatter_identity.hpp"
#include "program/overlap.hpp"
#include "run/evaluate.hpp"
#include "run/index_checks.hpp"

namespace weft::detail {
namespace {

/// With so many indices for each place, and in all, the values are first combined among themselves.
constexpr Index least_crowding = 32;
constexpr Index least_crowded_indices = 1 << 15;

/// Nothing may fail, or change, once the destination is being written.
Operand apart_from(const Operand& operand, const Operand& destination, bool dense) {
    const bool usable = operand.source.kind == Source::Kind::memory &&
                        !may_overlap(footprint_of(operand), footprint_of(destination)) &&
                        (!dense || operand.strides == dense_strides(operand.extents));
    return usable ? operand : evaluated(operand);
}

/// `indices` and `values` span the axes of `destination`, and then inner ones.
void write_scattered(const Scattering& how, const Operand& destination, const Operand& indices,
                     const Operand& values, bool few_repeats = false) {
    const op::Scatter scatter{
        .axis = how.axis, .skips_bad = false, .in_place = true, .kind = how.kind, .few_repeats = few_repeats};
    evaluate(std::array{assignment_to(destination, make_scatter(scatter, how.name, destination.source.type,
                                                                destination.extents, indices, values))});
}

void check_places(const Scattering& how, const Operand& indices, const Operand& destination) {
    require_host(how.name, destination.source);
    require_host(how.name, indices.source);
    check_writable(destination);
}

/// Whether the sums need no compensation, and none of the dense `indices` is bad. One pass finds out both.
bool have_few_repeats(const Scattering& how, const Operand& indices, const Operand& destination) {
    return how.kind == ScatterKind::sum && destination.source.type >= ElementType::float32 &&
           indices.source.type == ElementType::int64 && indices.extents.product() > longest_run &&
           are_spread_out(indices, destination.extents[how.axis]);
}

bool is_crowded(const Scattering& how, const Operand& destination, const Operand& indices,
                const Operand& values) {
    const Index count = indices.extents.product();
    return how.kind != ScatterKind::replace && count >= least_crowded_indices &&
           count / least_crowding >= destination.extents[how.axis] && !destination.extents.contains(0) &&
           destination.source.size >= Index{sizeof(float)} &&
           destination.source.type <= ElementType::float64 && values.source.place != Place::device;
}

/// An element whose total is still the `identity` is not touched, since it may be another thread's.
template <class F, class T>
void combine_into(const Operand& destination, const Operand& totals, T identity) {
    using Bits = SignedOfSize<sizeof(T)>;
    T* const first = pointer_to<T>(first_address(destination.source));
    const T* total = pointer_to<T>(first_address(totals.source));
    const PerAxis rows = with_entry(destination.extents, destination.rank() - 1, 1);
    const Index length = destination.extents.back(), step = destination.strides.back();
    PerAxis index(rows.size(), 0);
    do {
        T* const row = first + offset_by(index, destination.strides.begin());
        for (Index k = 0; k < length; ++k, ++total) {
            if (std::bit_cast<Bits>(*total) != std::bit_cast<Bits>(identity))
                row[k * step] = F::scalar(row[k * step], *total);
        }
    } while (advance(index, rows));
}

/// Totals that start from nothing can be cut into parts for the threads, and read lazy indices as they come.
void combine_with_totals(const Scattering& how, const Operand& destination, const Operand& indices,
                         const Operand& values) {
    const ElementType type = destination.source.type;
    const op::Scatter scatter{.axis = how.axis,
                              .skips_bad = false,
                              .in_place = false,
                              .kind = how.kind,
                              .from_negative_zero = true};
    const Operand totals =
        evaluated(make_scatter(scatter, how.name, type, destination.extents, indices, values));
    with_element(type, [&]<class T>(T) {
        if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= sizeof(float)) {
            const auto combine = how.kind == ScatterKind::minimum   ? combine_into<fn::Minimum, T>
                                 : how.kind == ScatterKind::maximum ? combine_into<fn::Maximum, T>
                                                                    : combine_into<fn::Add, T>;
            combine(destination, totals, identity_for<T>(scatter));
        }
    });
}

}  // namespace

void scatter_into(const Scattering& how, const Operand& destination, const Operand& indices,
                  const Operand& values) {
    const PerAxis taken = taken_extents(destination.extents, how.axis, indices.extents);
    strides_over(how.name, values.extents, values.strides, taken);
    check_places(how, indices, destination);
    const auto spread = [&](const Operand& operand) {
        return as_scattered(broadcast_operand(how.name, operand, taken), how.axis, indices.rank());
    };
    if (is_crowded(how, destination, indices, values)) {
        const Operand addends = spread(values);
        return combine_with_totals(how, destination, broadcast_operand(how.name, indices, addends.extents),
                                   addends);
    }
    const Operand stored = apart_from(indices, destination, true);
    const bool few_repeats = have_few_repeats(how, stored, destination);
    if (!few_repeats) check_indices(how.name, stored, how.axis, destination.extents[how.axis]);
    const Operand addends = spread(apart_from(values, destination, false));
    write_scattered(how, destination, broadcast_operand(how.name, stored, addends.extents), addends,
                    few_repeats);
}

void scatter_along_into(const Scattering& how, const Operand& destination, const Operand& indices,
                        const Operand& values) {
    const PerAxis taken = with_entry(destination.extents, how.axis, indices.extents[how.axis]);
    for (const Operand* operand : {&indices, &values})
        strides_over(how.name, operand->extents, operand->strides, taken);
    const auto spread = [&](const Operand& operand) {
        return as_scattered(broadcast_operand(how.name, operand, taken), how.axis, 1);
    };
    check_places(how, indices, destination);
    const Operand stored = apart_from(indices, destination, true);
    check_indices(how.name, stored, how.axis, destination.extents[how.axis]);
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
