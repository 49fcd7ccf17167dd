// A user's scalar function, as a `Callable` with its own loop.
#pragma once

#include <weft/nodes/map.hpp>

namespace weft {
namespace detail {

/// A user's function, and its derivatives by its first arguments.
template <class F, class... Derivatives>
struct Differentiable {
    F function;
    std::tuple<Derivatives...> derivatives;

    template <class... T>
    constexpr std::invoke_result_t<const F&, T...> operator()(T... values) const {
        return function(values...);
    }
};

template <class F>
inline constexpr bool has_derivatives = false;
template <class F, class... Derivatives>
inline constexpr bool has_derivatives<Differentiable<F, Derivatives...>> = true;

template <class F, class... X>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<const F&, Computed<ValueOf<X>>...>>;

inline namespace WEFT_BUILD {

/// `F`, from arguments of the types `A` to a `T`.
template <class F, class T, class... A>
struct UserCallable : Callable {
    F function;

    explicit UserCallable(F given) : Callable{"elementwise", run, true}, function(std::move(given)) {
        if constexpr (has_derivatives<F> && std::floating_point<T>) {
            std::apply(
                [this]<class... D>(const D&... each) {
                    (derivatives.push_back(std::make_shared<UserCallable<D, T, A...>>(each)), ...);
                },
                function.derivatives);
        }
    }

    static void run(const Callable& self, std::byte* out, const Rows* arguments, Index count) {
        const auto call = [&function = static_cast<const UserCallable&>(self).function](A... values) {
            return convert<T>(function(values...));
        };
        [&]<std::size_t... K>(std::index_sequence<K...>) {
            const std::byte* const data[] = {arguments[K].data...};
            const Index steps[] = {(arguments[K].constant ? 0 : Index{sizeof(A)})...};
            T* const results = reinterpret_cast<T*>(out);
            Index i = 0;
            // With a fixed count and no aliasing, even `-O2` vectorises a simple function.
            constexpr Index run = 16;
            for (const bool all_move = (!arguments[K].constant && ...); all_move && i + run <= count;
                 i += run) {
                T values[run];
                for (Index k = 0; k < run; ++k)
                    values[k] = call(read<A>(data[K] + (i + k) * Index{sizeof(A)})...);
                std::copy_n(values, run, results + i);
            }
            for (; i < count; ++i) results[i] = call(read<A>(data[K] + i * steps[K])...);
        }(std::index_sequence_for<A...>{});
    }
};

/// An expression of element type `T`: `function` of `xs`, each converted to its type in `Inputs`.
template <class T, class... Inputs, class F, class... X>
constexpr auto map_user_function(const char* operation, F function, X&&... xs) {
    using Wrapped = UserCallable<F, Computed<T>, Computed<Inputs>...>;
    return map_callable<T, Inputs...>(
        operation, [&](auto... values) { return Computed<T>(std::as_const(function)(values...)); },
        [&](auto...) -> std::shared_ptr<const Callable> {
            return std::make_shared<Wrapped>(std::move(function));
        },
        std::forward<X>(xs)...);
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// `function` of the elements of `xs`, which broadcast. It is called from several threads at once.
template <class F, class... X>
    requires detail::Operands<X...> && Element<detail::ResultOf<F, X...>>
constexpr auto elementwise(F function, X&&... xs) {
    return detail::map_user_function<detail::ResultOf<F, X...>, detail::ValueOf<X>...>(
        "elementwise", std::move(function), std::forward<X>(xs)...);
}

/// `function`, for `elementwise` or `scan`, with its derivative by the first argument, by the second, and so
/// on. Each takes the same arguments as `function`, and may have derivatives of its own.
template <std::copy_constructible F, std::copy_constructible... Derivatives>
    requires(sizeof...(Derivatives) > 0)
constexpr auto with_derivative(F function, Derivatives... derivatives) {
    return detail::Differentiable<F, Derivatives...>{std::move(function), {std::move(derivatives)...}};
}

}  // namespace WEFT_BUILD
}  // namespace weft
