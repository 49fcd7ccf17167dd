// The Map node: a scalar function of operands that are broadcast together.
#pragma once

#include <weft/eval/assign.hpp>
#include <weft/inline/map.hpp>

namespace weft::detail {

/// Appends the operands and the constants of `part`, with no stride along the axes that are broadcast.
template <std::size_t Rank, class L>
void append_part(Access<Rank>*& next, Word*& next_word, L&& part) {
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
    for (const Word word : part.constants) *next_word++ = word;
}

/// The expression of `Tree`, whose leaves are those of `parts` in order.
template <class T, class Tree, class... L>
auto lazy_of_parts(const char* operation, L&&... parts) {
    Lazy<T, BroadcastShape<ShapeOf<L>...>, Tree> result(broadcast_shapes(operation, parts.shape()...));
    auto* next = result.operands.data();
    Word* next_word = result.constants.data();
    (append_part(next, next_word, std::forward<L>(parts)), ...);
    return result;
}

/// A value that is used twice is in a tree twice, so a tree can double at each step. Arguments of more
/// instructions than this become stages, which the planner finds equal.
inline constexpr std::size_t longest_argument = 96;

inline namespace WEFT_BUILD {

/// `x` as a `Lazy` that may be an argument; a scalar becomes a constant of type `T`.
template <class T, class X>
decltype(auto) argument_as(const char* operation, X&& x) {
    if constexpr (Expression<X>) {
        if constexpr (TreeOf<X>::facts.length > longest_argument) {
            return staged<ValueOf<X>, ShapeOf<X>>(operand_as<Computed<ValueOf<X>>>(x, Role::inlined));
        } else {
            return lazy(std::forward<X>(x));
        }
    } else {
        return lazy_as<T>(operation, x);
    }
}

template <class T, class X>
using ArgumentTree =
    Converted<Computed<T>,
              typename std::remove_cvref_t<decltype(argument_as<T>("", std::declval<X>()))>::Tree>;

/// An expression of element type `T`: the library's function `F` of `xs`, each converted to its type in
/// `Inputs`.
template <class T, class... Inputs, class F, class... X>
constexpr auto map(const char* operation, F, X&&... xs) {
    using S = BroadcastShape<ShapeOf<X>...>;
    check_shapes_broadcast<ShapeOf<X>...>();
    if constexpr (StaysInline<S, X...>) {
        return map_inline<T, S, F, Computed<Inputs>...>(inline_input<Computed<Inputs>>(operation, xs)...);
    } else {
        return lazy_of_parts<T, Applied<F, ArgumentTree<Inputs, X>...>>(
            operation, argument_as<Inputs>(operation, std::forward<X>(xs))...);
    }
}

/// The same for a `Callable`, which `make_callable()` makes. Inline operands go to `function` instead.
template <class T, class... Inputs, class F, class Make, class... X>
constexpr auto map_callable(const char* operation, const F& function, const Make& make_callable, X&&... xs) {
    using S = BroadcastShape<ShapeOf<X>...>;
    check_shapes_broadcast<ShapeOf<X>...>();
    if constexpr (StaysInline<S, X...>) {
        return call_inline<T, S, Computed<Inputs>...>(function,
                                                      inline_input<Computed<Inputs>>(operation, xs)...);
    } else {
        broadcast_shapes(operation, shape_of(xs)...);  // so that an error does not list the object's shape
        return lazy_of_parts<T, Called<Computed<T>, ArgumentTree<Inputs, X>...>>(
            operation, leaf<std::uint8_t>(Shape<>(), {object_source(make_callable())}),
            argument_as<Inputs>(operation, std::forward<X>(xs))...);
    }
}

/// `x` with its values converted to `Computed<T>`, and not rounded to a 16-bit `T`.
template <class T, Expression X>
constexpr auto promote(X&& x) {
    using C = Computed<T>;
    if constexpr (std::same_as<T, ValueOf<X>> && Inline<X>) {
        return std::forward<X>(x);
    } else if constexpr (Inline<X>) {
        return call_inline<T, ShapeOf<X>, C>([](C value) { return value; }, x);
    } else {
        return lazy_of_parts<T, Converted<C, TreeOf<X>>>("cast", lazy(std::forward<X>(x)));
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft::detail
