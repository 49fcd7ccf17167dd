// The elements that follow a .npy header, in a file or in an archive.
#pragma once

#include "arrays.hpp"
#include "npy_header.hpp"

namespace weft::detail {

/// The strides, in elements, of the data as the file holds it.
PerAxis strides_in_file(const NpyHeader& header);

/// Reads a whole array. Memory past `bytes_on_disk` is allocated only as data arrives to fill it.
FileArray read_array(const NpyStream& stream, std::size_t bytes_on_disk, Wanted wanted);

}  // namespace weft::detail
