// A kernel: all that the compiled engine knows of a stage's arithmetic.
#pragma once

#include <span>
#include <weft/core/operand.hpp>
#include <weft/simd/block.hpp>

namespace weft::detail {

/// How to handle a closure: the object that holds a formula's scalars and functions.
struct ClosureType {
    const void* (*copy)(const void* closure);
    void (*destroy)(const void* closure);
    bool (*same)(const void* a, const void* b);
    const void* (*formula)(const void* closure);
    const void* formula_id;  // one address for each formula type
};

enum class FoldKind { none, sum, product, minimum, maximum, deviations, other };

struct Kernel {
    EvalLoops loops;   // stores each value, or for a fold, folds along rows
    EvalLoops across;  // folds across rows
    EvalLoops merge;   // folds a row of later states into a row of earlier ones
    ClosureType closure;
    ElementType type;         // of the result
    std::uint8_t size;        // of an element of the result
    std::uint8_t state_size;  // of a fold's running state, which begins with the result
    FoldKind fold;
    int cost;     // rough count of vector instructions
    bool copies;  // the formula is one load of the result's type
};

struct OperandRef {
    const Source* source;
    const Index* strides;
};

/// An expression with its type erased. It borrows from the expression.
struct Erased {
    const Kernel* kernel;
    const void* closure;
    std::span<const Index> extents;
    std::span<const OperandRef> operands;
};

/// The library's kernel that moves elements of `type` unchanged.
const Kernel& copy_kernel(ElementType type);

/// A stage that computes each element of `expression`.
Operand make_map(const Erased& expression, const char* name = "map");

/// `operand` itself if it is in memory or a stage's result; otherwise a stage that writes it out.
Operand addressable(Operand operand);

}  // namespace weft::detail
