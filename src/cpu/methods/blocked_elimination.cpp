// Elimination of one large matrix: by recursion on halves, so that nearly all the work is in products.
//
// All that is subtracted is stored negated, since the product kernel only adds.
#include <atomic>
#include <numeric>
#include <weft/engine/memory.hpp>
#include <weft/functions/functions.hpp>

#include "core/axes.hpp"
#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/methods/elimination.hpp"
#include "cpu/threads.hpp"

namespace weft::detail {
namespace {

/// So few columns are eliminated, and so few rows substituted, one by one.
constexpr Index narrowest_half = 8;
/// A block of a product's right factor, which is packed and then stays in the L2 cache.
constexpr Index block_depth = 256;
constexpr Index block_bytes = 512;  // of each of its rows
/// With fewer rows, or so small a right factor, packing it does not pay.
constexpr Index least_packing_rows = 24;
/// The multiply-adds that are worth a task.
constexpr Index least_task = 1 << 18;
/// No intermediate of a matrix whose elements are within this factor of 1 leaves the range of `double`.
constexpr double moderate = 0x1p200;
/// A running product within this factor of 1 needs no scaling.
constexpr double near_one = 0x1p20;

/// Some rows and columns of a row-major matrix.
template <class T>
struct Part {
    T* data;
    Index pitch;

    T* row(Index i) const { return data + i * pitch; }
    Part from(Index i, Index j) const { return {row(i) + j, pitch}; }
};

template <class T>
class BlockedElimination {
public:
    BlockedElimination(const MatrixBatch& batch, double* workspace)
        : n_(batch.size),
          threads_(batch.threads),
          origins_(reinterpret_cast<Index*>(workspace)),
          factors_{reinterpret_cast<T*>(workspace + n_), n_},
          panel_(factors_.row(n_)),
          sides_(panel_ + n_ * std::min(n_, narrowest_half)) {
        if (n_ > 2 * least_packing_rows) packed_ = allocate(threads_ * block_depth, block_bytes);
    }

    /// Leaves U with -L under it.
    template <class Stored>
    void factorise(const Stored* matrix) {
        std::copy_n(matrix, n_ * n_, factors_.data);
        std::iota(origins_, origins_ + n_, 0);
        n_ <= narrowest_half ? eliminate_small() : eliminate(0, n_);
    }

    /// Whether some pivot is within rounding of the terms that made it.
    bool has_noisy_pivot() const {
        // No element of L is much over 1, so the sums of U's columns bound those terms, and mostly settle it.
        auto* const bounds = reinterpret_cast<double*>(panel_);
        std::fill_n(bounds, n_, 0);
        for (Index k = 0; k < n_; ++k) {
            const T* const row = factors_.row(k);
            // A real matrix near that line is left for the plain elimination to judge.
            constexpr double margin = ComplexElement<T> ? 1 : 64;
            const double rounding = margin * as_double(k) * std::numeric_limits<double>::epsilon();
            if (size_of_value(row[k]) <= 2 * rounding * bounds[k]) {
                double terms = 0;
                for (Index j = 0; j < k; ++j)
                    terms += size_of_value(row[j]) * size_of_value(factors_.row(j)[k]);
                if (size_of_value(row[k]) <= rounding * terms) return true;
            }
            for (Index j = k + 1; j < n_; ++j) bounds[j] += size_of_value(row[j]);
        }
        return false;
    }

    /// Its exponent is kept apart, so that nothing overflows or underflows on the way.
    T determinant() const {
        const auto scaled = [](T value, int exponent) {
            if constexpr (ComplexElement<T>) {
                return T(std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent));
            } else {
                return std::ldexp(value, exponent);
            }
        };
        T fraction = sign_;
        int exponent = 0;
        const auto normalised = [&](T value) {
            const double size = size_of_value(value);
            if ((size < near_one && size > 1 / near_one) || !std::isfinite(size)) return value;
            int more = 0;
            std::frexp(size, &more);
            exponent += more;
            return scaled(value, -more);
        };
        for (Index k = 0; k < n_; ++k)
            fraction = normalised(fn::Multiply::scalar(fraction, normalised(factors_.row(k)[k])));
        return (exponent == 0 ? fraction : scaled(fraction, exponent)) + T{0};
    }

    /// Null `given` sides stand for the identity. Returns whether all the results are finite.
    template <class Stored>
    bool solve(const Stored* given, Index columns, Stored* results) {
        const Part<T> sides{sides_, columns};
        if (!given) std::fill_n(sides_, n_ * n_, T{});
        for (Index i = 0; i < n_; ++i) {
            // The columns of the identity are permuted afterwards, so that it stays triangular until then.
            given ? void(std::copy_n(given + origins_[i] * columns, columns, sides.row(i)))
                  : void(sides.row(i)[i] = 1);
            std::transform(factors_.row(i) + i + 1, factors_.row(i + 1), factors_.row(i) + i + 1,
                           std::negate());
        }
        constexpr Index width = block_bytes / sizeof(T);
        const Index tasks = ceil_div(columns, width);
        std::atomic<bool> finite = true;
        for_each_task(tasks, n_ * n_ * width >= least_task ? threads_ : 1, [&](Index worker, Index task) {
            const Index first = task * width, count = std::min(width, columns - first);
            const Index top = given ? 0 : first;
            substitute<true>(top, n_ - top, sides.from(0, first), count, worker);
            substitute<false>(0, n_, sides.from(0, first), count, worker);
            double total = 0;
            for (Index i = 0; i < n_; ++i) {
                for (Index j = first; j < first + count; ++j) {
                    total += size_of_value(sides.row(i)[j]);
                    results[i * columns + (given ? j : origins_[j])] = static_cast<Stored>(sides.row(i)[j]);
                }
            }
            if (!std::isfinite(total)) finite = false;
        });
        return finite;
    }

private:
    static Index first_half(Index count) { return round_up(count / 2, narrowest_half); }

