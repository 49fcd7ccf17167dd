// A stage: one primitive operation over a space of axes, as a plain value.
#pragma once

#include <weft/engine/stages.hpp>

#include "core/axis_list.hpp"

namespace weft::detail {

/// An array that a stage reads or writes. The stage has the extents.
struct Input {
    Source source;
    AxisList strides;
};

struct Box {
    AxisList begin;
    AxisList extents;
};

/// It does not change once it is built, and is shared by the expressions that use it.
struct Stage {
    Operation operation;
    const char* name = "";  // for errors and for `explain`; it steers nothing
    ElementType type{};
    Role role = Role::stage;
    bool repeatable = false;       // cheap and without the user's code, so each tile may compute it again
    std::uint32_t generation = 0;  // keeps a stage that a gradient computes again from being found equal
    Index size = 0;                // of an element of the result
    Index rank = 0;                // of the result
    AxisList extents;              // the axes of the result, then the inner ones
    AxisSet whole = 0;             // the axes that a tile must not cut
    std::uint64_t serial = 0;      // rises with the order of building, and is above those of its inputs
    boost::container::small_vector<Input, 3> inputs;
    std::vector<Box> domains;  // for each input, the only part that it is read over; or none

    FormulaRef formula{};  // of a map or a fold
    boost::container::small_vector<Word, 4> constants;
    std::shared_ptr<const std::vector<Instruction>> own_code;  // if no C++ type holds it

    /// What counts as read for a gradient, which gives it zeros. It is never evaluated.
    std::vector<Source> also_reads;
    /// A stage with the same values, which a gradient goes through instead. It is never evaluated.
    std::shared_ptr<const Stage> definition;

    template <class Op>
    bool is() const {
        return std::holds_alternative<Op>(operation);
    }
    template <class Op>
    const Op& as() const {
        return std::get<Op>(operation);
    }

    bool has_formula() const { return !formula.code.empty(); }
    const Stage& as_defined() const { return definition ? *definition : *this; }
    bool is_copy() const { return is<op::Map>() && formula.copies(); }
    PerAxis result_extents() const { return extents.part(0, rank); }
    Index result_count() const {
        Index count = 1;
        for (Index axis = 0; axis < rank; ++axis) count *= extents[axis];
        return count;
    }
    Index result_bytes() const { return result_count() * size; }
    const AxisList& read_extents(std::size_t input) const {
        return domains.empty() ? extents : domains[input].extents;
    }

    /// Starts it anew. The first `result_rank` of `space` are the result's. Throws `ShapeError` if that is
    /// too large to count.
    void reset(const Operation& what, const char* called, ElementType element, std::span<const Index> space,
               Index result_rank);
    /// It does not move along the axes after those that `strides` cover, nor along those of extent 1.
    void add_input(const Source& source, std::span<const Index> strides);
    void add_input(const Operand& operand) { add_input(operand.source, operand.strides); }
    /// Takes the formula, the constants and the operands of `expression`. Axis `k` runs along its axis
    /// `order[k]`, or along none if that is negative.
    void take_formula(const LazyRef& expression, std::span<const Index> order);
    /// Takes the formula and the constants of `other`, but not its inputs.
    void copy_formula(const Stage& other);
    void set_code(std::vector<Instruction> code);
    void also_read(const Source& source);
};

/// A stage on the heap, after `reset` with these. Destroying a chain of any length needs no memory.
std::shared_ptr<Stage> new_stage(const Operation& operation, const char* name, ElementType type,
                                 std::span<const Index> extents, Index rank);

/// A copy that counts as built now.
std::shared_ptr<Stage> new_stage(const Stage& original);

/// The operand that reads all of the result of `stage`.
Operand result_of(std::shared_ptr<const Stage> stage);

}  // namespace weft::detail
