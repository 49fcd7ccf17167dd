// The Contract node: sums of products over shared axes. `matmul` and `einsum` lower to it.
#pragma once

#include <weft/eval/inline_value.hpp>
#include <weft/eval/lazy.hpp>

namespace weft {
namespace detail {

/// `a` times `b` by the rules of NumPy's `matmul`. Operands of `int16` hold 8-bit values and give `int32`.
Operand make_matmul(const Operand& a, const Operand& b, const char* operation = "matmul");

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

/// The type in which the operands of that product enter the kernel.
template <class A, class B>
using FactorOf = std::conditional_t<is_byte<A> && is_byte<B> && IntegerElement<ProductOf<A, B>>, std::int16_t,
                                    Computed<ProductOf<A, B>>>;

template <Index Left, Index Right>
constexpr void check_inner_extents() {
    static_assert(Left == Right || Left == dyn || Right == dyn, "matmul: inner extents differ");
}

/// The extents before the last two.
template <std::size_t Rank>
constexpr auto batch_extents(const Extents<Rank>& extents) {
    Extents<(Rank > 2 ? Rank - 2 : 0)> batch{};
    std::copy_n(extents.begin(), batch.size(), batch.begin());
    return batch;
}

template <class S>
using BatchShape = ShapeFrom<batch_extents(S::static_extents)>;

template <std::size_t A, std::size_t B>
constexpr auto matmul_extents(const Extents<A>& a, const Extents<B>& b) {
    const auto batch = broadcast_extents(batch_extents(a), batch_extents(b));
    Extents<batch.size() + (A > 1 ? 1 : 0) + (B > 1 ? 1 : 0)> result{};
    std::copy(batch.begin(), batch.end(), result.begin());
    if constexpr (A > 1) result[batch.size()] = a[A - 2];
    if constexpr (B > 1) result.back() = b.back();
    return result;
}

inline namespace WEFT_MATH {

template <class T, class S, class A, class B>
[[gnu::always_inline]] constexpr auto matmul_inline(const A& a, const B& b) {
    using C = Computed<T>;
    using Batch = BroadcastShape<BatchShape<ShapeOf<A>>, BatchShape<ShapeOf<B>>>;
    constexpr Index depth = ShapeOf<A>::static_extents.back();
    constexpr Index rows = aligned_extent(ShapeOf<A>::static_extents, 0, 2);
    constexpr Index columns = B::rank > 1 ? ShapeOf<B>::static_extents.back() : 1;
    constexpr auto a_strides = broadcast_strides<Batch::rank>(BatchShape<ShapeOf<A>>::static_extents);
    constexpr auto b_strides = broadcast_strides<Batch::rank>(BatchShape<ShapeOf<B>>::static_extents);

    InlineValue<T, S> result([](Index) { return C{}; });
    for (Index matrix = 0; matrix < Batch().size(); ++matrix) {
        const auto* left = a.data() + offset_at<Batch>(matrix, a_strides) * rows * depth;
        const auto* right = b.data() + offset_at<Batch>(matrix, b_strides) * depth * columns;
        C* out = result.data() + matrix * rows * columns;
#pragma GCC unroll 4
        for (Index i = 0; i < rows; ++i) {
#pragma GCC unroll 4
            for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 4
                for (Index j = 0; j < columns; ++j) {
                    const C term =
                        Multiply{}(convert<C>(left[i * depth + k]), convert<C>(right[k * columns + j]));
                    out[i * columns + j] = k == 0 ? term : Add{}(out[i * columns + j], term);
                }
            }
        }
    }
    return result;
}

}  // namespace WEFT_MATH
}  // namespace detail

inline namespace WEFT_MATH {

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
        const auto x = detail::operand_as<Factor>(a);
        const auto y = detail::operand_as<Factor>(b);
        return detail::staged<T, S>(detail::make_matmul(x, y), x, y);
    }
}

}  // namespace WEFT_MATH
}  // namespace weft
