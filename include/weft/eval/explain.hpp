// Shows how an expression would be evaluated, without evaluating it.
#pragma once

#include <weft/eval/assign.hpp>
#include <weft/inline/value.hpp>

namespace weft::inline WEFT_BUILD {

/// The plan of `eval(e)`.
template <Expression E>
Explanation explain(const E& e) {
    using T = detail::ValueOf<E>;
    if constexpr (detail::Inline<E>) {
        return {1, 0, 0, "evaluated inline, with no plan and no allocation\n"};
    } else {
        const detail::Assignment assignment = detail::make_assignment(
            detail::imagined_array(detail::element_type_of<T>(), e.shape().extents(), detail::place_of(e)),
            detail::lent_as<T>(detail::lazy(e)));
        return detail::explain_assignments({&assignment, 1});
    }
}

/// The plan of `view(destination) = e`, which shows whether their overlap needs a temporary.
template <detail::Stored D, Expression E>
    requires detail::Assignable<E, detail::ValueOf<D>, D::rank>
Explanation explain(const D& destination, const E& e) {
    const detail::Assignment assignment = detail::assignment_of(destination, e);
    return detail::explain_assignments({&assignment, 1});
}

}  // namespace weft::inline WEFT_BUILD
