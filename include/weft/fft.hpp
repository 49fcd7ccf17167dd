// Weft with its Fourier transforms, which need the library weft-fft.
#pragma once

#include <weft/engine/fftw.hpp>
#include <weft/weft.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <class X>
using Spectral = std::complex<RealOf<Computed<Floating<ValueOf<X>>>>>;

template <std::size_t Rank, Index... Axes>
constexpr auto transformed_axes() {
    check_axes<Rank, Axes...>();
    if constexpr (sizeof...(Axes) == 0) {
        return std::array{Rank - 1};
    } else {
        return std::array{axis_of<Axes, Rank>...};
    }
}

/// From the last of the `axes` to the first, so that row-major data starts with its adjacent elements.
inline Operand transformed(Transform which, Operand x, std::span<const std::size_t> axes) {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
        x = make_transform(which, x, static_cast<Index>(*axis), x.extents[static_cast<Index>(*axis)]);
    return x;
}

template <Index... Axes, class X>
auto complex_transform(Transform which, const X& x) {
    return staged<Spectral<X>, ShapeOf<X>>(
        transformed(which, factor_as<Spectral<X>>(x), transformed_axes<X::rank, Axes...>()));
}

/// Along those of `Axes`, or of all axes, from `Next` on.
template <std::size_t Next, Index... Axes, class X>
auto rolled_by_half(const X& x, Index direction) {
    check_axes<X::rank, Axes...>();
    if constexpr (Next == X::rank) {
        return +x;
    } else if constexpr (sizeof...(Axes) == 0 || ((axis_of<Axes, X::rank> == Next) || ...)) {
        return rolled_by_half<Next + 1, Axes...>(roll<Next>(x, direction * (x.shape()[Next] / 2)), direction);
    } else {
        return rolled_by_half<Next + 1, Axes...>(x, direction);
    }
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

// Each transforms along `Axes`, or along the last, and is scaled as NumPy's is. Of integers it is in
// `double`. It throws `ShapeError` for an axis with no points.

template <Index... Axes, Expression X>
    requires(X::rank > 0)
auto fft(const X& x) {
    return detail::complex_transform<Axes...>(detail::Transform::fft, x);
}

template <Index... Axes, Expression X>
    requires(X::rank > 0)
auto ifft(const X& x) {
    return detail::complex_transform<Axes...>(detail::Transform::ifft, x);
}

/// Of real values, whose spectrum is symmetric: the last of the axes has only its `n / 2 + 1` first terms.
template <Index... Axes, RealExpression X>
    requires(X::rank > 0)
auto rfft(const X& x) {
    constexpr auto axes = detail::transformed_axes<X::rank, Axes...>();
    constexpr Index pattern = X::shape_type::static_extents[axes.back()];
    using S = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, axes.back(),
                                                    pattern == dyn ? dyn : pattern / 2 + 1)>;
    const auto half = detail::make_transform(detail::Transform::rfft,
                                             detail::factor_as<detail::RealOf<detail::Spectral<X>>>(x),
                                             axes.back(), x.shape()[axes.back()]);
    return detail::staged<detail::Spectral<X>, S>(
        detail::transformed(detail::Transform::fft, half, std::span(axes).first(axes.size() - 1)));
}

/// The inverse of `rfft`, with `n` points along the last of the axes. Terms that are missing count as 0.
template <Index... Axes, Expression X, detail::ExtentArgument Count>
    requires(X::rank > 0)
auto irfft(const X& x, Count n) {
    constexpr auto axes = detail::transformed_axes<X::rank, Axes...>();
    constexpr std::size_t last = axes.back();
    const Index length = detail::to_index(+n), terms = std::max<Index>(length, 0) / 2 + 1,
                kept = std::min(terms, x.shape()[last]);
    detail::Operand half = detail::transformed(
        detail::Transform::ifft, detail::factor_as<detail::Spectral<X>>(weft::narrow<last>(x, 0, kept)),
        std::span(axes).first(axes.size() - 1));
    if (kept < terms) {
        const auto after = detail::with_extent<X::rank>({}, last, terms - kept);
        half = detail::make_pad(half, detail::PerAxis(X::rank, 0), after, Pad::constant,
                                detail::value_operand<detail::Spectral<X>>("irfft", 0));
    }
    using S = detail::ShapeFrom<detail::with_extent(X::shape_type::static_extents, last,
                                                    detail::static_extent_of<Count>)>;
    return detail::staged<detail::RealOf<detail::Spectral<X>>, S>(
        detail::make_transform(detail::Transform::irfft, half, last, length));
}

/// With the even number of points that the terms suggest.
template <Index... Axes, Expression X>
    requires(X::rank > 0)
auto irfft(const X& x) {
    return weft::irfft<Axes...>(x, 2 * (x.shape()[detail::transformed_axes<X::rank, Axes...>().back()] - 1));
}

/// `x` rolled so that frequency 0 is in the middle of `Axes`, or of all axes.
template <Index... Axes, Expression X>
auto fftshift(const X& x) {
    return detail::rolled_by_half<0, Axes...>(x, 1);
}

template <Index... Axes, Expression X>
auto ifftshift(const X& x) {
    return detail::rolled_by_half<0, Axes...>(x, -1);
}

/// The frequency of each term of the `fft` of `n` samples, `spacing` apart. Throws `ShapeError` for a
/// negative `n`.
template <detail::FloatingElement T = double, detail::ExtentArgument Count>
auto fftfreq(Count n, double spacing = 1) {
    const auto term = detail::flat_positions(shape(n));
    return weft::cast<T>(weft::where(2 * term < term.size(), term, term - term.size()) *
                         (1 / (static_cast<double>(term.size()) * spacing)));
}

/// The same for `rfft`.
template <detail::FloatingElement T = double>
auto rfftfreq(Index n, double spacing = 1) {
    if (n == 0) detail::fail<ShapeError>("rfftfreq: a line of no samples has no frequencies");
    return weft::cast<T>(detail::flat_positions(shape(shape(n).size() / 2 + 1)) *
                         (1 / (static_cast<double>(n) * spacing)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
