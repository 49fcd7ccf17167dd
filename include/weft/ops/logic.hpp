// Element-wise comparisons, logic, selection and bit operations.
#pragma once

#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

/// Whether `S` is an integer scalar type with values that the elements of `X` cannot hold.
template <class S, class X>
concept MayNotFit = Scalar<S> && IntegerElement<ValueOf<S>> && IntegerExpression<X> &&
                    !(fits<ValueOf<X>>(std::numeric_limits<ValueOf<S>>::min()) &&
                      fits<ValueOf<X>>(std::numeric_limits<ValueOf<S>>::max()));

template <class F, class A, class B>
constexpr auto compare(const char* operation, A&& a, B&& b) {
    using T = Common<A, B>;
    // A scalar outside the range of the elements gives the same outcome for all of them.
    [[maybe_unused]] const auto unless = [&](bool settled, bool outcome, auto compared) {
        return map<bool, bool, bool, bool>(operation, fn::Select{}, settled, outcome, std::move(compared));
    };
    [[maybe_unused]] const auto compare_orders = [&](auto&& x, auto&& y) {
        return map<bool, std::int8_t, std::int8_t>(operation, F{}, x, y);
    };
    [[maybe_unused]] const auto order = [&](auto&& with_sign, auto&& without) {
        return map<std::int8_t, std::int64_t, std::uint64_t>(operation, fn::CompareMixedSigns{}, with_sign,
                                                             without);
    };
    if constexpr (MayNotFit<B, A>) {
        return unless(!fits<T>(b), F::scalar(0, is_negative(b) ? -1 : 1),
                      map<bool, T, T>(operation, F{}, std::forward<A>(a), static_cast<T>(b)));
    } else if constexpr (MayNotFit<A, B>) {
        return unless(!fits<T>(a), F::scalar(is_negative(a) ? -1 : 1, 0),
                      map<bool, T, T>(operation, F{}, static_cast<T>(a), std::forward<B>(b)));
    } else if constexpr (IntegralOperands<A, B> && !std::integral<T> && std::is_signed_v<ValueOf<A>>) {
        return compare_orders(order(a, b), 0);
    } else if constexpr (IntegralOperands<A, B> && !std::integral<T>) {
        return compare_orders(0, order(b, a));
    } else if constexpr (std::same_as<T, bool> && std::same_as<F, fn::NotEqual>) {
        return map<bool, bool, bool>(operation, fn::LogicalXor{}, std::forward<A>(a), std::forward<B>(b));
    } else if constexpr (std::same_as<T, bool> && std::same_as<F, fn::Equal>) {
        return map<bool, bool>(operation, fn::LogicalNot{},
                               compare<fn::NotEqual>(operation, std::forward<A>(a), std::forward<B>(b)));
    } else {
        using Compared = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
        return map<bool, Compared, Compared>(operation, F{}, std::forward<A>(a), std::forward<B>(b));
    }
}

template <class A, class B>
concept BitOperands = IntegralOperands<A, B> && std::integral<Common<A, B>>;

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

// Comparisons give `bool` elements. Integers compare by their true values, whatever their types.

template <class A, class B>
    requires detail::Operands<A, B>
