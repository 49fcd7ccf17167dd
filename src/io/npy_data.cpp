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
    check_wanted(stream.context, header.type, header.extents, wanted);
    std::shared_ptr<void> elements = read_bytes(stream, header.data_bytes, bytes_on_disk);
    make_native(header.type, header.swapped, {static_cast<char*>(elements.get()), header.data_bytes});
    if (header.type != wanted.type) {
        const Index count = header.extents.product();
        const auto raw = std::exchange(elements, allocate(count, traits_of(wanted.type).size));
        convert_elements(header.type, raw.get(), wanted.type, elements.get(), count);
    }
    return {std::move(elements), header.extents, strides_in_file(header)};
}

}  // namespace weft::detail
