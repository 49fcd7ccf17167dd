// The type of a lazy expression: a tree of scalar functions, a shape, and how each operand is read over it.
//
// Anything that is not element-wise is a stage behind a pointer, and enters as an operand. So the
// type of an expression does not grow with the number of products and reductions beneath it.
#pragma once

#include <weft/core/expression.hpp>
#include <weft/engine/memory.hpp>
#include <weft/engine/stages.hpp>
#include <weft/eval/typed_loops.hpp>

namespace weft::detail {

template <class T, class S, class Formula>
class [[nodiscard]] WEFT_BUILD_TAG Lazy : public ExpressionBase<Lazy<T, S, Formula>, T, S> {
public:
    using Tree = Formula;

    explicit Lazy(const S& shape) : shape_(shape) {}
    Lazy(const Lazy&) = default;
    Lazy(Lazy&&) noexcept = default;
    /// Only a tensor, a writable view or an `Expr` can be assigned to.
    Lazy& operator=(const Lazy&) = delete;
    ~Lazy() = default;

    const S& shape() const { return shape_; }

    std::array<Access<S::rank>, Tree::facts.operands> operands;
    std::array<Word, Tree::facts.words> constants{};

private:
    S shape_;
};

/// An expression that reads elements stored as `Stored`, and whose element type is `T`.
template <class T, class Stored = T, class S>
Lazy<T, S, Load<Fixed<Stored>>> leaf(const S& shape, Access<S::rank> access) {
    Lazy<T, S, Load<Fixed<Stored>>> result(shape);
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
    Lazy<T, S, Constant<Fixed<Computed<T>>>> result(shape);
    std::memcpy(result.constants.data(), &value, sizeof value);
    return result;
}

template <class T>
Source copy_of(const T* values, Index count) {
    std::shared_ptr<void> memory = allocate(count, sizeof(T));
    T* const copy = static_cast<T*>(memory.get());
    std::copy_n(values, count, copy);
    return memory_source(copy, std::move(memory), Place::either);
}

/// Any expression as a `Lazy`. Each class that holds an operand gives it by a friend, `access_of`.
template <Expression X>
decltype(auto) lazy(X&& x) {
    if constexpr (Stored<X>) {
        return leaf<ValueOf<X>>(x.shape(), access_of(x));
    } else if constexpr (Inline<X>) {
        using Kept = std::remove_cvref_t<decltype(*x.data())>;
        return leaf<ValueOf<X>, Kept>(
            x.shape(), {copy_of<Kept>(x.data(), x.size()), row_major_strides(x.shape().extents())});
    } else if constexpr (Erased<X>) {
        return leaf<ValueOf<X>, Computed<ValueOf<X>>>(x.shape(), access_of(x));
    } else {
        return std::forward<X>(x);
    }
}

/// Where `x` is evaluated: on the host, unless it reads storage on the GPU.
template <Expression X>
Place place_of(const X& x) {
    Place place = Place::host;
    if constexpr (Stored<X> || Erased<X>) {
        place = std::max(place, access_of(x).source.place);
    } else if constexpr (!Inline<X>) {
        for (const auto& access : x.operands) place = std::max(place, access.source.place);
    }
    return place;
}

template <class X>
using LazyOf = std::remove_cvref_t<decltype(lazy(std::declval<const std::remove_cvref_t<X>&>()))>;
template <class X>
using TreeOf = typename LazyOf<X>::Tree;

/// Lends a `Lazy` to compiled code, for as long as both live.
template <std::size_t Count>
class Loan {
public:
    template <class L>
    Loan(const L& expression, const FormulaRef& formula)
        : erased_{&formula, expression.constants, expression.shape().extents(), operands_} {
        OperandRef* next = operands_.data();
        for (const auto& access : expression.operands) *next++ = {&access.source, access.strides.data()};
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() = default;

    operator const LazyRef&() const { return erased_; }

private:
    std::array<OperandRef, Count> operands_;
    LazyRef erased_;
};

template <class X>
struct MovedType {
    using type = Computed<ValueOf<X>>;
};
template <class X>
    requires IsLoad<TreeOf<X>>
struct MovedType<X> {
    using type = typename TreeOf<X>::stored_type;
};

/// The type in which the elements of `X` can be moved about with no conversion.
template <class X>
using MovedAs = typename MovedType<std::remove_cvref_t<X>>::type;

/// The expression that reads `result`, whose elements are `Stored`.
template <class T, class S, class Stored = Computed<T>>
auto staged(Operand result) {
    return leaf<T, Stored>(S(Unchecked{}, result.extents.to_array<S::rank>()),
                           {std::move(result.source), result.strides.to_array<S::rank>()});
}

inline namespace WEFT_BUILD {

/// Lends `expression`, a `Lazy`, with the formula that stores its values as `T`.
template <class T, class L>
Loan<L::Tree::facts.operands> lent_as(const L& expression) {
    return {expression, formula_storing<T, typename L::Tree>()};
}

/// `x` as an input of a stage, with elements of type `T`. Arithmetic becomes a stage of its own.
template <class T, Expression X>
Operand operand_as(const X& x, Role role = Role::stage) {
    if constexpr (Stored<X> && std::same_as<Fixed<ValueOf<X>>, Fixed<T>>) {
        auto access = access_of(x);
        return {std::move(access.source), x.shape().extents(), access.strides};
    } else if constexpr (std::same_as<TreeOf<X>, Load<Fixed<T>>>) {
        const auto& expression = lazy(x);
        const auto& access = expression.operands[0];
        return addressable({access.source, x.shape().extents(), access.strides});
    } else {
        return make_map(lent_as<T>(lazy(x)), role);
    }
}

/// The same for a factor of a product, which can read it in any order.
template <class T, Expression X>
Operand factor_as(const X& x) {
    if constexpr (std::same_as<TreeOf<X>, Load<Fixed<T>>>) {
        return operand_as<T>(x);
    } else {
        return make_factor(lent_as<T>(lazy(x)));
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft::detail
