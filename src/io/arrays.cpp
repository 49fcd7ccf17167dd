// What all the formats do with an array on its way from or to a file.
#include "arrays.hpp"

#include <weft/core/errors.hpp>

#include "elements.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t max_names_in_message = 100;

}  // namespace

void check_wanted(const std::string& context, ElementType type, const PerAxis& extents, Wanted wanted) {
    if (extents.size() != wanted.rank) {
        fail<ShapeError>(context, ": the array has shape ", extents, ", of rank ", extents.size(),
                         ", not rank ", wanted.rank);
    }
    if (!wanted.may_cast && !holds_every_value(wanted.type, type)) {
        fail<ValueError>(context, ": the array holds ", name_of(type), ", not all of whose values fit in ",
                         name_of(wanted.type), "; pass allow_cast to convert anyway");
    }
}

void fail_missing_array(const std::string& context, std::string_view name,
                        std::span<const std::string> names) {
    const std::size_t shown = std::min(names.size(), max_names_in_message);
    std::string others = names.empty() ? "none" : "";
    for (const std::string& other : names.first(shown)) {
        others += text_of(others.empty() ? "'" : ", '", other, "'");
    }
    if (shown < names.size()) others += text_of(" and ", names.size() - shown, " more");
    fail<ValueError>(context, ": no array is named '", name, "'; it has ", others);
}

void make_native(ElementType type, bool swapped, std::span<char> bytes) {
    if (swapped) swap_bytes(type, bytes);
    if (type == ElementType::boolean) {
        // NumPy takes any other byte for true, where C++ allows only 1.
        for (char& byte : bytes) byte = byte == 0 ? 0 : 1;
    }
}

std::span<const char> bytes_of(const Operand& row_major) {
    const Source& source = row_major.source;
    return {static_cast<const char*>(source.base) + source.offset * source.size,
            static_cast<std::size_t>(row_major.extents.product()) * source.size};
}

}  // namespace weft::detail
