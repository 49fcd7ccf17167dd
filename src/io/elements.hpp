// Works on elements whose type is known at run time only.
#pragma once

#include <span>
#include <tuple>
#include <weft/core/promotion.hpp>

namespace weft::detail {

/// Calls `function` with a zero of the type that `type` stands for.
template <class Function>
void with_element_type(ElementType type, const Function& function) {
    using Types = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                             std::uint16_t, std::uint32_t, std::uint64_t, float16, bfloat16, float, double,
                             std::complex<float>, std::complex<double>>;
    std::apply(
        [&]<class... T>(T... zero) { ((element_type_of<T>() == type ? function(zero) : void()), ...); },
        Types{});
}

struct ElementTraits {
    char kind;  // NumPy's letter: one of "buifc"
    std::size_t size;
    int digits;  // binary digits held exactly, without the sign
};

ElementTraits traits_of(ElementType type);

/// Whether every value of `from`, a type that NumPy has, is one of `to`.
bool holds_every_value(ElementType to, ElementType from);

/// Converts as `cast` does. A complex number that becomes real loses its imaginary part.
void convert_elements(ElementType from, const void* input, ElementType to, void* output, Index count);

/// Changes the byte order of each number; a complex element is two numbers.
void swap_bytes(ElementType type, std::span<char> bytes);

}  // namespace weft::detail
