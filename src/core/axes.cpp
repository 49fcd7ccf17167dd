// Arithmetic on lists of extents and strides whose rank is known at run time.
#include "core/axes.hpp"

#include <weft/core/shape_rules.hpp>
#include <weft/engine/memory.hpp>

#include "core/element_dispatch.hpp"

namespace weft::detail {

PerAxis axes_by(const PerAxis& extents, const Index* keys) {
    PerAxis order;
    for (Index axis = extents.size(); axis-- > 0;) {
        if (extents[axis] == 1) continue;
        Index at = order.size();
        order.push_back(axis);
        for (; at > 0 && std::abs(keys[order[at - 1]]) > std::abs(keys[axis]); --at)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    return order;
}

PerAxis dense_strides(const PerAxis& extents, Index unit) {
    PerAxis strides = extents;
    for (Index axis = extents.size(); axis-- > 0; unit *= extents[axis]) strides[axis] = unit;
    return strides;
}

PerAxis scaled(PerAxis values, Index factor) {
    for (Index& value : values) value *= factor;
    return values;
}

PerAxis joined(PerAxis first, const PerAxis& second) {
    for (const Index value : second) first.push_back(value);
    return first;
}

PerAxis with_entry(PerAxis values, Index axis, Index value) {
    values[axis] = value;
    return values;
}

PerAxis inserted(const PerAxis& values, Index axis, Index value) {
    return joined(joined(values.part(0, axis), {value}), values.part(axis, values.size()));
}

PerAxis without(const PerAxis& values, Index axis) {
    return joined(values.part(0, axis), values.part(axis + 1, values.size()));
}

PerAxis first_axes(Index count) {
    PerAxis axes;
    for (Index axis = 0; axis < count; ++axis) axes.push_back(axis);
    return axes;
}

PerAxis checked_axes(const char* operation, const PerAxis& axes, std::size_t rank) {
    PerAxis result;
    for (const Index given : axes) {
        const auto axis = static_cast<Index>(checked_axis(operation, given, rank));
        if (result.contains(axis)) fail<ShapeError>(operation, ": axis ", axis, " is repeated in ", axes);
        result.push_back(axis);
    }
    return result;
}

PerAxis undoing(const PerAxis& order) {
    PerAxis back = order;
    for (Index axis = 0; axis < order.size(); ++axis) back[order[axis]] = axis;
    return back;
}

std::optional<PerAxis> order_in_memory(const Operand& array) {
    PerAxis rising = axes_by(array.extents, array.strides.begin());
    if (array.source.kind == Source::Kind::positions || rising.empty() || array.strides[rising[0]] == 0)
        return std::nullopt;
    PerAxis order = first_axes(array.rank());
    for (Index& axis : order) {
        if (array.extents[axis] == 1) continue;
        axis = rising.back();
        rising.pop_back();
    }
    return order;
}

PerAxis common_extents(const char* operation, const PerAxis& a, const PerAxis& b) {
    PerAxis result = a.size() >= b.size() ? a : b;
    const PerAxis& other = a.size() >= b.size() ? b : a;
    for (Index axis = 0; axis < other.size(); ++axis) {
        Index& extent = result[result.size() - other.size() + axis];
        if (extent == 1) extent = other[axis];
        if (other[axis] != 1 && other[axis] != extent) fail_broadcast(operation, {a, b});
    }
    return result;
}

PerAxis strides_over(const char* operation, const PerAxis& extents, const PerAxis& strides,
                     const PerAxis& to) {
    const Index added = to.size() - extents.size();
    if (added < 0) fail_broadcast_to(operation, extents, to);
    PerAxis result(added, 0);
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] != 1 && extents[axis] != to[added + axis])
            fail_broadcast_to(operation, extents, to);
        result.push_back(extents[axis] == 1 ? 0 : strides[axis]);
    }
    return result;
}

Operand broadcast_operand(const char* operation, const Operand& operand, const PerAxis& to) {
    return {operand.source, to, strides_over(operation, operand.extents, operand.strides, to)};
}

Operand permuted(const Operand& operand, const PerAxis& axes) {
    return {operand.source, operand.extents.pick(axes), operand.strides.pick(axes)};
}

Operand last_two_transposed(const Operand& operand) {
    const Index rank = operand.rank();
    return permuted(operand, joined(first_axes(rank - 2), {rank - 1, rank - 2}));
}

Operand with_new_axis(const Operand& operand, Index axis) {
    return {operand.source, inserted(operand.extents, axis, 1), inserted(operand.strides, axis, 0)};
}

Operand narrowed(Operand operand, Index axis, Index start, Index count, Index step) {
    if (count > 0) operand.source.offset += start * operand.strides[axis];
    operand.extents[axis] = count;
    operand.strides[axis] *= step;
    return operand;
}

// Each new axis must lie within a run of old ones that follow each other without a gap.
std::optional<PerAxis> reshaped_strides(const Operand& operand, const PerAxis& extents) {
    PerAxis strides(extents.size(), 0);
    if (extents.contains(0)) return strides;
    Index old = operand.rank();
    Index left = 1;  // of the current run
    Index stride = 0;
    for (Index axis = extents.size(); axis-- > 0;) {
        while (left % extents[axis] != 0) {
            if (operand.extents[--old] == 1) continue;
            if (left == 1) stride = operand.strides[old];
            if (operand.strides[old] != stride * left) return std::nullopt;
            left *= operand.extents[old];
        }
        strides[axis] = stride;
        stride *= extents[axis];
        left /= extents[axis];
    }
    return strides;
}

Operand new_array(ElementType type, const PerAxis& extents, Place place) {
    const auto size = static_cast<std::uint8_t>(size_of(type));
    std::shared_ptr<void> memory = allocate_in(place, extents.product(), size);
    const void* const base = memory.get();
    return {{std::move(memory), base, 0, Source::Kind::memory, type, size, place},
            extents,
            dense_strides(extents)};
}

namespace {

template <bool Value>
Operand filled_with(ElementType type, const PerAxis& extents) {
    const Source source = with_element(type, []<class T>(T) {
        static const T element = convert<T>(Value);
        return memory_source(&element, {}, Place::either);
    });
    return {source, extents, PerAxis(extents.size(), 0)};
}

}  // namespace

Operand zeros_of(ElementType type, const PerAxis& extents) { return filled_with<false>(type, extents); }
Operand ones_of(ElementType type, const PerAxis& extents) { return filled_with<true>(type, extents); }

}  // namespace weft::detail
