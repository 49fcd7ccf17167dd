// The distinct values of an array, and counts of those in bins.
#pragma once

#include <weft/nodes/scan.hpp>
#include <weft/ops/pieces.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/sorting.hpp>
#include <weft/ops/writing.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

/// Of each element of a vector, what `truths` says of the one before.
auto after_first(const auto& truths) { return narrow(pad(truths, {{1, 0}}), 0, truths.size()); }

/// Whether each element of a vector differs from the one before.
auto starts_run(const auto& sorted) {
    const Index first = std::min<Index>(sorted.size(), 1);
    return pad(slice(sorted, range(1, none)) != slice(sorted, range(none, -1)), {{first, 0}}, true);
}

auto run_lengths(const auto& starts, Index end) { return diff(pad(starts, {{0, 1}}, end)); }

/// Gives each element the number of its run, from the `order` that sorts the elements.
void number_runs(auto& numbers, const auto& order, const auto& is_start) {
    put(flatten(numbers), order, cumsum(is_start) - 1);
}

/// So many distinct values stay in a cache, where finding an element among them beats sorting the positions.
inline constexpr Index most_searched_values = 1 << 18;

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// A new vector of the distinct values, rising, with at most one NaN.
template <RealExpression X>
auto unique(const X& x) {
    const auto sorted = weft::eval(weft::sort(weft::flatten(x)));
    return weft::compress(detail::starts_run(sorted) && !detail::after_first(weft::isnan(sorted)), sorted);
}

// In the next three, which give tuples of new tensors, each NaN is a value of its own.

/// The distinct values, and how often each occurs.
template <RealExpression X>
auto unique_counts(const X& x) {
    const auto sorted = weft::eval(weft::sort(weft::flatten(x)));
    const auto starts = std::move(weft::nonzero(detail::starts_run(sorted))[0]);
    return weft::eval(weft::take<0>(sorted, starts), detail::run_lengths(starts, x.size()));
}

/// The distinct values, the first flat position of each, the number of each element's value, and the counts.
template <RealExpression X>
auto unique_all(const X& x) {
    const auto flat = weft::cache(weft::flatten(x));
    const auto [order, sorted] = weft::eval(weft::argsort(flat), weft::sort(flat));
    const auto is_start = weft::eval(detail::starts_run(sorted));
    const auto starts = std::move(weft::nonzero(is_start)[0]);
    auto numbers = weft::empty<Index>(x.shape());
    detail::number_runs(numbers, order, is_start);
    return std::tuple(weft::eval(weft::take<0>(sorted, starts)), weft::eval(weft::take<0>(order, starts)),
                      std::move(numbers), weft::eval(detail::run_lengths(starts, x.size())));
}

/// The distinct values, and the number of each element's value.
template <RealExpression X>
auto unique_inverse(const X& x) {
    const auto flat = weft::eval(weft::flatten(x));
    const auto sorted = weft::eval(weft::sort(flat));
    const auto is_start = weft::eval(detail::starts_run(sorted));
    auto values = weft::compress(is_start, sorted);
    auto numbers = weft::empty<Index>(x.shape());
    if (values.size() <= detail::most_searched_values && !weft::item(weft::any_of(weft::isnan(values)))) {
        weft::flatten(numbers) = weft::searchsorted(values, flat);
    } else {
        detail::number_runs(numbers, weft::argsort(flat), is_start);
    }
    return std::tuple(std::move(values), std::move(numbers));
}

/// Whether each element of `x` is one of `members`.
template <ExpressionOrScalar X, ExpressionOrScalar Members>
    requires detail::RealOperands<X, Members>
auto isin(const X& x, const Members& members) {
    using T = detail::Common<X, Members>;
    const auto values = detail::operand_as<detail::Computed<T>>(detail::lazy_as<T>("isin", x));
    const auto listed =
        detail::operand_as<detail::Computed<T>>(weft::flatten(detail::lazy_as<T>("isin", members)));
    return detail::staged<bool, detail::ShapeOf<X>>(detail::make_membership(listed, values));
}

/// A tuple of two new vectors: the counts of the elements between neighbouring `edges`, and those edges. The
/// last bin includes its upper edge. Throws `ValueError` unless there are two or more, and none falls.
template <RealExpression X, RealExpression Edges>
    requires(Edges::rank == 1)
auto histogram(const X& x, const Edges& edges) {
    Array<detail::ValueOf<Edges>, 1> bounds = edges;
    const auto lower = weft::slice(bounds, range(none, -1)), upper = weft::slice(bounds, range(1, none));
    if (bounds.size() < 2 || !weft::item(weft::all_of(lower <= upper)))
        detail::fail<ValueError>("histogram: there must be two or more edges, in rising order");
    const auto values = weft::cache(x);
    // Bin 0 takes all that is outside.
    const auto bins =
        weft::where(values <= weft::slice(bounds, -1), weft::searchsorted(lower, values, Side::right), 0);
    Array<Index, 1> counts = weft::slice(weft::bincount(bins, bounds.size()), range(1, none));
    return std::tuple(std::move(counts), std::move(bounds));
}

/// The same for so many `bins` of equal width. Throws `ValueError` unless there is one, and the ends are
/// finite and in order.
template <RealExpression X>
auto histogram(const X& x, Index bins, double low, double high) {
    if (bins < 1) detail::fail<ValueError>("histogram: the number of bins is ", bins);
    constexpr double most = std::numeric_limits<double>::max();
    if (!(-most <= low && low <= high && high <= most))
        detail::fail<ValueError>("histogram: the range from ", low, " to ", high,
                                 " is not finite and rising");
    const double margin = low == high ? 0.5 : 0;
    const auto edges = weft::eval(weft::linspace<detail::Computed<detail::Floating<detail::ValueOf<X>>>>(
        low - margin, high + margin, bins + 1));
    if (weft::item(weft::any_of(weft::diff(edges) == 0)))
        detail::fail<ValueError>("histogram: the range from ", low, " to ", high, " is too narrow for ", bins,
                                 " bins");
    return weft::histogram(x, edges);
}

/// From the least element to the greatest.
template <RealExpression X>
auto histogram(const X& x, Index bins) {
    if (x.size() == 0) return weft::histogram(x, bins, 0, 1);
    // A 16-bit result would be rounded, and the elements of an expression are not.
    const auto values = detail::promote<detail::Computed<detail::ValueOf<X>>>(x);
    const auto [low, high] = weft::eval(weft::min(values), weft::max(values));
    return weft::histogram(x, bins, static_cast<double>(weft::item(low)),
                           static_cast<double>(weft::item(high)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
