// Hands an expression and a destination to the engine.
#pragma once

#include <weft/engine/device.hpp>
#include <weft/engine/evaluate.hpp>
#include <weft/eval/lazy.hpp>

namespace weft::detail {

template <Stored X>
Operand stored_operand(const X& x) {
    auto access = access_of(x);
    return {std::move(access.source), x.shape().extents(), access.strides};
}

/// The address of the element whose indices are all 0, which may be on the GPU.
template <Stored X>
void* first_element(const X& x) {
    const Source source = access_of(x).source;
    return static_cast<std::byte*>(const_cast<void*>(source.base)) + source.offset * source.size;
}

/// What can be written into an array of `T` of rank `Rank`.
template <class X, class T, std::size_t Rank>
concept Assignable = ConvertsWithoutCast<X, T> && (rank_of<X> <= Rank);

inline namespace WEFT_BUILD {

/// `x` as a `Lazy`; a scalar becomes a constant of type `T`.
template <class T, class X>
decltype(auto) lazy_as(const char* operation, X&& x) {
    if constexpr (Scalar<X>) {
        return constant<T>(adapt<Computed<T>>(operation, x));
    } else {
        return lazy(std::forward<X>(x));
    }
}

/// `x`, or a scalar, as an operand with elements of type `T`.
template <class T, class X>
Operand value_operand(const char* operation, const X& x) {
    if constexpr (Scalar<X>) {
        const T value = adapt<T>(operation, x);
        return {copy_of(&value, 1), {}, {}};
    } else {
        return operand_as<T>(x);
    }
}

template <class T, std::size_t Rank, class X>
void assign_through(const Access<Rank>& destination, const Extents<Rank>& extents, const X& x) {
    evaluate_into({&destination.source, destination.strides.data()}, extents,
                  lent_as<T>(lazy_as<T>("assignment", x)));
}

template <class T, class S, class X>
void assign_row_major(T* destination, const S& shape, const X& x, Place place = Place::host) {
    assign_through<T>(
        Access<S::rank>{memory_source(destination, {}, place), row_major_strides(shape.extents())},
        shape.extents(), x);
}

/// `destination = x`, to be run later or with others.
template <Stored D, class X>
Assignment assignment_of(const D& destination, const X& x) {
    check_broadcasts_to<ShapeOf<X>, ShapeOf<D>>();
    return make_assignment(stored_operand(destination),
                           lent_as<ValueOf<D>>(lazy_as<ValueOf<D>>("assignment", x)));
}

}  // namespace WEFT_BUILD
}  // namespace weft::detail
