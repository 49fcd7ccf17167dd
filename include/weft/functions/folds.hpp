// Which scalar function each kind of fold applies, and the value that it starts from.
#pragma once

#include <weft/engine/operations.hpp>
#include <weft/functions/functions.hpp>

namespace weft::detail::inline WEFT_BUILD {

template <class T>
constexpr Opcode folding_function(FoldKind kind) {
    if constexpr (std::same_as<T, bool>) {
        const bool is_any = kind == FoldKind::sum || kind == FoldKind::maximum;
        return is_any ? opcode_of<fn::LogicalOr> : opcode_of<fn::LogicalAnd>;
    } else {
        switch (kind) {
            case FoldKind::sum: return opcode_of<fn::Add>;
            case FoldKind::product: return opcode_of<fn::Multiply>;
            case FoldKind::minimum: return opcode_of<fn::Minimum>;
            default: return opcode_of<fn::Maximum>;
        }
    }
}

template <Opcode Op, class T>
inline constexpr T identity_of = [] {
    using Limits = std::numeric_limits<T>;
    constexpr bool greatest = Op == opcode_of<fn::Maximum>;
    if constexpr (!greatest && Op != opcode_of<fn::Minimum>) {
        return T(Op == opcode_of<fn::Multiply> || Op == opcode_of<fn::LogicalAnd>);
    } else if constexpr (Limits::has_infinity && !__FINITE_MATH_ONLY__) {
        return greatest ? -Limits::infinity() : Limits::infinity();
    } else {
        return greatest ? Limits::lowest() : Limits::max();
    }
}();

}  // namespace weft::detail::inline WEFT_BUILD
