// All that the rest of the library asks of the CPU.
#pragma once

#include "program/executable.hpp"

namespace weft::detail {

/// Turns each product with few rows into one that reads its other factor once, in that factor's own type.
/// It comes before `place_outputs`.
void find_thin_products(Program& program);

/// Lets each product of bytes read them unwidened, if the processor multiplies bytes. It comes after
/// `find_thin_products`.
void find_byte_products(Program& program);

/// Lets `argmin` and `argmax` read a mask as it is, and a gather its bytes, if none can miss the table. It
/// comes before `place_outputs`.
void read_bytes_unconverted(Program& program);

std::shared_ptr<const Executable> compile_for_cpu(Program program, bool fuses);

/// The same for one of two programs with equal results: `other`, if it is faster and stores no more.
std::shared_ptr<const Executable> compile_better_for_cpu(Program usual, Program other);

inline constexpr std::size_t most_small_operands = 24;

// Small work needs no plan, so its lengths may change at every call. Each of these returns false, with
// nothing done, if the assignment is not small or needs a closer look at its shapes or its overlap.

/// For contiguous operands in memory and a compiled loop, which need no memory.
bool run_as_one_row(OperandRef destination, std::span<const Index> extents, const LazyRef& value);

/// Runs the stages one after the other.
bool run_in_order(OperandRef destination, std::span<const Index> extents, const LazyRef& value,
                  KeptMemory& memory);

}  // namespace weft::detail
