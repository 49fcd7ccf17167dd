// The header of a safetensors file: its length in 8 bytes, and then JSON that says where each array lies.
#pragma once

#include <optional>
#include <weft/engine/safetensors.hpp>

namespace weft::detail {

/// The format's own limit.
inline constexpr std::size_t max_safetensors_header_bytes = 100'000'000;

/// An element type of the format.
struct SafetensorsType {
    std::string_view name;
    Index bits;
    std::optional<ElementType> element;  // none if Weft lacks it
};

struct SafetensorsEntry {
    const SafetensorsType* type = nullptr;
    std::vector<Index> extents;
    std::size_t begin = 0;  // in bytes, from the end of the header
    std::size_t end = 0;
};

struct SafetensorsHeader {
    std::vector<std::string> names;  // in the header's order
    std::map<std::string, SafetensorsEntry, std::less<>> entries;
    SafetensorsMetadata metadata;
    std::size_t data_offset = 0;
};

/// Reads only the header of `file`. Throws `FormatError`, also unless the arrays just cover the rest.
SafetensorsHeader parse_safetensors(const std::string& context, std::string_view file);

struct SafetensorsLayout {
    std::string header;                    // all that precedes the data
    std::vector<const NamedArray*> order;  // in which the arrays follow it
};

/// Places `arrays` so that each is aligned. Throws `ValueError` for what the format cannot hold.
SafetensorsLayout lay_out_safetensors(const std::string& context, const SafetensorsMetadata& metadata,
                                      std::span<const NamedArray> arrays);

}  // namespace weft::detail