constexpr auto operator==(A&& a, B&& b) {
    return detail::compare<detail::fn::Equal>("equal", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::Operands<A, B>
constexpr auto operator!=(A&& a, B&& b) {
    return detail::compare<detail::fn::NotEqual>("not_equal", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto operator<(A&& a, B&& b) {
    return detail::compare<detail::fn::Less>("less", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto operator<=(A&& a, B&& b) {
    return detail::compare<detail::fn::LessEqual>("less_equal", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto operator>(A&& a, B&& b) {
    return detail::compare<detail::fn::Less>("greater", std::forward<B>(b), std::forward<A>(a));
}

template <class A, class B>
    requires detail::RealOperands<A, B>
constexpr auto operator>=(A&& a, B&& b) {
    return detail::compare<detail::fn::LessEqual>("greater_equal", std::forward<B>(b), std::forward<A>(a));
}

/// Evaluates both operands. Anything but 0 is true.
template <class A, class B>
    requires detail::Operands<A, B>
constexpr auto operator&&(A&& a, B&& b) {
    return detail::map<bool, bool, bool>("logical_and", detail::fn::LogicalAnd{}, std::forward<A>(a),
                                         std::forward<B>(b));
}

/// Evaluates both operands. Anything but 0 is true.
template <class A, class B>
    requires detail::Operands<A, B>
constexpr auto operator||(A&& a, B&& b) {
    return detail::map<bool, bool, bool>("logical_or", detail::fn::LogicalOr{}, std::forward<A>(a),
                                         std::forward<B>(b));
}

template <Expression X>
constexpr auto operator!(X&& x) {
    return detail::map<bool, bool>("logical_not", detail::fn::LogicalNot{}, std::forward<X>(x));
}

/// `a` where `condition` holds and `b` elsewhere. Evaluates both.
template <class C, class A, class B>
    requires detail::Operands<C, A, B>
constexpr auto where(C&& condition, A&& a, B&& b) {
    using T = detail::Common<A, B>;
    return detail::map<T, bool, T, T>("where", detail::fn::Select{}, std::forward<C>(condition),
                                      std::forward<A>(a), std::forward<B>(b));
}

/// Whether each element is NaN.
template <Expression X>
constexpr auto isnan(X&& x) {
    return detail::map<bool, detail::Floating<detail::ValueOf<X>>>("isnan", detail::fn::IsNan{},
                                                                   std::forward<X>(x));
}

/// Whether each element has a minus sign, as -0 does.
template <RealExpression X>
constexpr auto signbit(X&& x) {
    return detail::map<bool, detail::Floating<detail::ValueOf<X>>>("signbit", detail::fn::SignBit{},
                                                                   std::forward<X>(x));
}

/// Whether each element is infinite.
template <Expression X>
constexpr auto isinf(X&& x) {
    return detail::map<bool, detail::Floating<detail::ValueOf<X>>>("isinf", detail::fn::IsInfinite{},
                                                                   std::forward<X>(x));
}

/// Whether each element is neither infinite nor NaN.
template <Expression X>
constexpr auto isfinite(X&& x) {
    return detail::map<bool, detail::Floating<detail::ValueOf<X>>>("isfinite", detail::fn::IsFinite{},
                                                                   std::forward<X>(x));
}

template <class A, class B>
    requires detail::BitOperands<A, B>
constexpr auto operator&(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("bitwise_and", detail::fn::BitAnd{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

template <class A, class B>
    requires detail::BitOperands<A, B>
constexpr auto operator|(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("bitwise_or", detail::fn::BitOr{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

template <class A, class B>
    requires detail::BitOperands<A, B>
constexpr auto operator^(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("bitwise_xor", detail::fn::BitXor{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// A count that is negative or past the width shifts everything out.
template <class A, class B>
    requires detail::BitOperands<A, B> && detail::NumericOperands<A, B>
constexpr auto operator<<(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("left_shift", detail::fn::ShiftLeft{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// A count that is negative or past the width shifts everything out.
template <class A, class B>
    requires detail::BitOperands<A, B> && detail::NumericOperands<A, B>
constexpr auto operator>>(A&& a, B&& b) {
    return detail::map_in<detail::Common<A, B>>("right_shift", detail::fn::ShiftRight{}, std::forward<A>(a),
                                                std::forward<B>(b));
}

/// Flips every bit; of `bool` it is `!x`.
template <Expression X>
    requires detail::IntegralOperands<X>
constexpr auto operator~(X&& x) {
    if constexpr (IntegerExpression<X>) {
        return detail::map_in<detail::ValueOf<X>>("invert", detail::fn::BitNot{}, std::forward<X>(x));
    } else {
        return !std::forward<X>(x);
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
