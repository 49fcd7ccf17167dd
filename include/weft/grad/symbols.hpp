// Symbols: stand-ins for run-time operands, so that a derivative is written as an ordinary expression.
#pragma once

#include <weft/eval/lazy.hpp>
#include <weft/grad/backward.hpp>

namespace weft::detail::backward::inline WEFT_MATH {

/// Stands for operand `number`, whose elements are of type `T`.
template <class T>
auto symbol(std::size_t number) {
    Access<0> access;
    access.source.offset = static_cast<Index>(number);
    return leaf<T>(Shape<>(), std::move(access));
}

/// `expression` with `operands` in place of its symbols, and elements of type `T`.
template <class T, class L>
Operand substitute(const L& expression, std::span<const Operand> operands) {
    const auto formula = converted<Computed<T>>(expression.formula);
    using Formula = std::remove_const_t<decltype(formula)>;
    std::array<const Operand*, Formula::operands> read{};
    const Operand** next = read.data();
    for (const Access<0>& access : expression.operands) *next++ = operands.data() + access.source.offset;
    return make_term(kernel_of<T, Formula>(), &formula, read);
}

}  // namespace weft::detail::backward::inline WEFT_MATH
