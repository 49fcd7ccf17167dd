// NumPy's basic indexing: integers, ranges, new axes and the ellipsis.
#pragma once

#include <optional>
#include <weft/core/hana.hpp>
#include <weft/nodes/reindex.hpp>

namespace weft {
namespace detail {

struct All {};
struct NewAxis {};
struct Ellipsis {};
struct NoBound {};

struct Bound {
    std::optional<Index> index;

    constexpr Bound(NoBound) {}
    template <std::integral Int>
    constexpr Bound(Int value) : index(to_index(value)) {}
};

struct Range {
    Bound start;
    Bound stop;
    Index step;
};

/// The indices that a range selects from one axis.
struct Selection {
    Index start;
    Index count;
    Index step;
};

/// Clips the bounds to `extent` as Python does. Throws `ValueError` for a step of 0. Inline, since
/// most of it folds away for the usual step of 1.
inline Selection select_range(const Range& range, Index extent) {
    if (range.step == 0) fail<ValueError>("slice: the step of a range is 0");
    const bool forward = range.step > 0;
    const Index lowest = forward ? 0 : -1;
    const Index highest = forward ? extent : extent - 1;
    const auto clipped = [&](const Bound& bound, Index otherwise) {
        const Index index = bound.index.value_or(0);
        return bound.index ? std::clamp(index < 0 ? index + extent : index, lowest, highest) : otherwise;
    };
    const Index start = clipped(range.start, forward ? lowest : highest);
    const Index distance = clipped(range.stop, forward ? highest : lowest) - start;
    if (forward ? distance <= 0 : distance >= 0) return {0, 0, 1};
    const Index count = (distance + (forward ? -1 : 1)) / range.step + 1;
    // A step that is never taken must not overflow a stride.
    return {start, count, count > 1 ? range.step : 1};
}

template <class T>
concept SliceArgument = IntegerElement<T> || std::same_as<T, All> || std::same_as<T, Range> ||
                        std::same_as<T, NewAxis> || std::same_as<T, Ellipsis>;

template <class T, class... Arguments>
inline constexpr std::size_t count_of = (std::size_t{0} + ... + (std::same_as<T, Arguments> ? 1 : 0));

/// The number of source axes that `Arguments` name.
template <class... Arguments>
inline constexpr std::size_t named_axes =
    sizeof...(Arguments) - count_of<NewAxis, Arguments...> - count_of<Ellipsis, Arguments...>;

template <std::size_t Rank, class... Arguments>
inline constexpr std::size_t sliced_rank = Rank - named_axes<Arguments...> + count_of<All, Arguments...> +
                                           count_of<Range, Arguments...> + count_of<NewAxis, Arguments...>;

template <class A, class T>
concept StandsFor = std::same_as<A, T> || std::same_as<A, std::type_identity<T>>;

inline namespace WEFT_BUILD {

/// The axis map of a slice. Given the types of the arguments in their place, it finds the static extents.
template <class... Arguments, std::size_t Rank>
constexpr auto slice_map(const Extents<Rank>& extents, const auto&... arguments) {
    AxisMap<Rank, sliced_rank<Rank, Arguments...>> map;
    std::size_t from = 0;
    std::size_t to = 0;
    const auto keep = [&](std::size_t count) {
        for (; count > 0 && from < Rank && to < map.extents.size(); --count, ++from)
            map.link(to++, from, extents[from]);
    };
    boost::hana::for_each(boost::hana::make_basic_tuple(arguments...), [&]<class A>(const A& argument) {
        if constexpr (StandsFor<A, All>) {
            keep(1);
        } else if constexpr (StandsFor<A, Ellipsis>) {
            keep(Rank - named_axes<Arguments...>);
        } else if constexpr (StandsFor<A, NewAxis>) {
            map.extents[to++] = 1;
        } else if constexpr (std::same_as<A, Range>) {
            const Selection selection = select_range(argument, extents[from]);
            map.start[from] = selection.start;
            map.link(to++, from++, selection.count, selection.step);
        } else if constexpr (std::integral<A>) {
            map.start[from] = checked_index("slice", to_index(argument), extents[from], from);
            ++from;
        } else {
            if constexpr (StandsFor<A, Range>) map.extents[to++] = dyn;
            ++from;
        }
    });
    keep(Rank - from);
    return map;
}

}  // namespace WEFT_BUILD
}  // namespace detail

/// In a slice: a whole axis, NumPy's `:`.
inline constexpr detail::All all{};
/// In a slice: a new axis of extent 1.
inline constexpr detail::NewAxis newaxis{};
/// In a slice: as many whole axes as the other arguments leave.
inline constexpr detail::Ellipsis ellipsis{};
/// In a range: a bound that is left out.
inline constexpr detail::NoBound none{};

/// In a slice: NumPy's `start:stop:step`.
constexpr detail::Range range(detail::Bound start, detail::Bound stop, Index step = 1) {
    return {start, stop, step};
}

inline namespace WEFT_BUILD {

/// NumPy's `x[arguments...]`, which is a view if `x` is stored. Throws `IndexError` for an integer
/// out of range, and `ValueError` for a step of 0.
template <Expression X, detail::SliceArgument... Arguments>
    requires(detail::named_axes<Arguments...> <= detail::rank_of<X> &&
             detail::count_of<detail::Ellipsis, Arguments...> <= 1)
constexpr auto slice(X&& x, Arguments... arguments) {
    constexpr auto pattern = detail::slice_map<Arguments...>(detail::ShapeOf<X>::static_extents,
                                                             std::type_identity<Arguments>{}...);
    return detail::reindex<detail::ShapeFrom<pattern.extents>>(
        std::forward<X>(x), detail::slice_map<Arguments...>(x.shape().extents(), arguments...));
}

}  // namespace WEFT_BUILD
}  // namespace weft
