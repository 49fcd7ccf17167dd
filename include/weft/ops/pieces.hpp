// Operations that are composed of views, joins and masks.
#pragma once

#include <weft/nodes/join.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/ops/generators.hpp>
#include <weft/ops/views.hpp>

namespace weft::detail::inline WEFT_BUILD {

/// `x` on the diagonals whose numbers `keeps`, and zeros elsewhere.
template <class X>
auto on_diagonals(const X& x, const auto& keeps) {
    // Attention finds its masked tiles from the positions themselves, so masks and constants keep those.
    if constexpr (!std::same_as<ValueOf<X>, bool> && !Inline<X> && TreeOf<X>::facts.operands > 0) {
        return weft::where(by_diagonal(x.shape(), keeps), x, false);
    } else {
        return weft::where(keeps(diagonal_numbers(x.shape())), x, false);
    }
}

}  // namespace weft::detail::inline WEFT_BUILD

namespace weft::inline WEFT_BUILD {

/// `x` with each element moved `shift` places along `Axis`; those that leave one end enter at the other.
template <Index Axis, Expression X>
    requires(X::rank > 0)
auto roll(const X& x, Index shift) {
    const Index extent = x.shape()[Axis];
    const Index moved = detail::fn::Mod::scalar(shift, extent);
    const auto joined = weft::concatenate<Axis>(weft::narrow<Axis>(x, extent - moved, moved),
                                                weft::narrow<Axis>(x, 0, extent - moved));
    return detail::with_shape<detail::ShapeOf<X>>(joined);
}

/// With no axis, in row-major order.
template <Expression X>
auto roll(const X& x, Index shift) {
    return weft::reshape(weft::roll<0>(weft::flatten(x), shift), x.shape());
}

/// A `std::array` of `Parts` equal pieces along `Axis`, which are views if `x` is stored.
/// Throws `ShapeError` if the extent is not a multiple of `Parts`.
template <Index Axis, std::size_t Parts, Expression X>
    requires(Parts > 0 && detail::rank_of<X> > 0)
auto split(X&& x) {
    constexpr Index parts = Parts;
    constexpr Index pattern = detail::ShapeOf<X>::static_extents[detail::axis_of<Axis, detail::rank_of<X>>];
    static_assert(pattern == dyn || pattern % parts == 0,
                  "split: the extent is not a multiple of the number of parts");
    const Index extent = x.shape()[Axis];
    if (extent % parts != 0)
        detail::fail<ShapeError>("split: extent ", extent, " is not a multiple of ", parts);
    const auto piece = [&](Index k) {
        if constexpr (pattern == dyn) {
            return weft::narrow<Axis>(x, k * (extent / parts), extent / parts);
        } else {
            return weft::narrow<Axis>(x, k * (extent / parts), known<pattern / parts>);
        }
    };
    return [&]<Index... K>(std::integer_sequence<Index, K...>) {
        return std::array<decltype(piece(0)), Parts>{piece(K)...};
    }(std::make_integer_sequence<Index, parts>{});
}

/// The slices of `x` along `Axis`, which are views if it is stored: a `std::array` if their number is static,
/// and otherwise a `std::vector`.
template <Index Axis = 0, Expression X>
    requires(detail::rank_of<X> > 0)
auto unstack(X&& x) {
    const auto piece = [&](Index k) { return weft::squeeze<Axis>(weft::narrow<Axis>(x, k, known<1>)); };
    constexpr Index pattern = detail::ShapeOf<X>::static_extents[detail::axis_of<Axis, detail::rank_of<X>>];
    if constexpr (pattern == dyn) {
        std::vector<decltype(piece(0))> pieces;
        pieces.reserve(static_cast<std::size_t>(x.shape()[Axis]));
        for (Index k = 0; k < x.shape()[Axis]; ++k) pieces.push_back(piece(k));
        return pieces;
    } else {
        return [&]<Index... K>(std::integer_sequence<Index, K...>) {
            return std::array<decltype(piece(0)), sizeof...(K)>{piece(K)...};
        }(std::make_integer_sequence<Index, pattern>{});
    }
}

/// Of a vector, the matrix with it on the diagonal `offset` above the main one. Of a matrix, that diagonal.
template <Expression X, std::integral... Offset>
    requires((X::rank == 1 || X::rank == 2) && sizeof...(Offset) <= 1)
auto diag(const X& x, Offset... offset) {
    if constexpr (X::rank == 2) {
        return weft::diagonal(x, offset...);
    } else if constexpr (sizeof...(Offset) == 0) {
        constexpr Index size = X::shape_type::static_extents[0];
        return weft::where(detail::one_diagonal(Shape<size, size>({x.size(), x.size()}), 0), x, false);
    } else {
        const Index above = (detail::to_index(offset) + ...);
        const auto row = weft::pad(x, {{std::max<Index>(above, 0), std::max<Index>(-above, 0)}});
        return weft::where(detail::one_diagonal(shape(row.size(), row.size()), above), row, false);
    }
}

/// Each element less the one before it along `Axis`; of `bool`, whether they differ.
template <Index Axis = -1, Expression X>
    requires(X::rank > 0)
auto diff(const X& x) {
    constexpr Index pattern = X::shape_type::static_extents[detail::axis_of<Axis, X::rank>];
    const Index extent = x.shape()[Axis];
    const auto from = [&](Index start) {
        if constexpr (pattern > 0) {
            return weft::narrow<Axis>(x, start, known<pattern - 1>);
        } else {
            return weft::narrow<Axis>(x, std::min(start, extent), std::max<Index>(extent - 1, 0));
        }
    };
    if constexpr (std::same_as<detail::ValueOf<X>, bool>) {
        return from(1) != from(0);
    } else {
        return from(1) - from(0);
    }
}

/// The matrices of `x` with zeros above the diagonal that lies `offset` above the main one.
template <Expression X>
    requires(X::rank >= 2)
auto tril(const X& x, Index offset = 0) {
    return detail::on_diagonals(x, [&](const auto& number) { return number <= offset; });
}

/// The matrices of `x` with zeros below the diagonal that lies `offset` above the main one.
template <Expression X>
    requires(X::rank >= 2)
auto triu(const X& x, Index offset = 0) {
    return detail::on_diagonals(x, [&](const auto& number) { return number >= offset; });
}

}  // namespace weft::inline WEFT_BUILD
