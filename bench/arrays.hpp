// What Weft's workloads share: a problem's inputs as arrays, and the timing of an assignment.
#pragma once

#include <weft/weft.hpp>

#include "problem.hpp"

namespace bench {

using namespace weft;

template <std::size_t Rank, class T = float>
Array<T, Rank> zeros_of(const Sizes& extents) {
    return Array<T, Rank>(typename Array<T, Rank>::shape_type(first<Rank>(extents)));
}

template <std::size_t Rank, class T = float>
Array<T, Rank> input(const Problem& p, std::size_t i) {
    auto array = zeros_of<Rank, T>(p.inputs.at(i).shape);
    std::copy_n(p.in<T>(i), array.size(), array.data());
    return array;
}

/// A grid without its border.
inline auto inner(const Array<float, 2>& u) { return slice(u, range(1, -1), range(1, -1)); }

inline auto laplacian(const Array<float, 2>& u) {
    const auto low = range(none, -2), mid = range(1, -1), high = range(2, none);
    return slice(u, low, mid) + slice(u, high, mid) + slice(u, mid, low) + slice(u, mid, high) - 4 * inner(u);
}

/// The expression is built and planned anew in each call.
template <class F>
void time_assignment(const Problem& p, F expression) {
    using E = decltype(expression());
    auto y = zeros_of<E::rank, typename E::value_type>(p.shape);
    p.time("weft", y.data(), [&] { y = expression(); });
}

}  // namespace bench
