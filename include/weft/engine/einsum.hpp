// The library's side of `einsum`.
#pragma once

#include <weft/engine/einsum_labels.hpp>
#include <weft/engine/operand.hpp>

namespace weft::detail {

/// The products of two or more operands, in the cheapest order. Throws `ShapeError` if the extents of a
/// label differ.
WEFT_EXPORT Operand make_einsum(std::span<const Operand> operands, std::span<const Term> inputs,
                                const Term& output);

[[noreturn]] WEFT_EXPORT void fail_label_extents(std::size_t label, Index one, Index other);

}  // namespace weft::detail
