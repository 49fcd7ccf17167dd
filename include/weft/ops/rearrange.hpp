// Splits, reorders and merges axes by name, in the grammar of einops.
#pragma once

#include <weft/nodes/reshape.hpp>
#include <weft/ops/rearrange_pattern.hpp>
#include <weft/ops/transpose.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <AxisName Name, Index Static>
struct NamedExtent {
    static constexpr AxisName name = Name;
    static constexpr Index fixed = Static;
    Index value;
};

template <Subscripts Text, class S, class... Given>
inline constexpr Pattern pattern_of = [] {
    constexpr std::array<AxisName, sizeof...(Given)> names{Given::name...};
    Pattern pattern = parse_pattern(Text.text, S::rank, names);
    const Index misfit = solve_pattern(pattern.from, S::static_extents, names, {Given::fixed...}).misfit;
    for (std::size_t k = 0; k < pattern.from.count; ++k) {
        if (static_cast<Index>(pattern.from.groups[k]) == misfit)
            pattern.report(PatternFault::extents_do_not_fit, pattern.from.names[k]);
    }
    return pattern;
}();

template <std::size_t Count>
constexpr Extents<Count> first_extents(const NamedExtents& named) {
    Extents<Count> extents{};
    std::copy_n(named.values.begin(), Count, extents.begin());
    return extents;
}

template <std::size_t Count>
constexpr Extents<Count> order_of(const Pattern& pattern) {
    Extents<Count> order{};
    for (std::size_t k = 0; k != Count; ++k)
        order[k] = static_cast<Index>(pattern.from.find(pattern.to.names[k]));
    return order;
}

/// The extents on the right.
template <std::size_t Rank>
constexpr Extents<Rank> grouped(const Pattern& pattern, const NamedExtents& named) {
    Extents<Rank> extents = filled<Rank>(1);
    for (std::size_t k = 0; k < pattern.to.count; ++k) {
        Index& extent = extents[pattern.to.groups[k]];
        const Index part = named.values[pattern.from.find(pattern.to.names[k])];
        extent = extent == dyn || part == dyn ? dyn : extent * part;
    }
    return extents;
}

constexpr bool has_groups(const PatternSide& side) {
    bool plain = side.count == side.rank;
    for (std::size_t k = 0; k < side.count; ++k) plain = plain && side.groups[k] == k;
    return !plain;
}

/// A side with no groups needs no `reshape`, so a view stays one.
template <class S, bool HasGroups, class X>
auto regrouped(X&& x, const Extents<S::rank>& extents) {
    if constexpr (HasGroups) {
        return reshape_to<S>(std::forward<X>(x), extents);
    } else {
        return reindex<S>(std::forward<X>(x), identity_map(extents));
    }
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `x` with its axes split, reordered and merged as in "b (h p) w -> b h (w p)". `extents` give all but one
/// of each group on the left. Throws `ShapeError` if they do not fit.
template <detail::Subscripts Text, Expression X, detail::AxisName... Names, Index... Static>
auto rearrange(X&& x, detail::NamedExtent<Names, Static>... extents) {
    using From = detail::ShapeOf<X>;
    constexpr const detail::Pattern& pattern =
        detail::pattern_of<Text, From, detail::NamedExtent<Names, Static>...>;
    detail::check_pattern<pattern.fault, pattern.culprit>();
    if constexpr (pattern.fault == detail::PatternFault::none) {
        constexpr std::array<detail::AxisName, sizeof...(Names)> names{Names...};
        constexpr auto fixed = detail::solve_pattern(pattern.from, From::static_extents, names, {Static...});
        const auto found =
            detail::solve_pattern(pattern.from, x.shape().extents(), names, {extents.value...});
        if (found.misfit >= 0)
            detail::fail<ShapeError>("rearrange: axis ", found.misfit, " of shape ", x.shape().extents(),
                                     " does not fit '", Text.text, "' with the extents ",
                                     detail::PerAxis{extents.value...});
        constexpr std::size_t count = pattern.from.count;
        using Split = detail::ShapeFrom<detail::first_extents<count>(fixed)>;
        using Merged = detail::ShapeFrom<detail::grouped<pattern.to.rank>(pattern, fixed)>;
        const auto split = detail::regrouped<Split, detail::has_groups(pattern.from)>(
            std::forward<X>(x), detail::first_extents<count>(found));
        return detail::regrouped<Merged, detail::has_groups(pattern.to)>(
            detail::permute<detail::order_of<count>(pattern)>(split),
            detail::grouped<pattern.to.rank>(pattern, found));
    }
}

/// The extent of an axis in the pattern of `rearrange`. Throws `ShapeError` if it is negative.
template <detail::Subscripts Name, detail::ExtentArgument Value>
constexpr auto extent(Value value) {
    return detail::NamedExtent<detail::AxisName(Name.text), detail::static_extent_of<Value>>{shape(value)[0]};
}

}  // namespace WEFT_BUILD
}  // namespace weft
