// The types that an array can hold, at compile time and as a run-time tag.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <weft/core/half.hpp>

namespace weft {
namespace detail {

template <class T>
concept HalfElement = std::same_as<T, float16> || std::same_as<T, bfloat16>;
template <class T>
concept IntegerElement = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;
template <class T>
concept FloatingElement = std::same_as<T, float> || std::same_as<T, double> || HalfElement<T>;
template <class T>
concept ComplexElement = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

}  // namespace detail

/// A type that an array can hold.
template <class T>
concept Element =
    std::same_as<T, std::remove_cv_t<T>> && (std::same_as<T, bool> || detail::IntegerElement<T> ||
                                             detail::FloatingElement<T> || detail::ComplexElement<T>);

/// An element type, or a const one.
template <class T>
concept ViewElement = Element<std::remove_const_t<T>>;

/// A single C++ value that can stand for an array of rank 0.
template <class T>
concept Scalar = Element<std::remove_cvref_t<T>>;

namespace detail {

/// The type in which arithmetic on elements of type `T` is done.
template <class T>
using Computed = std::conditional_t<HalfElement<T>, float, T>;

template <std::size_t Bytes>
using SignedOfSize = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t, std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;

enum class ElementType : std::uint8_t {
    boolean,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    bfloat16,
    float32,
    float64,
    complex64,
    complex128,
};

inline constexpr std::size_t element_type_count = 15;

inline constexpr std::uint8_t element_sizes[element_type_count] = {1, 1, 2, 4, 8, 1, 2, 4,
                                                                   8, 2, 2, 4, 8, 8, 16};

/// The bytes of one element.
constexpr std::ptrdiff_t size_of(ElementType type) { return element_sizes[static_cast<std::size_t>(type)]; }

template <Element T>
constexpr ElementType element_type_of() {
    using enum ElementType;
    if constexpr (std::same_as<T, bool>) {
        return boolean;
    } else if constexpr (IntegerElement<T>) {
        const int first = static_cast<int>(std::is_signed_v<T> ? int8 : uint8);
        return static_cast<ElementType>(first + std::countr_zero(sizeof(T)));
    } else if constexpr (HalfElement<T>) {
        return std::same_as<T, weft::float16> ? float16 : bfloat16;
    } else if constexpr (FloatingElement<T>) {
        return sizeof(T) == 4 ? float32 : float64;
    } else {
        return sizeof(T) == 8 ? complex64 : complex128;
    }
}

/// The one C++ type that loops use for `T`: `long long` and `char` have twins of fixed width.
template <class T>
struct FixedWidth {
    using type = T;
};
template <IntegerElement T>
struct FixedWidth<T> {
    using Signed = SignedOfSize<sizeof(T)>;
    using type = std::conditional_t<std::is_signed_v<T>, Signed, std::make_unsigned_t<Signed>>;
};
template <class T>
using Fixed = typename FixedWidth<T>::type;

/// NumPy's name for the type, such as "float32".
WEFT_EXPORT std::string_view name_of(ElementType type);

}  // namespace detail
}  // namespace weft
