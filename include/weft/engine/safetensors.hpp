// The library's functions that read and write safetensors files.
#pragma once

#include <weft/engine/files.hpp>
#include <weft/engine/parameters.hpp>

namespace weft {

/// The free text in the header of a safetensors file, by key.
using SafetensorsMetadata = std::map<std::string, std::string>;

/// What the header of a safetensors file says of one array.
struct SafetensorsInfo {
    std::string
        dtype;  ///< Such as "bfloat16"; for a type that Weft lacks, the file's name, such as "F8_E4M3".
    std::vector<Index> shape;
};

/// Writes a file. Throws `IoError`, which leaves the old file whole, and `ValueError` for
/// `std::complex<double>`, which the format lacks, for a name that is repeated or is "__metadata__", for
/// text that is not UTF-8, and for a header above the format's limit.
WEFT_EXPORT void save_safetensors(const std::filesystem::path& path, std::span<const NamedArray> arrays);
WEFT_EXPORT void save_safetensors(const std::filesystem::path& path, const SafetensorsMetadata& metadata,
                                  std::span<const NamedArray> arrays);

namespace detail {

class SafetensorsReader;
WEFT_EXPORT std::shared_ptr<const SafetensorsReader> open_safetensors(const std::filesystem::path& path);
WEFT_EXPORT std::vector<std::string> names_in(const SafetensorsReader& file);
WEFT_EXPORT SafetensorsMetadata metadata_in(const SafetensorsReader& file);
WEFT_EXPORT SafetensorsInfo info_in(const SafetensorsReader& file, std::string_view name);
WEFT_EXPORT FileArray read_entry(const SafetensorsReader& file, std::string_view name, Wanted wanted);
WEFT_EXPORT FileArray map_entry(const SafetensorsReader& file, std::string_view name, Wanted wanted);
WEFT_EXPORT void read_parameters(const SafetensorsReader& file, const NamedTensors& parameters,
                                 bool may_cast);
WEFT_EXPORT void write_parameters(const std::filesystem::path& path, const SafetensorsMetadata& metadata,
                                  const NamedTensors& parameters);

}  // namespace detail
}  // namespace weft
