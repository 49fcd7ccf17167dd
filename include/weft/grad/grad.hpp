// Gradients of an expression with respect to tensors that it reads.
#pragma once

#include <weft/arrays/eval.hpp>
#include <weft/grad/describe.hpp>

namespace weft {
namespace detail {

/// An `InlineTensor` is none, since an expression copies it.
template <class X>
concept GradientTarget = AnyTensor<X> && FloatingExpression<X>;

inline namespace WEFT_MATH {

template <class E, class... Targets>
std::tuple<Targets...> gradients(const char* operation, const E& e, const Operand* upstream,
                                 Computed<ValueOf<E>>* value, const Targets&... targets) {
    const auto expression = operand_as<Computed<ValueOf<E>>>(e);
    const auto formulas = backward::known_formulas(typename decltype(expression)::FormulasBeneath{});
    std::tuple<Targets...> results(Targets(Uninitialised{}, targets.shape())...);
    std::apply(
        [&](const Targets&... result) {
            const backward::Target pairs[] = {{stored_operand(targets), stored_operand(result)}...};
            backward::differentiate({operation, expression, formulas, upstream, value}, pairs);
        },
        results);
    return results;
}

}  // namespace WEFT_MATH
}  // namespace detail

inline namespace WEFT_MATH {

// Each of the next three throws `ValueError` if `e` does not read a target, reads it only through
// comparisons or indices, or reads it through something that has no derivative.

/// A tuple with the gradient of `e` by each of `targets`, in a new tensor like it.
/// Throws `ShapeError` unless `e` has one element.
template <FloatingExpression E, detail::GradientTarget... Targets>
    requires(sizeof...(Targets) > 0)
[[nodiscard]] std::tuple<Targets...> grad(const E& e, const Targets&... targets) {
    detail::check_same_shape<detail::ShapeOf<E>, detail::ShapeFrom<detail::filled<E::rank>(1)>>();
    return detail::gradients("grad", e, nullptr, nullptr, targets...);
}

/// The same, after the value of `e`, which shares the work.
template <FloatingExpression E, detail::GradientTarget... Targets>
    requires(sizeof...(Targets) > 0)
[[nodiscard]] std::tuple<detail::ValueOf<E>, Targets...> value_and_grad(const E& e,
                                                                        const Targets&... targets) {
    detail::check_same_shape<detail::ShapeOf<E>, detail::ShapeFrom<detail::filled<E::rank>(1)>>();
    detail::Computed<detail::ValueOf<E>> value{};
    auto results = detail::gradients("value_and_grad", e, nullptr, &value, targets...);
    return std::tuple_cat(std::tuple(static_cast<detail::ValueOf<E>>(value)), std::move(results));
}

/// The gradients of `sum(e * upstream)`, with `upstream` held constant.
/// Throws `ShapeError` unless `upstream` broadcasts to the shape of `e`.
template <FloatingExpression E, detail::Assignable<detail::Computed<detail::ValueOf<E>>, E::rank> Upstream,
          detail::GradientTarget... Targets>
    requires(sizeof...(Targets) > 0)
[[nodiscard]] std::tuple<Targets...> vjp(const E& e, const Upstream& upstream, const Targets&... targets) {
    detail::check_broadcasts_to<detail::ShapeOf<Upstream>, detail::ShapeOf<E>>();
    const auto weights = detail::value_operand<detail::Computed<detail::ValueOf<E>>>("vjp", upstream);
    return detail::gradients("vjp", e, &weights, nullptr, targets...);
}

/// `function`, for `elementwise`, with its derivative by the first argument, by the second, and so on.
/// Each takes the same arguments as `function`.
template <std::copy_constructible F, std::copy_constructible... Derivatives>
    requires(sizeof...(Derivatives) > 0)
constexpr auto with_derivative(F function, Derivatives... derivatives) {
    return detail::Differentiable<F, Derivatives...>{std::move(function), {std::move(derivatives)...}};
}

}  // namespace WEFT_MATH
}  // namespace weft
