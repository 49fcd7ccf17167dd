// Reads and writes the header of a safetensors file, through nlohmann's JSON library.
#include "safetensors_header.hpp"

#include <algorithm>
#include <climits>
#include <nlohmann/json.hpp>
#include <set>
#include <weft/core/errors.hpp>

namespace weft::detail {
namespace {

using Json = nlohmann::json;

constexpr std::size_t length_bytes = 8;
constexpr std::string_view metadata_key = "__metadata__";
/// The format itself needs 3. The rest is for fields that a later version may add, which are skipped.
constexpr std::size_t max_nesting = 16;
/// A cache line, so that mapped arrays start on one as Weft's own tensors do.
constexpr std::size_t data_alignment = 64;
constexpr std::size_t max_quoted_bytes = 200;

constexpr SafetensorsType types[] = {
    {"BOOL", 8, ElementType::boolean},
    {"I8", 8, ElementType::int8},
    {"I16", 16, ElementType::int16},
    {"I32", 32, ElementType::int32},
    {"I64", 64, ElementType::int64},
    {"U8", 8, ElementType::uint8},
    {"U16", 16, ElementType::uint16},
    {"U32", 32, ElementType::uint32},
    {"U64", 64, ElementType::uint64},
    {"F16", 16, ElementType::float16},
    {"BF16", 16, ElementType::bfloat16},
    {"F32", 32, ElementType::float32},
    {"F64", 64, ElementType::float64},
    {"C64", 64, ElementType::complex64},
    {"F4", 4, {}},
    {"F6_E2M3", 6, {}},
    {"F6_E3M2", 6, {}},
    {"F8_E4M3", 8, {}},
    {"F8_E4M3FNUZ", 8, {}},
    {"F8_E5M2", 8, {}},
    {"F8_E5M2FNUZ", 8, {}},
    {"F8_E8M0", 8, {}},
};

/// For an error, which must stay short however long the text in a file is.
std::string in_quotes(std::string_view text) {
    return text_of("'", text.substr(0, max_quoted_bytes), text.size() > max_quoted_bytes ? "...'" : "'");
}

/// Takes the parser's events. Unlike a tree of the JSON, it sees repeated keys, and stops at the first fault.
class HeaderEvents final : public Json::json_sax_t {
public:
    HeaderEvents(const std::string& context, SafetensorsHeader& header)
        : context_(context), header_(header) {}

    bool start_object(std::size_t) override {
        expect({Place::header, Place::metadata, Place::entry});
        return open();
    }

    bool key(std::string& name) override {
        if (open_.back() == Place::header) start_member(name);
        if (open_.back() == Place::entry) start_field(name);
        if (open_.back() == Place::metadata) start_text(name);
        return true;
    }

    bool end_object() override {
        if (open_.back() == Place::entry) finish_entry();
        return close();
    }

    bool start_array(std::size_t) override {
        expect({Place::shape, Place::offsets});
        open();
        if (next_ != Place::skipped) next_ = next_ == Place::shape ? Place::extent : Place::offset;
        return true;
    }

    bool end_array() override { return close(); }

    bool string(std::string& text) override {
        expect({Place::dtype, Place::text});
        if (next_ == Place::text)
            *text_ = std::move(text);
        else if (next_ == Place::dtype)
            entry_.type = type_named(text);
        return true;
    }

    bool number_unsigned(Json::number_unsigned_t value) override {
        expect({Place::extent, Place::offset});
        if (next_ == Place::extent) add_extent(value);
        if (next_ == Place::offset) add_offset(value);
        return true;
    }

    bool null() override { return expect({Place::metadata}); }
    bool boolean(bool) override { return expect({}); }
    bool number_integer(Json::number_integer_t) override { return expect({}); }
    bool number_float(Json::number_float_t, const std::string&) override { return expect({}); }
    bool binary(Json::binary_t&) override { return expect({}); }

    bool parse_error(std::size_t position, const std::string&, const Json::exception&) override {
        fail<FormatError>(context_, ": damaged header: it is not JSON in UTF-8 after ", position, " bytes");
    }

private:
    /// What a value of the JSON stands for.
    enum class Place { header, metadata, text, entry, dtype, shape, extent, offsets, offset, skipped };

    static constexpr std::pair<std::string_view, Place> fields[] = {
        {"dtype", Place::dtype}, {"shape", Place::shape}, {"data_offsets", Place::offsets}};

    static std::string_view expected_at(Place place) {
        switch (place) {
            case Place::text: return "only strings";
            case Place::dtype: return "a string as the dtype";
            case Place::shape:
            case Place::extent: return "a list of whole numbers, from 0 up, as the shape";
            case Place::offsets:
            case Place::offset: return "a list of two whole numbers, from 0 up, as the data_offsets";
            default: return "an object";
        }
    }

