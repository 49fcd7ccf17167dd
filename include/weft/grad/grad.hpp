// Gradients of an expression with respect to tensors that it reads.
#pragma once

#include <weft/engine/gradients.hpp>
#include <weft/values/expr.hpp>
#include <weft/values/several.hpp>

namespace weft {
namespace detail {

/// A tensor or a view. An `InlineTensor` is none, since an expression copies it.
template <class X>
concept GradientTarget = Stored<X> && FloatingExpression<X>;

template <class T, std::size_t Rank>
Expr<T, Rank> expr_of(Operand value) {
    return staged<T, DynamicShape<Rank>>(std::move(value));
}

/// What `grad` does with each way of giving its targets: as several arguments, here.
template <class... X>
struct Targets {
    static constexpr bool valid = sizeof...(X) > 0 && (GradientTarget<X> && ...);
    static constexpr bool allows_unread = false;

    static std::vector<Operand> operands(const auto&... targets) { return {stored_operand(targets)...}; }
    static std::vector<Operand> operands_of_result(const auto& result) {
        return std::apply([](const auto&... each) { return operands(each...); }, result);
    }
    static auto blank(Place place, const X&... targets) {
        return std::tuple<TensorOf<ValueOf<X>, ShapeOf<X>>...>(
            TensorOf<ValueOf<X>, ShapeOf<X>>(Uninitialised{}, targets.shape(), place)...);
    }
    static auto expressions(std::vector<Operand> gradients) {
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return std::tuple(expr_of<ValueOf<X>, X::rank>(std::move(gradients[K]))...);
        }(std::index_sequence_for<X...>{});
    }
};

template <GradientTarget X>
struct Targets<std::vector<X>> {
    using T = ValueOf<X>;
    static constexpr bool valid = true;
    static constexpr bool allows_unread = false;

    static std::vector<Operand> operands(const auto& targets) {
        std::vector<Operand> all;
        for (const auto& target : targets) all.push_back(stored_operand(target));
        return all;
    }
    static std::vector<Operand> operands_of_result(const auto& result) { return operands(result); }
    static auto blank(Place place, const std::vector<X>& targets) {
        std::vector<TensorOf<T, ShapeOf<X>>> tensors;
        for (const X& target : targets) tensors.emplace_back(Uninitialised{}, target.shape(), place);
        return tensors;
    }
    static auto expressions(std::vector<Operand> gradients) {
        std::vector<Expr<T, X::rank>> all;
        for (Operand& gradient : gradients) all.push_back(expr_of<T, X::rank>(std::move(gradient)));
        return all;
    }
};

template <FloatingElement T>
struct Targets<Parameters<T>> {
    static constexpr bool valid = true;
    static constexpr bool allows_unread = true;

    /// Flat, as `parameters[k]` is.
    static std::vector<Operand> operands(const Parameters<T>& parameters) {
        return Targets<std::vector<ArrayView<T, 1>>>::operands(destination_of(parameters));
    }
    static std::vector<Operand> operands_of_result(const Parameters<T>& result) { return operands(result); }
    static Parameters<T> blank(Place place, const Parameters<T>& parameters) {
        Parameters<T> result;
        list_of(result) = list_of(parameters).with_blank_tensors(place);
        return result;
    }
    static auto expressions(std::vector<Operand> gradients) {
        return Targets<std::vector<ArrayView<T, 1>>>::expressions(std::move(gradients));
    }
};

template <class... X>
concept GradientTargets = Targets<X...>::valid;

template <class E>
constexpr void check_one_element() {
    check_same_shape<ShapeOf<E>, ShapeFrom<filled<E::rank>(1)>>();
}

inline namespace WEFT_BUILD {

template <class E, class... X>
auto evaluated_gradients(const char* operation, const E& e, const Operand* upstream,
                         Computed<ValueOf<E>>* value, const X&... targets) {
    using Kind = Targets<X...>;
    const Operand expression = operand_as<Computed<ValueOf<E>>>(e);
    auto result =
        Kind::blank(std::max(place_of(e), upstream ? upstream->source.place : Place::host), targets...);
    write_gradients({operation, expression, upstream, Kind::operands(targets...), Kind::allows_unread},
                    Kind::operands_of_result(result), value);
    return result;
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

// The targets of these are tensors and views, which give a `std::tuple`; or one `std::vector` of them, which
// gives a `std::vector`; or one `Parameters`. Each throws `ValueError` if `e` reads a target through
// something that has no derivative. So too, but for `Parameters`, if it does not read a target, or only
// through comparisons or indices.

/// The gradient of `e` by each of `targets`, in a new tensor of its shape.
/// Throws `ShapeError` unless `e` has one element.
template <FloatingExpression E, class... X>
    requires detail::GradientTargets<X...>
[[nodiscard]] auto grad(const E& e, const X&... targets) {
    detail::check_one_element<E>();
    return detail::evaluated_gradients("grad", e, nullptr, nullptr, targets...);
}

/// A `std::tuple` of the value of `e`, which shares the work, and then the same.
template <FloatingExpression E, class... X>
    requires detail::GradientTargets<X...>
[[nodiscard]] auto value_and_grad(const E& e, const X&... targets) {
    detail::check_one_element<E>();
    detail::Computed<detail::ValueOf<E>> computed{};
    auto gradients = detail::evaluated_gradients("value_and_grad", e, nullptr, &computed, targets...);
    const auto value = static_cast<detail::ValueOf<E>>(computed);
    if constexpr ((Expression<X> && ...)) {
        return std::tuple_cat(std::tuple(value), std::move(gradients));
    } else {
        return std::tuple(value, std::move(gradients));
    }
}

/// The gradients of `sum(e * upstream)`, with `upstream` held constant.
/// Throws `ShapeError` unless `upstream` broadcasts to the shape of `e`.
template <FloatingExpression E, detail::Assignable<detail::Computed<detail::ValueOf<E>>, E::rank> Upstream,
          class... X>
    requires detail::GradientTargets<X...>
[[nodiscard]] auto vjp(const E& e, const Upstream& upstream, const X&... targets) {
    detail::check_broadcasts_to<detail::ShapeOf<Upstream>, detail::ShapeOf<E>>();
    const auto weights = detail::value_operand<detail::Computed<detail::ValueOf<E>>>("vjp", upstream);
    return detail::evaluated_gradients("vjp", e, &weights, nullptr, targets...);
}

/// As `grad`, but each gradient is an `Expr`, which can be fused, scheduled and differentiated again. Those
/// of a `Parameters` are a `std::vector` of flat ones.
template <FloatingExpression E, class... X>
    requires detail::GradientTargets<X...>
[[nodiscard]] auto lazy_grad(const E& e, const X&... targets) {
    using Kind = detail::Targets<X...>;
    detail::check_one_element<E>();
    const detail::Operand expression = detail::operand_as<detail::Computed<detail::ValueOf<E>>>(e);
    return Kind::expressions(detail::lazy_gradients(
        {"lazy_grad", expression, nullptr, Kind::operands(targets...), Kind::allows_unread}));
}

}  // namespace WEFT_BUILD
}  // namespace weft
