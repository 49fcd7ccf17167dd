// The primitive operations, as plain values. A stage is one of them, with its axes and inputs.
//
// Each is compared and hashed by its bytes, so no setting can be forgotten. It must therefore have no
// padding and no floating member; enums have the width of an `Index`.
#pragma once

#include <variant>
#include <weft/engine/formula.hpp>

namespace weft::detail {

class SparseMatrix;
struct ExternalFunction;

enum class FoldKind : Index { sum, product, minimum, maximum, user };
enum class ScanKind : Index { sum, product, recurrence, user };
enum class ScatterKind : Index { sum, minimum, maximum, replace };
enum class MatrixFunction : Index { det, adjugate, inverse, solve };

/// A yes or no that leaves no padding.
using Flag = Index;

namespace op {

/// Stores the values of the stage's formula.
struct Map {};

/// Folds the values of the stage's formula over the inner axes. Of `bool`, a sum is the logical or.
struct Fold {
    FoldKind kind;
    Index divisor = 1;                // of the result
    const FoldLoops* user = nullptr;  // their closure is the last input
};

/// The position, among the inner axes, of the first NaN or extreme. The inputs are values and positions.
struct ArgExtreme {
    Flag greatest;
};

/// The sum over the inner axes of the squared deviations from the mean, over `divisor`.
struct Variance {
    Index divisor;
};

/// Sums the products of two inputs over the inner axes. Bytes give `int32`, and so does `int16`, which holds
/// bytes.
struct Product {
    static constexpr Index no_column = -1;

    Index column;  // an axis that moves only the second factor, while another moves only the first
};

/// A product that the CPU's rewrites make: the first input has few rows, and the second may be of a narrower
/// type. The one inner axis is the depth. A third input scales the result.
struct ThinProduct {
    Index row;     // an axis that moves only the first, or else one of extent 1 or the column
    Index column;  // an axis that does not move the first
};

/// `matmul(softmax(formula), values)`, where the formula reads the product of queries and keys in place of
/// the queries. The axes are a batch, the queries and the results of each; then the keys, the depth of the
/// scores and the width of the values. After the values, a row of results has the greatest score and the sum
/// of the exponentials.
struct Attention {
    static constexpr Index extra_results = 2;

    std::size_t queries;  // the numbers of these inputs. Those of the formula come before the keys
    std::size_t keys;
    /// If not 0, it gives gradients instead, and the queries are a last inner axis. The result's are a batch,
    /// parts of so many keys, and the matrices of each part: for all the queries, its keys and its values.
    /// Four more inputs follow: the gradient, the two extra results, and the weighted mean of the weights'
    /// gradients.
    Index keys_in_part = 0;

    std::size_t values() const { return keys + 1; }
};

/// A sparse matrix times the one input, along whose rows the inner axis runs. The last input owns it.
struct SparseProduct {
    const SparseMatrix* matrix;
    std::uint64_t identity;  // which, unlike an address, no later matrix has
};

/// Reads a table, which the one inner axis runs along, at the indices that the second input holds.
struct Gather {
    Index axis;  // of the user's table, for errors
    Flag fills;  // a bad index gives `fill`, and no error
    std::array<Word, 2> fill;
    Flag few_repeats = false;  // no index comes so often that the sums of its gradient need care
};

/// Combines the second input with the result, along `axis` at the indices that the first holds.
struct Scatter {
    Index axis;
    Flag skips_bad;  // an index outside [0, extent) adds nothing
    Flag in_place;   // starts from what the destination holds, and not from the identity
    ScatterKind kind = ScatterKind::sum;
    Flag few_repeats = false;
    Flag from_negative_zero = false;  // for sums that are then added to others, where +0 would change -0
};

/// Adds arrays into a vector of zeros through strides, which may overlap. The inputs are pairs: values,
/// and the positions where they go.
struct Accumulate {};

/// Copies each input to its domain. They cover the result without overlap.
struct Join {
    static constexpr Index no_axis = -1;

    Index along;  // the axis along which the pieces follow one another
};

/// Carries a value along `axis`. The inputs are the initial value and the operands: for a recurrence,
/// what multiplies the previous value and what is added to it.
struct Scan {
    ScanKind kind;
    Index axis;
    ScanLoop user = nullptr;  // its function is the last input, a `Callable`
};

/// The inner axes are the rows and columns of the matrices. The right sides of `solve` are the second
/// input, and run over those rows and the columns of the result.
struct Matrix {
    MatrixFunction function;
    Index batch_rank;
};

/// The indices of the first elements, in rising or falling order, along the one inner axis.
struct Sort {
    Index axis;  // of the result
    Flag falling;
    Flag gives_values = false;  // all the elements themselves, rising
    /// Of those, only these places are read, and the last one to find NaN. The others may be left unwritten.
    Index first_read = 0, last_read = std::numeric_limits<Index>::max();
};

/// Where each element of the second input belongs in the first, which the inner axis runs along.
struct Search {
    Flag after_equals;
};

/// Whether each element of the second input is in the first, which rises along the inner axis.
struct Membership {};

/// Calls a function of another library on the vectors or matrices of a batch. The last axis of the result
/// holds all that one call gives. Each input has two inner axes of its own.
struct External {
    const ExternalFunction* function;
    Index setting;
};

}  // namespace op

using Operation =
    std::variant<op::Map, op::Fold, op::ArgExtreme, op::Variance, op::Product, op::ThinProduct, op::Attention,
                 op::SparseProduct, op::Gather, op::Scatter, op::Accumulate, op::Join, op::Scan, op::Matrix,
                 op::Sort, op::Search, op::Membership, op::External>;

/// A stage of `operation` whose result has `type` and `extents`. Its axes are those and then `inner`; a
/// tile may cut any of the former but `uncut`. Each input has one stride for each of the first axes, and
/// does not move along the others.
WEFT_EXPORT Operand make_stage(const Operation& operation, const char* name, ElementType type,
                               const PerAxis& extents, const PerAxis& inner, std::span<const Operand> inputs,
                               const PerAxis& uncut = {});

}  // namespace weft::detail
