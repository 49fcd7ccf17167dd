// Linear algebra on a batch of matrices: closed forms for small ones, and elimination for the rest.
#include "kernels/kernels.hpp"
#include "stages/elimination.hpp"

namespace weft::detail {
namespace {

constexpr Index largest_closed_form = 4;

/// Cramer's rule loses as many digits as the determinant's terms cancel. It works in `double`, so
/// for `float` it has nine to spare.
template <class T>
constexpr double least_determinant = std::same_as<T, float> ? 1e-8 : 1e-3;

template <class T, Index Size>
Index apply_closed_forms(const MatrixBatch& batch, double* workspace) {
    constexpr Index area = Size * Size;
    const Index columns = batch.columns;
    SmallMatrices small;
    for (Index first = 0; first < batch.count; first += small_matrix_lanes) {
        const Index count = std::min(small_matrix_lanes, batch.count - first);
        const T* const matrices = static_cast<const T*>(batch.matrices) + first * area;
        for (Index k = 0; k < area; ++k) {
            for (Index lane = 0; lane < count; ++lane) small.elements[k][lane] = matrices[lane * area + k];
            std::fill(small.elements[k] + count, std::end(small.elements[k]), 0.0);
        }
        kernels().adjugates(Size, small);

        T* const results = static_cast<T*>(batch.results);
        for (Index lane = 0; lane < count; ++lane) {
            const Index number = first + lane;
            const double determinant = small.determinants[lane];
            const bool divides = batch.function >= MatrixFunction::inverse;
            if (batch.function == MatrixFunction::det) {
                results[number] = static_cast<T>(determinant);
            } else if (divides && (!std::isnormal(determinant) ||
                                   std::abs(determinant) < least_determinant<T> * small.bounds[lane])) {
                if (!apply_by_elimination<T>(batch, number, workspace)) return number;
            } else if (batch.function != MatrixFunction::solve) {
                const double scale = divides ? 1 / determinant : 1;
                for (Index k = 0; k < area; ++k)
                    results[number * area + k] = static_cast<T>(small.adjugates[k][lane] * scale);
            } else {
                const T* const sides = static_cast<const T*>(batch.right_sides) + number * Size * columns;
                for (Index i = 0; i < Size; ++i) {
                    for (Index j = 0; j < columns; ++j) {
                        double total = 0;
                        for (Index k = 0; k < Size; ++k)
                            total += small.adjugates[i * Size + k][lane] * sides[k * columns + j];
                        results[(number * Size + i) * columns + j] = static_cast<T>(total / determinant);
                    }
                }
            }
        }
    }
    return -1;
}

template <class T>
Index apply_as(const MatrixBatch& batch, double* workspace) {
    switch (batch.size) {
        case 1: return apply_closed_forms<T, 1>(batch, workspace);
        case 2: return apply_closed_forms<T, 2>(batch, workspace);
        case 3: return apply_closed_forms<T, 3>(batch, workspace);
        case largest_closed_form: return apply_closed_forms<T, largest_closed_form>(batch, workspace);
        default:
            for (Index number = 0; number < batch.count; ++number) {
                if (!apply_by_elimination<T>(batch, number, workspace)) return number;
            }
            return -1;
    }
}

}  // namespace

Index apply_to_batch(const MatrixBatch& batch, double* workspace) {
    return batch.type == ElementType::float32 ? apply_as<float>(batch, workspace)
                                              : apply_as<double>(batch, workspace);
}

}  // namespace weft::detail
