// An expression as a value: one type for all expressions of an element type and a rank.
#pragma once

#include <weft/ops/logic.hpp>

namespace weft {

/// Holds any expression of rank `Rank` whose elements promote to `T`. It is computed once per evaluation,
/// however often it is read. Assigning rebinds it, and never writes elements.
template <Element T, std::size_t Rank>
class Expr : public detail::ExpressionBase<Expr<T, Rank>, T, detail::DynamicShape<Rank>> {
    using S = detail::DynamicShape<Rank>;

public:
    using is_erased = void;

    /// Empty, as is one that was moved from. Using it throws `ValueError`.
    Expr() { access_.source.kind = detail::Source::Kind::stage; }

    /// From an expression or, at rank 0, a scalar.
    template <detail::ConvertsWithoutCast<T> X, class Build = detail::ThisBuild>
        requires(detail::rank_of<X> == Rank)
    Expr(const X& x) : shape_(detail::Unchecked{}, detail::shape_of(x).extents()) {
        using C = detail::Computed<T>;
        const auto& expression = detail::lazy_as<T>("Expr", x);
        using Tree = typename std::remove_cvref_t<decltype(expression)>::Tree;
        if constexpr (std::same_as<Tree, detail::Load<detail::Fixed<C>>>) {
            access_ = expression.operands[0];
        } else {
            detail::Operand stage = detail::make_map(detail::lent_as<C>(expression), detail::Role::inlined);
            access_ = {std::move(stage.source), stage.strides.to_array<Rank>()};
        }
    }

    bool empty() const { return access_.source.kind == detail::Source::Kind::stage && !access_.source.owner; }

    const S& shape() const {
        if (empty()) detail::fail<ValueError>("Expr: it is empty: never assigned to, or moved from");
        return shape_;
    }

    friend const detail::Access<Rank>& access_of(const Expr& e) { return e.access_; }

private:
    S shape_;
    detail::Access<Rank> access_;
};

inline namespace WEFT_BUILD {

// Each rebinds `e` to the result of its operator, which must be of the same rank and promote to `T`.
#define WEFT_REBINDING(symbol)                                                \
    template <Element T, std::size_t Rank, detail::Assignable<T, Rank> X>     \
        requires requires(const Expr<T, Rank>& e, const X& x) { e symbol x; } \
    Expr<T, Rank>& operator symbol##=(Expr<T, Rank>& e, const X& x) {         \
        return e = e symbol x;                                                \
    }

WEFT_REBINDING(+)
WEFT_REBINDING(-)
WEFT_REBINDING(*)
WEFT_REBINDING(/)
WEFT_REBINDING(%)
WEFT_REBINDING(&)
WEFT_REBINDING(|)
WEFT_REBINDING(^)

#undef WEFT_REBINDING

}  // namespace WEFT_BUILD
}  // namespace weft
