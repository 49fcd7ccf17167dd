// The functions of matrices that are composed of factorisations and products.
#pragma once

#include <weft/linalg/factorisations.hpp>
#include <weft/values/expr.hpp>

namespace weft {

enum class Norm {
    frobenius,  ///< the root of the sum of the squared magnitudes
    nuclear,    ///< the sum of the singular values
    spectral,   ///< the greatest of them
    one,        ///< the greatest sum of magnitudes in a column
    infinity,   ///< the greatest in a row
};

namespace detail::inline WEFT_BUILD {

template <class Values, class A>
auto is_significant(const Values& values, const A& a, std::optional<double> rtol) {
    const double usual = static_cast<double>(std::max(a.shape()[-1], a.shape()[-2])) *
                         std::numeric_limits<Computed<ValueOf<Values>>>::epsilon();
    return values > rtol.value_or(usual) *
                        extreme<true>(values, static_reduction<-1>("max", values.shape(), keepdims));
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The pseudo-inverse. Singular values up to `rtol` times the greatest count as 0; by default, that is the
/// type's epsilon times the longer extent.
template <detail::Matrices A>
auto pinv(const A& a, std::optional<double> rtol = {}) {
    const auto [u, values, vh] = weft::svd(a);
    const auto reciprocals = weft::where(detail::is_significant(values, a, rtol), 1 / values, 0);
    return weft::conj(weft::matmul(weft::matrix_transpose(vh) * weft::expand_dims<-2>(reciprocals),
                                   weft::matrix_transpose(u)));
}

/// The number of singular values that do not count as 0.
template <detail::Matrices A>
auto matrix_rank(const A& a, std::optional<double> rtol = {}) {
    return weft::sum<-1>(detail::is_significant(weft::svdvals(a), a, rtol));
}

/// `a` multiplied by itself; for a negative `power`, its inverse. Throws `ShapeError` unless it is square,
/// and `ValueError` for a negative power of integers.
template <detail::Matrices A>
auto matrix_power(const A& a, Index power) {
    using T = detail::ProductOf<detail::ValueOf<A>, detail::ValueOf<A>>;
    if (a.shape()[-1] != a.shape()[-2])
        detail::fail<ShapeError>("matrix_power: the matrices of shape ", a.shape().extents(),
                                 " are not square");
    Expr<T, A::rank> factor = a;
    if (power < 0) {
        if constexpr (detail::kind_of<T> >= 2) {
            factor = weft::inverse(a);
        } else {
            detail::fail<ValueError>("matrix_power: integers have no integer power of ", power,
                                     "; cast them to a floating type");
        }
    }
    Expr<T, A::rank> result;
    for (auto left = power < 0 ? -static_cast<std::uint64_t>(power) : static_cast<std::uint64_t>(power);
         left != 0; left /= 2) {
        if (left % 2 != 0) result = result.empty() ? factor : Expr<T, A::rank>(weft::matmul(result, factor));
        factor = weft::matmul(factor, factor);
    }
    // The `where` reads `a`, which then has a gradient of zeros.
    if (result.empty()) result = weft::where(true, weft::eye<T>(a.shape()[-1]), factor);
    return detail::with_shape<detail::ShapeOf<A>>(result);
}

template <detail::Matrices A>
auto matrix_norm(const A& a, Norm kind = Norm::frobenius) {
    using T = detail::RealOf<detail::Floating<detail::ValueOf<A>>>;
    const auto norms = [&]() -> Expr<T, A::rank - 2> {
        const auto sizes = weft::abs(detail::promote<detail::Floating<detail::ValueOf<A>>>(a));
        switch (a.size() == 0 ? Norm::frobenius : kind) {
            case Norm::nuclear: return weft::sum<-1>(weft::svdvals(a));
            case Norm::spectral: return weft::max<-1>(weft::svdvals(a));
            case Norm::one: return weft::max<-1>(weft::sum<-2>(sizes));
            case Norm::infinity: return weft::max<-1>(weft::sum<-1>(sizes));
            default: return weft::norm<-2, -1>(a);
        }
    }();
    return detail::with_shape<detail::BatchShape<detail::ShapeOf<A>>>(norms);
}

}  // namespace WEFT_BUILD
}  // namespace weft
