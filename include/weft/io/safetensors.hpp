// Reads, maps and writes safetensors files, the checkpoints of PyTorch and transformers.
#pragma once

#include <weft/engine/safetensors.hpp>
#include <weft/io/npz.hpp>
#include <weft/values/parameters.hpp>

namespace weft {

// `First` is deduced so that metadata in braces is never taken for an array.
template <std::same_as<NamedArray> First, std::same_as<NamedArray>... More>
void save_safetensors(const std::filesystem::path& path, const First& first, const More&... more) {
    save_safetensors(path, std::array<NamedArray, 1 + sizeof...(More)>{first, more...});
}
template <std::same_as<NamedArray>... More>
void save_safetensors(const std::filesystem::path& path, const SafetensorsMetadata& metadata,
                      const NamedArray& first, const More&... more) {
    save_safetensors(path, metadata, std::array<NamedArray, 1 + sizeof...(More)>{first, more...});
}

/// Writes each tensor under its name, in the shape that it was added with.
template <Element T>
void save_safetensors(const std::filesystem::path& path, const Parameters<T>& parameters) {
    detail::write_parameters(path, {}, list_of(parameters));
}
template <Element T>
void save_safetensors(const std::filesystem::path& path, const SafetensorsMetadata& metadata,
                      const Parameters<T>& parameters) {
    detail::write_parameters(path, metadata, list_of(parameters));
}

/// An open file, whose header has been checked. Copies share the opening, and threads may read it at once.
class SafetensorsFile {
public:
    /// Throws `IoError` or `FormatError`.
    explicit SafetensorsFile(const std::filesystem::path& path) : reader_(detail::open_safetensors(path)) {}
    // No move, so that every `SafetensorsFile` is open.
    SafetensorsFile(const SafetensorsFile&) = default;
    SafetensorsFile& operator=(const SafetensorsFile&) = default;

    /// The names of the arrays, in the header's order.
    [[nodiscard]] std::vector<std::string> names() const { return detail::names_in(*reader_); }

    /// Empty if the file has none.
    [[nodiscard]] SafetensorsMetadata metadata() const { return detail::metadata_in(*reader_); }

    /// The type and shape of one array, which is not read. Throws `ValueError` if there is none.
    [[nodiscard]] SafetensorsInfo info(std::string_view name) const {
        return detail::info_in(*reader_, name);
    }

    /// One array. Throws as `load_npy` does, and `ValueError` if there is none.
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

    /// A read-only view of the mapped file, which stays mapped while anything reads it. Throws as `load`
    /// does, and `ValueError` unless the file holds aligned `T`s.
    template <Element T, std::size_t Rank>
    [[nodiscard]] ArrayView<const T, Rank> map(std::string_view name) const {
        return detail::view_of_file<T, Rank>(
            detail::map_entry(*reader_, name, {detail::element_type_of<T>(), Rank, false}));
    }

    /// Overwrites each tensor with the array of its name; the file may have more. Throws as `load` does, and
    /// `ShapeError` for another shape. Every name, shape and type is checked before any tensor is written.
    template <Element T>
    void load(const Parameters<T>& parameters) const {
        detail::read_parameters(*reader_, list_of(parameters), false);
    }

    /// The same from any element type.
    template <Element T>
    void load(const Parameters<T>& parameters, AllowCast) const {
        detail::read_parameters(*reader_, list_of(parameters), true);
    }

private:
    std::shared_ptr<const detail::SafetensorsReader> reader_;
};

}  // namespace weft
