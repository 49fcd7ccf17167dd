// The factorisations that LAPACK computes, of each matrix in the last two axes.
#pragma once

#include <weft/engine/lapack.hpp>
#include <weft/ops/generators.hpp>
#include <weft/ops/linear_algebra.hpp>
#include <weft/ops/transpose.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <class A>
using ComplexFor = std::complex<RealOf<Computed<Floating<ValueOf<A>>>>>;

/// An extent, and what is known of it at compile time.
template <Index Static>
struct Length {
    Index value;
};

/// Cuts the row that a factorisation of `A` gives into its results, of `T`, one after the other.
template <class A, class T = Floating<ValueOf<A>>>
class Factors {
    static constexpr Index rows = ShapeOf<A>::static_extents[A::rank - 2],
                           columns = ShapeOf<A>::static_extents.back();

public:
    Factors(Factorisation which, const A& a)
        : m{a.shape()[-2]},
          n{a.shape()[-1]},
          k{std::min(m.value, n.value)},
          rest_(make_factorisation(which, factor_as<Computed<Floating<ValueOf<A>>>>(a))) {}

    template <Index Static>
    static Shape<Static> shape_of(Length<Static> length) {
        return Shape<Static>({length.value});
    }

    template <Index Static>
    auto vectors(Length<Static> length) {
        return next<Static>({length.value}, {1});
    }

    template <Index Rows, Index Columns>
    auto matrices(Length<Rows> height, Length<Columns> width) {
        return next<Rows, Columns>({height.value, width.value}, {1, height.value});
    }

    /// Passes the next matrices to `which`, and goes on with what that gives.
    void pass_on(Factorisation which, Index height, Index width) {
        rest_ = make_factorisation(which, take({height, width}, {1, height}));
    }

    const Length<rows> m;
    const Length<columns> n;
    const Length<std::min(rows, columns)> k;

private:
    template <Index... Static>
    auto next(const PerAxis& extents, const PerAxis& strides) {
        constexpr auto pattern = [] {
            Extents<A::rank - 2 + sizeof...(Static)> all{};
            auto* entry = std::copy_n(ShapeOf<A>::static_extents.data(), A::rank - 2, all.data());
            ((*entry++ = Static), ...);
            return all;
        }();
        return staged<T, ShapeFrom<pattern>>(take(extents, strides));
    }

    Operand take(const PerAxis& extents, const PerAxis& strides) {
        Operand part{rest_.source, rest_.extents.part(0, A::rank - 2), rest_.strides.part(0, A::rank - 2)};
        for (Index axis = 0; axis < extents.size(); ++axis) {
            part.extents.push_back(extents[axis]);
            part.strides.push_back(strides[axis]);
        }
        rest_.source.offset += extents.product();
        return part;
    }

    Operand rest_;
};

