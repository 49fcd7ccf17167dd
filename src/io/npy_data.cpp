// Reads the elements that follow a .npy header, and makes them what the caller wants.
#include "npy_data.hpp"

#include <weft/engine/memory.hpp>

#include "elements.hpp"

namespace weft::detail {
namespace {

std::shared_ptr<void> read_bytes(const NpyStream& stream, std::size_t count, std::size_t bytes_on_disk) {
    std::shared_ptr<void> memory;
    std::size_t filled = 0;
    do {
        const std::size_t capacity = std::min(count, std::max(bytes_on_disk, 2 * filled));
        const auto smaller = std::exchange(memory, allocate(static_cast<Index>(capacity), 1));
        char* const bytes = static_cast<char*>(memory.get());
        std::copy_n(static_cast<const char*>(smaller.get()), filled, bytes);
        filled += stream.read({bytes + filled, capacity - filled});
        if (filled < capacity) {
            fail<FormatError>(stream.context, ": truncated: the data ends after ", filled, " of ", count,
                              " bytes");
        }
    } while (filled < count);
    return memory;
}

}  // namespace

void check_wanted(const std::string& context, const NpyHeader& header, Wanted wanted) {
    if (header.extents.size() != wanted.rank) {
        fail<ShapeError>(context, ": the array has shape ", header.extents, ", of rank ",
                         header.extents.size(), ", not rank ", wanted.rank);
    }
    if (!wanted.may_cast && !holds_every_value(wanted.type, header.type)) {
        fail<ValueError>(context, ": the array holds ", name_of(header.type),
                         ", not all of whose values fit in ", name_of(wanted.type),
                         "; pass allow_cast to convert anyway");
    }
}

PerAxis strides_in_file(const NpyHeader& header) {
    const Index rank = header.extents.size();
    PerAxis strides(rank, 0);
    Index stride = 1;
    for (Index step = 0; step < rank; ++step) {
        const Index axis = header.fortran_order ? step : rank - 1 - step;
        strides[axis] = stride;
        stride *= header.extents[axis];
    }
    return strides;
}

FileArray read_array(const NpyStream& stream, std::size_t bytes_on_disk, Wanted wanted) {
    const NpyHeader header = read_header(stream);
    check_wanted(stream.context, header, wanted);
    std::shared_ptr<void> elements = read_bytes(stream, header.data_bytes, bytes_on_disk);

    const std::span bytes(static_cast<char*>(elements.get()), header.data_bytes);
    if (header.swapped) swap_bytes(header.type, bytes);
    if (header.type == ElementType::boolean) {
        // NumPy takes any other byte for true, where C++ allows only 1.
        for (char& byte : bytes) byte = byte == 0 ? 0 : 1;
    }
    if (header.type != wanted.type) {
        const Index count = header.extents.product();
        const auto raw = std::exchange(elements, allocate(count, traits_of(wanted.type).size));
        convert_elements(header.type, raw.get(), wanted.type, elements.get(), count);
    }
    return {std::move(elements), header.extents, strides_in_file(header)};
}

std::span<const char> bytes_of(const Operand& row_major) {
    const Source& source = row_major.source;
    return {static_cast<const char*>(source.base) + source.offset * source.size,
            static_cast<std::size_t>(row_major.extents.product()) * source.size};
}

}  // namespace weft::detail
