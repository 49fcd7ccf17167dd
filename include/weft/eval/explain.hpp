// Shows how an expression would be evaluated, without evaluating it.
#pragma once

#include <weft/eval/assign.hpp>
#include <weft/eval/inline_value.hpp>

namespace weft {

/// What an evaluation would do. Print it to see the loops, their stages and the reasons.
struct Explanation {
    std::size_t loops = 0;            ///< Fused loops. Packing a product's operand is not one.
    std::size_t temporary_bytes = 0;  ///< Intermediates that are written out in full.
    std::size_t scratch_bytes = 0;    ///< Packed operands, and the tiles and panels of all threads.
    std::string text;
};

std::ostream& operator<<(std::ostream& out, const Explanation& plan);

namespace detail {

/// The plan that writes `value` to `destination`, or to a new tensor if that is null.
Explanation explain_assignment(const Operand* destination, const Operand& value);

template <Stored X>
Operand stored_operand(const X& x) {
    auto access = access_of(x);
    return {std::move(access.source), x.shape().extents(), access.strides};
}

/// While one lives, this thread's evaluations write every stage out in full. For tests.
struct FusionOff {
    FusionOff();
    ~FusionOff();
    FusionOff(const FusionOff&) = delete;
    FusionOff& operator=(const FusionOff&) = delete;
};

}  // namespace detail

inline namespace WEFT_MATH {

/// The plan of `eval(e)`.
template <Expression E>
Explanation explain(const E& e) {
    if constexpr (detail::Inline<E>) {
        return {1, 0, 0, "evaluated inline, with no plan and no allocation\n"};
    } else {
        return detail::explain_assignment(nullptr, detail::operand_as<detail::ValueOf<E>>(e));
    }
}

/// The plan of `view(destination) = e`, which shows whether their overlap needs a temporary.
template <detail::Stored D, Expression E>
    requires detail::Assignable<E, detail::ValueOf<D>, D::rank>
Explanation explain(const D& destination, const E& e) {
    const detail::Operand target = detail::stored_operand(destination);
    return detail::explain_assignment(&target, detail::operand_as<detail::ValueOf<D>>(e));
}

}  // namespace WEFT_MATH
}  // namespace weft
