// What can be told about a formula's values over a box, without computing them: interval arithmetic.
#pragma once

#include <cmath>
#include <limits>
#include <weft/engine/formula.hpp>

namespace weft::detail {

struct Bounds {
    static constexpr double infinity = std::numeric_limits<double>::infinity();

    double low = -infinity;
    double high = infinity;
    /// The derivative by one chosen input, wherever the value is not masked; NaN if that is no constant.
    double slope = 0;
    bool proportional = false;  // the value is just that input times the slope

    static Bounds exactly(double value) { return std::isnan(value) ? Bounds{} : Bounds{value, value}; }
    /// Those of the element of `type` at `address`.
    static Bounds of_element(ElementType type, const void* address);
    static Bounds of_chosen_input() { return {.slope = 1, .proportional = true}; }

    /// Then the value is no NaN either.
    bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
    bool is(double value) const { return low == value && high == value; }
    bool is_masked() const { return is(-infinity); }
};

/// It takes minus infinity plus anything to be minus infinity. `scratch` has room for each instruction.
Bounds bounds_of(std::span<const Instruction> code, const Word* constants, const Bounds* inputs,
                 Bounds* scratch);

}  // namespace weft::detail
