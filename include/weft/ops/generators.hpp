// Lazy arrays whose elements are constants or functions of their position.
#pragma once

#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>

namespace weft {
namespace detail {

/// The length of `arange`. Throws `ValueError` for a step of 0, or a length that is not a number.
Index arange_length(double start, double stop, double step);
__extension__ using WideInteger = __int128;
Index arange_length(WideInteger start, WideInteger stop, WideInteger step);

template <class T>
concept Number = IntegerElement<T> || FloatingElement<T>;

inline namespace WEFT_MATH {

template <class S>
auto flat_positions(const S& shape) {
    return positions(shape, row_major_strides(shape.extents()));
}

/// The column index minus the row index, over the last two axes of `shape`.
template <class S>
auto diagonal_numbers(const S& shape) {
    Extents<S::rank> strides{};
    strides[S::rank - 2] = -1;
    strides[S::rank - 1] = 1;
    return positions(shape, strides);
}

template <class F, std::size_t... Axis>
auto call_with_indices(const F& function, std::index_sequence<Axis...>) -> decltype(function(Index{Axis}...));

template <class F, class S>
using Generated =
    std::remove_cvref_t<decltype(call_with_indices(std::declval<F>(), std::make_index_sequence<S::rank>{}))>;

template <class S>
auto random_bits(const S& shape, std::uint64_t seed) {
    return map<std::uint64_t, Index>("random", RandomBits::from_seed(seed), flat_positions(shape));
}

/// The top `Digits` of 64 bits as a fraction in [0, 1).
template <class T, int Digits, class Bits>
auto as_fraction(Bits bits) {
    using Whole = std::conditional_t<(Digits < 32), std::int32_t, std::int64_t>;
    constexpr auto unit = static_cast<Computed<T>>(1.0 / static_cast<double>(Whole{1} << Digits));
    return promote<T>(cast<Whole>(std::move(bits) >> (64 - Digits))) * unit;
}

}  // namespace WEFT_MATH
}  // namespace detail

inline namespace WEFT_MATH {

/// An array of `shape` whose elements are all `value`.
template <Element T, AnyShape S>
auto full(const S& shape, T value) {
    return detail::constant<T>(value, shape);
}

template <Element T = double, AnyShape S>
auto zeros(const S& shape) {
    return weft::full(shape, detail::convert<T>(0));
}

template <Element T = double, AnyShape S>
auto ones(const S& shape) {
    return weft::full(shape, detail::convert<T>(1));
}

/// An array of `shape` whose elements are `function(i, j, ...)`. It is called from several threads at once.
template <AnyShape S, class F>
    requires Element<detail::Generated<F, S>>
auto generate(const S& shape, F function) {
    return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
        if constexpr (S::rank == 0) {
            return weft::elementwise([function](Index) { return function(); }, detail::flat_positions(shape));
        } else {
            return weft::elementwise(std::move(function),
                                     detail::positions(shape, detail::with_extent<S::rank>({}, Axis, 1))...);
        }
    }(std::make_index_sequence<S::rank>{});
}

/// `start`, `start + step`, ... up to but without `stop`. Throws `ValueError` for a step of 0, or
/// values that an integer `T` cannot hold. `T` is by default `Index`, or `double` if an argument is floating.
template <class T = void, detail::Number Start, detail::Number Stop, detail::Number Step = int>
    requires(std::is_void_v<T> || detail::Number<T>)
auto arange(Start start, Stop stop, Step step = 1) {
    constexpr bool whole = std::integral<Start> && std::integral<Stop> && std::integral<Step>;
    using Exact = std::conditional_t<whole, detail::WideInteger, double>;
    using Result = std::conditional_t<std::is_void_v<T>, std::conditional_t<whole, Index, double>, T>;
    const auto length = shape(
        detail::arange_length(static_cast<Exact>(start), static_cast<Exact>(stop), static_cast<Exact>(step)));
    if constexpr (whole && std::integral<Result>) {
        // Unsigned arithmetic wraps to the true last value, which lies between `start` and `stop`.
        const auto last = static_cast<std::uint64_t>(start) +
                          static_cast<std::uint64_t>(length[0] - 1) * static_cast<std::uint64_t>(step);
        if (length[0] > 0) {
            detail::adapt<Result>("arange", start);
            const bool negative = Exact{start} + Exact{length[0] - 1} * step < 0;
            negative ? detail::adapt<Result>("arange", static_cast<Index>(last))
                     : detail::adapt<Result>("arange", last);
        }
    }
    if constexpr (whole) {
        return weft::cast<Result>(
            detail::positions(length, {static_cast<Index>(step)}, static_cast<Index>(start)));
    } else {
        return weft::cast<Result>(detail::flat_positions(length) * static_cast<double>(step) +
                                  static_cast<double>(start));
    }
}

/// 0, 1, ... up to but without `stop`.
template <class T = void, detail::Number Stop>
    requires(std::is_void_v<T> || detail::Number<T>)
auto arange(Stop stop) {
    return weft::arange<T>(0, stop);
}

/// `count` evenly spaced values, of which `first` and `last` are exact. Throws `ShapeError` for a negative
/// count.
template <detail::FloatingElement T = double, detail::ExtentArgument Count>
auto linspace(double first, double last, Count count) {
    const auto position = detail::flat_positions(shape(count));
    const Index steps = std::max<Index>(position.size() - 1, 1);
    return weft::cast<T>(weft::where(position == steps, last,
                                     position * ((last - first) / static_cast<double>(steps)) + first));
}

/// A matrix with ones on the diagonal `offset` above the main one, and zeros elsewhere.
template <Element T = double, detail::ExtentArgument Rows, detail::ExtentArgument Columns>
auto eye(Rows rows, Columns columns, Index offset = 0) {
    return detail::promote<T>(detail::diagonal_numbers(shape(rows, columns)) == offset);
}
template <Element T = double, detail::ExtentArgument Size>
auto eye(Size size) {
    return weft::eye<T>(size, size);
}

/// Uniform values in [0, 1) that depend only on `seed` and on their flat position.
template <detail::FloatingElement T = double, AnyShape S, std::integral Seed>
auto random_uniform(const S& shape, Seed seed) {
    return detail::as_fraction<T, std::numeric_limits<T>::digits>(
        detail::random_bits(shape, static_cast<std::uint64_t>(seed)));
}

/// Standard normal values that depend only on `seed` and on their flat position.
template <detail::FloatingElement T = double, AnyShape S, std::integral Seed>
auto random_normal(const S& shape, Seed seed) {
    using C = detail::Computed<T>;
    constexpr int digits = std::numeric_limits<C>::digits;
    // Box and Muller's method. Seeds of their own keep it independent of `random_uniform`.
    const auto seeds = detail::RandomBits::from_seed(static_cast<std::uint64_t>(seed));
    const auto radius =
        weft::sqrt(-2 * weft::log(1 - detail::as_fraction<C, digits>(detail::random_bits(shape, seeds(-1)))));
    const auto angle =
        detail::as_fraction<C, digits>(detail::random_bits(shape, seeds(-2))) * (2 * std::numbers::pi);
    return weft::cast<T>(radius * weft::cos(angle));
}

}  // namespace WEFT_MATH
}  // namespace weft
