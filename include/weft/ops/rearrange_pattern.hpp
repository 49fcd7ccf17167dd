// Parses the pattern of `rearrange` at compile time.
#pragma once

#include <weft/engine/einsum_labels.hpp>

namespace weft::detail {

enum class PatternFault {
    none,
    needs_one_arrow,
    bad_character,
    unbalanced_parentheses,
    too_many_axes,
    left_side_does_not_match_rank,
    axis_is_repeated,
    axis_is_only_on_one_side,
    ellipsis_in_parentheses_on_the_left,
    axis_needs_an_extent,
    extent_is_for_no_axis,
    extents_do_not_fit,
};

/// A name as a template argument, so that the compiler prints it.
struct AxisName {
    static constexpr std::size_t longest = 31;
    char text[longest + 1]{};

    constexpr AxisName(std::string_view name = "") {
        for (std::size_t k = 0; k < name.size() && k < longest; ++k) text[k] = name[k];
    }
    constexpr bool operator==(const AxisName&) const = default;
};

/// One side of a pattern: its named axes in order, and which of the array's axes each is part of.
struct PatternSide {
    std::array<AxisName, max_rank> names{};
    std::array<std::size_t, max_rank> groups{};
    std::size_t count = 0;
    std::size_t rank = 0;
    bool has_ellipsis = false;

    constexpr std::size_t find(const AxisName& name) const {
        return static_cast<std::size_t>(std::find(names.begin(), names.begin() + count, name) -
                                        names.begin());
    }
};

struct Pattern {
    PatternSide from, to;
    PatternFault fault = PatternFault::none;
    AxisName culprit;

    constexpr void report(PatternFault found, AxisName name = {}) {
        if (fault == PatternFault::none) fault = found, culprit = name;
    }

    /// The axes under an ellipsis get names that no user can write.
    constexpr PatternSide read_side(std::string_view text, std::size_t elided, bool is_left) {
        PatternSide side;
        bool in_group = false;
        const auto add = [&](const AxisName& name) {
            if (side.find(name) < side.count) report(PatternFault::axis_is_repeated, name);
            if (side.count == max_rank) return report(PatternFault::too_many_axes, name);
            side.names[side.count] = name;
            side.groups[side.count++] = in_group ? side.rank : side.rank++;
        };
        const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
        const auto is_in_word = [&](char c) {
            return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
        };
        for (std::size_t length = 1; !text.empty(); text.remove_prefix(length), length = 1) {
            if (text[0] == '(' || text[0] == ')') {
                if (std::exchange(in_group, text[0] == '(') == (text[0] == '('))
                    report(PatternFault::unbalanced_parentheses);
                side.rank += in_group ? 0 : 1;
            } else if (text.starts_with("...")) {
                length = 3;
                if (std::exchange(side.has_ellipsis, true)) report(PatternFault::axis_is_repeated, {"..."});
                if (in_group && is_left) report(PatternFault::ellipsis_in_parentheses_on_the_left, {"..."});
                for (std::size_t k = 0; k < elided; ++k) {
                    AxisName name("...");
                    name.text[length] = static_cast<char>('a' + k);
                    add(name);
                }
            } else if (is_in_word(text[0])) {
                while (length < text.size() && is_in_word(text[length])) ++length;
                const AxisName name(text.substr(0, length));
                if (!is_digit(text[0])) {
                    add(name);
                } else if (name != AxisName("1")) {
                    report(PatternFault::bad_character, name);
                } else if (!in_group) {
                    ++side.rank;
                }
            } else if (text[0] != ' ') {
                report(PatternFault::bad_character, text.substr(0, 1));
            }
        }
        if (in_group) report(PatternFault::unbalanced_parentheses);
        if (side.rank > max_rank) report(PatternFault::too_many_axes);
        return side;
    }
};

template <std::size_t Count>
constexpr Pattern parse_pattern(std::string_view text, std::size_t rank,
                                const std::array<AxisName, Count>& given) {
    Pattern pattern;
    const std::size_t arrow = length_before(text, "->");
    if (arrow == text.size()) return pattern.report(PatternFault::needs_one_arrow), pattern;
    const std::size_t elided = rank - std::min(rank, pattern.read_side(text.substr(0, arrow), 0, true).rank);
    const PatternSide& from = pattern.from = pattern.read_side(text.substr(0, arrow), elided, true);
    const PatternSide& to = pattern.to = pattern.read_side(text.substr(arrow + 2), elided, false);
    if (from.has_ellipsis != to.has_ellipsis) pattern.report(PatternFault::axis_is_only_on_one_side, {"..."});
    for (const auto& [one, other] : {std::pair(&from, &to), std::pair(&to, &from)}) {
        for (std::size_t k = 0; k < one->count; ++k) {
            if (other->find(one->names[k]) == other->count)
                pattern.report(PatternFault::axis_is_only_on_one_side, one->names[k]);
        }
    }
    if (from.rank != rank) pattern.report(PatternFault::left_side_does_not_match_rank);
    for (const AxisName& name : given) {
        if (from.find(name) == from.count) pattern.report(PatternFault::extent_is_for_no_axis, name);
    }
    for (std::size_t k = 0, open_group = max_rank; k < from.count; ++k) {
        if (std::count(given.begin(), given.end(), from.names[k]) > 0) continue;
        if (std::exchange(open_group, from.groups[k]) == from.groups[k])
            pattern.report(PatternFault::axis_needs_an_extent, from.names[k]);
    }
    return pattern;
}

/// The extents of the named axes on the left, any of which may be `dyn`.
struct NamedExtents {
    Extents<max_rank> values = filled<max_rank>(dyn);
    Index misfit = -1;  // an axis of the array that they do not multiply up to
};

template <std::size_t Rank, std::size_t Count>
constexpr NamedExtents solve_pattern(const PatternSide& from, const Extents<Rank>& extents,
                                     const std::array<AxisName, Count>& names, const Extents<Count>& given) {
    NamedExtents result;
    for (std::size_t axis = 0; axis != Rank; ++axis) {
        Index known = 1;
        std::size_t open = max_rank;
        for (std::size_t k = 0; k < from.count; ++k) {
            if (from.groups[k] != axis) continue;
            const auto place = static_cast<std::size_t>(std::find(names.begin(), names.end(), from.names[k]) -
                                                        names.begin());
            if (place == Count) {
                open = k;
                continue;
            }
            result.values[k] = given[place];
            if (known == dyn || given[place] == dyn) {
                known = dyn;
            } else if (__builtin_mul_overflow(known, given[place], &known)) {
                known = std::numeric_limits<Index>::max();
            }
        }
        if (known == dyn || extents[axis] == dyn) continue;
        if (open == max_rank ? known != extents[axis] : known == 0 || extents[axis] % known != 0) {
            result.misfit = static_cast<Index>(axis);
        } else if (open != max_rank) {
            result.values[open] = extents[axis] / known;
        }
    }
    return result;
}

template <PatternFault Fault, AxisName Axis>
constexpr void check_pattern() {
    static_assert(Fault == PatternFault::none,
                  "rearrange: the pattern does not fit; see Fault and Axis above");
}

}  // namespace weft::detail
