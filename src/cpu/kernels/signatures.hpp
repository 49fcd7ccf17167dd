// Tables with an entry for each scalar function and each element type that it takes.
#pragma once

#include <weft/functions/functions.hpp>

namespace weft::detail {

/// In the order of `ElementType`.
using ElementTypes = TypeList<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                              std::uint16_t, std::uint32_t, std::uint64_t, float16, bfloat16, float, double,
                              std::complex<float>, std::complex<double>>;

template <class... F>
constexpr std::size_t count_of(TypeList<F...>) {
    return sizeof...(F);
}

/// The types of the arguments of `F`, whose last is a `T`.
template <class F, class T>
constexpr auto arguments_of() {
    if constexpr (requires { typename F::template Arguments<T>; }) {
        return typename F::template Arguments<T>{};
    } else {
        return std::conditional_t<
            F::about.arity == 1, TypeList<T>,
            std::conditional_t<F::about.arity == 2, TypeList<T, T>, TypeList<T, T, T>>>{};
    }
}

template <class F, class T>
inline constexpr bool takes = (F::about.takes & type_bit(element_type_of<T>())) != 0;

template <class F, class T>
inline constexpr bool takes_vectors_of =
    takes<F, T> && (F::about.scalar_only & type_bit(element_type_of<T>())) == 0;

template <class F, class... A>
constexpr bool gives_complex(TypeList<A...>) {
    return ComplexElement<decltype(F::scalar(A{}...))>;
}

/// Whether its `complex` form serves.
template <class F, class T>
concept TakesPartsOf = takes<F, T> && (ComplexElement<T> || gives_complex<F>(arguments_of<F, T>()));

/// By function, from the first, and then by the type of its last argument.
using FunctionLoops = std::array<std::array<EvalLoop, element_type_count>, count_of(fn::AllFunctions{})>;

/// The table of `Loop<F, T>::value`.
template <template <class, class> class Loop, class... F, class... T>
constexpr FunctionLoops tabulate(TypeList<F...>, TypeList<T...>) {
    const auto row = []<class Function>(std::type_identity<Function>) {
        return std::array<EvalLoop, element_type_count>{Loop<Function, T>::value...};
    };
    return {row(std::type_identity<F>{})...};
}

}  // namespace weft::detail
