// The compiled kernels, of which there is one table for each instruction set.
#pragma once

#include <weft/engine/fourier.hpp>
#include <weft/engine/matrices.hpp>
#include <weft/engine/operations.hpp>
#include <weft/engine/positions.hpp>

#include "core/axes.hpp"
#include "cpu/machine.hpp"

namespace weft::detail {

/// g++ takes a function that only fetches for one with no effect, and drops its calls. Each starts with this.
[[gnu::always_inline]] inline void keep_fetches() { asm volatile(""); }

/// A strided matrix. Strides are in bytes.
struct Plane {
    std::byte* data;
    Index row_stride;
    Index column_stride;
    bool uncached = false;  // see `Placed`

    template <class T>
    T* at(Index row, Index column) const {
        return reinterpret_cast<T*>(data + row * row_stride + column * column_stride);
    }
};

/// Rows of a few elements, which may repeat and lie in any order. All but `count` is in bytes.
struct ShortRows {
    Index count;
    Index stride;                    // not 0
    Index size;                      // of an element
    std::span<const Index> offsets;  // of a row's elements from its first
    Index lowest, span;              // of the bytes that those cover
};

/// Takes bytes from two vectors in a row, and stores them within one. It touches no others.
struct Permutation {
    static constexpr Index width = 64;

    std::uint8_t order[width];
    std::uint64_t stored, loaded[2];  // a bit for each byte
    Index to, from;                   // where the vectors start
};

/// Applies it `count` times, each a row further on.
using PermuteKernel = void (*)(const Permutation& permutation, Plane to, Plane from, Index count);

/// Copies between two matrices that do not overlap. It is fastest if the columns of `to` are adjacent.
using CopyKernel = void (*)(Plane to, Plane from, Index rows, Index columns);

/// Where the interpreter finds a value. Steps are in bytes. A buffer has none, and holds one piece.
struct Location {
    std::byte* data;  // at the current row
    Index row_step;
    Index column_step;
    Index size;  // of an element
    bool constant;
    Index column_mask = ~Index{};  // for a chain, to which a buffer repeats with each piece
};

/// One step of a chain, which keeps a strip of values in registers.
struct Link {
    using Function = void (*)();  // its true type has vectors in it

    Function function;
    const Location* location;  // that it loads, stores or takes its other argument from
};

struct ChainLinks {
    /// The links of a function whose last argument is of `type`, by the argument that the held values are.
    /// Null if it has none. With three arguments, the location of the next link is the function's too.
    struct Applications {
        ElementType type{};
        std::array<Link::Function, std::tuple_size_v<decltype(Instruction::fields)>> by_held{};
    };

    static constexpr Index longest_strip = 128;

    /// Runs a chain, whose first link is a load, on the strips from `column` up to `end`.
    void (*run)(const Link* first, Index column, Index end);
    Index strip;  // in elements
    Link::Function load, store;
    Link::Function finish, finish_streaming;                           // they store, and end the chain
    std::array<Applications, 1 << 8 * sizeof(Opcode)> applications{};  // by opcode
};

/// What a product fetches of one array, in bytes.
struct ProductFetch {
    Index lead;   // from the start of the current matrix
    Index share;  // of each row of the result; 0 for none
};

/// `c = a * b`, or `c += a * b`, for each of `batches`. The columns of `b` and `c` are adjacent.
struct ProductBlock {
    Index rows, columns, depth;
    const std::byte* a;
    Index a_row, a_depth;  // strides in bytes, as are those below
    const std::byte* b;
    Index b_depth, b_strip;
    std::byte* c;
    Index c_row;
    bool accumulate;
    Index batches = 1;
    Index a_batch = 0, b_batch = 0, c_batch = 0;
    /// The depth comes this many times. `b` goes straight on, while `a` starts `a_run` after its last start.
    Index runs = 1;
    Index a_run = 0;
    /// For `a`, `b` and `c`, or null. Each row of the result fetches its share of each as it starts.
    const ProductFetch* fetches = nullptr;
};

struct ProductKernel {
    void (*multiply)(const ProductBlock& block);
    Index strip;    // columns of `b` that one pass over the depth covers
    Index lanes;    // columns that cost as much as one
    double cycles;  // for one step of the depth, of one row, on `lanes` columns
    /// The elements that one step takes of a row or a column. They lie side by side in a lane.
    Index group = 1;
    /// Packs `rows` contiguous rows of `b` in groups, of which zeros fill up the last. The rows of `to` are
    /// the steps, and its columns the strips. Null if `group` is 1.
    void (*pack_groups)(Plane to, Plane from, Index rows, Index columns) = nullptr;
};

/// With more rows, packing the wide factor pays.
inline constexpr Index most_thin_rows = 16;

/// `c = a * b`, where `a` has up to `most_thin_rows`, whose elements are adjacent.
struct ThinBlock {
    Index rows, columns, depth;
    const std::byte* a;
    Index a_row;
    Plane b, c;
};

/// The columns of `b` that go side by side.
inline constexpr Index thin_columns = 4;

/// Null for types that have none.
struct ThinKernels {
    void (*along_depth)(const ThinBlock& block);  // the elements of a column of `b` are adjacent
    void (*along_rows)(const ThinBlock& block);   // those of a row of `b`, and of `c`, are
};

/// The queries that attention takes at a time.
inline constexpr Index queries_in_block = 64;

/// Some scores of attention. Each array has rows of `queries_in_block` elements, of which `queries` count.
struct ScoreBlock {
    Index keys, queries, width;
    double scale;         // that the scores still lack
    std::byte* scores;    // a row for each key, which becomes the weights
    std::byte* peaks;     // one row: the greatest scores
    std::byte* totals;    // one row: the sums of the exponentials
    std::byte* weighted;  // `width` rows: the weighted sums of the values
    // For gradients, in place of the last:
    std::byte* slopes;  // a row for each key: the gradients of the weights, which become those of the scores
    std::byte* means;   // one row: their weighted means
};

struct ScoreKernels {
    /// Adds the block to the peaks and the totals so far, and rescales the weighted sums to the new peaks.
    void (*weigh)(const ScoreBlock& block);
    /// The peaks and the totals are those of all the keys.
    void (*differentiate)(const ScoreBlock& block);
};

/// A block that also knows the position of each element among those that are reduced.
struct FoldBlock : Block {
    Index position;
    Index row_step;
    Index column_step;
};

/// A row is short for a fold if it has at most so many vectors.
inline constexpr Index short_fold_vectors = 8;

/// Reduces each of `rows` by `columns` windows over its taps. The columns of `out` are adjacent.
struct WindowBlock {
    struct Windows {
        Plane first_taps;
        const Index* offsets;  // of each tap from the first, in bytes
    };

