// What the definition of a scalar function states besides its forms, and what those may use.
//
// A definition is a struct in one of the .inl files of this folder, with these static members:
//
//   about      an `About`
//   device     its value on a GPU, as the text of an expression in `a`, `b` and `c`, the last of which
//              is a `T`. It may call src/cuda/kernels/functions.cuh. Null if it needs complex numbers
//   scalar     its value on single elements
//   vector     the same on vectors, for each type that is not in `about.scalar_only`
//   unusual    the same for the lanes that `vector` leaves out by `if_usual`
//   complex    the same on the `Parts` of complex vectors, if it takes or gives those. Where the function is
//              `approximate` or `guards_complex`, `scalar` redoes the lanes with extreme arguments or results
//   mend       optional: corrects those lanes of the result first, and says which then need no `scalar`
//   slopes     its derivative by each argument, from its value `y` and its arguments. Or else
//   gradients  the gradient of each argument, from its own gradient `g`, `y` and its arguments
//
// The last two are written with arithmetic, comparisons, `where` and `of<Function>(...)`, and must be
// right as formulas, since they are differentiated in turn. Using `y` where it serves saves keeping the
// argument. A floating function with no derivative says `about.steps`. The library does not compile if
// any of this is missing.
#pragma once

#include <cmath>
#include <cstring>
#include <numbers>
#include <tuple>
#include <weft/core/promotion.hpp>
#include <weft/engine/formula.hpp>
#include <weft/engine/sleef.hpp>

namespace weft::detail {

/// A bit for each `ElementType`.
using TypeSet = unsigned;

constexpr TypeSet type_bit(ElementType type) { return 1U << static_cast<unsigned>(type); }

namespace types {
inline constexpr TypeSet booleans = type_bit(ElementType::boolean);
inline constexpr TypeSet integers = type_bit(ElementType::float16) - type_bit(ElementType::int8);
inline constexpr TypeSet halves = type_bit(ElementType::float16) | type_bit(ElementType::bfloat16);
inline constexpr TypeSet floats = type_bit(ElementType::float32) | type_bit(ElementType::float64);
inline constexpr TypeSet complexes = type_bit(ElementType::complex64) | type_bit(ElementType::complex128);
inline constexpr TypeSet reals = integers | floats;
inline constexpr TypeSet inexact = floats | complexes;
inline constexpr TypeSet numbers = reals | complexes;
inline constexpr TypeSet computed = booleans | numbers;
inline constexpr TypeSet any = computed | halves;
}  // namespace types

struct About {
    const char* name;  // as a user writes it: a function's name, or an operator
    int arity;
    TypeSet takes;  // as its last argument. The others are of the same type, unless it has `Arguments<T>`
    int cost = 1;   // a rough count of its vector instructions
    TypeSet scalar_only = types::complexes;  // it has no `vector` form for these
    bool approximate = false;     // the vector form may differ from the scalar one in the last bits
    bool steps = false;           // it has no derivative
    bool guards_complex = false;  // only its complex form may differ
};

/// One of <cmath>.
constexpr About elementary(const char* name, TypeSet takes, int arity = 1) {
    constexpr int cost = 24;
    return {.name = name, .arity = arity, .takes = takes, .cost = cost, .approximate = true};
}

constexpr About guarding_complex(About about) {
    about.guards_complex = true;
    return about;
}

template <class... T>
struct TypeList {};

template <class... A, class... B>
TypeList<A..., B...> operator+(TypeList<A...>, TypeList<B...>);

/// In a derivative: the function `F` of other terms.
template <class F, class First, class... Rest>
auto of(const First& first, const Rest&... rest) {
    return apply_to_terms(std::type_identity<F>{}, first, rest...);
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

/// `value` in a type whose overflow is defined.
template <class T>
constexpr auto wrapping(T value) {
    if constexpr (std::integral<T>) {
        return static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(value);
    } else {
        return value;
    }
}

}  // namespace weft::detail
