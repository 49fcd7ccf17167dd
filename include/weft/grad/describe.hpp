// Describes a formula to the backward pass.
//
// Each scalar function gets kernels of its own, and the planner fuses their stages. So what is
// instantiated grows with the number of different functions, and not with the size of a formula.
#pragma once

#include <weft/grad/derivatives.hpp>
#include <weft/grad/symbols.hpp>

namespace weft::detail::backward::inline WEFT_MATH {

template <class T>
using Symbol = decltype(symbol<T>(0));

template <class F, class T, class... A>
concept Routed = requires(const F& function, Symbol<T> y, Symbol<A>... xs) { route(function, y, y, xs...); };
template <class F, class T, class... A>
concept Sloped = requires(const F& function, Symbol<T> y, Symbol<A>... xs) { slope(function, y, xs...); };

/// What `slope` or `route` gave, as one entry for each argument.
template <class... T>
std::tuple<T...> entries(std::tuple<T...> all) {
    return all;
}
template <class T>
std::tuple<T> entries(T only) {
    return std::tuple<T>(std::move(only));
}

/// The stages of a function `F` from arguments of the types `A` to a value of type `T`.
template <class F, class T, class... A>
struct Rules {
    template <std::size_t... J>
    static auto derivatives(const F& function, std::index_sequence<J...>) {
        if constexpr (Routed<F, T, A...>) {
            return entries(route(function, symbol<T>(0), symbol<T>(1), symbol<A>(J + 2)...));
        } else if constexpr (Sloped<F, T, A...>) {
            return entries(slope(function, symbol<T>(1), symbol<A>(J + 2)...));
        } else {
            return std::tuple<>();
        }
    }

    template <std::size_t K, class Argument>
    static Operand gradient(const void* function, std::span<const Operand> operands) {
        const auto entry =
            std::get<K>(derivatives(*static_cast<const F*>(function), std::index_sequence_for<A...>{}));
        if constexpr (Routed<F, T, A...>) {
            return substitute<Argument>(entry, operands);
        } else {
            // Where `where` left this value out, its slope may be infinite or NaN.
            const auto g = symbol<T>(0);
            return substitute<Argument>(where(g == 0, 0, g * entry), operands);
        }
    }

    template <std::size_t K, class Argument>
    static constexpr Partial partial() {
        if constexpr (std::same_as<F, StopGradient>) {
            return {{Passage::stopped, "stop_gradient"}};
        } else if constexpr (std::same_as<T, bool>) {
            return {{Passage::cut, "a comparison"}};
        } else if constexpr (!std::floating_point<Argument>) {
            return {};  // whatever made it from a target is in the way already
        } else if constexpr (std::floating_point<T>) {
            using All = decltype(derivatives(std::declval<const F&>(), std::index_sequence_for<A...>{}));
            if constexpr (K < std::tuple_size_v<All>)
                return {{}, gradient<K, Argument>, std::same_as<F, Select>};
        }
        return {{Passage::blocked, obstacle(std::type_identity<F>{})}};
    }

    static Operand value([[maybe_unused]] const void* function, std::span<const Operand> arguments) {
        if constexpr (std::same_as<F, StopGradient>) {
            return arguments[0];
        } else {
            const auto formula = make_apply(*static_cast<const F*>(function), Load<A>{}...);
            std::array<const Operand*, sizeof...(A)> read{};
            for (std::size_t k = 0; k != read.size(); ++k) read[k] = &arguments[k];
            return make_term(kernel_of<T, std::remove_const_t<decltype(formula)>>(), &formula, read);
        }
    }
};

template <class T>
Operand loaded(const void*, std::span<const Operand> operand) {
    const Load<T> formula;
    return make_term(kernel_of<Computed<T>, Load<T>>(), &formula, std::array{operand.data()});
}

template <class T>
Operand held(const void* constant, std::span<const Operand>) {
    return {copy_of(static_cast<const T*>(constant), 1), {}, {}};
}

template <class T>
Term term_of(const Load<T>&) {
    return {nullptr, loaded<T>, true, {}, {}};
}

template <class T>
Term term_of(const Constant<T>& constant) {
    return {&constant.value, held<T>, false, {}, {}};
}

template <class F, class... Arguments>
Term term_of(const Apply<F, Arguments...>& formula) {
    using R = Rules<F, typename Apply<F, Arguments...>::type, typename Arguments::type...>;
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
        static constexpr Partial partials[] = {R::template partial<K, typename Arguments::type>()...};
        Term term{&formula.function, R::value, false, partials, {}};
        (term.arguments.push_back(term_of(argument<K>(formula))), ...);
        return term;
    }(std::index_sequence_for<Arguments...>{});
}

template <class Formula>
Term describe(const void* formula) {
    return term_of(*static_cast<const Formula*>(formula));
}

template <class... Members>
std::array<KnownFormula, sizeof...(Members)> known_formulas(Formulas<Members...>) {
    return {KnownFormula{&formula_id<Members>, describe<Members>}...};
}

}  // namespace weft::detail::backward::inline WEFT_MATH
