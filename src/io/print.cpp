// Lays an array out as NumPy's `print` does with its default options.
#include <ostream>
#include <weft/engine/evaluate.hpp>

#include "elements.hpp"
#include "number_text.hpp"

namespace weft::detail {
namespace {

// NumPy's `threshold`, `edgeitems` and `linewidth`.
constexpr Index most_shown_whole = 1000;
constexpr Index edge_items = 3;
constexpr std::size_t line_width = 75;

/// Stands for the indices that a summary leaves out.
constexpr Index gap = -1;

using Words = std::vector<std::string>;

std::vector<Index> shown_indices(const Operand& array, Index axis) {
    const Index extent = array.extents[axis];
    const bool summarised = array.extents.product() > most_shown_whole && extent > 2 * edge_items;
    std::vector<Index> indices;
    for (Index i = 0; i < extent; ++i) {
        if (summarised && i == edge_items) {
            indices.push_back(gap);
            i = extent - edge_items;
        }
        indices.push_back(i);
    }
    return indices;
}

/// Where the shown elements are, in row-major order.
std::vector<Index> shown_offsets(const Operand& array) {
    std::vector<Index> offsets{array.source.offset};
    for (Index axis = 0; axis < array.rank(); ++axis) {
        const std::vector<Index> indices = shown_indices(array, axis);
        for (const Index outer : std::exchange(offsets, {})) {
            for (const Index i : indices) {
                if (i != gap) offsets.push_back(outer + i * array.strides[axis]);
            }
        }
    }
    return offsets;
}

/// The shown elements, widened to `T`.
template <class T>
std::vector<T> shown_values(const Operand& array) {
    const Source& source = array.source;
    std::vector<T> values;
    for (const Index offset : shown_offsets(array)) {
        convert_elements(source.type, static_cast<const char*>(source.base) + offset * source.size,
                         element_type_of<T>(), &values.emplace_back(), 1);
    }
    return values;
}

Words bool_words(const Operand& array) {
    Words words;
    const std::string yes = array.rank() == 0 ? "True" : " True";
    for (const int value : shown_values<int>(array)) words.push_back(value == 0 ? "False" : yes);
    return words;
}

template <class T>
Words integer_words(const Operand& array) {
    Words words;
    std::size_t width = 0;
    for (const T value : shown_values<T>(array)) {
        width = std::max(width, words.emplace_back(std::to_string(value)).size());
    }
    for (std::string& word : words) word = right_aligned(word, width);
    return words;
}

Words float_words(const Operand& array) {
    const auto values = shown_values<double>(array);
    if (array.rank() == 0) return {lone_float(values.front(), array.source.type)};
    return aligned_floats(values, array.source.type, false);
}

Words complex_words(const Operand& array) {
    const ElementType part =
        array.source.type == ElementType::complex64 ? ElementType::float32 : ElementType::float64;
    const auto values = shown_values<std::complex<double>>(array);
    if (array.rank() == 0) return {lone_complex(values.front(), part)};
    std::vector<double> reals;
    std::vector<double> imaginaries;
    for (const std::complex<double> value : values) {
        reals.push_back(value.real());
        imaginaries.push_back(value.imag());
    }
    Words words = aligned_floats(reals, part, false);
    auto word = words.begin();
    for (std::string& imaginary : aligned_floats(imaginaries, part, true)) {
        *word++ += imaginary.insert(imaginary.find_last_not_of(' ') + 1, 1, 'j');
    }
    return words;
}

Words words_of(const Operand& array) {
    switch (traits_of(array.source.type).kind) {
        case 'b': return bool_words(array);
        case 'u': return integer_words<std::uint64_t>(array);
        case 'i': return integer_words<std::int64_t>(array);
        case 'f': return float_words(array);
        default: return complex_words(array);
    }
}

/// Puts brackets, spaces and line breaks around the words.
class Page {
public:
    explicit Page(const Operand& array) : array_(array), words_(words_of(array)) { add_block(0); }

    const std::string& text() const { return text_; }

private:
    void add_block(Index axis) {
        if (axis == array_.rank()) {
            text_ += words_[next_++];
            return;
        }
        text_ += '[';
        const auto axes_within = static_cast<std::size_t>(array_.rank() - axis - 1);
        for (const Index i : shown_indices(array_, axis)) {
            if (i != 0 && axes_within > 0) break_line(axes_within, axis);
            if (i != 0 && axes_within == 0) make_room(i == gap ? 3 : words_[next_].size(), axis);
            if (i == gap) {
                text_ += "...";
            } else {
                add_block(axis + 1);
            }
        }
        text_ += ']';
    }

    /// Each line keeps room for all the closing brackets.
    void make_room(std::size_t width, Index axis) {
        text_ += ' ';
        const std::size_t column = text_.size() - line_start_;
        if (column + width + static_cast<std::size_t>(array_.rank()) > line_width) break_line(1, axis);
    }

    void break_line(std::size_t count, Index axis) {
        text_.erase(text_.find_last_not_of(' ') + 1);
        text_.append(count, '\n');
        line_start_ = text_.size();
        text_.append(static_cast<std::size_t>(axis + 1), ' ');
    }

    const Operand& array_;
    Words words_;
    std::size_t next_ = 0;
    std::string text_;
    std::size_t line_start_ = 0;
};

}  // namespace

std::ostream& print_array(std::ostream& out, const Operand& array) {
    if (array.extents.contains(0)) return out << "[]";
    return out << Page(array).text();
}

}  // namespace weft::detail
