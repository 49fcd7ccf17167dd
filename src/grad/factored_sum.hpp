// The sum of a gradient over the axes along which its array was broadcast.
#pragma once

#include "program/symbols.hpp"

namespace weft::detail {

/// Takes out of the sum the factors that do not change within it. What is left is cheaper, waits for fewer
/// other stages, and is often the same for several gradients.
class FactoredSum {
public:
    /// The array is read by `strides`.
    FactoredSum(Symbol terms, const AxisList& strides);

    /// What is left to add up.
    Symbol terms() const { return terms_; }

    /// Over the space of the sketch, with an extent of 1 along the axes that are summed by now. Others may
    /// be left.
    Operand finish() const;

private:
    struct Factor {
        enum Kind { multiplies, zero_wins, divides };

        Symbol value;
        Kind kind;
    };

    bool may_take_out(Symbol x) const;
    void take_out(Symbol x, Factor::Kind kind);
    Symbol rest_of(Symbol x, Factor::Kind kind);

    Symbol terms_;
    AxisSet summed_ = 0;         // before the factors come in
    std::vector<AxisSet> axes_;  // of each value
    std::vector<Factor> factors_;
    bool negated_ = false;
};

}  // namespace weft::detail
