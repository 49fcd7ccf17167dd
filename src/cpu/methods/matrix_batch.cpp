// Linear algebra on a batch of matrices: closed forms where they are accurate, and elimination for the rest.
#include <bit>

#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/methods/elimination.hpp"

namespace weft::detail {
namespace {

/// The sum of the magnitudes of `count` values, in units of the lowest bit that any of them has.
template <class T>
double span_of(const T* values, Index count) {
    double total = 0;
    double unit = std::numeric_limits<double>::infinity();
    for (Index k = 0; k < count; ++k) {
        const double size = std::abs(values[k]);
        if (size == 0) continue;
        constexpr std::uint64_t fraction = (std::uint64_t{1} << 52) - 1;
        const auto bits = std::bit_cast<std::uint64_t>(size);
        unit =
            std::min(unit, (bits & fraction) == 0 ? size : size - std::bit_cast<double>(bits & (bits - 1)));
        total += size;
    }
    return std::max(total / unit, 1.0);
}

void add(DoubtfulLanes& all, const DoubtfulLanes& more) {
    all.out_of_range |= more.out_of_range;
    all.cancelled |= more.cancelled;
    all.singular |= more.singular;
}

/// The doubts of any lane, as those of `lane`.
DoubtfulLanes in_one_lane(const DoubtfulLanes& doubts, Index lane) {
    const auto moved = [lane](std::uint32_t bits) { return bits != 0 ? std::uint32_t{1} << lane : 0; };
    return {moved(doubts.out_of_range), moved(doubts.cancelled), moved(doubts.singular)};
}

/// The elements of one matrix's result.
Index result_size(const MatrixBatch& batch) {
    if (batch.function == MatrixFunction::det) return 1;
    return batch.size * (batch.function == MatrixFunction::solve ? batch.columns : batch.size);
}

/// Takes a batch through the closed forms, a few matrices at a time.
template <class T>
class SmallBatch {
public:
    SmallBatch(const MatrixBatch& whole, double* doubles) : batch(whole), workspace(doubles) {}

    /// Returns the number of the first singular matrix, or -1.
    Index run() {
        for (Index first = 0; first < batch.count; first += Small::lanes) {
            const Index count = std::min(Small::lanes, batch.count - first);
            const DoubtfulLanes doubts = solves && batch.columns > Small::most_columns
                                             ? solve_in_passes(first, count)
                                             : apply_at_once(first, count);
            for (std::uint32_t left = doubts.out_of_range | doubts.cancelled | doubts.singular; left != 0;
                 left &= left - 1) {
                const int lane = std::countr_zero(left);
                const std::uint32_t bit = std::uint32_t{1} << lane;
                const bool keeps = (doubts.out_of_range & bit) == 0 && is_exact(first + lane);
                const bool singular = keeps ? (doubts.singular & bit) != 0
                                            : !apply_by_wide_elimination<T>(batch, first + lane, workspace);
                if (singular) return first + lane;
            }
        }
        return -1;
    }

private:
    using Small = SmallMatrices<T>;

    static Plane plane(const T* data, Index row_step, Index column_step) {
        constexpr Index size = sizeof(T);
        return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), row_step * size, column_step * size};
    }

    const T* matrix(Index number) const { return static_cast<const T*>(batch.matrices) + number * n * n; }
    const T* sides(Index number) const {
        return static_cast<const T*>(batch.right_sides) + number * n * batch.columns;
    }

    static const ClosedForms<T>& forms_of_size(Index size) {
        if constexpr (std::same_as<T, float>) {
            return kernels().float_closed_forms[size - 1];
        } else {
            return kernels().double_closed_forms[size - 1];
        }
    }

    typename ClosedForms<T>::Function closed_form() const {
        switch (batch.function) {
            case MatrixFunction::det: return forms.det;
            case MatrixFunction::adjugate: return forms.adjugate;
            case MatrixFunction::inverse: return forms.inverse;
            default: return forms.solve;
        }
    }

    bool is_whole_matrices(Index size, Index lane_step) const {
        return small.count == Small::lanes && size == n * n && lane_step == size;
    }

    /// Gives each lane `size` adjacent values, and zeros to the lanes that complete the last vector.
    void to_lanes(T (*to)[Small::lanes], Index size, const T* from, Index lane_step) const {
        if (const Index extra = small.count % Small::vector_lanes; extra != 0) {
            for (Index k = 0; k < size; ++k)
                std::fill_n(to[k] + small.count - extra, Small::vector_lanes, T{});
        }
        if (is_whole_matrices(size, lane_step)) {
            forms.to_lanes(to[0], from);
        } else if (small.count == 1) {
            for (Index k = 0; k < size; ++k) to[k][0] = from[k];
        } else if (size > 0) {
            copy(plane(to[0], Small::lanes, 1), plane(from, 1, lane_step), size, small.count);
        }
    }

    void from_lanes(const T (*from)[Small::lanes], Index size, T* to, Index lane_step) const {
        if (is_whole_matrices(size, lane_step)) {
            forms.from_lanes(to, from[0]);
        } else if (size == 1 && lane_step == 1) {
            std::copy_n(from[0], small.count, to);
        } else if (small.count == 1) {
            for (Index k = 0; k < size; ++k) to[k] = from[k][0];
        } else if (size > 0) {
            copy(plane(to, lane_step, 1), plane(from[0], 1, Small::lanes), small.count, size);
        }
    }

    DoubtfulLanes apply_at_once(Index first, Index count) {
        const Index size = result_size(batch);
        small.count = count;
        small.columns = batch.columns;
        to_lanes(small.elements, n * n, matrix(first), n * n);
        if (solves) to_lanes(small.values, size, sides(first), size);
        const DoubtfulLanes doubts = closed_form()(small);
        from_lanes(small.values, size, results + first * size, size);
        return doubts;
    }

