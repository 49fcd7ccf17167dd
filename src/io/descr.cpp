// Reads and writes NumPy's names for element types.
#include "descr.hpp"

#include <algorithm>
#include <bit>

#include "elements.hpp"

namespace weft::detail {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_order = native_order == '<' ? '>' : '<';

/// The spellings that give no size. Those of C's types follow this machine, as in NumPy.
struct Aliases {
    ElementType type;
    std::string_view letters;
    std::array<std::string_view, 4> words;  // some are NumPy 1's alone
};

constexpr Aliases aliases[] = {
    {ElementType::boolean, "?", {"bool_", "bool8"}},
    {element_type_of<signed char>(), "b", {"byte"}},
    {element_type_of<unsigned char>(), "B", {"ubyte"}},
    {element_type_of<short>(), "h", {"short"}},
    {element_type_of<unsigned short>(), "H", {"ushort"}},
    {element_type_of<int>(), "i", {"intc"}},
    {element_type_of<unsigned>(), "I", {"uintc"}},
    {element_type_of<long>(), "l", {"long"}},
    {element_type_of<unsigned long>(), "L", {"ulong"}},
    {element_type_of<long long>(), "q", {"longlong"}},
    {element_type_of<unsigned long long>(), "Q", {"ulonglong"}},
    {element_type_of<std::intptr_t>(), "np", {"int", "int_", "intp", "int0"}},
    {element_type_of<std::uintptr_t>(), "NP", {"uint", "uintp", "uint0"}},
    {ElementType::float16, "e", {"half"}},
    {ElementType::float32, "f", {"single"}},
    {ElementType::float64, "d", {"double", "float", "float_"}},
    {ElementType::complex64, "F", {"csingle", "singlecomplex"}},
    {ElementType::complex128, "D", {"cdouble", "complex", "complex_", "cfloat"}},
};

std::string_view without_leading(std::string_view characters, std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view without_order(std::string_view text) {
    return text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
}

/// Whether `code` is the kind and size of `type`, as in "f8". NumPy reads the size with `strtol`.
bool is_sized_code(std::string_view code, ElementType type) {
    const ElementTraits traits = traits_of(type);
    if (!code.starts_with(traits.kind)) return false;
    std::string_view size = without_leading(" ", code.substr(1));
    if (size.starts_with('+')) size.remove_prefix(1);
    return without_leading("0", size) == std::to_string(traits.size);
}

/// A letter or a sized code may follow a byte order, and a word may not.
std::optional<ElementType> type_named(std::string_view text) {
    const std::string_view code = without_order(text);
    if (code.empty()) return std::nullopt;
    for (const auto& [type, letters, words] : aliases) {
        if (code.size() == 1 && letters.find(code) != std::string_view::npos) return type;
        if (std::ranges::count(words, text) > 0) return type;
    }
    for (int tag = 0; tag <= static_cast<int>(ElementType::complex128); ++tag) {
        const auto type = static_cast<ElementType>(tag);
        if (type != ElementType::bfloat16 && (text == name_of(type) || is_sized_code(code, type)))
            return type;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Descr> parse_descr(std::string_view text) {
    bool swapped = text.starts_with(swapped_order);
    // A subarray of rank 0, as in "()f8", is one element.
    if (const std::string_view code = without_order(text); code.starts_with("()")) {
        const bool has_order = code.size() < text.size();
        text = without_leading(" ", code.substr(2));
        if (without_order(text) != text) {
            if (has_order && swapped != text.starts_with(swapped_order)) return std::nullopt;
            swapped = text.starts_with(swapped_order);
            text = without_order(text);
        }
    }
    const std::optional<ElementType> type = type_named(text);
    if (!type) return std::nullopt;
    return Descr{*type, swapped && traits_of(*type).size > 1};
}

std::string_view describe_unsupported(std::string_view text) {
    const auto starts_with_any = [code = without_order(text)](auto... starts) {
        return (code.starts_with(starts) || ...);
    };
    if (starts_with_any("O", "object")) return "Python objects";
    if (starts_with_any("S", "U", "str", "bytes", "unicode")) return "strings";
    if (starts_with_any("V", "void")) return "raw records";
    if (starts_with_any("M", "m", "datetime", "timedelta")) return "dates or times";
    return "elements of an unsupported type";
}

std::string descr_of(ElementType type) {
    const ElementTraits traits = traits_of(type);
    return std::string{traits.size == 1 ? '|' : native_order, traits.kind} + std::to_string(traits.size);
}

}  // namespace weft::detail
