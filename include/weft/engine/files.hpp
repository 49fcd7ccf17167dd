// The library's functions that read and write NumPy's files.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>
#include <weft/engine/operand.hpp>

namespace weft {

/// What the header of a .npy file says.
struct NpyInfo {
    std::string dtype;  ///< NumPy's name for the element type, such as "float32".
    std::vector<Index> shape;
    bool fortran_order = false;
};

/// The header of a file, whose data is not read. Throws `IoError` or `FormatError`.
WEFT_EXPORT NpyInfo npy_info(const std::filesystem::path& path);

/// The type of `compressed`.
struct Compressed {
    explicit Compressed() = default;
};
/// Makes `save_npz` deflate its arrays, as `numpy.savez_compressed` does.
inline constexpr Compressed compressed{};

/// An array and its name in an archive. `named` makes one.
struct NamedArray {
    std::string name;
    detail::Operand row_major;
};

/// The names of the arrays in an archive, each once, in its order. Throws `IoError` or `FormatError`.
WEFT_EXPORT std::vector<std::string> npz_names(const std::filesystem::path& path);

/// Writes an archive. Throws as `save_npy` does, and `ValueError` if there is no array, or if a name
/// is repeated, is not UTF-8 text or is too long.
WEFT_EXPORT void save_npz(const std::filesystem::path& path, std::span<const NamedArray> arrays);
WEFT_EXPORT void save_npz(const std::filesystem::path& path, Compressed, std::span<const NamedArray> arrays);

namespace detail {

/// What the caller wants a file's array as.
struct Wanted {
    ElementType type;
    Index rank;
    bool may_cast;
};

/// The elements of a file, of the wanted type and in the file's order.
struct FileArray {
    std::shared_ptr<void> elements;
    PerAxis extents;
    PerAxis strides;
};

WEFT_EXPORT FileArray read_npy(const std::filesystem::path& path, Wanted wanted);
WEFT_EXPORT FileArray read_mapped_npy(const std::filesystem::path& path, Wanted wanted);
WEFT_EXPORT void write_npy(const std::filesystem::path& path, const Operand& row_major);

class ArchiveReader;
WEFT_EXPORT std::shared_ptr<const ArchiveReader> open_archive(const char* operation,
                                                              const std::filesystem::path& path);
WEFT_EXPORT std::vector<std::string> names_in(const ArchiveReader& archive);
WEFT_EXPORT FileArray read_entry(const ArchiveReader& archive, std::string_view name, Wanted wanted);

}  // namespace detail
}  // namespace weft
