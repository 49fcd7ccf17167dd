// Order statistics, reductions that leave out NaN, and covariances.
#pragma once

#include <weft/arrays/places.hpp>
#include <weft/nodes/contract.hpp>
#include <weft/nodes/join.hpp>
#include <weft/ops/clip.hpp>
#include <weft/ops/generators.hpp>
#include <weft/ops/reductions.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/sorting.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/views.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

inline void check_quantile(double q) {
    if (!(q >= 0 && q <= 1)) fail<ValueError>("quantile: q is ", q, ", and must be from 0 to 1");
}

/// The elements that go into each result of the reduction `R`, sorted for the quantiles from `least` to
/// `most`.
template <class X, class R>
class OrderStatistics {
public:
    OrderStatistics(const X& x, const R& over, double least, double most)
        : count_(over.count),
          lines_(make_sorted_lines(operand_as<Computed<ValueOf<X>>>(x), over.axes(), least, most)) {}

    auto median() const {
        const auto low = nth((count_ - 1) / 2), high = nth(count_ / 2);
        return unless_nan(where(isinf(low + high), low / 2 + high / 2, (low + high) / 2), count_ % 2 == 1,
                          count_ / 2);
    }

    auto quantile(double q) const {
        const double place = q * static_cast<double>(count_ - 1);
        const auto below = static_cast<Index>(place);
        const double part = place - static_cast<double>(below);
        const auto low = nth(below), high = nth(std::min(below + 1, count_ - 1));
        // From the nearer end, which is then exact.
        return unless_nan(nth(part < 0.5 ? below : std::min(below + 1, count_ - 1)) +
                              (high - low) * (part < 0.5 ? part : part - 1),
                          part == 0, below);
    }

private:
    using T = Floating<ValueOf<X>>;

    auto nth(Index place) const {
        Operand element = lines_;
        if (count_ == 0) {
            element.source = value_operand<Computed<ValueOf<X>>>("", false).source;
            element.strides = PerAxis(element.rank(), 0);
        } else if (!element.extents.contains(0)) {
            element.source.offset += place;
        }
        return promote<T>(staged<ValueOf<X>, typename R::shape_type>(std::move(element)));
    }

    /// `between`, or if it `is_exact` the element at `place`. A NaN is sorted last.
    auto unless_nan(const auto& between, bool is_exact, Index place) const {
        return where(isnan(nth(count_ - 1)) || count_ == 0, undefined, where(is_exact, nth(place), between));
    }

    Index count_;
    Operand lines_;
};

auto median_over(const auto& x, const auto& over, auto...) {
    return OrderStatistics(x, over, 0.5, 0.5).median();
}

auto count_nonzero_over(const auto& x, const auto& over, auto...) { return sum_over(cast<bool>(x), over); }

/// A stage costs less than a second evaluation of so many instructions.
inline constexpr int least_cached_cost = 16;

/// `x`, for a reduction that reads it several times.
template <Expression X>
decltype(auto) cached_if_costly(const X& x) {
    if constexpr (TreeOf<X>::facts.cost >= least_cached_cost) {
        return cache(x);
    } else {
        return x;
    }
}

auto nansum_over(const auto& values, const auto& over, auto...) {
    const auto& x = cached_if_costly(values);
    return sum_over(where(isnan(x), false, x), over);
}

template <class X>
auto nanmean_over(const X& values, const auto& over, auto...) {
    const auto& x = cached_if_costly(values);
    using T = Floating<ValueOf<X>>;
    return map_in<T>("nanmean", fn::Divide{}, nansum_over(promote<T>(x), over), sum_over(!isnan(x), over));
}

