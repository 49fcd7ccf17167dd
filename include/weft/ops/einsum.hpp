// Einstein summation, which lowers to views, products and sums.
#pragma once

#include <weft/engine/einsum.hpp>
#include <weft/nodes/contract.hpp>
#include <weft/nodes/join.hpp>
#include <weft/ops/reductions.hpp>

namespace weft {
namespace detail {

/// The labels of the output, followed by those that are summed over.
template <std::size_t Count>
constexpr Term all_labels(const Einsum<Count>& einsum) {
    Term all = einsum.output;
    for (std::size_t label = 0; label < label_count; ++label) {
        if (einsum.count(label) > 0 && all.count(label) == 0) all.add(label);
    }
    return all;
}

template <std::size_t Rank, std::size_t Count>
constexpr Extents<Rank> extents_of_labels(const Einsum<Count>& einsum, const Term& term) {
    Extents<Rank> extents{};
    for (std::size_t axis = 0; axis != Rank; ++axis) extents[axis] = einsum.extents[term.labels[axis]];
    return extents;
}

inline namespace WEFT_BUILD {

template <Subscripts Text, class... Shapes>
inline constexpr auto parsed = parse_einsum(Text.text, Shapes::static_extents...);

/// The map from an operand with the labels `term` to one axis for each of `space`. A repeated label takes a
/// diagonal.
template <std::size_t To, std::size_t Rank>
constexpr AxisMap<Rank, To> label_map(const Extents<Rank>& extents, const Term& term, const Term& space) {
    AxisMap<Rank, To> map{filled<To>(1)};
    for (std::size_t to = 0; to != To; ++to) {
        bool seen = false;
        for (std::size_t from = 0; from != Rank; ++from) {
            if (term.labels[from] != space.labels[to]) continue;
            const bool clash = seen && extents[from] != map.extents[to];
            if (clash && !std::is_constant_evaluated())
                fail_label_extents(term.labels[from], map.extents[to], extents[from]);
            map.link(to, from, seen ? std::max(extents[from], map.extents[to]) : extents[from]);
            seen = true;
        }
    }
    return map;
}

/// Operand `K` with one axis for each label, in the order of `all_labels`.
template <const auto& Parsed, std::size_t K, class X>
auto by_labels(const X& x) {
    constexpr Term space = all_labels(Parsed);
    using S = ShapeFrom<label_map<space.rank>(ShapeOf<X>::static_extents, Parsed.inputs[K], space).extents>;
    return reindex<S>(x, label_map<space.rank>(x.shape().extents(), Parsed.inputs[K], space));
}

/// The sum over all but the first `Kept` axes.
template <std::size_t Kept, class X>
auto sum_after(const X& x) {
    if constexpr (X::rank == Kept) {
        return x;
    } else {
        return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
            using T = std::conditional_t<std::same_as<ValueOf<X>, bool>, bool, Summed<ValueOf<X>>>;
            return fold<T, FoldKind::sum>(
                x, static_reduction<static_cast<Index>(Kept + Axis)...>("einsum", x.shape()));
        }(std::make_index_sequence<X::rank - Kept>{});
    }
}

}  // namespace WEFT_BUILD
}  // namespace detail

inline namespace WEFT_BUILD {

/// NumPy's `einsum`, with the subscripts checked at compile time. Of several operands it has the
/// element type of `matmul`. Throws `ShapeError` if the extents of a label differ and neither is 1.
template <detail::Subscripts Text, Expression X, Expression... Rest>
auto einsum(const X& x, const Rest&... rest) {
    constexpr const auto& parsed = detail::parsed<Text, detail::ShapeOf<X>, detail::ShapeOf<Rest>...>;
    detail::check_einsum<parsed.fault, detail::ShapeOf<X>, detail::ShapeOf<Rest>...>();
    if constexpr (parsed.fault != detail::EinsumFault::none) {
        return x;
    } else if constexpr (sizeof...(Rest) == 0) {
        return detail::sum_after<parsed.output.rank>(detail::by_labels<parsed, 0>(x));
    } else {
        using Others = detail::PromotedOfAll<Rest...>;
        using T = detail::ProductOf<detail::ValueOf<X>, Others>;
        using S = detail::ShapeFrom<detail::extents_of_labels<parsed.output.rank>(parsed, parsed.output)>;
        if constexpr (detail::StaysInline<S, X, Rest...>) {
            return [&]<std::size_t... K>(std::index_sequence<K...>) {
                const auto products = (detail::promote<T>(detail::by_labels<parsed, 0>(x)) * ... *
                                       detail::by_labels<parsed, K + 1>(rest));
                return detail::promote<T>(detail::sum_after<S::rank>(products));
            }(std::index_sequence_for<Rest...>{});
        } else {
            using Factor = detail::Computed<T>;
            const detail::Operand operands[] = {detail::factor_as<Factor>(x),
                                                detail::factor_as<Factor>(rest)...};
            return detail::staged<T, S>(detail::make_einsum(operands, parsed.inputs, parsed.output));
        }
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
