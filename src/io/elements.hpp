// Works on elements whose type is known at run time only.
#pragma once

#include <span>

#include "core/element_dispatch.hpp"

namespace weft::detail {

struct ElementTraits {
    char kind;  // NumPy's letter: one of "buifc"
    std::size_t size;
    int digits;  // binary digits held exactly, without the sign
};

ElementTraits traits_of(ElementType type);

/// Whether every value of `from` is one of `to`.
bool holds_every_value(ElementType to, ElementType from);

/// Converts as `cast` does. A complex number that becomes real loses its imaginary part.
WEFT_EXPORT void convert_elements(ElementType from, const void* input, ElementType to, void* output,
                                  Index count);

/// Changes the byte order of each number; a complex element is two numbers.
void swap_bytes(ElementType type, std::span<char> bytes);

}  // namespace weft::detail
