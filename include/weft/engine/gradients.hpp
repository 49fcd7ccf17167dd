// The library's functions that differentiate.
#pragma once

#include <vector>
#include <weft/engine/operand.hpp>

namespace weft::detail {

struct GradientRequest {
    const char* operation;
    const Operand& expression;         // of `float` or `double`
    const Operand* upstream;           // null if the expression has one element, whose gradient is 1
    std::span<const Operand> targets;  // in memory
    bool allows_unread = false;        // a target that is not read gets zeros, and no error
};

/// For each target, its gradient as a lazy value of its shape, in `float` if the target has 16 bits.
/// Throws `ValueError` if one has none.
WEFT_EXPORT std::vector<Operand> lazy_gradients(const GradientRequest& request);

/// Writes those to `gradients`, which are like the targets, and the expression's one element to `value`
/// unless that is null.
WEFT_EXPORT void write_gradients(const GradientRequest& request, std::span<const Operand> gradients,
                                 void* value);

}  // namespace weft::detail
