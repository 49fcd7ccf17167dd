// The elements that follow a .npy header, in a file or in an archive.
#pragma once

#include <weft/engine/files.hpp>

#include "npy_header.hpp"

namespace weft::detail {

/// Throws `ShapeError` or `ValueError` if the array cannot be what the caller wants.
void check_wanted(const std::string& context, const NpyHeader& header, Wanted wanted);

/// The strides, in elements, of the data as the file holds it.
PerAxis strides_in_file(const NpyHeader& header);

/// Reads a whole array. Memory past `bytes_on_disk` is allocated only as data arrives to fill it.
FileArray read_array(const NpyStream& stream, std::size_t bytes_on_disk, Wanted wanted);

/// The elements of a row-major array.
std::span<const char> bytes_of(const Operand& row_major);

}  // namespace weft::detail