    void divide(T* values, Index count, T divisor) const {
        auto* const bytes = reinterpret_cast<std::byte*>(values);
        const Rows operands[] = {{bytes, 0, false}, {reinterpret_cast<const std::byte*>(&divisor), 0, true}};
        divide_(nullptr, {1, count, operands, bytes, 0, false});
    }

    /// `c += a * b`. The order of each sum depends only on the depth.
    void add_product(Part<T> c, Part<T> a, Part<T> b, Index rows, Index columns, Index depth,
                     Index worker) const {
        constexpr Index size = sizeof(T);
        const bool packs = packed_ && rows >= least_packing_rows && b.pitch > kernel_.strip;
        std::byte* const buffer =
            packs ? static_cast<std::byte*>(packed_.get()) + worker * block_depth * block_bytes : nullptr;
        const auto bytes = [](T* data) { return reinterpret_cast<std::byte*>(data); };
        for (Index k = 0; k < depth; k += block_depth) {
            for (Index j = 0; j < columns; j += block_bytes / size) {
                ProductBlock block{rows,
                                   std::min(block_bytes / size, columns - j),
                                   std::min(block_depth, depth - k),
                                   bytes(a.data + k),
                                   a.pitch * size,
                                   size,
                                   bytes(b.row(k) + j),
                                   b.pitch * size,
                                   kernel_.strip * size,
                                   bytes(c.data + j),
                                   c.pitch * size,
                                   true};
                if (packs) {
                    const Plane strips{buffer, block.b_strip, block.b_strip * block.depth};
                    kernels().pack_strips(strips, {bytes(b.row(k) + j), block.b_depth, block.b_strip},
                                          block.depth, block.columns * size);
                    block.b = buffer;
                    block.b_depth = strips.row_stride;
                    block.b_strip = strips.column_stride;
                }
                kernel_.multiply(block);
            }
        }
    }

    /// Solves with `count` rows of L or of U, from `first` on, for the same rows of `x`.
    template <bool Lower>
    void substitute(Index first, Index count, Part<T> x, Index columns, Index worker) const {
        if (count == 1) {
            if (Lower) return;
            return divide(x.row(first), columns, factors_.row(first)[first]);
        }
        const Index upper = count > narrowest_half ? first_half(count) : count / 2;
        const auto [known, known_count] =
            Lower ? std::pair(first, upper) : std::pair(first + upper, count - upper);
        const Index rest = Lower ? first + upper : first;
        substitute<Lower>(known, known_count, x, columns, worker);
        add_product(x.from(rest, 0), factors_.from(rest, known), x.from(known, 0), count - known_count,
                    columns, known_count, worker);
        substitute<Lower>(rest, count - known_count, x, columns, worker);
    }

    /// Eliminates `count` columns from `first` on, in all the rows from there down.
    void eliminate(Index first, Index count) {
        if (count <= narrowest_half) return eliminate_panel(first, count);
        const Index left = first_half(count), middle = first + left, right = count - left,
                    below = n_ - middle;
        eliminate(first, left);
        const Index threads = below * left * right >= 2 * least_task ? threads_ : 1;
        const Index width = round_up(ceil_div(right, threads), kernel_.strip);
        for_each_task(ceil_div(right, width), threads, [&](Index worker, Index task) {
            substitute<true>(first, left, factors_.from(0, middle + task * width),
                             std::min(width, right - task * width), worker);
        });
        const Index height = ceil_div(below, threads);
        for_each_task(ceil_div(below, height), threads, [&](Index worker, Index task) {
            const Index top = middle + task * height;
            add_product(factors_.from(top, middle), factors_.from(top, first), factors_.from(first, middle),
                        std::min(height, n_ - top), right, left, worker);
        });
        eliminate(middle, right);
    }

    /// For so few rows, the kernels take longer to call than the arithmetic does.
    void eliminate_small() {
        for (Index k = 0; k < n_; ++k) {
            for (Index i = k; i < n_; ++i) panel_[i] = factors_.row(i)[k];
            if (const Index best = place_of_largest(panel_ + k, n_ - k) + k; best != k) swap_rows(k, best);
            const T* const top = factors_.row(k);
            for (Index i = k + 1; i < n_; ++i) {
                T* const row = factors_.row(i);
                const T factor = top[k] != T{} ? row[k] /= -top[k] : row[k];
                for (Index j = k + 1; j < n_; ++j) row[j] += fn::Multiply::scalar(factor, top[j]);
            }
        }
    }

