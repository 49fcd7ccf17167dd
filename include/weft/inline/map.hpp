// Element-wise work on inline operands. It has the bits that an Eval loop gives.
#pragma once

#include <weft/functions/functions.hpp>
#include <weft/inline/value.hpp>

namespace weft::detail::inline WEFT_BUILD {

#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
inline constexpr bool compiler_may_contract = true;
#else
inline constexpr bool compiler_may_contract = false;
#endif

template <class Object>
[[gnu::always_inline]] inline void hide_from_optimiser(Object& object) {
    asm("" : "+m"(object));
}

/// Keeps the product that made `values` from being contracted with the sum that reads them.
template <class T, class Values>
[[gnu::always_inline]] constexpr void keep_rounded(Values& values) {
    if constexpr (compiler_may_contract && kind_of<T> >= 2) {
        if (!std::is_constant_evaluated()) hide_from_optimiser(values);
    }
}

/// A scalar as a `T`, or an inline expression as it is.
template <class T, class X>
[[gnu::always_inline]] constexpr decltype(auto) inline_input(const char* operation, const X& x) {
    if constexpr (Scalar<X>) {
        T value = adapt<T>(operation, x);
        keep_rounded<T>(value);
        return T{value};
    } else {
        return (x);
    }
}

/// `function` of the elements of `xs`, each converted to its type in `Inputs`.
template <class T, class S, class... Inputs, class F, class... X>
[[gnu::always_inline]] constexpr auto call_inline(const F& function, const X&... xs) {
    InlineValue<T, S> result([&](Index i) __attribute__((always_inline)) {
        return function(convert<Inputs>(broadcast_element<S>(xs, i))...);
    });
    keep_rounded<T>(result);
    return result;
}

template <class T, class S, class... Inputs>
auto run_function_inline(Opcode op, const InlineValue<Inputs, S>&... arguments) {
    InlineValue<T, S> result([](Index) { return Computed<T>{}; });
    const Rows rows[] = {{reinterpret_cast<const std::byte*>(arguments.data()), 0, false}...};
    run_function(op, (element_type_of<Inputs>(), ...), result.data(), rows, S().size());
    return result;
}

/// The same for the library's function `F`. Where the compiler's own arithmetic could give other bits,
/// the library's loop does the work.
template <class T, class S, class F, class... Inputs, class... X>
[[gnu::always_inline]] constexpr auto map_inline(const X&... xs) {
    if constexpr (F::about.approximate ||
                  ((compiler_may_contract || F::about.guards_complex) && (ComplexElement<Inputs> || ...))) {
        if (!std::is_constant_evaluated()) {
            constexpr auto same = [](auto value) { return value; };
            return run_function_inline<T>(opcode_of<F>, call_inline<Inputs, S, Inputs>(same, xs)...);
        }
    }
    constexpr auto scalar = [](Inputs... values) __attribute__((always_inline)) {
        return F::scalar(values...);
    };
    return call_inline<T, S, Inputs...>(scalar, xs...);
}

}  // namespace weft::detail::inline WEFT_BUILD
