// The result of an operation on inline tensors alone, which is computed at once and never planned.
#pragma once

#include <weft/core/expression.hpp>

namespace weft::detail {

/// Larger results go to the heap, since an inline one lives on the stack.
inline constexpr Index max_inline_size = 4096;

template <class S>
concept InlineShape = S::is_static && S().size() <= max_inline_size;

/// Whether an operation on `X...` whose result has shape `S` is evaluated inline.
template <class S, class... X>
concept StaysInline = AllInline<X...> && InlineShape<S>;

template <class T, class S>
class [[nodiscard]] InlineValue : public ExpressionBase<InlineValue<T, S>, T, S> {
public:
    using is_inline = void;

    /// Element `i`, in row-major order, is `element(i)`.
    template <std::invocable<Index> F>
    [[gnu::always_inline]] constexpr explicit InlineValue(const F& element) {
#pragma GCC unroll 16
        for (Index i = 0; i < count; ++i) data()[i] = element(i);
    }
    constexpr InlineValue(const InlineValue&) = default;
    /// It is a copy, so writing to it would change nothing. Write through `view(tensor)`.
    InlineValue& operator=(const InlineValue&) = delete;
    ~InlineValue() = default;

    static constexpr S shape() { return {}; }
    constexpr Computed<T>* data() { return values_.data(); }
    constexpr const Computed<T>* data() const { return values_.data(); }

private:
    static constexpr Index count = S().size();
    std::array<Computed<T>, static_cast<std::size_t>(count)> values_;
};

/// The sum of `strides` times the coordinates of the `position`-th element of a shape `S`.
template <class S>
[[gnu::always_inline]] constexpr Index offset_at(Index position, const Extents<S::rank>& strides) {
    Index offset = 0;
#pragma GCC unroll 16
    for (std::size_t back = 0; back != S::rank; ++back) {
        const std::size_t axis = S::rank - 1 - back;
        const Index extent = std::max<Index>(S::static_extents[axis], 1);
        offset += position % extent * strides[axis];
        position /= extent;
    }
    return offset;
}

/// The strides that read row-major data of `extents` as if broadcast to rank `To`.
template <std::size_t To, std::size_t From>
constexpr Extents<To> broadcast_strides(const Extents<From>& extents) {
    Extents<To> strides{};
    const auto own = row_major_strides(extents);
    for (std::size_t axis = 0; axis != From; ++axis)
        strides[To - From + axis] = extents[axis] == 1 ? 0 : own[axis];
    return strides;
}

/// The `position`-th element of `x`, an inline expression or a scalar, broadcast to the shape `S`.
template <class S, class X>
[[gnu::always_inline]] constexpr auto broadcast_element(const X& x, Index position) {
    if constexpr (Scalar<X>) {
        return x;
    } else if constexpr (std::same_as<S, ShapeOf<X>>) {
        return x.data()[position];
    } else {
        constexpr auto strides = broadcast_strides<S::rank>(ShapeOf<X>::static_extents);
        return x.data()[offset_at<S>(position, strides)];
    }
}

}  // namespace weft::detail
