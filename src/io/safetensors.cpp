// Loads, maps and saves safetensors files.
#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <weft/core/errors.hpp>
#include <weft/engine/device.hpp>
#include <weft/engine/memory.hpp>

#include "arrays.hpp"
#include "core/axes.hpp"
#include "elements.hpp"
#include "file.hpp"
#include "safetensors_header.hpp"

namespace weft {
namespace detail {
namespace {

/// The format is little-endian.
constexpr bool swapped = std::endian::native != std::endian::little;
/// Elements that change type pass through a buffer of this size, which stays in the L2 cache.
constexpr Index conversion_bytes = 1 << 17;

/// An array of the file, which has been found to be what the caller wants.
struct FoundArray {
    std::string context;
    ElementType type;
    PerAxis extents;
    std::size_t offset;  // in the file
};

void write_elements(const File& file, const Operand& row_major) {
    const std::span<const char> bytes = bytes_of(row_major);
    if (!swapped) return file.write(bytes);
    std::string copy(bytes.begin(), bytes.end());
    swap_bytes(row_major.source.type, copy);
    file.write(copy);
}

}  // namespace

class SafetensorsReader {
public:
    // The header is parsed in the mapping, so a false length allocates nothing. An empty file has no mapping.
    explicit SafetensorsReader(const std::filesystem::path& path)
        : context_(context_of("SafetensorsFile", path)),
          file_(context_, path, O_RDONLY),
          mapping_(file_.size() > 0 ? file_.map() : nullptr),
          header_(parse_safetensors(context_, {static_cast<const char*>(mapping_.get()), file_.size()})) {}

    const SafetensorsHeader& header() const { return header_; }

    const SafetensorsEntry& entry(std::string_view name) const {
        const auto found = header_.entries.find(name);
        if (found == header_.entries.end()) fail_missing_array(context_, name, header_.names);
        return found->second;
    }

    FileArray read(std::string_view name, Wanted wanted) const {
        const FoundArray array = find(name);
        check_wanted(array.context, array.type, array.extents, wanted);
        std::shared_ptr<void> elements = allocate(array.extents.product(), traits_of(wanted.type).size);
        read_into(static_cast<char*>(elements.get()), wanted.type, array);
        return {std::move(elements), array.extents, dense_strides(array.extents)};
    }

    FileArray map(std::string_view name, Wanted wanted) const {
        const FoundArray array = find(name);
        const auto refuse = [&](const auto&... cause) {
            fail<ValueError>(array.context, ": ", cause..., "; load can convert it");
        };
        if (array.type != wanted.type)
            refuse("the array holds ", name_of(array.type), ", not ", name_of(wanted.type));
        check_wanted(array.context, array.type, array.extents, wanted);
        if (swapped) refuse("the byte order is not this machine's");
        // Wherever an empty array lies, the start of the file serves for it.
        const std::size_t offset = array.extents.contains(0) ? 0 : array.offset;
        if (offset % traits_of(array.type).size != 0) refuse("the data at byte ", offset, " is not aligned");
        check_not_shortened();
        auto* const first = static_cast<unsigned char*>(mapping_.get()) + offset;
        if (array.type == ElementType::boolean &&
            std::any_of(first, first + array.extents.product(), [](int byte) { return byte > 1; }))
            refuse("a bool is stored as neither 0 nor 1");
        return {{mapping_, first}, array.extents, dense_strides(array.extents)};
    }

    void read(const NamedTensors& parameters, bool may_cast) const {
        std::vector<FoundArray> arrays;
        for (const Operand& tensor : parameters.tensors) {
            const FoundArray& array = arrays.emplace_back(find(parameters.names[arrays.size()]));
            if (array.extents != tensor.extents) {
                fail<ShapeError>(array.context, ": the array has shape ", array.extents,
                                 ", but the parameter has ", tensor.extents);
            }
            check_wanted(array.context, array.type, array.extents,
                         {tensor.source.type, tensor.rank(), may_cast});
        }
        check_not_shortened();
        for (std::size_t k = 0; k < arrays.size(); ++k) {
            const Operand& tensor = parameters.tensors[k];
            const bool is_on_device = tensor.source.place == Place::device;
            const Operand staged = is_on_device ? new_array(tensor.source.type, tensor.extents) : tensor;
            read_into(pointer_to<char>(first_address(staged.source)), tensor.source.type, arrays[k]);
            if (is_on_device) upload(pointer_to(first_address(tensor.source)), staged);
        }
    }

private:
    FoundArray find(std::string_view name) const {
        const SafetensorsEntry& found = entry(name);
        std::string context = text_of(context_, ", array '", name, "'");
        if (!found.type->element)
            fail<FormatError>(context, ": the type ", found.type->name, " is not supported");
        return {std::move(context), *found.type->element, PerAxis(found.extents),
                header_.data_offset + found.begin};
    }

