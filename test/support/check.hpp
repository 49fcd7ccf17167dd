// What most tests include: Weft, Catch2, and the comparison of an expression with the oracle.
#pragma once

#include <cstdint>
#include <limits>
#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/verdict.hpp"

namespace support {

using oracle::counting;
using oracle::Indices;
using oracle::Line;
using oracle::list;
using oracle::Plain;
using oracle::single;
using oracle::table;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class X, class T>
inline constexpr bool has_elements = std::same_as<typename std::remove_cvref_t<X>::value_type, T>;

template <class X, weft::Index... Extents>
inline constexpr bool has_shape =
    std::same_as<typename std::remove_cvref_t<X>::shape_type, weft::Shape<Extents...>>;

template <std::size_t Rank>
std::array<weft::Index, Rank> as_array(const Indices& values) {
    std::array<weft::Index, Rank> result{};
    for (std::size_t k = 0; k != Rank; ++k) result[k] = values.at(k);
    return result;
}

template <std::size_t Rank>
auto as_shape(const Indices& extents) {
    return weft::detail::DynamicShape<Rank>(as_array<Rank>(extents));
}

/// The values of `e`. Stored ones are read without the engine.
template <weft::RealExpression E>
Plain plain(const E& e) {
    if constexpr (requires { e.begin(); }) {
        const auto extents = e.shape().extents();
        Plain result = oracle::filled({extents.begin(), extents.end()}, 0);
        double* next = result.values.data();
        for (const auto value : e) *next++ = static_cast<double>(value);
        return result;
    } else {
        return plain(weft::eval(e));
    }
}

/// A tensor with these values, written without the engine.
template <class T, std::size_t Rank>
weft::Array<T, Rank> tensor(const Plain& values) {
    weft::Array<T, Rank> result(as_shape<Rank>(values.extents));
    const double* next = values.values.data();
    for (T& element : result) element = static_cast<T>(*next++);
    return result;
}

/// Whether `e` has the shape and exactly the values of `expected`. NaN equals NaN.
template <weft::RealExpression E>
Verdict same(const E& e, const Plain& expected) {
    return compare(plain(e), expected, {});
}

template <weft::RealExpression E>
Verdict near(const E& e, const Plain& expected, Tolerance tolerance) {
    return compare(plain(e), expected, tolerance);
}

/// Whether `e` is right, fused or not, and has the same bits on 1, 2 and 7 threads.
template <weft::RealExpression E>
Verdict always(const E& e, const Plain& expected, Tolerance tolerance = {}) {
    return compare_every_way([&] { return plain(weft::eval(e)); }, expected, tolerance);
}

/// Whether `e` plans as one loop that writes no intermediate out in full.
template <weft::Expression E>
Verdict is_one_loop(const E& e) {
    const weft::Explanation plan = weft::explain(e);
    return {plan.loops == 1 && plan.temporary_bytes == 0, plan.text};
}

}  // namespace support