    void swap_rows(Index i, Index j) {
        std::swap_ranges(factors_.row(i), factors_.row(i + 1), factors_.row(j));
        std::swap(origins_[i], origins_[j]);
        sign_ = -sign_;
    }

    /// It works on a transposed copy, whose columns are adjacent.
    void eliminate_panel(Index first, Index count) {
        const Index height = n_ - first;
        constexpr Index size = sizeof(T);
        const Plane in_matrix{reinterpret_cast<std::byte*>(factors_.row(first) + first), n_ * size, size};
        const Plane in_panel{reinterpret_cast<std::byte*>(panel_), height * size, size};
        const auto transposed = [](Plane plane) {
            return Plane{plane.data, plane.column_stride, plane.row_stride};
        };
        kernels().copy(size)(in_panel, transposed(in_matrix), count, height);
        const Part<T> columns{panel_, height};
        for (Index k = 0; k < count; ++k) {
            T* const column = columns.row(k);
            if (const Index best = place_of_largest(column + k, height - k) + k; best != k) {
                swap_rows(first + k, first + best);
                for (Index j = 0; j < count; ++j) std::swap(columns.row(j)[k], columns.row(j)[best]);
            }
            if (column[k] != T{}) divide(column + k + 1, height - k - 1, -column[k]);
            if (k + 1 < count && k + 1 < height) {
                const Part<T> rest = columns.from(k + 1, k + 1);
                kernel_.multiply({count - k - 1, height - k - 1, 1,
                                  reinterpret_cast<std::byte*>(rest.data - 1), height * size, size,
                                  reinterpret_cast<std::byte*>(column + k + 1), 0, kernel_.strip * size,
                                  reinterpret_cast<std::byte*>(rest.data), height * size, true});
            }
        }
        kernels().copy(size)(in_matrix, transposed(in_panel), height, count);
    }

    static Index place_of_largest(const T* values, Index count) {
        Index place = 0;
        double largest = 0;
        for (Index k = 0; k < count; ++k) {
            if (const double size = size_of_value(values[k]); !(size <= largest)) [[unlikely]] {
                largest = size;
                place = k;
                if (std::isnan(size)) break;
            }
        }
        return place;
    }

    Index n_;
    Index threads_;
    Index* origins_;  // of the rows
    Part<T> factors_;
    T* panel_;
    T* sides_;
    std::shared_ptr<void> packed_;  // a block for each thread
    double sign_ = 1;
    ProductKernel kernel_ = kernels().product(element_type_of<T>());
    EvalLoop divide_ = function_loop(opcode_of<fn::Divide>, element_type_of<T>());
};

template <class T>
bool are_moderate(const T* values, Index count) {
    // As integers the magnitudes have the same order, and a loop over those needs no branch.
    using Bits = SignedOfSize<sizeof(T)>;
    const auto bits_of = [](T value) {
        return std::bit_cast<Bits>(value) & std::numeric_limits<Bits>::max();
    };
    const Bits most = bits_of(static_cast<T>(std::min<double>(moderate, std::numeric_limits<T>::max())));
    const Bits least = bits_of(static_cast<T>(1 / moderate));
    Bits signs = 0;
    for (Index k = 0; k < count; ++k) {
        const Bits size = bits_of(values[k]);
        signs |= (most - size) | ((size - least) & -size);
    }
    return signs >= 0;
}

}  // namespace

template <class T>
bool apply_by_blocks(const MatrixBatch& batch, Index number, double* workspace) {
    const Index n = batch.size;
    const bool solves = batch.function == MatrixFunction::solve;
    const Index columns = solves ? batch.columns : n;
    const T* const matrix = static_cast<const T*>(batch.matrices) + number * n * n;
    const T* const sides = solves ? static_cast<const T*>(batch.right_sides) + number * n * columns : nullptr;
    T* const results = static_cast<T*>(batch.results);
    if constexpr (!ComplexElement<T>) {
        if (!are_moderate(matrix, n * n) || (solves && !are_moderate(sides, n * columns))) return false;
    }
    BlockedElimination<std::conditional_t<ComplexElement<T>, std::complex<double>, double>> system(batch,
                                                                                                   workspace);
    system.factorise(matrix);
    if (batch.function == MatrixFunction::det) {
        results[number] = static_cast<T>(system.determinant());
        return ComplexElement<T> || !system.has_noisy_pivot();
    }
    if (system.has_noisy_pivot()) return false;
    return n == 0 || system.solve(sides, columns, results + number * n * columns) || ComplexElement<T>;
}

template bool apply_by_blocks<float>(const MatrixBatch&, Index, double*);
template bool apply_by_blocks<double>(const MatrixBatch&, Index, double*);
template bool apply_by_blocks<std::complex<float>>(const MatrixBatch&, Index, double*);
template bool apply_by_blocks<std::complex<double>>(const MatrixBatch&, Index, double*);

}  // namespace weft::detail
