// Comparisons, selection and bit operations on single elements.
#pragma once

#include <weft/formula/arithmetic.hpp>

namespace weft::detail::inline WEFT_MATH {

struct Less : Function<> {
    constexpr bool operator()(auto a, auto b) const { return a < b; }
};
struct LessEqual : Function<> {
    constexpr bool operator()(auto a, auto b) const { return a <= b; }
};
struct Equal : Function<> {
    constexpr bool operator()(auto a, auto b) const { return a == b; }
};
struct NotEqual : Function<> {
    constexpr bool operator()(auto a, auto b) const { return a != b; }
};

/// Compares an `int64` with a `uint64` by their true values, which no common type holds.
template <class Compare>
struct CompareMixedSigns : Function<16> {
    constexpr bool operator()(auto a, auto b) const {
        return Compare{}(std::cmp_greater(a, b), std::cmp_less(a, b));
    }
};

/// A comparison with a scalar. One outside the elements' range gives the same `outcome` for all.
template <class F>
struct CompareUnless {
    static constexpr int cost = 2;
    bool settled;
    bool outcome;

    constexpr bool operator()(auto a, auto b) const { return settled ? outcome : F{}(a, b); }
    bool operator==(const CompareUnless&) const = default;
};

struct IsInfinite : Function<2> {
    constexpr bool operator()(auto x) const {
        constexpr auto most = std::numeric_limits<decltype(std::real(x))>::max();
        return std::abs(std::real(x)) > most || std::abs(std::imag(x)) > most;
    }
};
struct IsFinite : Function<2> {
    constexpr bool operator()(auto x) const { return !IsNan{}(x) && !IsInfinite{}(x); }
};

struct LogicalAnd : Function<> {
    constexpr bool operator()(bool a, bool b) const { return a && b; }
};
struct LogicalOr : Function<> {
    constexpr bool operator()(bool a, bool b) const { return a || b; }
};
struct LogicalNot : Function<> {
    constexpr bool operator()(bool x) const { return !x; }
};

struct Select : Function<> {
    template <class T>
    constexpr T operator()(bool condition, T a, T b) const {
        return condition ? a : b;
    }
};

struct BitAnd : Function<> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return a & b;
    }
};
struct BitOr : Function<> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return a | b;
    }
};
struct BitXor : Function<> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return a ^ b;
    }
};
struct BitNot : Function<> {
    template <class T>
    constexpr T operator()(T x) const {
        return static_cast<T>(~x);
    }
};

// As in NumPy, a count that is negative or past the width shifts everything out.
struct ShiftLeft : Function<3> {
    template <class T>
    constexpr T operator()(T x, T count) const {
        return wrapping(count) < 8 * sizeof(T) ? static_cast<T>(wrapping(x) << count) : T{};
    }
};
struct ShiftRight : Function<3> {
    template <class T>
    constexpr T operator()(T x, T count) const {
        return static_cast<T>(wrapping(count) < 8 * sizeof(T) ? x >> count : is_negative(x) ? ~T{} : T{});
    }
};

}  // namespace weft::detail::inline WEFT_MATH
