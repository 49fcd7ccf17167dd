// A formula: the arithmetic of one stage on one element, with no shapes, strides or addresses.
//
// The leaves that load are numbered from left to right; the k-th reads the stage's k-th operand.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <cstring>
#include <weft/core/expression.hpp>

namespace weft::detail::inline WEFT_MATH {

/// The base of the library's scalar functions. `Cost` is a rough count of vector instructions.
template <int Cost = 1>
struct Function {
    static constexpr int cost = Cost;
    bool operator==(const Function&) const = default;
};

template <class T>
inline constexpr bool has_lanes = std::is_arithmetic_v<T>;

/// Reads an element that is stored as a `T`.
template <class T>
struct Load {
    using stored_type = T;
    using type = Computed<T>;
    static constexpr std::size_t operands = 1;
    static constexpr std::size_t widest = sizeof(type);
    static constexpr bool vectorisable = has_lanes<type>;
    static constexpr int cost = 1;
};

template <class T>
struct Constant {
    using type = T;
    static constexpr std::size_t operands = 0;
    static constexpr std::size_t widest = sizeof(type);
    static constexpr bool vectorisable = has_lanes<type>;
    static constexpr int cost = 0;

    // Passing a `complex<float>` that straddles two words makes g++ print a note on its ABI.
    alignas(std::min(sizeof(T), sizeof(double))) T value;
};

/// A scalar function of other formulas.
template <class F, class... Arguments>
struct Apply {
    using type = decltype(std::declval<const F&>()(std::declval<typename Arguments::type>()...));
    static constexpr std::size_t operands = (Arguments::operands + ...);
    static constexpr std::size_t widest = std::max({sizeof(type), Arguments::widest...});
    static constexpr bool vectorisable = has_lanes<type> && (Arguments::vectorisable && ...);
    static constexpr int cost = (F::cost + ... + Arguments::cost);

    using Positions = std::index_sequence_for<Arguments...>;

    /// How many operands the arguments before each one read.
    static constexpr auto operands_before = [] {
        std::array<std::size_t, sizeof...(Arguments) + 1> counts{0, Arguments::operands...};
        for (std::size_t k = 1; k < counts.size(); ++k) counts[k] += counts[k - 1];
        return counts;
    }();

    F function;
    boost::hana::basic_tuple<Arguments...> arguments;
};

template <class Formula>
concept IsLoad = requires { typename Formula::stored_type; };
template <class Formula>
concept IsApply = requires { typename Formula::Positions; };

template <class F, class... Arguments>
constexpr Apply<F, Arguments...> make_apply(F function, Arguments... arguments) {
    return {std::move(function), boost::hana::basic_tuple<Arguments...>(std::move(arguments)...)};
}

template <std::size_t K, IsApply Formula>
[[gnu::always_inline]] constexpr const auto& argument(const Formula& formula) {
    return boost::hana::at_impl<boost::hana::basic_tuple_tag>::apply(
        formula.arguments, std::integral_constant<std::size_t, K>{});
}

/// Whether two formulas surely compute the same. A function that cannot be compared never does.
template <class Formula>
bool same_formula(const Formula& a, const Formula& b) {
    if constexpr (IsLoad<Formula>) {
        return true;
    } else if constexpr (!IsApply<Formula>) {
        // By bits, since 0.0 and -0.0 give different results.
        using Bits = std::array<char, sizeof(a.value)>;
        return std::bit_cast<Bits>(a.value) == std::bit_cast<Bits>(b.value);
    } else if constexpr (std::equality_comparable<decltype(a.function)>) {
        return a.function == b.function && [&]<std::size_t... K>(std::index_sequence<K...>) {
            return (same_formula(argument<K>(a), argument<K>(b)) && ...);
        }(typename Formula::Positions{});
    } else {
        return false;
    }
}

template <class T>
T read(const std::byte* address) {
    if constexpr (std::same_as<T, bool>) {
        return *address != std::byte{0};
    } else {
        T value;
        std::memcpy(static_cast<void*>(&value), address, sizeof value);
        return value;
    }
}

/// The formula's value at one element. `address_of(k, size)` says where that of operand `k` is.
template <std::size_t First = 0, class Formula, class AddressOf>
typename Formula::type evaluate_one(const Formula& formula, const AddressOf& address_of) {
    if constexpr (IsLoad<Formula>) {
        return read<typename Formula::stored_type>(address_of(First, sizeof(typename Formula::stored_type)));
    } else if constexpr (IsApply<Formula>) {
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return formula.function(
                evaluate_one<First + Formula::operands_before[K]>(argument<K>(formula), address_of)...);
        }(typename Formula::Positions{});
    } else {
        return formula.value;
    }
}

}  // namespace weft::detail::inline WEFT_MATH
