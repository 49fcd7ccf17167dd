// Parses and writes the header of a .npy file.
#include "npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "descr.hpp"
#include "elements.hpp"

namespace weft::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t data_alignment = 64;

/// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class DictionaryParser {
public:
    DictionaryParser(std::string_view context, std::string_view text) : context_(context), rest_(text) {}

    NpyHeader parse() {
        std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
        expect("{");
        while (!accept("}")) {
            const std::string_view key = string();
            if (missing.erase(key) == 0) damaged("a key is unknown or repeated");
            expect(":");
            if (key == "descr") parse_type();
            if (key == "fortran_order") header_.fortran_order = boolean();
            if (key == "shape") parse_shape();
            if (!next_is("}")) expect(",");
        }
        if (!missing.empty()) damaged("there is no '", *missing.begin(), "'");
        skip_space();
        if (!rest_.empty()) damaged("text follows the dictionary");
        return header_;
    }

private:
    [[noreturn]] void damaged(const auto&... cause) const {
        fail<FormatError>(context_, ": damaged header: ", cause...);
    }

    void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

    bool next_is(std::string_view token) {
        skip_space();
        return rest_.starts_with(token);
    }

    bool accept(std::string_view token) {
        if (!next_is(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) damaged("expected '", token, "'");
    }

    std::string_view string() {
        if (next_is("u'") || next_is("u\"")) rest_.remove_prefix(1);  // Python 2 marked text so.
        if (!next_is("'") && !next_is("\"")) damaged("expected a string");
        const std::size_t end = rest_.find(rest_.front(), 1);
        if (end == std::string_view::npos) damaged("a string is not closed");
        const std::string_view text = rest_.substr(1, end - 1);
        if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~'; })) {
            damaged("a string is not printable ASCII");
        }
        rest_.remove_prefix(end + 1);
        return text;
    }

    bool boolean() {
        if (accept("True")) return true;
        if (!accept("False")) damaged("expected True or False");
        return false;
    }

    Index extent() {
        skip_space();
        Index value = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        if (error == std::errc::result_out_of_range) damaged("an extent overflows");
        if (error != std::errc{}) damaged("expected an extent");
        if (value < 0) damaged("extent ", value, " is negative");
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        accept("L");  // Python 2 wrote long integers as 3L.
        return value;
    }

    void parse_shape() {
        expect("(");
        while (!accept(")")) {
            if (header_.extents.size() == Index{max_rank}) {
                fail<FormatError>(context_, ": the array's rank is above the limit of ", max_rank);
            }
            header_.extents.push_back(extent());
            if (header_.extents.size() == 1 || !next_is(")")) expect(",");
        }
    }

    void parse_type() {
        if (next_is("[")) fail<FormatError>(context_, ": the array holds records; save each field by itself");
        const std::string_view text = string();
        const std::optional<Descr> descr = parse_descr(text);
        if (!descr) {
            fail<FormatError>(context_, ": the array holds ", describe_unsupported(text), " (dtype '", text,
                              "'), which Weft does not read");
        }
        header_.type = descr->type;
        header_.swapped = descr->swapped;
    }

    std::string_view context_;
    std::string_view rest_;
    NpyHeader header_;
};

std::string read_text(const NpyStream& stream, std::size_t length) {
    std::string text(length, '\0');
    if (stream.read(text) < length) fail<FormatError>(stream.context, ": truncated inside the header");
    return text;
}

void read_magic(const NpyStream& stream) {
    std::string start(magic.size(), '\0');
    stream.read(start);
    if (start.starts_with("PK")) {
        fail<FormatError>(stream.context, ": this is an .npz archive, not a .npy file; use load_npz");
    }
    if (start != magic) fail<FormatError>(stream.context, ": not a .npy file: it lacks NumPy's signature");
}

/// The width of the field that holds the dictionary's length, which is all that versions change here.
std::size_t read_version(const NpyStream& stream) {
    const std::string version = read_text(stream, 2);
    const auto major = static_cast<unsigned char>(version[0]);
    const auto minor = static_cast<unsigned char>(version[1]);
    if (major < 1 || major > 3 || minor != 0) {
        fail<FormatError>(stream.context, ": format version ", major, ".", minor, " is not 1.0, 2.0 or 3.0");
    }
    return major == 1 ? 2 : 4;
}

std::size_t little_endian(std::string_view bytes) {
    std::size_t value = 0;
    for (std::size_t at = bytes.size(); at-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[at]);
    return value;
}

std::size_t count_data_bytes(const std::string& context, const NpyHeader& header) {
    auto bytes = static_cast<Index>(traits_of(header.type).size);
    for (const Index extent : header.extents) {
        if (extent > 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
            fail<FormatError>(context, ": damaged header: the size of shape ", header.extents, " overflows");
        }
    }
    return header.extents.contains(0) ? 0 : static_cast<std::size_t>(bytes);
}

}  // namespace

NpyHeader read_header(const NpyStream& stream) {
    read_magic(stream);
    const std::size_t length_width = read_version(stream);
    const std::size_t length = little_endian(read_text(stream, length_width));
    if (length > max_header_bytes) {
        fail<FormatError>(stream.context, ": a header of ", length, " bytes is above the limit of ",
                          max_header_bytes);
    }
    NpyHeader header = DictionaryParser(stream.context, read_text(stream, length)).parse();
    header.data_offset = magic.size() + 2 + length_width + length;
    header.data_bytes = count_data_bytes(stream.context, header);
    if (header.data_offset + header.data_bytes > stream.size) {
        fail<FormatError>(stream.context, ": truncated: shape ", header.extents, " of ", name_of(header.type),
                          " needs ", header.data_offset + header.data_bytes, " bytes, and there are ",
                          stream.size);
    }
    return header;
}

std::string header_for(const std::string& context, ElementType type, const PerAxis& extents) {
    if (type == ElementType::bfloat16) {
        fail<ValueError>(context, ": NumPy has no bfloat16; save cast<float>(x), which loses nothing");
    }
    std::string dictionary =
        text_of("{'descr': '", descr_of(type), "', 'fortran_order': False, 'shape': ", extents, ", }");
    const std::string start = std::string(magic) + '\1' + '\0';
    const std::size_t unpadded = start.size() + 2 + dictionary.size() + 1;
    dictionary += std::string(data_alignment - unpadded % data_alignment, ' ') + '\n';
    return start + static_cast<char>(dictionary.size() & 0xff) + static_cast<char>(dictionary.size() >> 8) +
           dictionary;
}

}  // namespace weft::detail
