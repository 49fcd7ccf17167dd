// Attention, as the composition that a user would write.
#pragma once

#include <cmath>
#include <optional>
#include <weft/ops/generators.hpp>
#include <weft/ops/normalisation.hpp>
#include <weft/ops/products.hpp>
#include <weft/ops/transpose.hpp>

namespace weft {

struct AttentionOptions {
    bool causal =
        false;  ///< The last query sees all the keys, the one before it all but the last, and so on.
    std::optional<double> scale{};  ///< Of the scores; by default `1 / sqrt(depth)`.
};

namespace detail::inline WEFT_BUILD {

template <class Q, class K, class V>
auto attend(const Q& q, const K& k, const V& v, const AttentionOptions& options) {
    const Index queries = q.shape()[-2], keys = k.shape()[-2], depth = q.shape()[-1];
    const auto scores = weft::matmul(promote<Floating<Common<Q, K>>>(q), weft::matrix_transpose(k)) *
                        options.scale.value_or(1 / std::sqrt(static_cast<double>(std::max<Index>(depth, 1))));
    if (!options.causal || queries == 1) return weft::matmul(weft::softmax(scores), v);
    const auto is_seen = weft::arange(keys) <= weft::expand_dims<1>(weft::arange(keys - queries, keys));
    constexpr auto least = identity_of<opcode_of<fn::Maximum>, Computed<ValueOf<decltype(scores)>>>;
    const auto masked = weft::where(is_seen, scores, least);
    return weft::matmul(weft::softmax(with_shape<ShapeOf<decltype(scores)>>(masked)), v);
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// `matmul(softmax(matmul(q, matrix_transpose(k)) * scale), v)`. The last axes are (heads, positions, width).
/// Each head of `k` and `v` serves as many adjacent heads of `q`, and the axes before the heads broadcast.
/// Throws `ShapeError` if they do not fit, or if a causal mask would leave a query with no key.
template <RealExpression Q, RealExpression K, RealExpression V>
    requires(Q::rank >= 2 && K::rank == Q::rank && V::rank == Q::rank)
auto attention(const Q& q, const K& k, const V& v, const AttentionOptions& options = {}) {
    const auto refuse = [&](const char* reason) {
        detail::fail<ShapeError>("attention: ", reason, ": q is ", q.shape().extents(), ", k ",
                                 k.shape().extents(), " and v ", v.shape().extents());
    };
    if (q.shape()[-1] != k.shape()[-1]) refuse("q and k differ in width");
    if (k.shape()[-2] != v.shape()[-2]) refuse("k and v differ in their positions");
    if (k.shape()[-2] < (options.causal ? q.shape()[-2] : 1)) refuse("a query has no key");
    if constexpr (Q::rank == 2) {
        return detail::attend(q, k, v, options);
    } else {
        constexpr std::size_t head_axis = Q::rank - 3;
        const Index heads = q.shape()[-3], shared = k.shape()[-3];
        if (shared != v.shape()[-3] || (shared == 0 ? heads != 0 : heads % shared != 0))
            refuse("the heads of k and v must be as many, and divide those of q");
        detail::Extents<Q::rank + 1> split{};
        for (std::size_t axis = 0; axis != Q::rank; ++axis)
            split[axis + (axis < head_axis ? 0 : 1)] = q.shape().extents()[axis];
        split[head_axis] = shared;
        split[head_axis + 1] = heads / std::max<Index>(shared, 1);
        const auto by_group = detail::attend(detail::reshape_to<detail::DynamicShape<Q::rank + 1>>(q, split),
                                             weft::expand_dims<-3>(k), weft::expand_dims<-3>(v), options);
        auto extents = detail::with_extent(q.shape().extents(), Q::rank - 1, v.shape()[-1]);
        std::copy_n(by_group.shape().extents().begin(), head_axis, extents.begin());
        constexpr auto known_extents = [] {
            auto all = detail::with_extent(Q::shape_type::static_extents, Q::rank - 1,
                                           V::shape_type::static_extents.back());
            std::replace(all.begin(), all.begin() + head_axis, Index{1}, Index{dyn});
            return all;
        }();
        return detail::reshape_to<detail::ShapeFrom<known_extents>>(by_group, extents);
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
