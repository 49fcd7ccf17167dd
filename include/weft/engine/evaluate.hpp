// The library's functions that run assignments at once, or explain them.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>
#include <weft/engine/operations.hpp>

namespace weft {

/// What an evaluation would do. Print it to see the loops, their stages and the reasons.
struct Explanation {
    std::size_t loops = 0;            ///< Fused loops.
    std::size_t temporary_bytes = 0;  ///< Intermediates that are written out in full.
    std::size_t scratch_bytes = 0;    ///< Packed operands, and the tiles and panels of all threads.
    std::string text;
};

WEFT_EXPORT std::ostream& operator<<(std::ostream& out, const Explanation& plan);

namespace detail {

/// `value` has the element type and the extents of `destination`, which is in memory.
struct Assignment {
    Operand destination;
    Operand value;
};

/// Throws `ShapeError` unless `value` broadcasts to `destination`, and `ValueError` if that overlaps itself.
WEFT_EXPORT Assignment make_assignment(Operand destination, const LazyRef& value);

/// Runs them from one plan, as if every value were copied first. Throws `ValueError` if destinations
/// overlap.
WEFT_EXPORT void evaluate(std::span<const Assignment> assignments);

/// The same as evaluating `make_assignment` of these, with no allocation.
WEFT_EXPORT void evaluate_into(OperandRef destination, std::span<const Index> extents, const LazyRef& value);

WEFT_EXPORT Explanation explain_assignments(std::span<const Assignment> assignments);

/// Stands for a tensor that is not yet allocated, and so overlaps nothing.
WEFT_EXPORT Operand imagined_array(ElementType type, const PerAxis& extents, Place place);

struct Scattering {
    const char* name;
    ScatterKind kind;
    Index axis;
};

// These combine `values`, in the type that the destination's is computed in, with the elements that `take`
// would read, that `take_along_axis` would, and at flat positions within `count` adjacent axes.
WEFT_EXPORT void scatter_into(const Scattering& how, const Operand& destination, const Operand& indices,
                              const Operand& values);
WEFT_EXPORT void scatter_along_into(const Scattering& how, const Operand& destination, const Operand& indices,
                                    const Operand& values);
WEFT_EXPORT void scatter_over_axes_into(const Scattering& how, Index count, const Operand& destination,
                                        const Operand& positions, const Operand& values);

// These take row-major arrays in memory, and give new vectors.

/// The coordinates of the true elements of `mask`, one vector for each axis.
WEFT_EXPORT std::vector<Operand> true_coordinates(const Operand& mask);

/// The elements of `values` where `mask`, which has as many, is true.
WEFT_EXPORT Operand chosen_elements(const Operand& mask, const Operand& values);

/// Prints an array that is in memory, as NumPy's `print` does.
WEFT_EXPORT std::ostream& print_array(std::ostream& out, const Operand& array);

}  // namespace detail
}  // namespace weft