    [[noreturn]] void damaged(const auto&... cause) const {
        fail<FormatError>(context_, ": damaged header: ", open_.empty() ? "" : in_quotes(member_) + ": ",
                          cause...);
    }

    /// Throws unless the value that has come, which suits these places, is at one of them or is skipped.
    bool expect(std::initializer_list<Place> suited) const {
        if (next_ != Place::skipped && std::ranges::count(suited, next_) == 0)
            damaged("expected ", expected_at(next_));
        return true;
    }

    bool open() {
        if (open_.size() == max_nesting) damaged("it is nested deeper than the limit of ", max_nesting);
        open_.push_back(next_);
        return true;
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    void start_member(const std::string& name) {
        member_ = name;
        next_ = name == metadata_key ? Place::metadata : Place::entry;
        if (next_ == Place::metadata ? std::exchange(has_metadata_, true) : header_.entries.contains(name))
            damaged("the name is used twice");
        entry_ = {};
        fields_seen_.clear();
        offsets_.clear();
    }

    void start_text(const std::string& name) {
        const auto [place, is_new] = header_.metadata.try_emplace(name);
        if (!is_new) damaged("the key ", in_quotes(name), " is used twice");
        text_ = &place->second;
        next_ = Place::text;
    }

    void start_field(std::string_view name) {
        const auto* const field =
            std::ranges::find(fields, name, [](const auto& known) { return known.first; });
        next_ = field == std::end(fields) ? Place::skipped : field->second;
        if (next_ != Place::skipped && !fields_seen_.insert(next_).second) damaged(name, " is given twice");
    }

    const SafetensorsType* type_named(std::string_view name) const {
        const auto* const type = std::ranges::find(types, name, &SafetensorsType::name);
        if (type == std::end(types)) damaged("the dtype ", in_quotes(name), " is unknown");
        return type;
    }

    void add_extent(std::uint64_t extent) {
        if (entry_.extents.size() == max_rank) damaged("the rank is above the limit of ", max_rank);
        if (!std::in_range<Index>(extent)) damaged("extent ", extent, " overflows");
        entry_.extents.push_back(static_cast<Index>(extent));
    }

    void add_offset(std::uint64_t offset) {
        if (offsets_.size() == 2) damaged("expected ", expected_at(Place::offsets));
        offsets_.push_back(offset);
    }

    /// The extents of an empty array must not overflow either, since its strides are made of them.
    std::size_t count_bytes() const {
        const PerAxis extents(entry_.extents);
        Index bits = entry_.type->bits;
        for (const Index extent : extents) {
            if (extent > 0 && __builtin_mul_overflow(bits, extent, &bits))
                damaged("the size of shape ", extents, " overflows");
        }
        if (extents.contains(0)) return 0;
        if (bits % CHAR_BIT != 0)
            damaged("shape ", extents, " of ", entry_.type->name, " ends inside a byte");
        return static_cast<std::size_t>(bits / CHAR_BIT);
    }

    void finish_entry() {
        for (const auto& [name, place] : fields) {
            if (!fields_seen_.contains(place)) damaged(name, " is missing");
        }
        if (offsets_.size() != 2) damaged("expected ", expected_at(Place::offsets));
        entry_.begin = offsets_[0];
        entry_.end = offsets_[1];
        if (const std::size_t bytes = count_bytes();
            entry_.end < entry_.begin || entry_.end - entry_.begin != bytes) {
            damaged("shape ", PerAxis(entry_.extents), " of ", entry_.type->name, " takes ", bytes,
                    " bytes, but the offsets are ", entry_.begin, " and ", entry_.end);
        }
        header_.names.push_back(member_);
        header_.entries.emplace(member_, std::move(entry_));
    }

    const std::string& context_;
    SafetensorsHeader& header_;
    std::vector<Place> open_;  // the objects and lists around the next value
    Place next_ = Place::header;
    bool has_metadata_ = false;
    std::string* text_ = nullptr;  // where the next string of the metadata goes

    // The member of the outermost object that is being read.
    std::string member_;
    SafetensorsEntry entry_;
    std::set<Place> fields_seen_;
    std::vector<std::uint64_t> offsets_;
};

std::string_view json_in(const std::string& context, std::string_view file) {
    if (file.size() < length_bytes)
        fail<FormatError>(context, ": truncated: it has only ", file.size(), " bytes");
    std::uint64_t length = 0;
    for (std::size_t k = length_bytes; k-- > 0;)
        length = length << CHAR_BIT | static_cast<unsigned char>(file[k]);
    if (length > max_safetensors_header_bytes) {
        fail<FormatError>(context, ": not a safetensors file, or its header of ", length,
                          " bytes is above the limit of ", max_safetensors_header_bytes);
    }
    const std::string_view json = file.substr(length_bytes, length);
    if (json.size() < length)
        fail<FormatError>(context, ": truncated: the header ends after ", json.size(), " of ", length,
                          " bytes");
    return json;
}

/// The format allows no overlap, and no byte that belongs to no array.
void check_coverage(const std::string& context, const SafetensorsHeader& header, std::size_t data_bytes) {
    std::vector<std::tuple<std::size_t, std::size_t, std::string_view>> spans;
    for (const auto& [name, entry] : header.entries) spans.emplace_back(entry.begin, entry.end, name);
    std::sort(spans.begin(), spans.end());
    std::size_t covered = 0;
    std::string_view previous;
    for (const auto& [begin, end, name] : spans) {
        if (begin < covered)
            fail<FormatError>(context, ": damaged header: ", in_quotes(name), " overlaps ",
                              in_quotes(previous));
        if (begin > covered)
            fail<FormatError>(context, ": damaged header: a gap of ", begin - covered, " bytes precedes ",
                              in_quotes(name));
        if (end > data_bytes) {
            fail<FormatError>(context, ": truncated: the data ends after ", data_bytes, " bytes, but ",
                              in_quotes(name), " reaches to ", end);
        }
        covered = end;
        previous = name;
    }
    if (covered < data_bytes)
        fail<FormatError>(context, ": damaged: the last ", data_bytes - covered, " bytes belong to no array");
}

std::string_view type_name_for(const std::string& context, const NamedArray& array) {
    const std::optional element = array.row_major.source.type;
    const auto* const type = std::ranges::find(types, element, &SafetensorsType::element);
    if (type == std::end(types)) {
        fail<ValueError>(context, ": ", in_quotes(array.name), " holds ", name_of(*element),
                         ", which the format lacks; cast it to std::complex<float>");
    }
    return type->name;
}

/// The JSON of `value`, in which the user's text is escaped.
std::string escaped(const std::string& context, const Json& value, std::string_view what) {
    try {
        return value.dump();
    } catch (const Json::type_error&) {
        fail<ValueError>(context, ": ", what, " is not UTF-8 text");
    }
}

/// Joined here, since the library's object either sorts its keys or takes quadratic time to fill.
std::string json_for(const std::string& context, const SafetensorsMetadata& metadata,
                     std::span<const NamedArray> arrays, std::span<const Json> entries) {
    std::string members;
    if (!metadata.empty())
        members = text_of("\"", metadata_key, "\":", escaped(context, metadata, "the metadata"));
    std::set<std::string_view> names;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
        const std::string& name = arrays[k].name;
        if (name == metadata_key)
            fail<ValueError>(context, ": the format keeps the name '", name, "' for itself");
        if (!names.insert(name).second)
            fail<ValueError>(context, ": the name ", in_quotes(name), " is used twice");
        members += text_of(members.empty() ? "" : ",",
                           escaped(context, name, text_of("the name of array ", k)), ":", entries[k].dump());
    }
    return text_of("{", members, "}");
}

}  // namespace

SafetensorsHeader parse_safetensors(const std::string& context, std::string_view file) {
    const std::string_view json = json_in(context, file);
    // The parser would take it for the end, and never see what follows.
    if (json.find('\0') != std::string_view::npos)
        fail<FormatError>(context, ": damaged header: it has a null byte");
    SafetensorsHeader header;
    HeaderEvents events(context, header);
    Json::sax_parse(json.begin(), json.end(), &events);
    header.data_offset = length_bytes + json.size();
    check_coverage(context, header, file.size() - header.data_offset);
    return header;
}

SafetensorsLayout lay_out_safetensors(const std::string& context, const SafetensorsMetadata& metadata,
                                      std::span<const NamedArray> arrays) {
    SafetensorsLayout layout;
    for (const NamedArray& array : arrays) layout.order.push_back(&array);
    // The format allows no padding between arrays, so the widest elements go first.
    std::ranges::stable_sort(layout.order, std::greater{},
                             [](const NamedArray* array) { return array->row_major.source.size; });
    std::vector<Json> entries(arrays.size());
    Index begin = 0;
    for (const NamedArray* const array : layout.order) {
        const PerAxis& extents = array->row_major.extents;
        const Index end = begin + extents.product() * array->row_major.source.size;
        entries[static_cast<std::size_t>(array - arrays.data())] = {
            {"dtype", type_name_for(context, *array)},
            {"shape", std::vector(extents.begin(), extents.end())},
            {"data_offsets", Json::array({begin, end})}};
        begin = end;
    }

    std::string json = json_for(context, metadata, arrays, entries);
    json.append((data_alignment - (length_bytes + json.size()) % data_alignment) % data_alignment, ' ');
    if (json.size() > max_safetensors_header_bytes) {
        fail<ValueError>(context, ": a header of ", json.size(), " bytes is above the limit of ",
                         max_safetensors_header_bytes);
    }
    for (std::size_t k = 0; k < length_bytes; ++k)
        layout.header += static_cast<char>(json.size() >> CHAR_BIT * k);
    layout.header += json;
    return layout;
}

}  // namespace weft::detail
