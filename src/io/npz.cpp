// Loads and saves .npz archives through libzip.
#include <fcntl.h>
#include <zip.h>

#include <bit>
#include <mutex>
#include <unordered_map>
#include <weft/engine/files.hpp>

#include "file.hpp"
#include "npy_data.hpp"

namespace weft {
namespace detail {
namespace {

constexpr std::string_view suffix = ".npy";
/// The zip format holds the length of a name in 16 bits.
constexpr std::size_t max_name_bytes = 0xffff - suffix.size();
/// 1 January 1980, the format's first day. NumPy too gives it to every entry, so that saves are repeatable.
constexpr zip_uint16_t first_dos_date = 1 << 5 | 1;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Entry = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

[[noreturn]] void fail_zip(const std::string& context, zip_error_t* error) {
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
    if (zip_error_system_type(error) == ZIP_ET_SYS) fail<IoError>(context, ": ", zip_error_strerror(error));
    fail<FormatError>(context, ": damaged or unsupported archive: ", zip_error_strerror(error));
}

Archive open_zip(const std::string& context, const std::filesystem::path& path, int flags) {
    int code = ZIP_ER_OK;
    Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
    if (archive) return archive;
    if (code == ZIP_ER_NOZIP) fail<FormatError>(context, ": not an .npz archive, or a truncated one");
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> release(&error, zip_error_fini);
    fail_zip(context, &error);
}

}  // namespace

class ArchiveReader {
public:
    ArchiveReader(std::string_view operation, const std::filesystem::path& path)
        : context_(context_of(operation, path)),
          bytes_on_disk_(File(context_, path, O_RDONLY).size()),
          archive_(open_zip(context_, path, ZIP_RDONLY)) {
        const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive_.get(), 0));
        for (zip_uint64_t index = 0; index < count; ++index) list(index);
    }

    const std::vector<std::string>& names() const { return names_; }

    FileArray read(std::string_view name, Wanted wanted) const {
        const std::scoped_lock lock(reading_);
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
    struct Place {
        zip_uint64_t index;
        bool has_suffix;
    };

    /// As in NumPy, the last entry of a name wins, but "a" always wins over "a.npy".
    void list(zip_uint64_t index) {
        std::string name = stat(index).name;
        const Place place{index, name.ends_with(suffix)};
        if (place.has_suffix) name.resize(name.size() - suffix.size());
        const auto [known, is_new] = places_.try_emplace(name, place);
        if (is_new) names_.push_back(std::move(name));
        if (known->second.has_suffix || !place.has_suffix) known->second = place;
    }

    static std::size_t fill(const std::string& context, const Entry& entry, std::span<char> bytes) {
        std::size_t filled = 0;
        while (filled < bytes.size()) {
            const std::size_t piece = std::min(bytes.size() - filled, max_piece_bytes);
            const zip_int64_t count = zip_fread(entry.get(), &bytes[filled], piece);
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
        if (const auto found = places_.find(std::string(name)); found != places_.end()) {
            return found->second.index;
        }
        fail_missing_array(context_, name, names_);
    }

    std::string context_;
    std::size_t bytes_on_disk_;
    Archive archive_;
    std::vector<std::string> names_;
    std::unordered_map<std::string, Place> places_;
    mutable std::mutex reading_;  // an archive has one position in its file
};

namespace {

/// The bytes of the UTF-8 character that begins `text`, or 0 if none does. libzip's own check lets
/// through surrogates, overlong forms and values past U+10FFFF, all of which Python refuses.
std::size_t utf8_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) return 1;
    if (length == 1 || length > 4 || length > text.size()) return 0;
    char32_t value = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xc0) != 0x80) return 0;
        value = value << 6 | (static_cast<unsigned char>(byte) & 0x3fU);
    }
    constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value >= least_of_length[length] && value <= 0x10ffff && !surrogate ? length : 0;
}

void check_name(const std::string& context, const std::string& name) {
    if (name.size() > max_name_bytes) {
        fail<ValueError>(context, ": a name of ", name.size(), " bytes is above the limit of ",
                         max_name_bytes);
    }
    if (name.find('\0') != std::string::npos) fail<ValueError>(context, ": a name contains a null character");
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t length = utf8_length(std::string_view(name).substr(at));
        if (length == 0) {
            fail<ValueError>(context, ": a name is not UTF-8 text after '", name.substr(0, at), "'");
        }
        at += length;
    }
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
            fail<ValueError>(context, ": the name '", array.name, "' contains a control character");
        fail_zip(context, zip_get_error(archive));
    }
    // zlib's default, which NumPy uses. libzip's own is the slowest level.
    const zip_uint32_t level = method == ZIP_CM_DEFLATE ? 6 : 0;
    const auto entry = static_cast<zip_uint64_t>(index);
    if (zip_set_file_compression(archive, entry, method, level) != 0 ||
        zip_file_set_dostime(archive, entry, 0, first_dos_date, 0) != 0) {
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
    Archive archive = open_zip(context, replacement.path(), ZIP_TRUNCATE);
    for (std::size_t i = 0; i < arrays.size(); ++i)
        add_entry(context, archive.get(), arrays[i], headers[i], method);
    if (zip_close(archive.get()) != 0) fail<IoError>(context, ": ", zip_strerror(archive.get()));
    std::ignore = archive.release();  // zip_close has freed it
    replacement.commit();
}

}  // namespace

std::shared_ptr<const ArchiveReader> open_archive(const char* operation, const std::filesystem::path& path) {
    return std::make_shared<ArchiveReader>(operation, path);
}

std::vector<std::string> names_in(const ArchiveReader& archive) { return archive.names(); }

FileArray read_entry(const ArchiveReader& archive, std::string_view name, Wanted wanted) {
    return archive.read(name, wanted);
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
