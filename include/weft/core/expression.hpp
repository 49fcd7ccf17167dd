// The concepts that constrain every operation, and the members that all expressions share.
#pragma once

#include <weft/core/shape_rules.hpp>

namespace weft {

/// A tensor, a view, or anything lazily computed from them.
template <class E>
concept Expression = requires { typename std::remove_cvref_t<E>::is_weft_expression; };

namespace detail {

template <class X>
struct Traits {
    using value_type = X;
    using shape_type = Shape<>;
};
template <Expression X>
struct Traits<X> {
    using value_type = typename X::value_type;
    using shape_type = typename X::shape_type;
};

// These three also take a scalar, as an array of rank 0.
template <class X>
using ValueOf = typename Traits<std::remove_cvref_t<X>>::value_type;
template <class X>
using ShapeOf = typename Traits<std::remove_cvref_t<X>>::shape_type;
template <class X>
inline constexpr std::size_t rank_of = ShapeOf<X>::rank;

template <class X>
constexpr decltype(auto) shape_of(const X& x) {
    if constexpr (Expression<X>) {
        return x.shape();
    } else {
        return Shape<>();
    }
}

}  // namespace detail

template <class X>
concept ExpressionOrScalar = Expression<X> || Scalar<X>;
/// An expression of `bool`, integer or floating elements.
template <class E>
concept RealExpression = Expression<E> && !detail::ComplexElement<detail::ValueOf<E>>;
template <class E>
concept IntegerExpression = Expression<E> && detail::IntegerElement<detail::ValueOf<E>>;
template <class E>
concept FloatingExpression = Expression<E> && detail::FloatingElement<detail::ValueOf<E>>;

namespace detail {

/// The arguments of an element-wise operation: scalars may stand in for all but one.
template <class... X>
concept Operands = (ExpressionOrScalar<X> && ...) && (Expression<X> || ...);
template <class... X>
concept RealOperands = Operands<X...> && (!ComplexElement<ValueOf<X>> && ...);
template <class... X>
concept IntegralOperands = Operands<X...> && (std::integral<ValueOf<X>> && ...);

/// An expression that holds its own elements, row-major, in the object.
template <class E>
concept Inline = Expression<E> && requires { typename std::remove_cvref_t<E>::is_inline; };
template <class... X>
concept AllInline = ((Inline<X> || Scalar<X>)&&...) && (Inline<X> || ...);

/// An expression whose elements are in memory that it does not hold inline: a tensor or a view.
template <class E>
concept Stored = Expression<E> && requires { typename std::remove_cvref_t<E>::is_stored; };

/// An `Expr`: one operand, behind which any expression may stand.
template <class E>
concept Erased = Expression<E> && requires { typename std::remove_cvref_t<E>::is_erased; };

template <class A, class B>
constexpr auto common_value() {
    if constexpr (Expression<A> == Expression<B>) {
        return Promoted<ValueOf<A>, ValueOf<B>>{};
    } else if constexpr (Expression<A>) {
        return Adapted<ValueOf<A>, ValueOf<B>>{};
    } else {
        return Adapted<ValueOf<B>, ValueOf<A>>{};
    }
}

/// The element type of an operation on `A` and `B`, each an expression or a scalar.
template <class A, class B>
using Common = decltype(common_value<std::remove_cvref_t<A>, std::remove_cvref_t<B>>());

/// Whether `X` can be assigned to elements of type `T` without a `cast`.
template <class X, class T>
concept ConvertsWithoutCast =
    (Expression<X> && PromotesTo<ValueOf<X>, T>) || (Scalar<X> && std::same_as<Adapted<T, ValueOf<X>>, T>);

/// Counts a negative `index` from the end. Throws `IndexError` if it is outside the axis.
inline Index checked_index(const char* operation, Index index, Index extent, std::size_t axis) {
    if (index < -extent || index >= extent) {
        fail<IndexError>(operation, ": index ", index, " is out of range for axis ", axis, " of extent ",
                         extent);
    }
    return index < 0 ? index + extent : index;
}

template <class Derived, class T, class S>
class ExpressionBase {
public:
    using is_weft_expression = void;
    using value_type = T;
    using shape_type = S;
    static constexpr std::size_t rank = S::rank;

    /// The number of elements.
    constexpr Index size() const { return static_cast<const Derived&>(*this).shape().size(); }

    /// Evaluates one element. Negative indices count from the end. Throws `IndexError`.
    template <std::integral... Int, class Build = ThisBuild>
        requires(sizeof...(Int) == rank)
    T at(Int... indices) const {
        // Both come from higher layers, and are found by their arguments once this is instantiated.
        return item(slice(static_cast<const Derived&>(*this), indices...));
    }
};

}  // namespace detail
}  // namespace weft
