// Parses the subscripts of `einsum` at compile time.
#pragma once

#include <string_view>
#include <weft/core/shape_rules.hpp>

namespace weft::detail {

template <std::size_t Length>
struct Subscripts {
    char text[Length]{};

    constexpr Subscripts(const char (&literal)[Length]) { std::copy_n(literal, Length, text); }
};

enum class EinsumFault {
    none,
    bad_character,
    wrong_number_of_operands,
    subscripts_do_not_match_rank,
    output_label_repeated_or_not_in_any_operand,
    output_lacks_the_ellipsis,
    extents_of_a_label_differ,
};

/// A letter is labelled by its code, and the axes under an ellipsis by 0, 1, ... from the last.
inline constexpr std::size_t label_count = 128;

/// The labels of the axes of one operand, or of the result.
struct Term {
    std::array<std::size_t, max_axes> labels{};
    std::size_t rank = 0;
    std::size_t elided = 0;
    bool has_ellipsis = false;
    EinsumFault fault = EinsumFault::none;

    constexpr void add(std::size_t label) {
        if (rank < labels.size()) labels[rank++] = label;
    }
    constexpr std::size_t count(std::size_t label) const {
        return static_cast<std::size_t>(std::count(labels.begin(), labels.begin() + rank, label));
    }
};

/// Reads one term, in which an ellipsis stands for `elided` axes.
constexpr Term parse_term(std::string_view text, std::size_t elided) {
    Term term;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
            term.add(static_cast<std::size_t>(letter));
        } else if (text.substr(at, 3) == "..." && !term.has_ellipsis) {
            term.has_ellipsis = true;
            term.elided = elided;
            for (std::size_t label = elided; label-- > 0;) term.add(label);
            at += 2;
        } else if (letter != ' ') {
            term.fault = EinsumFault::bad_character;
        }
    }
    return term;
}

template <std::size_t Count>
struct Einsum {
    std::array<Term, Count> inputs{};
    Term output;
    Extents<label_count> extents = filled<label_count>(1);  // static ones, by label
    EinsumFault fault = EinsumFault::none;

    constexpr void report(EinsumFault found) {
        if (fault == EinsumFault::none) fault = found;
    }
    constexpr std::size_t count(std::size_t label) const {
        std::size_t total = 0;
        for (const Term& input : inputs) total += input.count(label);
        return total;
    }

    template <std::size_t Rank>
    constexpr void read_input(std::size_t k, std::string_view text, const Extents<Rank>& shape) {
        const Term& term = inputs[k] = parse_term(text, Rank - std::min(Rank, parse_term(text, 0).rank));
        report(term.fault);
        if (term.rank != Rank) return report(EinsumFault::subscripts_do_not_match_rank);
        for (std::size_t axis = 0; axis != Rank; ++axis) {
            Index& extent = extents[term.labels[axis]];
            const Index own = shape[axis];
            if (own != 1 && (extent == 1 || extent == dyn)) extent = own;
            if (own != 1 && own != dyn && own != extent) report(EinsumFault::extents_of_a_label_differ);
        }
    }

    /// With no `text`, the output is the ellipsis and then the letters that occur once, in order.
    constexpr void read_output(std::string_view text) {
        std::size_t elided = 0;
        for (const Term& input : inputs) elided = std::max(elided, input.elided);
        output = parse_term(text.empty() ? "..." : text.substr(2), elided);
        for (std::size_t label = 'A'; text.empty() && label < label_count; ++label) {
            if (count(label) == 1) output.add(label);
        }
        report(output.fault);
        if (elided > 0 && !output.has_ellipsis) report(EinsumFault::output_lacks_the_ellipsis);
        for (std::size_t axis = 0; axis < output.rank; ++axis) {
            if (output.count(output.labels[axis]) > 1 || count(output.labels[axis]) == 0) {
                report(EinsumFault::output_label_repeated_or_not_in_any_operand);
            }
        }
    }
};

/// The length of `text` before the first `mark`, or all of it. With -fsanitize=undefined, g++ 12 cannot run
/// `string_view::find` on a template argument at compile time.
constexpr std::size_t length_before(std::string_view text, std::string_view mark) {
    std::size_t length = 0;
    while (length < text.size() && !text.substr(length).starts_with(mark)) ++length;
    return length;
}

template <std::size_t... Ranks>
constexpr auto parse_einsum(std::string_view text, const Extents<Ranks>&... shapes) {
    Einsum<sizeof...(Ranks)> einsum;
    const std::size_t arrow = length_before(text, "->");
    std::string_view rest = text.substr(0, arrow);
    if (std::count(rest.begin(), rest.end(), ',') + 1 != sizeof...(Ranks))
        einsum.report(EinsumFault::wrong_number_of_operands);
    const auto next_term = [&] {
        const std::string_view term = rest.substr(0, length_before(rest, ","));
        rest.remove_prefix(std::min(term.size() + 1, rest.size()));
        return term;
    };
    std::size_t k = 0;
    (einsum.read_input(k++, next_term(), shapes), ...);
    einsum.read_output(text.substr(arrow));
    return einsum;
}

template <EinsumFault Fault, class... Shapes>
constexpr void check_einsum() {
    static_assert(Fault == EinsumFault::none,
                  "einsum: the subscripts do not fit the operands; see Fault above");
}

}  // namespace weft::detail
