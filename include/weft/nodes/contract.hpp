// The Contract node: sums of products over shared axes. `matmul` and `einsum` lower to it.
#pragma once

#include <weft/eval/lazy.hpp>
#include <weft/inline/operations.hpp>

namespace weft {
namespace detail {

template <class T>
inline constexpr bool is_byte = std::integral<T> && sizeof(T) == 1;

template <class A, class B>
constexpr auto product_value() {
    using T = Promoted<A, B>;
    if constexpr (!IntegerElement<T> || sizeof(T) == 8) {
        return T{};
    } else if constexpr (is_byte<A> && is_byte<B>) {
        return std::int32_t{};
    } else {
        return std::conditional_t<(sizeof(A) <= 2 && sizeof(B) <= 2), std::int64_t, T>{};
    }
}

/// The element type of a matrix product of `A` and `B`.
template <class A, class B>
using ProductOf = decltype(product_value<A, B>());

/// The type in which the stage of that product takes its operands.
template <class A, class B>
using FactorOf = std::conditional_t<is_byte<A> && is_byte<B> && IntegerElement<ProductOf<A, B>>, std::int16_t,
                                    Computed<ProductOf<A, B>>>;

/// Computed bytes are a stage of their own, so that a processor which multiplies bytes can skip their
/// widening.
template <class Factor, class X>
Operand matrix_factor(const X& x) {
    if constexpr (std::same_as<Factor, std::int16_t> && is_byte<ValueOf<X>>) {
        return factor_as<Factor>(staged<ValueOf<X>, ShapeOf<X>>(factor_as<ValueOf<X>>(x)));
    } else {
        return factor_as<Factor>(x);
    }
}

template <Index Left, Index Right>
constexpr void check_inner_extents() {
    static_assert(Left == Right || Left == dyn || Right == dyn, "matmul: inner extents differ");
}

template <std::size_t A, std::size_t B>
constexpr auto matmul_extents(const Extents<A>& a, const Extents<B>& b) {
    const auto batch = broadcast_extents(batch_extents(a), batch_extents(b));
    Extents<batch.size() + (A > 1 ? 1 : 0) + (B > 1 ? 1 : 0)> result{};
    std::copy(batch.begin(), batch.end(), result.begin());
    if constexpr (A > 1) result[batch.size()] = a[A - 2];
    if constexpr (B > 1) result.back() = b.back();
    return result;
}

}  // namespace detail

inline namespace WEFT_BUILD {

/// The product of vectors, matrices or broadcast batches of matrices, as in NumPy.
/// Throws `ShapeError` if the inner extents differ or the batches do not broadcast.
template <Expression A, Expression B>
    requires(A::rank > 0 && B::rank > 0)
constexpr auto matmul(const A& a, const B& b) {
    constexpr auto left = A::shape_type::static_extents;
    constexpr auto right = B::shape_type::static_extents;
    detail::check_inner_extents<left.back(), right[B::rank > 1 ? B::rank - 2 : 0]>();
    detail::check_shapes_broadcast<detail::BatchShape<detail::ShapeOf<A>>,
                                   detail::BatchShape<detail::ShapeOf<B>>>();
    using S = detail::ShapeFrom<detail::matmul_extents(left, right)>;
    using T = detail::ProductOf<detail::ValueOf<A>, detail::ValueOf<B>>;
    if constexpr (detail::StaysInline<S, A, B>) {
        return detail::matmul_inline<T, S>(a, b);
    } else {
        using Factor = detail::FactorOf<detail::ValueOf<A>, detail::ValueOf<B>>;
        return detail::staged<T, S>(
            detail::make_matmul(detail::matrix_factor<Factor>(a), detail::matrix_factor<Factor>(b)));
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
