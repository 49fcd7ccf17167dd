// Loads, maps and saves .npy files.
#include <fcntl.h>

#include <algorithm>

#include "elements.hpp"
#include "file.hpp"
#include "npy_data.hpp"

namespace weft {
namespace detail {
namespace {

struct NpyFile {
    NpyFile(std::string_view operation, const std::filesystem::path& path)
        : file(context_of(operation, path), path, O_RDONLY),
          stream{context_of(operation, path), file.size(),
                 [this](std::span<char> bytes) { return file.read(bytes); }} {}

    File file;
    NpyStream stream;
};

[[noreturn]] void fail_unmappable(const NpyStream& stream, const auto&... cause) {
    fail<ValueError>(stream.context, ": ", cause..., "; load_npy can convert it");
}

}  // namespace

FileArray read_npy(const std::filesystem::path& path, Wanted wanted) {
    const NpyFile npy("load_npy", path);
    return read_array(npy.stream, npy.file.size(), wanted);
}

FileArray read_mapped_npy(const std::filesystem::path& path, Wanted wanted) {
    const NpyFile npy("map_npy", path);
    const NpyHeader header = read_header(npy.stream);
    if (header.type != wanted.type) {
        fail_unmappable(npy.stream, "the array holds ", name_of(header.type), ", not ", name_of(wanted.type));
    }
    check_wanted(npy.stream.context, header.type, header.extents, wanted);
    if (header.swapped) fail_unmappable(npy.stream, "the byte order is not this machine's");
    if (header.data_offset % traits_of(header.type).size != 0) {
        fail_unmappable(npy.stream, "the data at byte ", header.data_offset, " is not aligned");
    }

    const std::shared_ptr<void> mapping = npy.file.map();
    const std::span bytes(static_cast<unsigned char*>(mapping.get()) + header.data_offset, header.data_bytes);
    if (header.type == ElementType::boolean &&
        std::ranges::any_of(bytes, [](int byte) { return byte > 1; })) {
        fail_unmappable(npy.stream, "a bool is stored as neither 0 nor 1");
    }
    return {{mapping, bytes.data()}, header.extents, strides_in_file(header)};
}

void write_npy(const std::filesystem::path& path, const Operand& row_major) {
    const std::string context = context_of("save_npy", path);
    const std::string header = header_for(context, row_major.source.type, row_major.extents);
    Replacement replacement(context, path);
    const File file(context, replacement.path(), O_WRONLY);
    file.write(header);
    file.write(bytes_of(row_major));
    replacement.commit();
}

}  // namespace detail

NpyInfo npy_info(const std::filesystem::path& path) {
    const detail::NpyFile npy("npy_info", path);
    const detail::NpyHeader header = read_header(npy.stream);
    return {std::string(name_of(header.type)),
            {header.extents.begin(), header.extents.end()},
            header.fortran_order};
}

}  // namespace weft
