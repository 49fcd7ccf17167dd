// Works on elements whose type is known at run time only.
#include "elements.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

template <class From, class To>
void convert_all(const From* input, To* output, Index count) {
    std::transform(input, input + count, output, [](From value) {
        if constexpr (ComplexElement<From> && !ComplexElement<To> && !std::same_as<To, bool>) {
            return convert<To>(value.real());
        } else if constexpr (HalfElement<To>) {
            return To(static_cast<double>(value));
        } else {
            return convert<To>(value);
        }
    });
}

}  // namespace

ElementTraits traits_of(ElementType type) {
    ElementTraits traits{};
    with_element(type, [&]<class T>(T) {
        const char kind = IntegerElement<T> && std::is_unsigned_v<T> ? 'u' : "bifc"[kind_of<T>];
        traits = {kind, sizeof(T), std::numeric_limits<RealOf<T>>::digits};
    });
    return traits;
}

bool holds_every_value(ElementType to, ElementType from) {
    // The one pair in which the type with more digits has the smaller range.
    if (to == ElementType::float16 && from == ElementType::bfloat16) return false;
    constexpr std::string_view widening = "buifc";
    const ElementTraits wide = traits_of(to);
    const ElementTraits narrow = traits_of(from);
    return widening.find(wide.kind) >= widening.find(narrow.kind) && wide.digits >= narrow.digits;
}

void convert_elements(ElementType from, const void* input, ElementType to, void* output, Index count) {
    with_element(from, [&]<class From>(From) {
        with_element(to, [&]<class To>(To) {
            convert_all(static_cast<const From*>(input), static_cast<To*>(output), count);
        });
    });
}

void swap_bytes(ElementType type, std::span<char> bytes) {
    const ElementTraits traits = traits_of(type);
    const std::size_t width = traits.kind == 'c' ? traits.size / 2 : traits.size;
    for (std::size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
}

}  // namespace weft::detail