template <class A, class B>
auto solution(Factorisation which, const A& a, const B& b) {
    if constexpr (B::rank == 1) {
        return squeeze<-1>(solution(which, a, expand_dims<1>(b)));
    } else {
        using T = Floating<Common<A, B>>;
        const Operand sides = factor_as<Computed<T>>(b);
        Operand x = make_factorisation(which, factor_as<Computed<T>>(a), &sides);
        x.extents[x.rank() - 1] = a.shape()[-1];
        x.extents.push_back(b.shape()[-1]);
        x.strides.push_back(a.shape()[-1]);
        return staged<T, ShapeOf<decltype(matmul(matrix_transpose(a), b))>>(std::move(x));
    }
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

// Of integers these give `double`. Each throws `ShapeError` for matrices that must be square and are not, or
// that are too large for LAPACK. Evaluating it throws `ValueError`, with the batch index, for a matrix that
// it cannot factorise.

/// The lower triangle `l` of which the positive definite `a` is `l` times its adjoint. It reads that
/// triangle.
template <detail::Matrices A>
auto cholesky(const A& a) {
    detail::Factors factors(detail::Factorisation::cholesky, a);
    return factors.matrices(factors.m, factors.n);
}

/// A tuple of `q`, with orthonormal columns, and the upper triangle `r`. Both are reduced.
template <detail::Matrices A>
auto qr(const A& a) {
    detail::Factors factors(detail::Factorisation::qr, a);
    const auto r = factors.matrices(factors.k, factors.n);
    // A stage of its own, since `q` is half of the work and often not needed.
    factors.pass_on(detail::Factorisation::qr_basis, factors.m.value + 1, factors.k.value);
    return std::tuple{factors.matrices(factors.m, factors.k), r};
}

/// A tuple of the permutation matrix `p`, the unit lower triangle `l` and the upper `u`, whose product is
/// `a`.
template <detail::Matrices A>
auto lu(const A& a) {
    detail::Factors factors(detail::Factorisation::lu, a);
    const auto sources = weft::cast<Index>(weft::real(factors.vectors(factors.m)));
    const auto p = weft::expand_dims<-1>(sources) == detail::flat_positions(factors.shape_of(factors.m));
    return std::tuple{detail::promote<detail::Floating<detail::ValueOf<A>>>(p),
                      factors.matrices(factors.m, factors.k), factors.matrices(factors.k, factors.n)};
}

/// Of a Hermitian matrix, whose lower triangle it reads: a tuple of the eigenvalues, rising, and the
/// eigenvectors as columns.
template <detail::Matrices A>
auto eigh(const A& a) {
    detail::Factors factors(detail::Factorisation::eigh, a);
    return std::tuple{weft::real(factors.vectors(factors.n)), factors.matrices(factors.n, factors.n)};
}

template <detail::Matrices A>
auto eigvalsh(const A& a) {
    detail::Factors factors(detail::Factorisation::eigvalsh, a);
    return weft::real(factors.vectors(factors.n));
}

/// The same of any square matrix, always complex and in no fixed order.
template <detail::Matrices A>
auto eig(const A& a) {
    detail::Factors<A, detail::ComplexFor<A>> factors(detail::Factorisation::eig, a);
    return std::tuple{factors.vectors(factors.n), factors.matrices(factors.n, factors.n)};
}

template <detail::Matrices A>
auto eigvals(const A& a) {
    detail::Factors<A, detail::ComplexFor<A>> factors(detail::Factorisation::eigvals, a);
    return factors.vectors(factors.n);
}

/// A tuple of `u`, the singular values, falling, and `vh`. They are reduced.
template <detail::Matrices A>
auto svd(const A& a) {
    detail::Factors factors(detail::Factorisation::svd, a);
    const auto values = weft::real(factors.vectors(factors.k));
    return std::tuple{factors.matrices(factors.m, factors.k), values, factors.matrices(factors.k, factors.n)};
}

template <detail::Matrices A>
auto svdvals(const A& a) {
    detail::Factors factors(detail::Factorisation::svdvals, a);
    return weft::real(factors.vectors(factors.k));
}

/// A tuple of the sign of the determinant, and the logarithm of its magnitude.
template <detail::Matrices A>
auto slogdet(const A& a) {
    detail::Factors factors(detail::Factorisation::slogdet, a);
    const auto next = [&] { return weft::squeeze<-1>(factors.vectors(detail::Length<1>{1})); };
    return std::tuple{next(), weft::real(next())};
}

/// The shortest `x` that brings `matmul(a, x)` nearest to `b`: a vector, or matrices that broadcast with `a`.
template <detail::Matrices A, Expression B>
    requires(B::rank > 0)
auto lstsq(const A& a, const B& b) {
    return detail::solution(detail::Factorisation::lstsq, a, b);
}

/// As `solve(a, b)`, reading only one triangle of `a`.
template <detail::Matrices A, Expression B>
    requires(B::rank > 0)
auto solve(const A& a, const B& b, Triangle half) {
    return detail::solution(
        half == Triangle::lower ? detail::Factorisation::solve_lower : detail::Factorisation::solve_upper, a,
        b);
}

}  // namespace WEFT_BUILD
}  // namespace weft
