// Evaluates one function on the host and on the GPU, and compares.
#pragma once

#include "support/scattered.hpp"

namespace support {

/// A copy on the GPU of `x` and of the gaps between its elements, with the same strides.
template <class T, std::size_t Rank>
weft::ArrayView<T, Rank> mirrored(const weft::ArrayView<T, Rank>& x) {
    weft::Index first = 0, last = x.size() == 0 ? -1 : 0;
    for (std::size_t axis = 0; axis != Rank && x.size() > 0; ++axis)
        (x.strides()[axis] < 0 ? first : last) += x.strides()[axis] * (x.shape().extents()[axis] - 1);
    auto source =
        access_of(weft::to_device(weft::view(x.data() + first, weft::shape(last - first + 1)))).source;
    source.offset = -first;
    return {x.shape(), {source, x.strides()}};
}

template <class T, std::size_t Rank>
weft::Array<T, Rank> mirrored(const weft::Array<T, Rank>& x) {
    return weft::to_device(x);
}

/// Whole numbers, whose sums are exact in any order.
template <class T = float, class... Extents>
auto whole(int seed, Extents... extents) {
    return tensor<T, sizeof...(Extents)>(Draw(seed).integers({extents...}, std::is_unsigned_v<T> ? 0 : -4));
}

template <class T = float, class... Extents>
auto fractions(int seed, Extents... extents) {
    return tensor<T, sizeof...(Extents)>(Draw(seed).fractions({extents...}));
}

inline constexpr Tolerance exactly{}, roughly{2e-5, 2e-6};

/// Whether `function` gives on the GPU what it gives on the host, where its own tests check it.
template <class F, class... X>
Verdict agrees(const F& function, Tolerance tolerance, const X&... xs) {
    const auto there = function(mirrored(xs)...);
    if (!weft::on_device(there)) return {false, "it is not on the GPU"};
    Verdict verdict = compare(plain(weft::to_host(there)), plain(function(xs...)), tolerance);
    if (!verdict) verdict.reason += "\n" + weft::explain(there).text;
    return verdict;
}

}  // namespace support

/// An expression in `x`, and in `y` and `z` if there are so many arrays.
#define OF_X(...) [&](const auto& x) { return __VA_ARGS__; }
#define OF_XY(...) [&](const auto& x, const auto& y) { return __VA_ARGS__; }
#define OF_XYZ(...) [&](const auto& x, const auto& y, const auto& z) { return __VA_ARGS__; }
