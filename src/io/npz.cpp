// Loads and saves .npz archives through libzip.
#include <fcntl.h>
#include <zip.h>

#include <weft/io/npz.hpp>

#include "file.hpp"
#include "npy_data.hpp"

namespace weft {
namespace detail {
namespace {

constexpr std::string_view suffix = ".npy";
/// The zip format holds the length of a name in 16 bits.
constexpr std::size_t max_name_bytes = 0xffff - suffix.size();
constexpr std::size_t max_names_in_message = 100;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Entry = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

[[noreturn]] void fail_zip(const std::string& context, zip_error_t* error) {
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
    if (zip_error_system_type(error) == ZIP_ET_SYS) fail<IoError>(context, ": ", zip_error_strerror(error));
    fail<FormatError>(context, ": damaged or unsupported archive: ", zip_error_strerror(error));
}

Archive open_archive(const std::string& context, const std::filesystem::path& path, int flags) {
    int code = ZIP_ER_OK;
    Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
    if (archive) return archive;
    if (code == ZIP_ER_NOZIP) fail<FormatError>(context, ": not an .npz archive, or a truncated one");
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> release(&error, zip_error_fini);
    fail_zip(context, &error);
}

class ArchiveReader {
public:
    ArchiveReader(std::string_view operation, const std::filesystem::path& path)
        : context_(context_of(operation, path)),
          bytes_on_disk_(File(context_, path, O_RDONLY).size()),
          archive_(open_archive(context_, path, ZIP_RDONLY)) {}

    std::vector<std::string> names() const {
        std::vector<std::string> names;
        const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive_.get(), 0));
        for (zip_uint64_t index = 0; index < count; ++index) {
            std::string_view name = stat(index).name;
            if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
            names.emplace_back(name);
        }
        return names;
    }

    FileArray read(std::string_view name, Wanted wanted) const {
        const zip_uint64_t index = find(name);
        const std::string context = text_of(context_, ", array '", name, "'");
        const Entry entry(zip_fopen_index(archive_.get(), index, 0), zip_fclose);
        if (!entry) fail_zip(context, zip_get_error(archive_.get()));
        const NpyStream stream{context, stat(index).size,
                               [&](std::span<char> bytes) { return fill(context, entry, bytes); }};
        FileArray array = read_array(stream, bytes_on_disk_, wanted);
        // libzip compares the checksum only on reaching the end.
        for (std::array<char, 4096> rest{}; stream.read(rest) > 0;) continue;
        return array;
    }

private:
    static std::size_t fill(const std::string& context, const Entry& entry, std::span<char> bytes) {
        std::size_t filled = 0;
        while (filled < bytes.size()) {
            const zip_int64_t count = zip_fread(entry.get(), &bytes[filled], bytes.size() - filled);
            if (count < 0) fail_zip(context, zip_file_get_error(entry.get()));
            if (count == 0) break;
            filled += static_cast<std::size_t>(count);
        }
        return filled;
    }

    zip_stat_t stat(zip_uint64_t index) const {
        zip_stat_t status;
        if (zip_stat_index(archive_.get(), index, 0, &status) != 0) {
            fail_zip(context_, zip_get_error(archive_.get()));
        }
        return status;
    }

    zip_uint64_t find(std::string_view name) const {
        const std::vector<std::string> all = names();
        const auto found = std::ranges::find(all, name);
        if (found != all.end()) return static_cast<zip_uint64_t>(found - all.begin());
        std::string list = all.empty() ? "none" : "";
        for (const std::string& other : std::span(all).first(std::min(all.size(), max_names_in_message))) {
            list += text_of(list.empty() ? "'" : ", '", other, "'");
        }
        if (all.size() > max_names_in_message)
            list += text_of(" and ", all.size() - max_names_in_message, " more");
        fail<ValueError>(context_, ": no array is named '", name, "'; it has ", list);
    }

    std::string context_;
    std::size_t bytes_on_disk_;
    Archive archive_;
};

void check_name(const std::string& context, const std::string& name) {
    if (name.size() > max_name_bytes) {
        fail<ValueError>(context, ": a name of ", name.size(), " bytes is above the limit of ",
                         max_name_bytes);
    }
    if (name.find('\0') != std::string::npos) fail<ValueError>(context, ": a name contains a null character");
}

/// `header` and the elements must stay until the archive is closed.
void add_entry(const std::string& context, zip_t* archive, const NamedArray& array, std::string_view header,
               zip_int32_t method) {
    const auto fragment = [](std::span<const char> bytes) {
        return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())),
                                     bytes.size()};
    };
    const std::array fragments{fragment(header), fragment(bytes_of(array.row_major))};
    const std::string file_name = text_of(array.name, suffix);
    zip_source_t* const source =
        zip_source_buffer_fragment(archive, fragments.data(), fragments[1].length > 0 ? 2 : 1, 0);
    if (source == nullptr) fail_zip(context, zip_get_error(archive));

    const zip_int64_t index = zip_file_add(archive, file_name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) {
        zip_source_free(source);
        const int code = zip_error_code_zip(zip_get_error(archive));
        if (code == ZIP_ER_EXISTS) fail<ValueError>(context, ": the name '", array.name, "' is used twice");
        if (code == ZIP_ER_INVAL)
            fail<ValueError>(context, ": the name '", array.name, "' is not UTF-8 text");
        fail_zip(context, zip_get_error(archive));
    }
    // zlib's default, which NumPy uses. libzip's own is the slowest level.
    const zip_uint32_t level = method == ZIP_CM_DEFLATE ? 6 : 0;
    if (zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), method, level) != 0) {
        fail_zip(context, zip_get_error(archive));
    }
}

void write_npz(const std::filesystem::path& path, std::span<const NamedArray> arrays, zip_int32_t method) {
    const std::string context = context_of("save_npz", path);
    if (arrays.empty()) fail<ValueError>(context, ": there is no array to save");
    std::vector<std::string> headers;
    for (const auto& [name, row_major] : arrays) {
        check_name(context, name);
        headers.push_back(header_for(context, row_major.source.type, row_major.extents));
    }

    Replacement replacement(context, path);
    Archive archive = open_archive(context, replacement.path(), ZIP_TRUNCATE);
    for (std::size_t i = 0; i < arrays.size(); ++i)
        add_entry(context, archive.get(), arrays[i], headers[i], method);
    if (zip_close(archive.get()) != 0) fail<IoError>(context, ": ", zip_strerror(archive.get()));
    std::ignore = archive.release();  // zip_close has freed it
    replacement.commit();
}

}  // namespace

FileArray read_npz(const std::filesystem::path& path, std::string_view name, Wanted wanted) {
    return ArchiveReader("load_npz", path).read(name, wanted);
}

}  // namespace detail

std::vector<std::string> npz_names(const std::filesystem::path& path) {
    return detail::ArchiveReader("npz_names", path).names();
}

void save_npz(const std::filesystem::path& path, std::span<const NamedArray> arrays) {
    detail::write_npz(path, arrays, ZIP_CM_STORE);
}

void save_npz(const std::filesystem::path& path, Compressed, std::span<const NamedArray> arrays) {
    detail::write_npz(path, arrays, ZIP_CM_DEFLATE);
}

}  // namespace weft
