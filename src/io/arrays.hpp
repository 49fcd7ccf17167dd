// What all the formats do with an array on its way from or to a file.
#pragma once

#include <weft/engine/files.hpp>

namespace weft::detail {

/// Throws `ShapeError` or `ValueError` if an array of `type` and `extents` cannot be what the caller wants.
WEFT_EXPORT void check_wanted(const std::string& context, ElementType type, const PerAxis& extents,
                              Wanted wanted);

/// Throws `ValueError`, with the first of the `names` that the file has.
[[noreturn]] void fail_missing_array(const std::string& context, std::string_view name,
                                     std::span<const std::string> names);

/// Makes C++ values of a file's elements. They are `swapped` if their byte order is not this machine's.
WEFT_EXPORT void make_native(ElementType type, bool swapped, std::span<char> bytes);

/// The elements of a row-major array.
std::span<const char> bytes_of(const Operand& row_major);

}  // namespace weft::detail
