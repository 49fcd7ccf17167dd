// The products that are composed around `matmul`.
#pragma once

#include <weft/nodes/contract.hpp>
#include <weft/nodes/join.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/views.hpp>

namespace weft {
inline namespace WEFT_BUILD {

/// The product with the meaning of Arm NN's BatchMatMul. Throws `ShapeError` for a rank under 2,
/// options that contradict each other or the ranks, and extents that do not fit.
template <RealExpression X, RealExpression Y>
    requires detail::NumericOperands<X, Y>
auto batch_matmul(const X& x, const Y& y, const BatchMatMulOptions& options = {}) {
    using T = detail::ProductOf<detail::ValueOf<X>, detail::ValueOf<Y>>;
    const auto multiply_as = [&]<class Factor>(Factor) {
        return detail::make_batch_matmul(detail::matrix_factor<Factor>(x), detail::matrix_factor<Factor>(y),
                                         options);
    };
    // An adjugate of bytes is not made of bytes.
    return detail::staged<T, detail::DynamicShape<std::max(X::rank, Y::rank)>>(
        options.adjoint_x || options.adjoint_y
            ? multiply_as(detail::Computed<T>{})
            : multiply_as(detail::FactorOf<detail::ValueOf<X>, detail::ValueOf<Y>>{}));
}

/// `c = alpha * matmul(a, b) + beta * c`, in place. With a `beta` of 0, `c` is not read.
/// Throws `ShapeError` unless the product broadcasts to the shape of `c`.
template <Scalar Alpha, class A, Expression B, Scalar Beta, detail::Writable C>
    requires(!detail::TemporaryTensor<C> && requires(const A& a, const B& b) { matmul(a, b); })
void gemm(Alpha alpha, const A& a, const B& b, Beta beta, C&& c) {
    if (beta == Beta{}) {
        weft::view(c) = alpha * matmul(a, b);
    } else {
        weft::view(c) = alpha * matmul(a, b) + beta * c;
    }
}

template <Scalar Alpha, class A, Expression B, Scalar Beta, detail::TemporaryTensor C>
    requires requires(const A& a, const B& b) { matmul(a, b); }
WEFT_WRITES_TO_TEMPORARY void gemm(Alpha alpha, const A& a, const B& b, Beta beta, C&& c) {
    weft::gemm(alpha, a, b, beta, c);
}

/// The matrix of the products of each element of `a` with each of `b`, both in row-major order.
template <Expression A, Expression B>
auto outer(const A& a, const B& b) {
    return weft::expand_dims<1>(weft::flatten(a)) * weft::flatten(b);
}

/// The sum of the products of two vectors, at once. Throws `ShapeError` if their lengths differ.
template <Expression A, Expression B>
    requires(A::rank == 1 && B::rank == 1)
auto dot(const A& a, const B& b) {
    return weft::item(weft::matmul(a, b));
}

/// The sums of `conj(a) * b` along `Axis`, which must be negative if the ranks differ. The other axes
/// broadcast. Throws `ShapeError`.
template <Index Axis = -1, Expression A, Expression B>
    requires(A::rank > 0 && B::rank > 0)
auto vecdot(const A& a, const B& b) {
    static_assert(Axis < 0 || A::rank == B::rank,
                  "vecdot: with different ranks, the axis must count from the end");
    if (a.shape()[Axis] != b.shape()[Axis])
        detail::fail<ShapeError>("vecdot: shapes ", a.shape().extents(), " and ", b.shape().extents(),
                                 " differ along axis ", Axis);
    using T = detail::ProductOf<detail::ValueOf<A>, detail::ValueOf<B>>;
    return detail::promote<T>(weft::sum<Axis>(detail::promote<T>(weft::conj(a)) * b));
}

/// Sums the products over the last `Count` axes of `a` and the first of `b`. Throws `ShapeError`.
template <std::size_t Count = 2, Expression A, Expression B>
    requires(Count <= A::rank && Count <= B::rank)
auto tensordot(const A& a, const B& b) {
    constexpr auto extents = [] {
        detail::Extents<A::rank + B::rank - 2 * Count> all{};
        std::copy(B::shape_type::static_extents.begin() + Count, B::shape_type::static_extents.end(),
                  std::copy_n(A::shape_type::static_extents.begin(), A::rank - Count, all.begin()));
        return all;
    }();
    using T = detail::ProductOf<detail::ValueOf<A>, detail::ValueOf<B>>;
    return detail::staged<T, detail::ShapeFrom<extents>>(detail::make_tensordot(
        detail::factor_as<detail::Computed<T>>(a), detail::factor_as<detail::Computed<T>>(b), Count));
}

/// The cross products of the vectors along `Axis`. Throws `ShapeError` unless they have three elements.
template <Index Axis = -1, Expression A, Expression B>
    requires(A::rank > 0 && B::rank > 0 && detail::NumericOperands<A, B>)
auto cross(const A& a, const B& b) {
    static_assert(Axis < 0 || A::rank == B::rank,
                  "cross: with different ranks, the axis must count from the end");
    if (a.shape()[Axis] != 3 || b.shape()[Axis] != 3)
        detail::fail<ShapeError>("cross: shapes ", a.shape().extents(), " and ", b.shape().extents(),
                                 " must have extent 3 along axis ", Axis);
    const auto part = [](const auto& x, Index k) { return weft::narrow<Axis>(x, k, known<1>); };
    const auto minor_of = [&](Index i, Index j) { return part(a, i) * part(b, j) - part(a, j) * part(b, i); };
    return weft::concatenate<Axis>(minor_of(1, 2), minor_of(2, 0), minor_of(0, 1));
}

/// The Kronecker product: a block for each element of `a`, which is that times `b`.
template <Expression A, Expression B>
auto kron(const A& a, const B& b) {
    constexpr std::size_t rank = std::max(A::rank, B::rank);
    const auto left = detail::with_rank<rank>(a);
    const auto right = detail::with_rank<rank>(b);
    const auto spread = [](const auto& x, std::size_t place) {
        detail::AxisMap<rank, 2 * rank> map{detail::filled<2 * rank>(1)};
        for (std::size_t axis = 0; axis != rank; ++axis) map.link(2 * axis + place, axis, x.shape()[axis]);
        return detail::reindex<detail::DynamicShape<2 * rank>>(x, map);
    };
    constexpr auto multiplied = [](auto extents, const auto& others) {
        for (std::size_t axis = 0; axis != rank; ++axis)
            extents[axis] = extents[axis] == dyn || others[axis] == dyn ? dyn : extents[axis] * others[axis];
        return extents;
    };
    const auto blocks = spread(left, 0) * spread(right, 1);
    using S = detail::ShapeFrom<multiplied(detail::ShapeOf<decltype(left)>::static_extents,
                                           detail::ShapeOf<decltype(right)>::static_extents)>;
    return detail::reshape_to<S>(blocks, multiplied(left.shape().extents(), right.shape().extents()));
}

}  // namespace WEFT_BUILD
}  // namespace weft
