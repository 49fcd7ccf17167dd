// Arithmetic on single elements, defined for every input: integers wrap and nothing traps.
#pragma once

#include <cmath>
#include <weft/formula/formula.hpp>

namespace weft::detail::inline WEFT_MATH {

/// `value` in a type whose overflow is defined.
template <class T>
constexpr auto wrapping(T value) {
    if constexpr (std::integral<T>) {
        return static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(value);
    } else {
        return value;
    }
}

template <class T>
constexpr bool is_negative(T value) {
    if constexpr (std::is_signed_v<T>) return value < 0;
    return false;
}

struct Add : Function<> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return static_cast<T>(wrapping(a) + wrapping(b));
    }
};

struct Subtract : Function<> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return static_cast<T>(wrapping(a) - wrapping(b));
    }
};

struct Negate : Function<> {
    template <class T>
    constexpr T operator()(T x) const {
        return static_cast<T>(-wrapping(x));
    }
};

struct Multiply : Function<> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        if constexpr (ComplexElement<T>) {
            // NumPy's formula; the standard operator calls a library routine to recover infinities.
            return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
        } else {
            return static_cast<T>(wrapping(a) * wrapping(b));
        }
    }
};

struct Square : Function<> {
    template <class T>
    constexpr T operator()(T x) const {
        return Multiply{}(x, x);
    }
};

struct Divide : Function<8> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        if constexpr (std::integral<T>) {
            if (b == 0) return 0;
            if (is_negative(b) && b == static_cast<T>(-1)) return Negate{}(a);
        }
        return static_cast<T>(a / b);
    }
};

/// The remainder with the sign of the dividend.
struct Remainder : Function<64> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        if constexpr (std::integral<T>) {
            return b == 0 ? T{} : Subtract{}(a, Multiply{}(Divide{}(a, b), b));
        } else {
            return std::fmod(a, b);
        }
    }
};

/// The remainder with the sign of the divisor.
struct Mod : Function<64> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        const T rest = Remainder{}(a, b);
        if (rest == 0) return std::floating_point<T> && is_negative(b) ? Negate{}(T{}) : T{};
        return is_negative(rest) == is_negative(b) ? rest : Add{}(rest, b);
    }
};

struct FloorDivide : Function<64> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        const T rest = Remainder{}(a, b);
        const T rounded_up = rest != 0 && is_negative(rest) != is_negative(b) ? 1 : 0;
        if constexpr (std::integral<T>) {
            return Subtract{}(Divide{}(a, b), rounded_up);
        } else {
            // Going by the exact remainder keeps the quotient consistent with `Mod`.
            return b == 0 ? a / b : std::copysign(std::round((a - rest) / b - rounded_up), a / b);
        }
    }
};

struct IntegerPower : Function<64> {
    template <class T>
    T operator()(T base, T exponent) const {
        if (is_negative(exponent)) {
            fail<ValueError>("pow: an integer has no integer power of ", exponent,
                             "; cast it to a floating type");
        }
        T result = 1;
        for (auto bits = wrapping(exponent); bits != 0; bits >>= 1, base = Square{}(base)) {
            if ((bits & 1) != 0) result = Multiply{}(result, base);
        }
        return result;
    }
};

struct Abs : Function<> {
    template <class T>
    constexpr RealOf<T> operator()(T x) const {
        if constexpr (std::integral<T>) {
            return is_negative(x) ? Negate{}(x) : x;
        } else {
            return std::abs(x);
        }
    }
};

struct Sign : Function<4> {
    template <class T>
    constexpr T operator()(T x) const {
        return x > 0 ? T{1} : is_negative(x) ? static_cast<T>(-1) : x == 0 ? T{} : x;
    }
};

/// Not by `std::isnan`, of which clang warns in a file built with -ffast-math. So too for infinity.
struct IsNan : Function<> {
    constexpr bool operator()(auto x) const { return x != x; }
};

/// NaN if either is.
struct Minimum : Function<3> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return b < a || IsNan{}(b) ? b : a;
    }
};

/// NaN if either is.
struct Maximum : Function<3> {
    template <class T>
    constexpr T operator()(T a, T b) const {
        return b > a || IsNan{}(b) ? b : a;
    }
};

struct Relu : Function<> {
    template <class T>
    constexpr T operator()(T x) const {
        return is_negative(x) ? T{} : x;
    }
};

struct Conjugate : Function<> {
    template <class T>
    constexpr T operator()(T x) const {
        return std::conj(x);
    }
};

struct RealPart : Function<> {
    template <class T>
    constexpr RealOf<T> operator()(T x) const {
        return x.real();
    }
};

struct ImaginaryPart : Function<> {
    template <class T>
    constexpr RealOf<T> operator()(T x) const {
        return static_cast<RealOf<T>>(std::imag(x));
    }
};

}  // namespace weft::detail::inline WEFT_MATH
