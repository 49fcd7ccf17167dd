// The scalar functions, with their vector forms for any processor.
#pragma once

#include <weft/functions/numbering.hpp>
#include <weft/simd/prelude.hpp>

namespace weft::detail::inline WEFT_BUILD {

namespace baseline {
#define WEFT_VECTOR_BYTES 16
// clang-format off
#include <weft/simd/vocabulary.inl>
#include <weft/functions/all.inl>
// clang-format on
#undef WEFT_VECTOR_BYTES
}  // namespace baseline

/// Outside the Eval loops, a function is named by its copy for the baseline.
namespace fn = baseline;

/// It does not compile for a function that is missing from its file's list.
template <class F>
inline constexpr Opcode opcode_of = opcode_in<F>(Numbered<fn::AllFunctions>{});

constexpr Opcode conversion_to(ElementType type) {
    return static_cast<Opcode>(static_cast<int>(opcode_of<fn::ConvertTo<bool>>) + static_cast<int>(type));
}

/// How many times its cost a function takes on complex numbers.
inline constexpr int complex_slowdown = 6;

/// That of a `Callable`, about which nothing is known.
inline constexpr int cost_of_call = 64;

constexpr int cost_on(const About& about, ElementType argument) {
    return about.cost * ((about.scalar_only & type_bit(argument)) != 0 ? complex_slowdown : 1);
}

}  // namespace weft::detail::inline WEFT_BUILD
