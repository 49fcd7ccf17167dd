// Reads, maps and writes NumPy's .npy files.
#pragma once

#include <weft/arrays/eval.hpp>
#include <weft/engine/files.hpp>

namespace weft {

/// The type of `allow_cast`.
struct AllowCast {
    explicit AllowCast() = default;
};
/// Lets a load convert as `cast` does, although values may change.
inline constexpr AllowCast allow_cast{};

namespace detail {

template <class T, std::size_t Rank>
ArrayView<const T, Rank> view_of_file(const FileArray& array) {
    return owning_view(static_cast<const T*>(array.elements.get()),
                       DynamicShape<Rank>(array.extents.to_array<Rank>()), array.strides.to_array<Rank>(),
                       array.elements);
}

inline namespace WEFT_BUILD {

template <class T, std::size_t Rank>
Array<T, Rank> tensor_of_file(const FileArray& array) {
    const auto elements = view_of_file<T, Rank>(array);
    if (elements.strides() != row_major_strides(elements.shape().extents())) return elements;
    return {Unchecked{}, elements.shape(), array.elements};
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// The array in a file. Throws `IoError`, `FormatError`, `ShapeError` if its rank differs, and
/// `ValueError` unless `T` holds every value of the file's element type.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> load_npy(const std::filesystem::path& path) {
    return detail::tensor_of_file<T, Rank>(
        detail::read_npy(path, {detail::element_type_of<T>(), Rank, false}));
}

/// The same from any element type. A complex number that becomes real loses its imaginary part.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> load_npy(const std::filesystem::path& path, AllowCast) {
    return detail::tensor_of_file<T, Rank>(
        detail::read_npy(path, {detail::element_type_of<T>(), Rank, true}));
}

/// A read-only view of the mapped file, which stays mapped while anything reads it. Throws as
/// `load_npy` does, and `ValueError` unless the file holds aligned `T`s in this machine's byte order.
template <Element T, std::size_t Rank>
[[nodiscard]] ArrayView<const T, Rank> map_npy(const std::filesystem::path& path) {
    return detail::view_of_file<T, Rank>(
        detail::read_mapped_npy(path, {detail::element_type_of<T>(), Rank, false}));
}

/// Evaluates `e` into a file. Throws `IoError`, which leaves the old file whole, and `ValueError`
/// for `bfloat16`, which NumPy lacks.
template <Expression E>
void save_npy(const std::filesystem::path& path, const E& e) {
    detail::write_npy(path, detail::on_host(detail::in_row_major(e)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
