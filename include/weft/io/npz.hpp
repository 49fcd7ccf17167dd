// Reads and writes NumPy's .npz archives.
#pragma once

#include <weft/io/npy.hpp>

namespace weft {

template <std::same_as<NamedArray>... More>
void save_npz(const std::filesystem::path& path, const NamedArray& first, const More&... more) {
    save_npz(path, std::array{first, more...});
}
template <std::same_as<NamedArray>... More>
void save_npz(const std::filesystem::path& path, Compressed, const NamedArray& first, const More&... more) {
    save_npz(path, compressed, std::array{first, more...});
}

/// An open archive, whose directory is read once however many arrays are loaded. Copies share the
/// opening, and threads that load from it take turns.
class NpzFile {
public:
    /// Throws `IoError` or `FormatError`.
    explicit NpzFile(const std::filesystem::path& path) : reader_(detail::open_archive("NpzFile", path)) {}
    // No move, so that every `NpzFile` is open.
    NpzFile(const NpzFile&) = default;
    NpzFile& operator=(const NpzFile&) = default;

    /// The names of the arrays, each once, in the archive's order.
    [[nodiscard]] std::vector<std::string> names() const { return detail::names_in(*reader_); }

    /// One array. Throws as `load_npz` does.
    template <Element T, std::size_t Rank, class Build = detail::ThisBuild>
    [[nodiscard]] Array<T, Rank> load(std::string_view name) const {
        return detail::tensor_of_file<T, Rank>(
            detail::read_entry(*reader_, name, {detail::element_type_of<T>(), Rank, false}));
    }

    /// The same from any element type.
    template <Element T, std::size_t Rank, class Build = detail::ThisBuild>
    [[nodiscard]] Array<T, Rank> load(std::string_view name, AllowCast) const {
        return detail::tensor_of_file<T, Rank>(
            detail::read_entry(*reader_, name, {detail::element_type_of<T>(), Rank, true}));
    }

private:
    std::shared_ptr<const detail::ArchiveReader> reader_;
};

inline namespace WEFT_BUILD {

/// An argument of `save_npz` or `save_safetensors`. Row-major stored data is shared; anything else is
/// evaluated now.
template <Expression E>
[[nodiscard]] NamedArray named(std::string name, const E& e) {
    return {std::move(name), detail::on_host(detail::in_row_major(e))};
}

/// One array of an archive: the last of that name. Throws as `load_npy` does, and `ValueError` if
/// there is none. Each call reads the whole directory, so load many through an `NpzFile`.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> load_npz(const std::filesystem::path& path, std::string_view name) {
    return detail::tensor_of_file<T, Rank>(detail::read_entry(*detail::open_archive("load_npz", path), name,
                                                              {detail::element_type_of<T>(), Rank, false}));
}

/// The same from any element type.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> load_npz(const std::filesystem::path& path, std::string_view name, AllowCast) {
    return detail::tensor_of_file<T, Rank>(detail::read_entry(*detail::open_archive("load_npz", path), name,
                                                              {detail::element_type_of<T>(), Rank, true}));
}

}  // namespace WEFT_BUILD
}  // namespace weft
