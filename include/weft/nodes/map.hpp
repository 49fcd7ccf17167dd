// The Map node: a scalar function of operands that are broadcast together.
#pragma once

#include <weft/eval/assign.hpp>
#include <weft/eval/inline_value.hpp>

namespace weft::detail::inline WEFT_MATH {

/// Appends the operands of `part` at `next`, with no stride along the axes that are broadcast.
template <std::size_t Rank, class L>
void append_broadcast(Access<Rank>*& next, L&& part) {
    constexpr std::size_t own_rank = rank_of<L>;
    for (auto& access : part.operands) {
        if constexpr (std::is_lvalue_reference_v<L>) {
            next->source = access.source;
        } else {
            next->source = std::move(access.source);
        }
        for (std::size_t axis = 0; axis != own_rank; ++axis) {
            next->strides[Rank - own_rank + axis] =
                part.shape().extents()[axis] == 1 ? 0 : access.strides[axis];
        }
        ++next;
    }
}

template <class T, class... Inputs, class F, class... L>
auto fuse(const char* operation, F function, L&&... parts) {
    auto formula = make_apply(std::move(function), converted<Inputs>(parts.formula)...);
    using Beneath = Union<typename std::remove_cvref_t<L>::FormulasBeneath...>;
    Lazy<T, BroadcastShape<ShapeOf<L>...>, decltype(formula), Beneath> result(
        broadcast_shapes(operation, parts.shape()...), std::move(formula));
    auto* next = result.operands.data();
    (append_broadcast(next, std::forward<L>(parts)), ...);
    return result;
}

template <class T, class S, class X>
[[gnu::always_inline]] constexpr T inline_input(const char* operation, const X& x, Index position) {
    if constexpr (Scalar<X>) {
        return adapt<T>(operation, x);
    } else {
        return convert<T>(broadcast_element<S>(x, position));
    }
}

/// An expression of element type `T`: `function` of `xs`, each converted to its type in `Inputs`.
template <class T, class... Inputs, class F, class... X>
constexpr auto map(const char* operation, F function, X&&... xs) {
    using S = BroadcastShape<ShapeOf<X>...>;
    check_shapes_broadcast<ShapeOf<X>...>();
    if constexpr (StaysInline<S, X...>) {
        return InlineValue<T, S>([&](Index i) __attribute__((always_inline)) {
            return function(inline_input<Computed<Inputs>, S>(operation, xs, i)...);
        });
    } else {
        return fuse<T, Computed<Inputs>...>(operation, std::move(function),
                                            lazy_as<Inputs>(operation, std::forward<X>(xs))...);
    }
}

/// `x` with its values converted to `Computed<T>`, and not rounded to a 16-bit `T`.
template <class T, Expression X>
constexpr auto promote(X&& x) {
    using From = Computed<ValueOf<X>>;
    if constexpr (std::same_as<T, ValueOf<X>> && !Stored<X>) {
        return std::forward<X>(x);
    } else if constexpr (std::same_as<T, ValueOf<X>>) {
        return lazy(x);
    } else {
        return map<T, From>("cast", Convert<Computed<T>, From>{}, std::forward<X>(x));
    }
}

}  // namespace weft::detail::inline WEFT_MATH
