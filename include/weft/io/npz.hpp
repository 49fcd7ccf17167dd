// Reads and writes NumPy's .npz archives.
#pragma once

#include <weft/io/npy.hpp>

namespace weft {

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

/// The names of the arrays in an archive, in its order. Throws `IoError` or `FormatError`.
std::vector<std::string> npz_names(const std::filesystem::path& path);

/// Writes an archive. Throws as `save_npy` does, and `ValueError` if there is no array, or if a name
/// is repeated, is not UTF-8 text or is too long.
void save_npz(const std::filesystem::path& path, std::span<const NamedArray> arrays);
void save_npz(const std::filesystem::path& path, Compressed, std::span<const NamedArray> arrays);

template <std::same_as<NamedArray>... More>
void save_npz(const std::filesystem::path& path, const NamedArray& first, const More&... more) {
    save_npz(path, std::array{first, more...});
}
template <std::same_as<NamedArray>... More>
void save_npz(const std::filesystem::path& path, Compressed, const NamedArray& first, const More&... more) {
    save_npz(path, compressed, std::array{first, more...});
}

namespace detail {

FileArray read_npz(const std::filesystem::path& path, std::string_view name, Wanted wanted);

}  // namespace detail

inline namespace WEFT_MATH {

/// An argument of `save_npz`. Row-major stored data is shared; anything else is evaluated now.
template <Expression E>
[[nodiscard]] NamedArray named(std::string name, const E& e) {
    return {std::move(name), detail::in_row_major(e)};
}

/// One array of an archive. Throws as `load_npy` does, and `ValueError` if none has that name.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> load_npz(const std::filesystem::path& path, std::string_view name) {
    return detail::tensor_of_file<T, Rank>(
        detail::read_npz(path, name, {detail::element_type_of<T>(), Rank, false}));
}

/// The same from any element type.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> load_npz(const std::filesystem::path& path, std::string_view name, AllowCast) {
    return detail::tensor_of_file<T, Rank>(
        detail::read_npz(path, name, {detail::element_type_of<T>(), Rank, true}));
}

}  // namespace WEFT_MATH
}  // namespace weft
