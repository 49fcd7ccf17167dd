// Gaussian elimination of one matrix, in `double`.
#include "stages/elimination.hpp"

#include <numeric>

#include "core/axes.hpp"

namespace weft::detail {
namespace {

void subtract_multiple(double* __restrict row, const double* __restrict other, double factor, Index count) {
    for (Index k = 0; k < count; ++k) row[k] -= factor * other[k];
}

/// Makes a matrix upper triangular, and does the same steps to some right sides.
class Elimination {
public:
    Elimination(Index size, Index sides, double* workspace)
        : n(size), columns(sides), upper(workspace), right(upper + n * n), origins(right + n * columns) {}

    double* row(Index i) const { return upper + i * n; }
    double* side(Index i) const { return right + i * columns; }
    double pivot(Index i) const { return row(i)[i]; }

    /// With `complete` pivoting, every pivot but the last is 0 only if the rank is under n - 1.
    void run(bool complete) {
        std::iota(origins, origins + n, 0.0);
        for (Index k = 0; k < n; ++k) {
            bring_pivot(k, complete ? n : k + 1);
            // A pivot within rounding of the terms that made it is noise, whatever the scale of the rows.
            double terms = 0;
            for (Index j = 0; j < k; ++j) terms += std::abs(row(k)[j] * row(j)[k]);
            const double noise = real(k) * std::numeric_limits<double>::epsilon() * terms;
            singular = singular || (std::abs(pivot(k)) <= noise && std::isfinite(noise));
            for (Index i = k + 1; i < n && pivot(k) != 0; ++i) {
                const double factor = row(i)[k] /= pivot(k);
                subtract_multiple(row(i) + k + 1, row(k) + k + 1, factor, n - k - 1);
                subtract_multiple(side(i), side(k), factor, columns);
            }
        }
    }

    /// The signed product of the first `count` pivots, with no overflow on the way.
    double product(Index count) const {
        double fraction = sign;
        int exponent = 0;
        for (Index k = 0; k < count; ++k) {
            int more = 0;
            fraction = std::frexp(fraction * pivot(k), &more);
            exponent += more;
        }
        return std::ldexp(fraction, exponent) + 0.0;
    }

    /// Solves for the first `count` rows of the right sides.
    void substitute(Index count) const {
        for (Index i = count; i-- > 0;) {
            for (Index j = i + 1; j < n; ++j) subtract_multiple(side(i), side(j), row(i)[j], columns);
            for (Index k = 0; k < columns; ++k) side(i)[k] /= pivot(i);
        }
    }

    /// Turns the right sides, which began as the identity, into the adjugate. It never divides by the last
    /// pivot.
    void scale_to_adjugate() const {
        const double leading = product(n - 1);
        for (double* value = right; value != side(n - 1); ++value) *value *= pivot(n - 1);
        if (leading != 0) substitute(n - 1);
        for (double* value = right; value != side(n); ++value) *value = *value * leading + 0.0;
    }

    Index n;
    Index columns;
    double* upper;
    double* right;
    double* origins;  // of the columns
    double sign = 1;
    bool singular = false;

private:
    void bring_pivot(Index k, Index last_column) {
        Index best_row = k;
        Index best_column = k;
        for (Index i = k; i < n; ++i) {
            for (Index j = k; j < last_column; ++j) {
                if (std::abs(row(i)[j]) > std::abs(row(best_row)[best_column])) best_row = i, best_column = j;
            }
        }
        if (best_row != k) {
            std::swap_ranges(row(k), row(k + 1), row(best_row));
            std::swap_ranges(side(k), side(k + 1), side(best_row));
            sign = -sign;
        }
        if (best_column != k) {
            for (Index i = 0; i < n; ++i) std::swap(row(i)[k], row(i)[best_column]);
            std::swap(origins[k], origins[best_column]);
            sign = -sign;
        }
    }
};

}  // namespace

template <std::floating_point T>
bool apply_by_elimination(const MatrixBatch& batch, Index number, double* workspace) {
    using enum MatrixFunction;
    const Index n = batch.size;
    const Index columns = batch.function == det ? 0 : batch.function == solve ? batch.columns : n;
    Elimination system(n, columns, workspace);
    std::copy_n(static_cast<const T*>(batch.matrices) + number * n * n, n * n, system.upper);
    if (batch.function == solve) {
        std::copy_n(static_cast<const T*>(batch.right_sides) + number * n * columns, n * columns,
                    system.right);
    } else {
        for (Index k = 0; k < n * columns; ++k) system.right[k] = k % (n + 1) == 0 ? 1 : 0;
    }
    system.run(batch.function == adjugate);

    T* const results = static_cast<T*>(batch.results);
    if (batch.function == det) {
        results[number] = static_cast<T>(system.product(n));
        return true;
    }
    if (batch.function != adjugate && system.singular) return false;
    batch.function == adjugate&& n > 0 ? system.scale_to_adjugate() : system.substitute(n);
    for (Index i = 0; i < n; ++i) {
        std::transform(system.side(i), system.side(i + 1),
                       results + (number * n + static_cast<Index>(system.origins[i])) * columns,
                       [](double value) { return static_cast<T>(value); });
    }
    return true;
}

template bool apply_by_elimination<float>(const MatrixBatch&, Index, double*);
template bool apply_by_elimination<double>(const MatrixBatch&, Index, double*);

}  // namespace weft::detail
