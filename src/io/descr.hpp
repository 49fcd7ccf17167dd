// The strings by which NumPy names an element type, such as "<f8", "d" and "float64".
#pragma once

#include <optional>
#include <string>
#include <weft/core/element.hpp>

namespace weft::detail {

struct Descr {
    ElementType type;
    bool swapped;  // the byte order is not this machine's
};

/// What `numpy.dtype(text)` means on this machine, if Weft has that type.
std::optional<Descr> parse_descr(std::string_view text);

/// What the elements are when `parse_descr` refuses them, such as "strings".
std::string_view describe_unsupported(std::string_view text);

/// The spelling that NumPy writes, for this machine's byte order.
std::string descr_of(ElementType type);

}  // namespace weft::detail
