// Gaussian elimination of one matrix.
#include "cpu/methods/elimination.hpp"

#include <numeric>

#include "cpu/kernels/kernels.hpp"

namespace weft::detail {
namespace {

/// A candidate for the pivot that keeps this fraction of its row, half the digits, is clearly not noise.
constexpr double sound_fraction = 0x1p-26;

enum class Pivoting {
    partial,
    complete,  ///< Every pivot but the last is 0 only if the rank is under n - 1.
};

/// Less work takes no longer than a kernel's start.
constexpr Index least_vectorised_elements = 12;

template <class Real>
void subtract_multiples(Real* __restrict row, Index width, const RowMultiples<Real>& multiples) {
    if constexpr (std::same_as<Real, double>) {
        if (width > 1 && width * multiples.count >= least_vectorised_elements)
            return kernels().subtract_multiples(row, width, multiples);
    }
    for (Index other = 0; other < multiples.count; ++other) {
        const Real factor = multiples.factors[other];
        for (Index k = 0; k < width; ++k) row[k] -= factor * multiples.rows[other * multiples.stride + k];
    }
}

/// A product whose exponent is kept apart, so that nothing overflows or underflows on the way.
template <class Real>
struct ScaledProduct {
    Real fraction;
    int exponent = 0;

    void multiply(Real factor) {
        int of_factor = 0;
        int carried = 0;
        fraction = std::frexp(fraction * std::frexp(factor, &of_factor), &carried);
        exponent += of_factor + carried;
    }

    /// Multiplies `count` values by it. None becomes -0.
    void scale(Real* values, Index count) const {
        const Real whole = std::ldexp(fraction, exponent);
        const bool in_range = std::isnormal(whole);
        for (Index k = 0; k < count; ++k) {
            values[k] = (in_range ? values[k] * whole : std::ldexp(values[k] * fraction, exponent)) + Real{0};
        }
    }
};

/// The LU factors of a matrix, and what follows from them.
template <class Real>
class Elimination {
public:
    /// Takes `sides` columns of right sides at a time. `matrix_workspace` holds all of them in `double`,
    /// and one in `long double`.
    Elimination(Index size, Index sides, double* workspace)
        : n(size),
          width(sides),
          row_origins(reinterpret_cast<Origin*>(workspace)),
          column_origins(row_origins + n),
          factors(aligned(workspace + n)),
          right(factors + n * n) {}

    bool is_singular() const { return singular; }
    /// Whether nothing so far can have overflowed or underflowed.
    bool stayed_in_range() const { return in_range; }

    template <class T>
    void factorise(const T* matrix, Pivoting pivoting) {
        std::copy_n(matrix, n * n, factors);
        std::iota(row_origins, row_origins + n, 0);
        std::iota(column_origins, column_origins + n, 0);
        for (Index k = 0; k < n && in_range; ++k) {
            bring_largest(k, pivoting == Pivoting::complete ? n : k + 1);
            if (pivoting == Pivoting::partial && pivot_is_noise(k) && !bring_sound_pivot(k)) singular = true;
            watch(row(k) + k, n - k);
            for (Index i = k + 1; i < n; ++i) {
                // Under a pivot of 0 are only zeros, which still carry a NaN of its row into the others.
                if (pivot(k) != 0) divide(row(i) + k, 1, pivot(k));
                subtract_multiples<Real>(row(i) + k + 1, n - k - 1, {row(k) + k + 1, n, 1, row(i) + k});
            }
        }
    }

    Real determinant() const {
        Real result = 1;
        pivot_product(n).scale(&result, 1);
        return result;
    }

    /// Writes columns from `first` on of a result that has `columns`. Null `sides` stand for the identity.
    template <class T>
    void write_columns(MatrixFunction function, const T* sides, T* result, Index first, Index columns) {
        for (Index i = 0; i < n; ++i) {
            const Index origin = row_origins[i];
            for (Index k = 0; k < width; ++k) {
                side(i)[k] = sides ? sides[origin * columns + first + k] : origin == first + k ? T{1} : T{0};
            }
            subtract_multiples<Real>(side(i), width, {side(0), width, i, row(i)});
            watch(side(i), width);
        }
        if (function == MatrixFunction::adjugate) {
            scale_to_adjugate();
        } else {
            substitute(n);
        }
        for (Index i = 0; i < n; ++i) {
            std::transform(side(i), side(i + 1), result + column_origins[i] * columns + first,
                           [](Real value) { return static_cast<T>(value); });
        }
    }

private:
    using Origin = std::int32_t;  // two to a `double`

