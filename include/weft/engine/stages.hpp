// The library's functions that check run-time shapes and build stages. Each returns the operand that
// reads the result.
#pragma once

#include <weft/core/promotion.hpp>
#include <weft/engine/operations.hpp>

namespace weft {

/// How `pad` continues an array past its ends.
enum class Pad {
    constant,  ///< zeros
    edge,      ///< the nearest element
    reflect,   ///< mirrored about the end elements, which are not repeated
    wrap,      ///< periodically
};

/// Where `searchsorted` puts a value among its equals.
enum class Side { left, right };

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

/// What becomes of a stage that stores a formula's values.
enum class Role : std::uint8_t {
    stage,       // it stays one
    indices,     // so too, but each tile may compute it again unless it calls the user's code
    inlined,     // its formula joins that of its reader, where that computes no element twice
    checkpoint,  // a gradient keeps it, and computes what is beneath it again
};

WEFT_EXPORT Operand make_map(const LazyRef& expression, Role role);

/// The same for a factor of a product, whose axes are stored in the order of an operand that has them all.
WEFT_EXPORT Operand make_factor(const LazyRef& expression);

/// `operand` itself if it is in memory or a stage's result; otherwise a stage that writes it out.
WEFT_EXPORT Operand addressable(Operand operand);

/// `wanted` with its -1 worked out. Throws `ShapeError` unless it holds as many elements as `from`.
WEFT_EXPORT PerAxis resolve_reshape(const PerAxis& from, PerAxis wanted);

/// Only new strides where those can say it, and otherwise a stage.
WEFT_EXPORT Operand make_reshape(const LazyRef& expression, const PerAxis& extents);

/// Which axes a reduction takes away.
struct FoldAxes {
    const char* name;
    std::uint64_t reduced;  // a bit for each
    bool keep;              // they stay, with extent 1
};

/// `function` is the closure of a user's loops.
WEFT_EXPORT Operand make_fold(const LazyRef& values, const op::Fold& fold, const FoldAxes& axes,
                              const Source* function = nullptr);
WEFT_EXPORT Operand make_arg_extreme(const Operand& values, bool greatest, const FoldAxes& axes);
WEFT_EXPORT Operand make_variance(const Operand& values, Index divisor, const FoldAxes& axes);

/// `operands` are the initial value, of the result's type, and then the inputs.
WEFT_EXPORT Operand make_scan(const op::Scan& scan, const char* name, std::span<const Operand> operands,
                              const Source* function = nullptr);

/// `a` times `b` by the rules of NumPy's `matmul`.
WEFT_EXPORT Operand make_matmul(const Operand& a, const Operand& b);
/// Sums over the last `count` axes of `a` and the first of `b`.
WEFT_EXPORT Operand make_tensordot(const Operand& a, const Operand& b, Index count);
WEFT_EXPORT Operand make_batch_matmul(const Operand& x, const Operand& y, const BatchMatMulOptions& options);

WEFT_EXPORT Operand make_matrix_function(MatrixFunction function, const Operand& matrices);
WEFT_EXPORT Operand make_solve(const Operand& matrices, const Operand& right_sides);

/// `fill` points at one element of the table's type, or is null if a bad index is an error.
WEFT_EXPORT Operand make_take(const Operand& table, Index axis, const Operand& indices, const void* fill);
WEFT_EXPORT Operand make_take_along_axis(const Operand& table, Index axis, const Operand& indices);

/// Reads at flat `positions` within `count` adjacent axes.
WEFT_EXPORT Operand make_take_over_axes(const Operand& table, Index axis, Index count,
                                        const Operand& positions);

/// Counts a negative index from the end of an axis, and throws `IndexError` for a bad one.
struct IndexCheck : Callable {
    Index axis, extent;
    ElementType type;

    WEFT_EXPORT IndexCheck(const char* operation, Index along, Index length, ElementType given);
    static void run(const Callable& self, std::byte* out, const Rows* arguments, Index count);
};

/// The rows of `values`, combined by their `ids` into `count` rows.
WEFT_EXPORT Operand make_segments(const char* name, ScatterKind kind, const Operand& values,
                                  const Operand& ids, Index count);

/// `count` sums of `weights`, by `indices`.
WEFT_EXPORT Operand make_bincount(const Operand& indices, Index count, const Operand& weights);

/// Each element `inner` times along each axis, and all of that `outer` times. Throws `ShapeError` for a
/// negative count.
WEFT_EXPORT Operand make_repetition(const char* name, const Operand& operand, const PerAxis& outer,
                                    const PerAxis& inner);

/// With `new_axis` the pieces are stacked along a new `axis`.
WEFT_EXPORT Operand make_concatenation(std::span<const Operand> pieces, Index axis, bool new_axis);

/// `value` has rank 0. A single entry in `before` and `after` serves every axis.
WEFT_EXPORT Operand make_pad(const Operand& operand, PerAxis before, PerAxis after, Pad mode,
                             const Operand& value);

WEFT_EXPORT Operand make_sort(const Operand& values, Index axis);
/// The elements that each result of a reduction would fold, sorted along a new last axis. Only the last place
/// and those of the quantiles from `least` to `most` may be read.
WEFT_EXPORT Operand make_sorted_lines(const Operand& values, const FoldAxes& axes, double least, double most);
WEFT_EXPORT Operand make_argsort(const Operand& values, Index axis);
/// The `count` greatest, and their indices. Throws `ValueError` unless there are that many.
WEFT_EXPORT std::pair<Operand, Operand> make_top(const Operand& values, Index axis, Index count);

/// Whether a sorted vector of `Stored` can be searched for values of `T`. Other types have a wider one that
/// orders them alike.
template <class Stored, class T>
inline constexpr bool is_searched_as = (std::floating_point<T> || std::same_as<T, std::int64_t> ||
                                        std::same_as<T, std::uint64_t>)&&!ComplexElement<Stored> &&
                                       PromotesTo<Stored, T>;
WEFT_EXPORT Operand make_search(const Operand& sorted, const Operand& values, Side side);
/// Whether each of `values` is in the vector `members`, which has the same type.
WEFT_EXPORT Operand make_membership(const Operand& members, const Operand& values);

}  // namespace detail
}  // namespace weft
