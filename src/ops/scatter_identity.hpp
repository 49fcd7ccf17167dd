// What an element of a scatter's result is before any value has reached it.
#pragma once

#include <weft/engine/operations.hpp>
#include <weft/functions/folds.hpp>

namespace weft::detail {

template <class T>
T identity_for(const op::Scatter& scatter) {
    if constexpr (std::is_arithmetic_v<T>) {
        if (scatter.kind == ScatterKind::minimum) return identity_of<opcode_of<fn::Minimum>, T>;
        if (scatter.kind == ScatterKind::maximum) return identity_of<opcode_of<fn::Maximum>, T>;
        if (scatter.from_negative_zero) return static_cast<T>(-0.0);
    }
    return T{};
}

}  // namespace weft::detail