template <bool Greatest, class X>
auto extreme_number(const X& values, const auto& over) {
    const auto& x = cached_if_costly(values);
    check_not_empty(x, over);
    if constexpr (FloatingExpression<X>) {
        constexpr auto loser = identity_of < Greatest ? opcode_of<fn::Maximum> : opcode_of<fn::Minimum>,
                       Computed < ValueOf < X >>>
            ;
        return where(all_of_over(isnan(x), over), undefined,
                     extreme<Greatest>(where(isnan(x), loser, x), over));
    } else {
        return extreme<Greatest>(x, over);
    }
}

auto nanmin_over(const auto& x, const auto& over, auto...) { return extreme_number<false>(x, over); }
auto nanmax_over(const auto& x, const auto& over, auto...) { return extreme_number<true>(x, over); }

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The middle element, or the mean of the middle two; NaN if there is a NaN, or nothing.
WEFT_REDUCTION(median, RealExpression, std::same_as<KeepDims>)
/// The number of elements other than 0.
WEFT_REDUCTION(count_nonzero, Expression, std::same_as<KeepDims>)
// These leave out each NaN. Where there is nothing else, the sum is 0 and the others are NaN.
WEFT_REDUCTION(nansum, Expression, std::same_as<KeepDims>)
WEFT_REDUCTION(nanmean, Expression, std::same_as<KeepDims>)
WEFT_REDUCTION(nanmin, RealExpression, std::same_as<KeepDims>)
WEFT_REDUCTION(nanmax, RealExpression, std::same_as<KeepDims>)

/// The value that the fraction `q` of the elements over `Axes` lies under, interpolated linearly; NaN if
/// there is a NaN, or nothing. Throws `ValueError` unless `q` is from 0 to 1.
template <Index... Axes, RealExpression X, std::same_as<KeepDims>... Options>
auto quantile(const X& x, double q, Options... options) {
    detail::check_quantile(q);
    return detail::OrderStatistics(x, detail::static_reduction<Axes...>("quantile", x.shape(), options...), q,
                                   q)
        .quantile(q);
}

/// The same for each of the vector `qs`, which is read at once, along a new first axis.
template <Index... Axes, RealExpression X, RealExpression Q, std::same_as<KeepDims>... Options>
    requires(Q::rank == 1)
auto quantile(const X& x, const Q& qs, Options... options) {
    const auto fractions = weft::to_host(weft::cast<double>(qs));
    double least = qs.size() == 0 ? 0 : 1, most = 0;
    for (const double q : fractions) {
        detail::check_quantile(q);
        least = std::min(least, q);
        most = std::max(most, q);
    }
    const detail::OrderStatistics sorted(
        x, detail::static_reduction<Axes...>("quantile", x.shape(), options...), least, most);
    std::vector<decltype(sorted.quantile(0))> each;
    for (const double q : fractions) each.push_back(sorted.quantile(q));
    if (each.empty()) each.push_back(sorted.quantile(0));
    return weft::narrow(weft::stack(each), 0, qs.size());
}

/// The covariances of the rows of `x`, each of which is one variable.
template <Expression X>
    requires(X::rank == 2)
auto cov(const X& x, Ddof ddof = Ddof{1}) {
    using T = detail::Floating<detail::ValueOf<X>>;
    const auto values = weft::cache(detail::promote<T>(x));
    const auto centred =
        weft::cache(detail::less_mean(values, detail::static_reduction<1>("cov", x.shape(), keepdims)));
    const auto divisor = static_cast<double>(std::max<Index>(x.shape()[1] - ddof.value, 0));
    return weft::matmul(centred, weft::transpose(weft::conj(centred))) / divisor;
}

/// Their correlation coefficients.
template <Expression X>
    requires(X::rank == 2)
auto corrcoef(const X& x) {
    const auto covariances = weft::cache(weft::cov(x));
    const auto spread = weft::cache(weft::sqrt(weft::real(weft::diagonal(covariances))));
    const auto ratios = covariances / weft::expand_dims<1>(spread) / spread;
    if constexpr (RealExpression<X>) {
        return weft::clip(ratios, -1, 1);
    } else {
        return ratios;
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
