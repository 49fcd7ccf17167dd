// The other primitives on inline operands, as plain loops over static extents. They allocate nothing,
// and most work in constant expressions, which the engine cannot do. A test holds each to its stage.
#pragma once

#include <weft/engine/matrices.hpp>
#include <weft/inline/map.hpp>

namespace weft::detail::inline WEFT_BUILD {

/// Sums go by runs of this length, so that none of `max_inline_size` terms takes more additions in a row.
inline constexpr Index inline_run = 64;

/// The `term`-th of the elements of `x` that go into element `position` of a result of the shape `Kept`.
template <class Kept, class X>
[[gnu::always_inline]] constexpr auto reduced_element(const X& x, Index position, Index term) {
    constexpr auto strides = row_major_strides(ShapeOf<X>::static_extents);
    using Reduced = ShapeFrom<[] {
        auto extents = ShapeOf<X>::static_extents;
        for (std::size_t axis = 0; axis != Kept::rank; ++axis) {
            if (Kept::static_extents[axis] != 1) extents[axis] = 1;
        }
        return extents;
    }()>;
    return x.data()[offset_at<Kept>(position, strides) + offset_at<Reduced>(term, strides)];
}

template <class Kept, class X>
inline constexpr Index terms_of = Kept().size() == 0 ? 0 : ShapeOf<X>().size() / Kept().size();

template <class T, class S, class Kept, class X, class F>
constexpr auto fold_inline(const X& x, const F& function, Computed<T> identity, Index divisor) {
    using C = Computed<T>;
    constexpr Index terms = terms_of<Kept, X>;
    return InlineValue<T, S>([&](Index i) __attribute__((always_inline)) {
        C total = identity;
        for (Index first = 0; first < terms; first += inline_run) {
            C run = identity;
            const Index last = std::min(first + inline_run, terms);
#pragma GCC unroll 16
            for (Index k = first; k < last; ++k)
                run = function(run, convert<C>(reduced_element<Kept>(x, i, k)));
            total = first == 0 ? run : function(total, run);
        }
        if constexpr (kind_of<T> >= 2) total /= static_cast<RealOf<C>>(divisor);
        return total;
    });
}

template <bool Greatest, class S, class Kept, class X>
constexpr auto arg_extreme_inline(const X& x) {
    return InlineValue<Index, S>([&](Index i) {
        const auto at = [&](Index k) {
            return convert<Computed<ValueOf<X>>>(reduced_element<Kept>(x, i, k));
        };
        Index best = 0;
        for (Index k = 0; k < terms_of<Kept, X>; ++k) {
            if (fn::IsNan::scalar(at(k))) return k;
            if (Greatest ? at(k) > at(best) : at(k) < at(best)) best = k;
        }
        return best;
    });
}

template <class T, class Carried, class S, std::size_t Axis, class F, class... X>
auto scan_inline(const F& function, Carried initial, const X&... xs) {
    constexpr Index stride = row_major_strides(S::static_extents)[Axis];
    constexpr Index steps = S::static_extents[Axis];
    InlineValue<T, S> result([](Index) { return Computed<T>{}; });
    for (Index line = 0; line * steps < result.size(); ++line) {
        Carried value = initial;
        for (Index step = 0; step < steps; ++step) {
            const Index i = (line / stride * steps + step) * stride + line % stride;
            value = convert<Carried>(function(value, Computed<ValueOf<X>>(broadcast_element<S>(xs, i))...));
            result.data()[i] = static_cast<Computed<T>>(value);
        }
    }
    return result;
}

/// Sets the row-major `out` to `left` times `right`.
template <Index Height, Index Depth, Index Width, class C>
[[gnu::always_inline]] constexpr void multiply_inline(const auto* left, const auto* right, C* out) {
    constexpr auto plus = [](C a, C b) { return fn::Add::scalar(a, b); };
#pragma GCC unroll 4
    for (Index i = 0; i < Height; ++i) {
        for (Index first = 0; first < Depth; first += inline_run) {
            std::array<C, static_cast<std::size_t>(Width)> runs{};
            C* const run = runs.data();
            const Index last = std::min(first + inline_run, Depth);
#pragma GCC unroll 4
            for (Index k = first; k < last; ++k) {
#pragma GCC unroll 4
                for (Index j = 0; j < Width; ++j) {
                    const C term = fn::Multiply::scalar(convert<C>(left[i * Depth + k]),
                                                        convert<C>(right[k * Width + j]));
                    run[j] = k == first ? term : plus(run[j], term);
                }
            }
#pragma GCC unroll 4
            for (Index j = 0; j < Width; ++j)
                out[i * Width + j] = first == 0 ? run[j] : plus(out[i * Width + j], run[j]);
        }
    }
}

template <class T, class S, class A, class B>
[[gnu::always_inline]] constexpr auto matmul_inline(const A& a, const B& b) {
    using Batch = BroadcastShape<BatchShape<ShapeOf<A>>, BatchShape<ShapeOf<B>>>;
    constexpr Index depth = ShapeOf<A>::static_extents.back();
    constexpr Index rows = aligned_extent(ShapeOf<A>::static_extents, 0, 2);
    constexpr Index columns = B::rank > 1 ? ShapeOf<B>::static_extents.back() : 1;
    constexpr auto a_strides = broadcast_strides<Batch::rank>(BatchShape<ShapeOf<A>>::static_extents);
    constexpr auto b_strides = broadcast_strides<Batch::rank>(BatchShape<ShapeOf<B>>::static_extents);

    InlineValue<T, S> result([](Index) { return Computed<T>{}; });
    for (Index matrix = 0; matrix < Batch().size(); ++matrix) {
        multiply_inline<rows, depth, columns>(
            a.data() + offset_at<Batch>(matrix, a_strides) * rows * depth,
            b.data() + offset_at<Batch>(matrix, b_strides) * depth * columns,
            result.data() + matrix * rows * columns);
    }
    keep_rounded<T>(result);
    return result;
}

template <class S, std::size_t Axis, class X, class Indices, class T>
auto take_inline(const X& x, const Indices& indices, const T* fill) {
    constexpr Index extent = ShapeOf<X>::static_extents[Axis];
    constexpr Index inner = row_major_strides(ShapeOf<X>::static_extents)[Axis];
    return InlineValue<ValueOf<X>, S>([&](Index i) -> Computed<ValueOf<X>> {
        const Index index = to_index(indices.data()[i / inner % indices.size()]);
        if (fill && (index < 0 || index >= extent)) return *fill;
        const Index row = i / inner / indices.size() * extent + checked_index("take", index, extent, Axis);
        return x.data()[row * inner + i % inner];
    });
}

template <class T, class S, std::size_t Axis, class... X>
auto join_inline(const X&... xs) {
    constexpr Index slabs =
        S().size() == 0 ? 0
                        : S().size() / row_major_strides(S::static_extents)[Axis] / S::static_extents[Axis];
    InlineValue<T, S> result([](Index) { return Computed<T>{}; });
    auto* next = result.data();
    const auto append_slab = [&](const auto& x, Index slab) {
        const Index length = x.size() / slabs;
        for (Index i = 0; i < length; ++i) *next++ = convert<Computed<T>>(x.data()[slab * length + i]);
    };
    for (Index slab = 0; slab < slabs; ++slab) (append_slab(xs, slab), ...);
    return result;
}

/// The matrices of `a`, and for `solve` the `columns` right sides `b`, go to the stage's own routine.
template <class T, class S, class A, class B>
auto matrix_function_inline(MatrixFunction function, const A& a, const B& b, Index columns) {
    using C = Computed<T>;
    using Batch = BatchShape<ShapeOf<A>>;
    constexpr Index size = ShapeOf<A>::static_extents.back();
    const InlineValue<C, ShapeOf<A>> matrices([&](Index i) { return convert<C>(a.data()[i]); });
    const InlineValue<C, ShapeOf<B>> right_sides([&](Index i) { return convert<C>(b.data()[i]); });
    InlineValue<T, S> result([](Index) { return C{}; });
    std::array<double, static_cast<std::size_t>(matrix_workspace(size, ShapeOf<B>::static_extents.back()))>
        workspace;
    const Index singular = apply_to_batch({function, element_type_of<C>(), Batch().size(), size, columns,
                                           matrices.data(), right_sides.data(), result.data()},
                                          workspace.data());
    if (singular >= 0) fail_singular(function, singular, Batch::static_extents);
    return result;
}

}  // namespace weft::detail::inline WEFT_BUILD