    static Real* aligned(double* address) {
        return reinterpret_cast<Real*>(
            reinterpret_cast<std::uintptr_t>(address) % alignof(Real) == 0 ? address : address + 1);
    }

    Real* row(Index i) const { return factors + i * n; }
    Real* side(Index i) const { return right + i * width; }
    Real pivot(Index i) const { return row(i)[i]; }

    /// Checks values that are about to be multiplied or divided. More range would not help an infinity.
    void watch(const Real* values, Index count) {
        if constexpr (std::same_as<Real, double>) {
            for (Index k = 0; k < count; ++k) {
                const double size = std::abs(values[k]);
                if (size >= 1 / elimination_range && size <= elimination_range) [[likely]]
                    continue;
                if (size != 0 && std::isfinite(size)) in_range = false;
            }
        }
    }

    void divide(Real* values, Index count, Real divisor) {
        watch(values, count);
        for (Index k = 0; k < count; ++k) values[k] /= divisor;
        watch(values, count);
    }

    void swap_rows(Index i, Index j) {
        if (i == j) return;
        std::swap_ranges(row(i), row(i + 1), row(j));
        std::swap(row_origins[i], row_origins[j]);
        sign = -sign;
    }

    /// Leaves the least and the greatest of each row from `k` on in the first two rows of the right sides,
    /// which are not yet in use. False if that would not pay.
    bool find_extremes_of_rows(Index k, Index end_column) {
        const Index columns = end_column - k;
        if (!std::same_as<Real, double> || width < n || columns < least_vectorised_elements) return false;
        const Rows rest{reinterpret_cast<const std::byte*>(row(k) + k), n * Index{sizeof(Real)}, false};
        for (Index which = 0; const FoldKind kind : {FoldKind::minimum, FoldKind::maximum}) {
            auto* const extremes = reinterpret_cast<std::byte*>(side(which++) + k);
            kernels()
                .fold(ElementType::float64, kind)
                .along(nullptr, {n - k, columns, &rest, extremes, sizeof(Real), false});
        }
        return true;
    }

    /// A NaN counts as the largest, so that it is not lost behind a pivot of 0.
    void bring_largest(Index k, Index end_column) {
        Index best_row = k;
        Index best_column = k;
        Real largest = 0;
        const bool has_extremes = find_extremes_of_rows(k, end_column);
        for (Index i = k; i < n; ++i) {
            if (has_extremes && side(0)[i] >= -largest && side(1)[i] <= largest) continue;
            for (Index j = k; j < end_column; ++j) {
                const Real size = std::abs(row(i)[j]);
                if (size > largest || std::isnan(size)) {
                    largest = size;
                    best_row = i;
                    best_column = j;
                }
            }
        }
        swap_rows(k, best_row);
        if (best_column == k) return;
        for (Index i = 0; i < n; ++i) std::swap(row(i)[k], row(i)[best_column]);
        std::swap(column_origins[k], column_origins[best_column]);
        sign = -sign;
    }

    /// The sum of the magnitudes of what was subtracted from element `k` of row `i`.
    Real terms(Index i, Index k) const {
        Real total = 0;
        for (Index j = 0; j < k; ++j) total += std::abs(row(i)[j] * row(j)[k]);
        return total;
    }

    /// A pivot within rounding of the terms that made it is noise, whatever the scale of the rows.
    bool pivot_is_noise(Index k) const {
        const Real noise = static_cast<Real>(k) * std::numeric_limits<double>::epsilon() * terms(k, k);
        return std::abs(pivot(k)) <= noise && std::isfinite(noise);
    }

    /// The noise of a row of large elements can exceed a good pivot in a row of small ones. Takes the largest
    /// such pivot, if there is one.
    bool bring_sound_pivot(Index k) {
        Index best_row = k;
        Real largest = 0;
        for (Index i = k + 1; i < n; ++i) {
            Real scale = terms(i, k);
            for (Index j = k; j < n; ++j) scale += std::abs(row(i)[j]);
            const Real size = std::abs(row(i)[k]);
            if (size > largest && size > sound_fraction * scale) {
                largest = size;
                best_row = i;
            }
        }
        swap_rows(k, best_row);
        return best_row != k;
    }

