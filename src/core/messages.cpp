// The parts of error messages, and the errors that templates share.
#include <algorithm>
#include <charconv>
#include <ostream>
#include <weft/core/shape_rules.hpp>
#include <weft/engine/memory.hpp>

namespace weft::detail {

void append(std::string& text, std::string_view words) { text += words; }

void append(std::string& text, const PerAxis& values) {
    text += '(';
    for (Index axis = 0; axis < values.size(); ++axis) {
        if (axis > 0) text += ", ";
        append(text, values[axis]);
    }
    text += values.size() == 1 ? ",)" : ")";
}

void append(std::string& text, double value) {
    char digits[32];
    text.append(digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr);
}

std::ostream& print_tuple(std::ostream& out, const PerAxis& values) { return out << text_of(values); }

std::string_view name_of(ElementType type) {
    constexpr std::string_view names[] = {"bool",     "int8",    "int16",   "int32",     "int64",
                                          "uint8",    "uint16",  "uint32",  "uint64",    "float16",
                                          "bfloat16", "float32", "float64", "complex64", "complex128"};
    return names[static_cast<std::size_t>(type)];
}

void fail_too_many_axes() { fail<ShapeError>("an operation may run over at most ", max_axes, " axes"); }

void fail_bad_extents(const PerAxis& extents) {
    const bool negative = std::ranges::any_of(extents, [](Index extent) { return extent < 0; });
    fail<ShapeError>("shape: ", extents,
                     negative ? " has a negative extent" : " has too many elements to count");
}

void fail_static_extents(const PerAxis& extents, const PerAxis& pattern) {
    std::string wanted = text_of(pattern);
    for (std::size_t at = 0; (at = wanted.find("-1")) != std::string::npos;) wanted.replace(at, 2, "dyn");
    fail<ShapeError>("shape ", extents, " does not fit the static extents ", wanted);
}

void fail_bad_axis(const char* operation, Index axis, Index rank) {
    fail<ShapeError>(operation, ": axis ", axis, " is out of range for rank ", rank);
}

void fail_broadcast(const char* operation, std::initializer_list<PerAxis> shapes) {
    std::string list;
    for (const PerAxis& shape : shapes) list += text_of(list.empty() ? "" : " and ", shape);
    fail<ShapeError>(operation, ": shapes ", list, " do not broadcast together");
}

void fail_broadcast_to(const char* operation, const PerAxis& from, const PerAxis& to) {
    fail<ShapeError>(operation, ": shape ", from, " does not broadcast to ", to);
}

void fail_element_index(const PerAxis& indices, const PerAxis& extents) {
    fail<IndexError>("element access: index ", indices, " is out of range for shape ", extents);
}

void fail_moved_from() { fail<ValueError>("a tensor or expression was used after it was moved from"); }

}  // namespace weft::detail
