// Turns a run-time element type into a C++ one.
#pragma once

#include <weft/core/promotion.hpp>

namespace weft::detail {

/// `function(T{})` for the `T` that `type` stands for.
template <class F>
auto with_element(ElementType type, const F& function) {
    switch (type) {
        case ElementType::boolean: return function(bool{});
        case ElementType::int8: return function(std::int8_t{});
        case ElementType::int16: return function(std::int16_t{});
        case ElementType::int32: return function(std::int32_t{});
        case ElementType::int64: return function(std::int64_t{});
        case ElementType::uint8: return function(std::uint8_t{});
        case ElementType::uint16: return function(std::uint16_t{});
        case ElementType::uint32: return function(std::uint32_t{});
        case ElementType::uint64: return function(std::uint64_t{});
        case ElementType::float16: return function(float16{});
        case ElementType::bfloat16: return function(bfloat16{});
        case ElementType::float32: return function(float{});
        case ElementType::float64: return function(double{});
        case ElementType::complex64: return function(std::complex<float>{});
        default: return function(std::complex<double>{});
    }
}

/// `function` of an `integral_constant` that holds the element size `size`.
template <class F>
auto with_size(Index size, const F& function) {
    switch (size) {
        case 1: return function(std::integral_constant<Index, 1>{});
        case 2: return function(std::integral_constant<Index, 2>{});
        case 4: return function(std::integral_constant<Index, 4>{});
        case 8: return function(std::integral_constant<Index, 8>{});
        default: return function(std::integral_constant<Index, 16>{});
    }
}

constexpr bool is_floating(ElementType type) {
    return type >= ElementType::float16 && type <= ElementType::float64;
}

/// The run-time twin of `Computed`.
constexpr ElementType computed_type(ElementType type) {
    return type == ElementType::float16 || type == ElementType::bfloat16 ? ElementType::float32 : type;
}

}  // namespace weft::detail
