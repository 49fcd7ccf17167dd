// A formula as data: the arithmetic of one stage on one element, with no shapes, strides or addresses.
#pragma once

#include <vector>
#include <weft/engine/block.hpp>
#include <weft/engine/operand.hpp>

namespace weft::detail {

/// A formula's scalars are kept in a list of these, apart from its instructions.
using Word = std::uint64_t;

enum class Opcode : std::uint8_t {
    load,            // an element of operand `index()`
    constant,        // the scalar that begins at word `index()`
    object,          // the `Callable` that is operand `index()`
    list,            // a value, and then another list if there are more
    call,            // of an object, on a list
    first_function,  // from here on, the scalar functions in the order of `AllFunctions`
};

/// One value of a formula, made from earlier ones. The last is the formula's result.
struct Instruction {
    static constexpr std::uint16_t unused = 0xffff;

    Opcode op;
    ElementType type;
    std::array<std::uint16_t, 3> fields{unused, unused, unused};

    static constexpr Instruction leaf(Opcode op, ElementType type, std::size_t index) {
        return {op, type, {static_cast<std::uint16_t>(index), static_cast<std::uint16_t>(index >> 16), 0}};
    }

    constexpr bool is_leaf() const { return op <= Opcode::object; }
    constexpr std::size_t index() const { return fields[0] | std::size_t{fields[1]} << 16; }
    constexpr std::size_t arity() const {
        return is_leaf() ? 0 : fields[1] == unused ? 1 : fields[2] == unused ? 2 : 3;
    }
    /// The numbers of the instructions that give its arguments.
    constexpr std::span<const std::uint16_t> arguments() const { return {fields.data(), arity()}; }
    constexpr std::span<std::uint16_t> arguments() { return {fields.data(), arity()}; }

    bool operator==(const Instruction&) const = default;
};

/// What is known of a formula from its C++ type.
struct FormulaRef {
    std::span<const Instruction> code;
    int cost;                 // a rough count of vector instructions
    const TypedLoops* loops;  // null if none were compiled

    /// Whether it only moves elements.
    constexpr bool copies() const { return code.size() == 1 && code[0].op == Opcode::load; }
};

/// An element-wise expression with its type erased. It borrows from the expression.
struct LazyRef {
    const FormulaRef* formula;
    std::span<const Word> constants;
    std::span<const Index> extents;
    std::span<const OperandRef> operands;
};

struct IndexRule;

/// A scalar function that is no opcode, such as a user's lambda. It carries its own loop.
struct Callable {
    /// Writes `count` adjacent results.
    using Loop = void (*)(const Callable& self, std::byte* out, const Rows* arguments, Index count);

    const char* name;
    Loop loop;
    bool from_user;  // so it may count its calls, and is not repeated for each tile
    /// Says as data what a function of the library's own does. Only those can run on a GPU.
    IndexRule (*rule)(const Callable& self) = nullptr;
    /// By its first arguments. Each takes the same arguments, and has the same result type.
    std::vector<std::shared_ptr<const Callable>> derivatives{};
};

/// Writes the library's function `op` of `count` elements, whose last argument is of `type`.
WEFT_EXPORT void run_function(Opcode op, ElementType type, void* out, const Rows* arguments, Index count);

}  // namespace weft::detail