    /// Solves for some columns from `column` on, with the matrices in the lanes. The right sides of one lane
    /// are `lane_step` before those of the next.
    DoubtfulLanes solve_pass(Index number, Index column, Index lane_step) {
        const Index columns = small.columns = std::min(Small::most_columns, batch.columns - column);
        for (Index i = 0; i < n; ++i) {
            to_lanes(small.values + i * columns, columns, sides(number) + i * batch.columns + column,
                     lane_step);
        }
        const DoubtfulLanes doubts = closed_form()(small);
        for (Index i = 0; i < n; ++i) {
            from_lanes(small.values + i * columns, columns,
                       results + (number * n + i) * batch.columns + column, lane_step);
        }
        return doubts;
    }

    /// Gives each lane a matrix or, where that fills more lanes, a block of columns of one matrix.
    DoubtfulLanes solve_in_passes(Index first, Index count) {
        constexpr Index width = Small::most_columns;
        const Index blocks = batch.columns / width > count ? batch.columns / width : 0;
        DoubtfulLanes doubts;
        for (Index lane = 0; lane < count; ++lane) {
            for (Index block = 0; block < blocks; block += Small::lanes) {
                small.count = std::min(Small::lanes, blocks - block);
                to_lanes(small.elements, n * n, matrix(first + lane), 0);
                add(doubts, in_one_lane(solve_pass(first + lane, block * width, width), lane));
            }
        }
        small.count = count;
        to_lanes(small.elements, n * n, matrix(first), n * n);
        for (Index column = blocks * width; column < batch.columns; column += width) {
            add(doubts, solve_pass(first, column, n * batch.columns));
        }
        return doubts;
    }

    /// Whether the elements have so few digits, as small integers do, that no sum of products was rounded.
    bool is_exact(Index number) const {
        // The digits of one `double`, and of two less a margin for the sum of the low parts.
        constexpr double widest_exact_span = std::same_as<T, float> ? 0x1p53 : 0x1p100;
        double span = solves ? span_of(sides(number), n * batch.columns) : 1;
        for (Index row = 0; row < n; ++row) span *= span_of(matrix(number) + row * n, n);
        return span <= widest_exact_span;
    }

    Small small;
    const MatrixBatch& batch;
    double* workspace;
    const Index n = batch.size;
    const bool solves = batch.function == MatrixFunction::solve;
    T* const results = static_cast<T*>(batch.results);
    const ClosedForms<T>& forms = forms_of_size(n);
    const CopyKernel copy = kernels().copy(sizeof(T));
};

/// Below this order, the calls of the product kernel cost more than they save.
constexpr Index least_blocked_order = 12;

/// Returns the number of the first singular matrix, or -1.
template <class T>
Index apply_in_lanes(const MatrixBatch& batch, double* workspace) {
    const Index lanes = machine().vector_bytes / Index{sizeof(double)}, n = batch.size;
    const bool solves = batch.function == MatrixFunction::solve;
    const Index result = result_size(batch);
    for (Index first = 0; first < batch.count; first += lanes) {
        MatrixBatch some = batch;
        some.count = std::min(lanes, batch.count - first);
        some.matrices = static_cast<const T*>(batch.matrices) + first * n * n;
        if (solves) some.right_sides = static_cast<const T*>(batch.right_sides) + first * result;
        some.results = static_cast<T*>(batch.results) + first * result;
        for (std::uint32_t left = kernels().eliminate_in_lanes(some); left != 0; left &= left - 1) {
            const Index number = first + std::countr_zero(left);
            if (!apply_by_elimination<T>(batch, number, workspace)) return number;
        }
    }
    return -1;
}

/// Its frame is large, and must not be on the stack while an elimination recurses.
template <class T>
[[gnu::noinline]] Index apply_closed_forms(const MatrixBatch& batch, double* workspace) {
    return SmallBatch<T>(batch, workspace).run();
}

template <class T>
Index apply_as(const MatrixBatch& batch, double* workspace) {
    [[maybe_unused]] const bool is_small = batch.size > 0 && batch.size <= largest_closed_form;
    if constexpr (!ComplexElement<T>) {
        if (is_small) return apply_closed_forms<T>(batch, workspace);
        if (batch.count > 1 && batch.lane_workspace) return apply_in_lanes<T>(batch, workspace);
    }
    const bool blocked = ComplexElement<T> ||
                         (batch.size >= least_blocked_order && batch.function != MatrixFunction::adjugate &&
                          !suits_lanes(batch.function, batch.size, batch.columns));
    for (Index number = 0; number < batch.count; ++number) {
        if constexpr (std::same_as<T, std::complex<float>>) {
            if (is_small && batch.function == MatrixFunction::det && apply_by_minors(batch, number)) continue;
        }
        if (blocked && apply_by_blocks<T>(batch, number, workspace)) continue;
        if constexpr (!ComplexElement<T>) {
            if (apply_by_elimination<T>(batch, number, workspace)) continue;
        }
        return number;
    }
    return -1;
}

}  // namespace

bool suits_lanes(MatrixFunction function, Index size, Index columns) {
    return size <= largest_lane_order && function != MatrixFunction::adjugate &&
           (function != MatrixFunction::solve || (columns > 0 && columns <= largest_lane_order));
}

Index apply_to_batch(const MatrixBatch& batch, double* workspace) {
    return with_element(batch.type, [&]<class T>(T) -> Index {
        if constexpr (kind_of<T> >= 2 && !HalfElement<T>) return apply_as<T>(batch, workspace);
        return -1;
    });
}

}  // namespace weft::detail
