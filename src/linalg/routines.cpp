// Calls LAPACK on one matrix, which is stored by columns and may be overwritten.
//
// Only the `_work` functions of LAPACKE are used, which neither allocate, transpose nor scan for NaN.
#include "linalg/routines.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <weft/core/promotion.hpp>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace weft::detail {
namespace {

/// The routine for `T`, which has one name for real matrices and another for complex ones.
#define WEFT_ROUTINE(real, complex)                                                                \
    std::get<(ComplexElement<T> ? 2 : 0) + (sizeof(RealOf<T>) == 8 ? 1 : 0)>(                      \
        std::make_tuple(LAPACKE_s##real##_work, LAPACKE_d##real##_work, LAPACKE_c##complex##_work, \
                        LAPACKE_z##complex##_work))

constexpr const char* not_finite = "the matrix has an element that is not finite";
constexpr const char* no_convergence = "the iteration does not converge";

/// Up to this order, plain loops find a real Cholesky factor sooner than LAPACK does.
constexpr Index largest_plain_order = 12;

/// Each function returns why it failed, or null. Its arrays serve for all the matrices of a call.
template <class T>
class Routines {
    using Real = RealOf<T>;
    using Complex = std::complex<Real>;
    using Int = lapack_int;
    static constexpr int by_columns = LAPACK_COL_MAJOR;

public:
    explicit Routines(const ExternalCall& call)
        : call_(call),
          m(static_cast<Int>(call.inputs[0].columns)),
          n(static_cast<Int>(call.inputs[0].rows)),
          k(std::min(m, n)),
          sides(static_cast<Int>(call.inputs[1].rows)) {}

    const char* run(Index item) {
        a = call_.inputs[0].at<T>(item);
        b = call_.inputs[1].at<T>(item);
        out = call_.results.at<T>(item);
        const auto which = static_cast<Factorisation>(call_.setting);
        if (k == 0) return of_nothing(which);
        switch (which) {
            case Factorisation::cholesky: return cholesky();
            case Factorisation::qr: return qr();
            case Factorisation::qr_basis: return qr_basis();
            case Factorisation::lu: return lu();
            case Factorisation::eigh: return hermitian_eigenvalues('V');
            case Factorisation::eigvalsh: return hermitian_eigenvalues('N');
            case Factorisation::eig: return eigenvalues('V');
            case Factorisation::eigvals: return eigenvalues('N');
            case Factorisation::svd: return singular_values('S');
            case Factorisation::svdvals: return singular_values('N');
            case Factorisation::slogdet: return slogdet();
            case Factorisation::lstsq: return lstsq();
            default: return solve_triangular(which == Factorisation::solve_lower ? 'L' : 'U');
        }
    }

private:
    template <class E>
    static E* room(std::vector<E>& list, Index count) {
        if (std::ssize(list) < count) list.resize(static_cast<std::size_t>(count));
        return list.data();
    }

    /// A query gives its size as a floating number, which may have been rounded down.
    static Int size_from(Real query) {
        const double size =
            std::ceil(static_cast<double>(query) * (1 + std::numeric_limits<Real>::epsilon()));
        return static_cast<Int>(std::min<double>(size, std::numeric_limits<Int>::max()));
    }

    /// Calls `routine(work, size)`, and first asks it for that size. `size` keeps the answer.
    Int with_work(Int& size, const auto& routine) {
        if (size == 0) {
            T query{};
            routine(&query, -1);
            size = size_from(std::real(query));
        }
        return routine(room(work, size), size);
    }

    static bool are_finite(const T* first, const T* last) {
        return std::all_of(first, last, [](T value) {
            return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
        });
    }

    bool has_finite_lower_half() const {
        for (Index j = 0; j < n; ++j) {
            if (!are_finite(a + j * n + j, a + (j + 1) * n)) return false;
        }
        return true;
    }

    /// The first `rows` and `columns` of `a`, with zeros above or below the diagonal. Returns their end.
    T* copy_half(Triangle half, Index rows, Index columns, T* to) const {
        for (Index j = 0; j < columns; ++j, to += rows) {
            const Index first = half == Triangle::lower ? j : 0,
                        last = half == Triangle::lower ? rows : std::min(j + 1, rows);
            std::fill_n(to, rows, T{});
            std::copy(a + j * m + first, a + j * m + last, to + first);
        }
        return to;
    }

    const char* of_nothing(Factorisation which) const {
        std::fill_n(out, call_.results.columns, T{});
        if (which == Factorisation::slogdet) out[0] = 1;
        for (Index row = 0; which == Factorisation::lu && row < m; ++row) out[row] = static_cast<Real>(row);
        return nullptr;
    }

    /// What `potrf` does to a real matrix.
    bool factorise_by_plain_loops() {
        for (Index j = 0; j < n; ++j) {
            T* const column = a + j * n;
            for (Index i = j; i < n; ++i) {
                T rest = column[i];
                for (Index left = 0; left < j * n; left += n) rest -= a[left + i] * a[left + j];
                if (i == j && !(std::real(rest) > 0)) return false;
                column[i] = i == j ? std::sqrt(rest) : rest / column[j];
            }
        }
        return true;
    }

    const char* cholesky() {
        if (!has_finite_lower_half()) return not_finite;
        const bool is_definite = !ComplexElement<T> && n <= largest_plain_order
                                     ? factorise_by_plain_loops()
                                     : WEFT_ROUTINE(potrf, potrf)(by_columns, 'L', n, a, n) == 0;
        if (!is_definite) return "the matrix is not positive definite";
        copy_half(Triangle::lower, n, n, out);
        return nullptr;
    }

    const char* qr() {
        T* const scales = room(spare, k);
        with_work(work_size, [&](T* space, Int size) {
            return WEFT_ROUTINE(geqrf, geqrf)(by_columns, m, n, a, m, scales, space, size);
        });
        T* reflector = copy_half(Triangle::upper, k, n, out);
        for (Index j = 0; j < k; ++j) {
            reflector = std::copy_n(a + j * m, m, reflector);
            *reflector++ = scales[j];
        }
        return nullptr;
    }

    const char* qr_basis() {
        const Int height = m - 1;
        T* const scales = room(spare, n);
        for (Index j = 0; j < n; ++j) {
            std::copy_n(a + j * m, height, out + j * height);
            scales[j] = a[j * m + height];
        }
        with_work(work_size, [&](T* space, Int size) {
            return WEFT_ROUTINE(orgqr, ungqr)(by_columns, height, n, n, out, height, scales, space, size);
        });
        return nullptr;
    }

    /// Returns the rows that were swapped with each, from 1. A pivot of 0 is no failure.
    const Int* eliminate() {
        WEFT_ROUTINE(getrf, getrf)(by_columns, m, n, a, m, room(integers, Index{k} + m));
        return integers.data();
    }

    const char* lu() {
        const Int* const swaps = eliminate();
        Int* const origins = integers.data() + k;
        std::iota(origins, origins + m, 0);
        for (Index row = 0; row < k; ++row) std::swap(origins[row], origins[swaps[row] - 1]);
        for (Index row = 0; row < m; ++row) out[origins[row]] = static_cast<Real>(row);
        copy_half(Triangle::upper, k, n, copy_half(Triangle::lower, m, k, out + m));
        for (Index j = 0; j < k; ++j) out[m + j * m + j] = 1;
        return nullptr;
    }

    const char* slogdet() {
        const Int* const swaps = eliminate();
        T sign = 1;
        double logarithm = 0;
        for (Index j = 0; j < n; ++j) {
            const T pivot = a[j * n + j];
            const Real size = std::abs(pivot);
            const T direction = std::isinf(size) && std::imag(pivot) == 0
                                    ? T(std::copysign(Real{1}, std::real(pivot)))
                                    : pivot / size;
            sign *= size == 0 ? T{} : swaps[j] == j + 1 ? direction : -direction;
            logarithm += std::log(static_cast<double>(size));
        }
        out[0] = sign + Real{0};
        out[1] = static_cast<Real>(logarithm);
        return nullptr;
    }

    const char* hermitian_eigenvalues(char job) {
        if (!has_finite_lower_half()) return not_finite;
        // The least sizes that the routine documents.
        const Int real_size = ComplexElement<T> && job == 'V' ? 1 + 5 * n + 2 * n * n : n,
                  integer_size = 3 + 5 * n;
        Real* const values = room(reals, Index{n} + real_size);
        Int* const indices = room(integers, integer_size);
        const Int failure = with_work(work_size, [&](T* space, Int size) {
            if constexpr (ComplexElement<T>) {
                return WEFT_ROUTINE(syevd, heevd)(by_columns, job, 'L', n, a, n, values, space, size,
                                                  values + n, real_size, indices, integer_size);
            } else {
                return WEFT_ROUTINE(syevd, heevd)(by_columns, job, 'L', n, a, n, values, space, size, indices,
                                                  integer_size);
            }
        });
        std::copy_n(values, n, out);
        if (job == 'V') std::copy_n(a, Index{n} * n, out + n);
        return failure != 0 ? no_convergence : nullptr;
    }

    const char* eigenvalues(char job) {
        if (!are_finite(a, a + Index{n} * n)) return not_finite;
        auto* const values = reinterpret_cast<Complex*>(out);
        Real* const parts = room(reals, 2 * Index{n});
        T* const vectors = ComplexElement<T> ? out + n : room(spare, job == 'V' ? Index{n} * n : 1);
        const Int failure = with_work(work_size, [&](T* space, Int size) {
            if constexpr (ComplexElement<T>) {
                return WEFT_ROUTINE(geev, geev)(by_columns, 'N', job, n, a, n, values, nullptr, 1, vectors, n,
                                                space, size, parts);
            } else {
                return WEFT_ROUTINE(geev, geev)(by_columns, 'N', job, n, a, n, parts, parts + n, nullptr, 1,
                                                vectors, n, space, size);
            }
        });
        if (failure != 0) return no_convergence;
        if constexpr (!ComplexElement<T>) {
            // Of a conjugate pair, the first column holds the real parts and the second the imaginary ones.
            for (Index j = 0; j < n; ++j) {
                const Real turn = parts[n + j];
                values[j] = {parts[j], turn};
                const Real* const column = vectors + (turn < 0 ? j - 1 : j) * n;
                for (Index i = 0; job == 'V' && i < n; ++i)
                    values[n + j * n + i] = {column[i], turn == 0  ? 0
                                                        : turn > 0 ? column[n + i]
                                                                   : -column[n + i]};
            }
        }
        return nullptr;
    }

    const char* singular_values(char job) {
        if (!are_finite(a, a + Index{m} * n)) return not_finite;
        const Index real_size = !ComplexElement<T> ? 0
                                : job == 'N'
                                    ? 7 * Index{k}
                                    : k * std::max(5 * Index{k} + 7, 2 * Index{m} + 2 * Index{n} + 1);
        Real* const values = room(reals, k + real_size);
        Int* const indices = room(integers, 8 * Index{k});
        T* const u = job == 'N' ? out : out + k;
        T* const vh = job == 'N' ? out : u + Index{m} * k;
        const Int failure = with_work(work_size, [&](T* space, Int size) {
            if constexpr (ComplexElement<T>) {
                return WEFT_ROUTINE(gesdd, gesdd)(by_columns, job, m, n, a, m, values, u, m, vh, k, space,
                                                  size, values + k, indices);
            } else {
                return WEFT_ROUTINE(gesdd, gesdd)(by_columns, job, m, n, a, m, values, u, m, vh, k, space,
                                                  size, indices);
            }
        });
        std::copy_n(values, k, out);
        return failure != 0 ? no_convergence : nullptr;
    }

    const char* lstsq() {
        if (!are_finite(a, a + Index{m} * n) || !are_finite(b, b + Index{m} * sides)) return not_finite;
        const Int height = std::max(m, n);
        T* const x = room(spare, Index{height} * sides);
        for (Index j = 0; j < sides; ++j) std::copy_n(b + j * m, m, x + j * height);
        // Singular values within the rounding of the greatest count as 0.
        const Real cutoff = std::numeric_limits<Real>::epsilon() * static_cast<Real>(height);
        Int rank = 0;
        const auto routine = [&](T* space, Int size) {
            if constexpr (ComplexElement<T>) {
                return WEFT_ROUTINE(gelsd, gelsd)(by_columns, m, n, sides, a, m, x, height, reals.data(),
                                                  cutoff, &rank, space, size, reals.data() + k,
                                                  integers.data());
            } else {
                return WEFT_ROUTINE(gelsd, gelsd)(by_columns, m, n, sides, a, m, x, height, reals.data(),
                                                  cutoff, &rank, space, size, integers.data());
            }
        };
        if (work_size == 0) {
            // Its query also gives the other two sizes, in the first elements of those arrays.
            T query{};
            room(reals, Index{k} + 1);
            room(integers, 1);
            routine(&query, -1);
            work_size = size_from(std::real(query));
            room(reals, k + size_from(reals.back()));
            room(integers, integers[0]);
        }
        if (with_work(work_size, routine) != 0) return no_convergence;
        for (Index j = 0; j < sides; ++j) std::copy_n(x + j * height, n, out + j * n);
        return nullptr;
    }

    const char* solve_triangular(char half) {
        std::copy_n(b, Index{n} * sides, out);
        const Int zero = WEFT_ROUTINE(trtrs, trtrs)(by_columns, half, 'N', 'N', n, sides, a, n, out, n);
        return zero != 0 ? "the matrix is singular: its diagonal has a 0" : nullptr;
    }

    const ExternalCall& call_;
    const Int m, n, k, sides;
    T* a = nullptr;
    T* b = nullptr;
    T* out = nullptr;
    Int work_size = 0;
    std::vector<T> work, spare;
    std::vector<Real> reals;
    std::vector<Int> integers;
};

#undef WEFT_ROUTINE

template <class T>
ExternalFailure call_for(const ExternalCall& call) {
    Routines<T> routines(call);
    for (Index item = 0; item < call.count; ++item) {
        if (const char* const reason = routines.run(item)) return {item, reason};
    }
    return {};
}

}  // namespace

ExternalFailure call_lapack(const ExternalCall& call) {
    switch (call.type) {
        case ElementType::float32: return call_for<float>(call);
        case ElementType::float64: return call_for<double>(call);
        case ElementType::complex64: return call_for<std::complex<float>>(call);
        default: return call_for<std::complex<double>>(call);
    }
}

}  // namespace weft::detail