    /// The signed product of the first `count` pivots.
    ScaledProduct<Real> pivot_product(Index count) const {
        ScaledProduct<Real> product{sign};
        for (Index k = 0; k < count; ++k) product.multiply(pivot(k));
        return product;
    }

    /// Solves for the first `count` rows of the right sides.
    void substitute(Index count) {
        for (Index i = count; i-- > 0;) {
            subtract_multiples<Real>(side(i), width, {side(i + 1), width, n - i - 1, row(i) + i + 1});
            divide(side(i), width, pivot(i));
        }
    }

    /// Like `substitute` times the determinant, but it never divides by the last pivot.
    void scale_to_adjugate() {
        const ScaledProduct<Real> leading = pivot_product(n - 1);
        for (Real* value = right; value != side(n - 1); ++value) *value *= pivot(n - 1);
        if (leading.fraction != 0) substitute(n - 1);
        leading.scale(right, n * width);
    }

    Index n;
    Index width;
    Origin* row_origins;
    Origin* column_origins;
    Real* factors;  // U, with L below its diagonal
    Real* right;
    Real sign = 1;
    bool singular = false;
    bool in_range = true;
};

enum class Outcome { done, singular, out_of_range };

template <class Real, class T>
Outcome eliminate(const MatrixBatch& batch, Index number, double* workspace) {
    using enum MatrixFunction;
    const Index n = batch.size;
    const Index columns = batch.function == solve ? batch.columns : n;
    const Index width = std::same_as<Real, double> ? columns : 1;
    T* const results = static_cast<T*>(batch.results);

    Elimination<Real> system(n, width, workspace);
    system.factorise(static_cast<const T*>(batch.matrices) + number * n * n,
                     batch.function == adjugate ? Pivoting::complete : Pivoting::partial);
    if (!system.stayed_in_range()) return Outcome::out_of_range;
    if (batch.function == det) {
        results[number] = static_cast<T>(system.determinant());
        return Outcome::done;
    }
    if (system.is_singular()) return Outcome::singular;
    const T* const sides =
        batch.function == solve ? static_cast<const T*>(batch.right_sides) + number * n * columns : nullptr;
    for (Index first = 0; first < columns; first += width) {
        system.write_columns(batch.function, sides, results + number * n * columns, first, columns);
    }
    return system.stayed_in_range() ? Outcome::done : Outcome::out_of_range;
}

/// Takes each cofactor of a small matrix on its own, so that it owes nothing to its row and column,
/// however those are scaled and even if they hold a NaN.
template <class T>
void adjugate_by_minors(const T* matrix, Index n, T* result, double* workspace) {
    T remainder[(largest_closed_form - 1) * (largest_closed_form - 1)]{};
    for (Index row = 0; row < n; ++row) {
        for (Index column = 0; column < n; ++column) {
            T* next = remainder;
            for (Index k = 0; k < n * n; ++k) {
                if (k / n != row && k % n != column) *next++ = matrix[k];
            }
            Elimination<long double> system(n - 1, 0, workspace);
            system.factorise(remainder, Pivoting::partial);
            const auto value = static_cast<T>(system.determinant());
            result[column * n + row] = (row + column) % 2 == 0 ? value : T{0} - value;
        }
    }
}

}  // namespace

template <std::floating_point T>
bool apply_by_elimination(const MatrixBatch& batch, Index number, double* workspace) {
    const Outcome outcome = eliminate<double, T>(batch, number, workspace);
    return outcome == Outcome::out_of_range ? apply_by_wide_elimination<T>(batch, number, workspace)
                                            : outcome == Outcome::done;
}

template <std::floating_point T>
bool apply_by_wide_elimination(const MatrixBatch& batch, Index number, double* workspace) {
    const Index n = batch.size;
    if (batch.function != MatrixFunction::adjugate || n > largest_closed_form) {
        return eliminate<long double, T>(batch, number, workspace) == Outcome::done;
    }
    adjugate_by_minors(static_cast<const T*>(batch.matrices) + number * n * n, n,
                       static_cast<T*>(batch.results) + number * n * n, workspace);
    return true;
}

template bool apply_by_elimination<float>(const MatrixBatch&, Index, double*);
template bool apply_by_elimination<double>(const MatrixBatch&, Index, double*);
template bool apply_by_wide_elimination<float>(const MatrixBatch&, Index, double*);
template bool apply_by_wide_elimination<double>(const MatrixBatch&, Index, double*);

}  // namespace weft::detail
