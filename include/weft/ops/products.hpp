// The products that are composed around `matmul`.
#pragma once

#include <weft/nodes/contract.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/ops/arithmetic.hpp>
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
        return detail::make_batch_matmul(detail::factor_as<Factor>(x), detail::factor_as<Factor>(y), options);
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

}  // namespace WEFT_BUILD
}  // namespace weft