    /// Not from the mapping, where a failing disk or a shortened file would raise a signal.
    void read_bytes(std::size_t offset, std::span<char> bytes) const {
        if (file_.read_at(offset, bytes) < bytes.size())
            fail<FormatError>(context_, ": truncated since it was opened");
    }

    void check_not_shortened() const {
        char last = 0;
        read_bytes(file_.size() - 1, {&last, 1});
    }

    /// Reads `count` elements, from number `first` on, as they are stored.
    void read_elements(char* out, const FoundArray& array, Index first, Index count) const {
        const std::span bytes(out, static_cast<std::size_t>(count * size_of(array.type)));
        read_bytes(array.offset + static_cast<std::size_t>(first * size_of(array.type)), bytes);
        make_native(array.type, swapped, bytes);
    }

    void read_into(char* out, ElementType type, const FoundArray& array) const {
        const Index count = array.extents.product();
        if (type == array.type) return read_elements(out, array, 0, count);
        const Index per_piece = std::min(count, conversion_bytes / size_of(array.type));
        const std::shared_ptr<void> buffer = allocate(per_piece, traits_of(array.type).size);
        for (Index first = 0; first < count; first += per_piece) {
            const Index piece = std::min(per_piece, count - first);
            read_elements(static_cast<char*>(buffer.get()), array, first, piece);
            convert_elements(array.type, buffer.get(), type, out + first * size_of(type), piece);
        }
    }

    std::string context_;
    File file_;
    std::shared_ptr<void> mapping_;
    SafetensorsHeader header_;
};

std::shared_ptr<const SafetensorsReader> open_safetensors(const std::filesystem::path& path) {
    return std::make_shared<SafetensorsReader>(path);
}

std::vector<std::string> names_in(const SafetensorsReader& file) { return file.header().names; }

SafetensorsMetadata metadata_in(const SafetensorsReader& file) { return file.header().metadata; }

SafetensorsInfo info_in(const SafetensorsReader& file, std::string_view name) {
    const SafetensorsEntry& entry = file.entry(name);
    return {std::string(entry.type->element ? name_of(*entry.type->element) : entry.type->name),
            entry.extents};
}

FileArray read_entry(const SafetensorsReader& file, std::string_view name, Wanted wanted) {
    return file.read(name, wanted);
}

FileArray map_entry(const SafetensorsReader& file, std::string_view name, Wanted wanted) {
    return file.map(name, wanted);
}

void read_parameters(const SafetensorsReader& file, const NamedTensors& parameters, bool may_cast) {
    file.read(parameters, may_cast);
}

void write_parameters(const std::filesystem::path& path, const SafetensorsMetadata& metadata,
                      const NamedTensors& parameters) {
    std::vector<NamedArray> arrays;
    for (const Operand& tensor : parameters.tensors)
        arrays.push_back({parameters.names[arrays.size()], on_host(tensor)});
    save_safetensors(path, metadata, arrays);
}

}  // namespace detail

void save_safetensors(const std::filesystem::path& path, std::span<const NamedArray> arrays) {
    save_safetensors(path, {}, arrays);
}

void save_safetensors(const std::filesystem::path& path, const SafetensorsMetadata& metadata,
                      std::span<const NamedArray> arrays) {
    const std::string context = detail::context_of("save_safetensors", path);
    const detail::SafetensorsLayout layout = detail::lay_out_safetensors(context, metadata, arrays);
    detail::Replacement replacement(context, path);
    const detail::File file(context, replacement.path(), O_WRONLY);
    file.write(layout.header);
    for (const NamedArray* const array : layout.order) detail::write_elements(file, array->row_major);
    replacement.commit();
}

}  // namespace weft
