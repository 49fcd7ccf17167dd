// The header of a .npy file, as numpy.lib.format describes it.
#pragma once

#include <functional>
#include <span>
#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>

namespace weft::detail {

/// NumPy's own default limit.
inline constexpr std::size_t max_header_bytes = 10000;

/// The bytes of one .npy file, on disk or in an archive.
struct NpyStream {
    std::string context;                               // begins each error: the operation and the file
    std::uint64_t size;                                // as claimed by the file system or the archive
    std::function<std::size_t(std::span<char>)> read;  // fills the span, unless the data ends first
};

struct NpyHeader {
    ElementType type = ElementType::boolean;
    bool swapped = false;  // the byte order is not this machine's
    bool fortran_order = false;
    PerAxis extents;
    std::size_t data_offset = 0;
    std::size_t data_bytes = 0;
};

/// Reads up to the data. Throws `FormatError`, also if the stream's size leaves no room for the data.
WEFT_EXPORT NpyHeader read_header(const NpyStream& stream);

/// All that precedes row-major data in this machine's byte order. Throws `ValueError` for `bfloat16`.
WEFT_EXPORT std::string header_for(const std::string& context, ElementType type, const PerAxis& extents);

}  // namespace weft::detail
