// A user's scalar function, as a `Callable` with its own loop.
#pragma once

#include <weft/nodes/map.hpp>
#include <weft/simd/wide_form.hpp>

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

/// With a fixed count and no aliasing, even `-O2` vectorises a simple function.
inline constexpr Index calls_together = 16;

/// An argument of so many calls at a time. One that is constant reads copies of its value.
template <class A>
class CallArgument {
public:
    WEFT_INLINE explicit CallArgument(const Rows& rows) : data_(rows.data), step_(rows.constant ? 0 : size) {
        if (!rows.constant) return;
        for (Index k = 0; k < calls_together; ++k) std::memcpy(copies_ + k * size, rows.data, size);
        data_ = copies_;
    }
    CallArgument(const CallArgument&) = delete;
    CallArgument& operator=(const CallArgument&) = delete;

    /// Of call `k` among those from `first` on.
    WEFT_INLINE A at(Index first, Index k) const { return read<A>(data_ + first * step_ + k * size); }

private:
    static constexpr Index size = sizeof(A);

    const std::byte* data_;
    Index step_;
    std::byte copies_[calls_together * size];
};

/// `F`, from arguments of the types `A` to a `T`.
template <class F, class T, class... A>
struct UserCallable : Callable {
    F function;

    explicit UserCallable(F given)
        : Callable{"elementwise", fastest_form<run>(), true}, function(std::move(given)) {
        if constexpr (has_derivatives<F> && std::floating_point<T>) {
            std::apply(
                [this]<class... D>(const D&... each) {
                    (derivatives.push_back(std::make_shared<UserCallable<D, T, A...>>(each)), ...);
                },
                function.derivatives);
        }
    }

    WEFT_INLINE static void run(const Callable& self, std::byte* out, const Rows* arguments, Index count) {
        run_places(static_cast<const UserCallable&>(self).function, reinterpret_cast<T*>(out), arguments,
                   count, std::index_sequence_for<A...>{});
    }

    template <std::size_t... K>
    WEFT_INLINE static void run_places(const F& called, T* results, const Rows* arguments, Index count,
                                       std::index_sequence<K...>) {
        call_each(called, results, count, CallArgument<A>(arguments[K])...);
    }

    WEFT_INLINE static void call_each(const F& called, T* results, Index count,
                                      const CallArgument<A>&... arguments) {
        Index first = 0;
        for (; first + calls_together <= count; first += calls_together) {
            T values[calls_together];
            for (Index k = 0; k < calls_together; ++k)
                values[k] = convert<T>(called(arguments.at(first, k)...));
            // As a loop, g++ would make this a `memcpy` in narrower pieces.
            WEFT_UNROLL
            for (Index k = 0; k < calls_together; ++k) results[first + k] = values[k];
        }
        for (; first < count; ++first) results[first] = convert<T>(called(arguments.at(first, 0)...));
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
