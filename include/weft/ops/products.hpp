// The products that are composed around `matmul`.
#pragma once

#include <weft/nodes/contract.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/views.hpp>

namespace weft {

/// Which axes of an operand of `batch_matmul` are multiplied.
enum class Layout {
    nchw,   ///< the last two, at any rank
    nhwc,   ///< the two before the last, at rank 4
    ncdhw,  ///< the last two, at any rank
    ndhwc,  ///< the two before the last, at rank 5
};

struct BatchMatMulOptions {
    bool transpose_x = false;
    bool transpose_y = false;
    bool adjoint_x = false;  ///< Takes the adjugate, as does the next.
    bool adjoint_y = false;
    Layout layout_x = Layout::nchw;
    Layout layout_y = Layout::nchw;
};

namespace detail {

Operand make_batch_matmul(const Operand& x, const Operand& y, const BatchMatMulOptions& options);

}  // namespace detail

inline namespace WEFT_MATH {

/// The product with the meaning of Arm NN's BatchMatMul. Throws `ShapeError` for a rank under 2,
/// options that contradict each other or the ranks, and extents that do not fit.
template <RealExpression X, RealExpression Y>
    requires detail::NumericOperands<X, Y>
auto batch_matmul(const X& x, const Y& y, const BatchMatMulOptions& options = {}) {
    using T = detail::ProductOf<detail::ValueOf<X>, detail::ValueOf<Y>>;
    const auto multiply_as = [&]<class Factor>(Factor) {
        const auto a = detail::operand_as<Factor>(x);
        const auto b = detail::operand_as<Factor>(y);
        return detail::Traced<
            detail::Union<typename decltype(a)::FormulasBeneath, typename decltype(b)::FormulasBeneath>>{
            detail::make_batch_matmul(a, b, options)};
    };
    auto result = multiply_as(detail::Computed<T>{});
    // An adjugate of bytes is not made of bytes.
    if (std::integral<T> && !options.adjoint_x && !options.adjoint_y) {
        result = {multiply_as(detail::FactorOf<detail::ValueOf<X>, detail::ValueOf<Y>>{})};
    }
    return detail::staged<T, detail::DynamicShape<std::max(X::rank, Y::rank)>>(result, result);
}

/// `c = alpha * matmul(a, b) + beta * c`, in place. With a `beta` of 0, `c` is not read.
/// Throws `ShapeError` unless the product broadcasts to the shape of `c`.
template <Scalar Alpha, class A, Expression B, Scalar Beta, detail::Writable C>
    requires requires(const A& a, const B& b) { matmul(a, b); }
void gemm(Alpha alpha, const A& a, const B& b, Beta beta, C&& c) {
    if (beta == Beta{}) {
        weft::view(c) = alpha * matmul(a, b);
    } else {
        weft::view(c) = alpha * matmul(a, b) + beta * c;
    }
}

/// The matrix of the products of each element of `a` with each of `b`, both in row-major order.
template <Expression A, Expression B>
auto outer(const A& a, const B& b) {
    return weft::expand_dims<1>(weft::flatten(a)) * weft::flatten(b);
}

}  // namespace WEFT_MATH
}  // namespace weft
