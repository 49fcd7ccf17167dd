// Hands an expression and a destination to the engine.
#pragma once

#include <weft/eval/lazy.hpp>

namespace weft::detail {

/// Broadcasts `value` into the stored `destination`, as if `value` were copied first.
void evaluate_into(OperandRef destination, std::span<const Index> extents, const Erased& value);

inline namespace WEFT_MATH {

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
auto value_operand(const char* operation, const X& x) {
    if constexpr (Scalar<X>) {
        const T value = adapt<T>(operation, x);
        return Traced<Formulas<>>{{copy_of(&value, 1), {}, {}}};
    } else {
        return operand_as<T>(x);
    }
}

template <class T, std::size_t Rank, class X>
void assign(const Access<Rank>& destination, const Extents<Rank>& extents, const X& x) {
    const auto& value = lazy_as<T>("assignment", x);
    const auto formula = converted<Computed<T>>(value.formula);
    evaluate_into({&destination.source, destination.strides.data()}, extents,
                  Lender(value).with(kernel_of<T, std::remove_const_t<decltype(formula)>>(), &formula));
}

template <class T, class S, class X>
void assign_row_major(T* destination, const S& shape, const X& x) {
    assign<T>(Access<S::rank>{memory_source(destination, {}), row_major_strides(shape.extents())},
              shape.extents(), x);
}

/// What can be written into an array of `T` of rank `Rank`.
template <class X, class T, std::size_t Rank>
concept Assignable = ConvertsWithoutCast<X, T> && (rank_of<X> <= Rank);

}  // namespace WEFT_MATH
}  // namespace weft::detail
