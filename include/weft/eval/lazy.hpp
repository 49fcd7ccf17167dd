// The one type of lazy expression: a formula, a shape, and how each operand is read over it.
//
// Anything that is not element-wise is a stage behind a pointer, and enters as an operand. So the
// type of an expression does not grow with the number of products and reductions beneath it.
#pragma once

#include <weft/eval/kernel_of.hpp>

namespace weft::detail::inline WEFT_MATH {

/// The formulas of the stages beneath an expression. Only `grad` looks at them.
template <class... Members>
struct Formulas {};

template <class... Members, class New>
auto operator|(Formulas<Members...>, std::type_identity<New>)
    -> std::conditional_t<(std::same_as<Members, New> || ...), Formulas<Members...>,
                          Formulas<Members..., New>>;
template <class... Members, class... Others>
auto operator|(Formulas<Members...> set, Formulas<Others...>)
    -> std::remove_cvref_t<decltype((set | ... | std::type_identity<Others>{}))>;

template <class... Sets>
using Union = decltype((Formulas<>{} | ... | Sets{}));

template <class T, class S, class F, class Beneath = Formulas<>>
class [[nodiscard]] Lazy : public ExpressionBase<Lazy<T, S, F, Beneath>, T, S> {
public:
    using Formula = F;
    using FormulasBeneath = Beneath;

    Lazy(const S& shape, F arithmetic) : formula(std::move(arithmetic)), shape_(shape) {}
    Lazy(const Lazy&) = default;
    Lazy(Lazy&&) noexcept(std::is_nothrow_move_constructible_v<F>) = default;
    /// Only a tensor or a writable view can be assigned to.
    Lazy& operator=(const Lazy&) = delete;
    ~Lazy() = default;

    const S& shape() const { return shape_; }

    F formula;
    std::array<Access<S::rank>, F::operands> operands;

private:
    S shape_;
};

/// An expression that reads elements stored as `Stored`, and whose element type is `T`.
template <class T, class Stored = T, class Beneath = Formulas<>, class S>
Lazy<T, S, Load<Stored>, Beneath> leaf(const S& shape, Access<S::rank> access) {
    Lazy<T, S, Load<Stored>, Beneath> result(shape, {});
    result.operands[0] = std::move(access);
    return result;
}

/// An expression whose element is `offset` plus the sum of its coordinates times `strides`.
template <class S>
auto positions(const S& shape, const Extents<S::rank>& strides, Index offset = 0) {
    Access<S::rank> access{{}, strides};
    access.source.offset = offset;
    return leaf<Index>(shape, std::move(access));
}

template <class T, class S = Shape<>>
auto constant(Computed<T> value, const S& shape = {}) {
    return Lazy<T, S, Constant<Computed<T>>>(shape, {value});
}

template <class T>
Source copy_of(const T* values, Index count) {
    std::shared_ptr<void> memory = allocate(count, sizeof(T));
    T* const copy = static_cast<T*>(memory.get());
    std::copy_n(values, count, copy);
    return memory_source(copy, std::move(memory));
}

/// Any expression as a `Lazy`.
template <Expression X>
decltype(auto) lazy(X&& x) {
    if constexpr (Stored<X>) {
        return leaf<ValueOf<X>>(x.shape(), access_of(x));
    } else if constexpr (Inline<X>) {
        using Held = std::remove_cvref_t<decltype(*x.data())>;
        return leaf<ValueOf<X>, Held>(
            x.shape(), {copy_of<Held>(x.data(), x.size()), row_major_strides(x.shape().extents())});
    } else {
        return std::forward<X>(x);
    }
}

template <class X>
using LazyOf = std::remove_cvref_t<decltype(lazy(std::declval<const std::remove_cvref_t<X>&>()))>;

/// Lends the operands of an expression to compiled code.
template <std::size_t Count>
struct Lender {
    std::array<OperandRef, Count> operands;
    std::span<const Index> extents;

    template <class L>
    explicit Lender(const L& expression) : extents(expression.shape().extents()) {
        OperandRef* next = operands.data();
        for (const auto& access : expression.operands) *next++ = {&access.source, access.strides.data()};
    }
    Erased with(const Kernel& kernel, const void* closure) const {
        return {&kernel, closure, extents, operands};
    }
};
template <class L>
Lender(const L&) -> Lender<L::Formula::operands>;

/// An operand that remembers the formulas of the stages beneath it.
template <class Beneath>
struct Traced : Operand {
    using FormulasBeneath = Beneath;
};

/// `x` as an input of a stage, with elements of type `T`. Arithmetic becomes a stage of its own.
template <class T, Expression X>
auto operand_as(const X& x, const char* name = "map") {
    const auto& expression = lazy(x);
    using Beneath = typename LazyOf<X>::FormulasBeneath;
    if constexpr (std::same_as<typename LazyOf<X>::Formula, Load<T>>) {
        const auto& access = expression.operands[0];
        return Traced<Beneath>{
            detail::addressable({access.source, expression.shape().extents(), access.strides})};
    } else {
        const auto formula = converted<Computed<T>>(expression.formula);
        using Formula = std::remove_const_t<decltype(formula)>;
        return Traced<Union<Beneath, Formulas<Formula>>>{
            make_map(Lender(expression).with(kernel_of<T, Formula>(), &formula), name)};
    }
}

template <class X>
struct Held {
    using type = Computed<ValueOf<X>>;
};
template <class X>
    requires IsLoad<typename LazyOf<X>::Formula>
struct Held<X> {
    using type = typename LazyOf<X>::Formula::stored_type;
};

/// The type in which the elements of `X` can be moved about with no conversion.
template <class X>
using HeldAs = typename Held<std::remove_cvref_t<X>>::type;

/// The expression that reads `result`, a stage over `inputs` whose elements are `Stored`.
template <class T, class S, class Stored = Computed<T>, class... Inputs>
auto staged(Operand result, const Inputs&...) {
    return leaf<T, Stored, Union<typename Inputs::FormulasBeneath...>>(
        S(result.extents.to_array<S::rank>()),
        {std::move(result.source), result.strides.to_array<S::rank>()});
}

}  // namespace weft::detail::inline WEFT_MATH