    Index rows, columns, taps;
    Windows operands[2];  // a sum of products has a second
    Plane out;
};

/// Their offsets are listed on the stack, and twice the width of an integer holds the sum of so many.
inline constexpr Index most_taps = 64;

struct WindowKernel {
    void (*reduce)(const WindowBlock& block);  // null if there is none
    ElementType total;                         // that it reduces in. A sum of integers under 64 bits is exact
    Index least_adjacent_columns = 0;          // if not 0, it takes only rows of at least so many
};

/// The extremes give the number of the tap.
enum class WindowFold { sum, dot, minimum, maximum, arg_minimum, arg_maximum };

/// Some rows of a sparse matrix times a dense one. The columns of `out` are adjacent.
struct SparseBlock {
    Index rows, columns;
    const Index* offsets;
    const void* indices;
    bool wide_indices;  // 64 bits, and not 32
    const void* values;
    Plane dense;
    Plane out;
};

/// Short lines are sorted side by side, as the columns of a matrix with rows of this size.
inline constexpr Index network_row_bytes = 64;

/// Up to so many keys are compared with a short table in one call.
inline constexpr Index counted_together = 128;

/// The most rows for which there are closed forms.
inline constexpr Index largest_closed_form = 4;
/// No bit of a product of four elements overflows or underflows if each is 0 or within this factor of 1.
inline constexpr double closed_form_range = 0x1p200;

/// The most rows, and columns of right sides, of matrices that are eliminated side by side.
inline constexpr Index largest_lane_order = 16;
/// Of the `lane_workspace` of a batch, in vectors: its matrix and its right sides, and either once more.
constexpr Index lane_vectors(Index size, Index columns) {
    return (size | 1) * (size + 2 * std::max(size, columns));
}
/// A product of two values within this factor of 1 is normal, and adding it to a finite one cannot overflow.
inline constexpr double elimination_range = 0x1p480;

/// `count` rows that are `stride` elements apart, each times its factor.
template <class Real>
struct RowMultiples {
    const Real* rows;
    Index stride, count;
    const Real* factors;
};

/// Square matrices for the closed forms, with the same element of all of them adjacent.
template <class T>
struct SmallMatrices {
    static constexpr Index lanes = 32;        // keeps the whole in a third of the L1 cache
    static constexpr Index vector_lanes = 8;  // of the widest kernel, which reads whole vectors
    static constexpr Index most_columns = 8;

    alignas(64) T elements[largest_closed_form * largest_closed_form][lanes];
    /// The right sides of `solve` on the way in, and the results on the way out.
    T values[largest_closed_form * most_columns][lanes];
    Index count;
    Index columns;  // of the right sides
};

/// A bit for each lane whose result may be wrong, by reason.
struct DoubtfulLanes {
    std::uint32_t out_of_range = 0;
    std::uint32_t cancelled = 0;
    std::uint32_t singular = 0;  // it was to be divided by a determinant that came out as 0
};

template <class T>
struct ClosedForms {
    using Function = DoubtfulLanes (*)(SmallMatrices<T>& matrices);
    Function det, adjugate, inverse, solve;
    /// Copy a row-major matrix into or out of every lane, faster than a kernel that does not know the size.
    void (*to_lanes)(T* elements, const T* matrices);
    void (*from_lanes)(T* matrices, const T* elements);
};

/// A prime factor `p` takes `p` steps for each point, so FFTW is faster with a larger one.
inline constexpr Index largest_radix = 127;
inline constexpr Index most_radices = 8;

/// As `transform_in_lanes` takes it.
struct LineTransform {
    Transform which;
    Index length;
    Index points;     // complex ones, which are half as many for a real line of even length
    PerAxis radices;  // whose product those are
    const void* roots;
    const ExternalCall& call;
};

struct Kernels {
    /// Null if it has no vector form for a last argument of that type.
    EvalLoop (*vector_function)(Opcode op, ElementType type);
    /// For `float` or `double`.
    const ChainLinks& (*chain_links)(ElementType type);
    EvalLoop (*copy_loop)(Index element_size);
    CopyKernel (*copy)(Index element_size);
    /// Copies the first rows, if they are short, and returns how many. Neither side may have gaps.
    Index (*shuffle_rows)(std::byte* to, const std::byte* from, const ShortRows& rows);
    /// Null without AVX-512's permutations of bytes.
    PermuteKernel (*permute)();
    /// Writes `first + row * row_step + column * column_step`.
    void (*positions)(Plane to, Index first, Index row_step, Index column_step, Index rows, Index columns);
    /// For a narrow map. It stops before a vector that is partial or has a bad position, and says where.
    Index (*transpose_positions)(const PositionMap& map, std::byte* out, const std::byte* positions,
                                 Index count);
    /// Copies `rows` of `bytes` each, cut into strips. The column strides are from strip to strip.
    void (*pack_strips)(Plane to, Plane from, Index rows, Index bytes);
    /// That of `int16` gives `int32`.
    ProductKernel (*product)(ElementType factors);
    /// Its `multiply` is null unless both are bytes, and the processor multiplies those.
    ProductKernel (*byte_product)(ElementType a, ElementType b);
    ThinKernels (*thin_product)(ElementType a, ElementType b);
    ScoreKernels (*scores)(ElementType type);
    FoldLoops (*fold)(ElementType values, FoldKind kind);
    /// Sums the products of two operands. Those of `int16` give `int32`.
    FoldLoops (*dot)(ElementType factors);
    /// The same for complex ones, with the first conjugated.
    FoldLoops (*conjugate_dot)(ElementType factors);
    /// Sums the squares of `float` or `double`.
    FoldLoops (*squares)(ElementType values);
    FoldLoops (*arg_extreme)(ElementType values, bool greatest);
    /// For real values. Only `float` and `double` have every fold.
    WindowKernel (*windows)(ElementType values, WindowFold fold);
    FoldLoops (*deviations)(ElementType values);
    /// Writes the `sort_key` of each of `count` values, with the bits of `flip` inverted, in their width.
    void (*sort_keys)(ElementType type, const void* values, void* keys, Index count, std::uint64_t flip);
    /// Turns those back, in place. All zeros come back positive, and all NaNs alike.
    void (*values_of_keys)(ElementType type, void* keys, Index count);
    /// The least of each `run` keys of `size` bytes.
    void (*least_keys)(Index size, const void* keys, Index count, Index run, std::uint64_t* least);
    /// Sorts each column of at least one row of keys of `size` bytes.
    void (*sort_columns)(Index size, std::byte* keys, Index rows);
    /// Writes each key's place in its sorted column, as wide as the key. These keys are signed.
    void (*rank_columns)(Index size, const std::byte* keys, std::byte* ranks, Index rows);
    /// For each of `count` signed keys of 4 or 8 bytes, how many of `table` are less. `keys` and `counts`
    /// have room for `counted_together`.
    void (*count_lesser)(Index size, const void* table, Index length, const void* keys, Index count,
                         Index* counts);
    /// Whether each of `count` values equals any of `length` members, which are `stride` bytes apart.
    void (*equal_to_any)(ElementType type, const std::byte* members, Index stride, Index length,
                         const void* values, bool* found, Index count);
    /// A running sum or product of stored values. Null for a type that is widened first.
    ScanLoop (*scan)(ElementType type, ScanKind kind);
    void (*sparse_product)(ElementType type, const SparseBlock& block);
    /// Any function but the adjugate, of at most as many real matrices as a vector has `double`. Returns a
    /// bit for each matrix whose result does not stand.
    std::uint32_t (*eliminate_in_lanes)(const MatrixBatch& batch);
    /// One after the other, with each product rounded.
    void (*subtract_multiples)(double* row, Index width, const RowMultiples<double>& multiples);
    /// Not for the baseline.
    void (*transform_lines)(const LineTransform& lines);
    /// Those for matrices of one row come first.
    const ClosedForms<float>* float_closed_forms;
    const ClosedForms<double>* double_closed_forms;
};

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

/// The table for the instruction set in use.
inline const Kernels& kernels() {
#ifdef __x86_64__
    const Isa isa = machine().isa;
    if (isa != Isa::baseline) return isa == Isa::avx512 ? avx512_kernels : avx2_kernels;
#endif
    return baseline_kernels;
}

/// The loop of a scalar function whose last argument is of `type`, with vectors if it can be.
EvalLoop function_loop(Opcode op, ElementType type);

}  // namespace weft::detail
