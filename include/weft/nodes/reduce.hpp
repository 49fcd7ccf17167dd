// The Reduce node: folds a formula's values over some axes, without writing them out first.
#pragma once

#include <weft/eval/inline_value.hpp>
#include <weft/eval/lazy.hpp>

namespace weft {

/// The type of `keepdims`.
struct KeepDims {
    explicit KeepDims() = default;
};
/// Asks a reduction to leave each reduced axis in place, with extent 1.
inline constexpr KeepDims keepdims{};

namespace detail {

struct FoldOptions {
    const char* name;
    PerAxis axes;
    bool keep_axes;
    double divisor = 1;  // of the result
};

Operand make_fold(const Erased& values, const FoldOptions& options);

/// The position of the first least or greatest value, or of the first NaN, among the reduced axes.
Operand make_arg_extreme(const Operand& values, bool greatest, const FoldOptions& options);

/// The sum of the squared deviations from the mean, as `double`.
Operand make_deviations(const Operand& values, const FoldOptions& options);

/// Which axes of a shape are reduced, the `Result` shape, and the `Kept` one that `keepdims` gives.
template <class Result, class Kept>
struct Reduction {
    using shape_type = Result;
    using kept_type = Kept;

    const char* name;
    std::array<bool, Kept::rank> reduced;
    Index count;  // of the elements that go into each result

    constexpr Reduction<Kept, Kept> keeping() const { return {name, reduced, count}; }

    FoldOptions options(double divisor = 1) const {
        FoldOptions result{name, {}, Result::rank == Kept::rank, divisor};
        for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
            if (reduced[axis]) result.axes.push_back(static_cast<Index>(axis));
        }
        return result;
    }
};

template <std::size_t Rank, class Axes>
constexpr std::array<bool, Rank> reduced_mask(const Axes& axes) {
    std::array<bool, Rank> mask{};
    mask.fill(axes.empty());
    for (const Index axis : axes) mask[checked_axis("reduction", axis, Rank)] = true;
    return mask;
}

/// `extents` with 1 for each reduced axis if `To` is their rank, and otherwise without those.
template <std::size_t To, std::size_t Rank>
constexpr Extents<To> reduced_extents(const Extents<Rank>& extents, const std::array<bool, Rank>& reduced) {
    Extents<To> result{};
    std::size_t next = 0;
    for (std::size_t axis = 0; axis != Rank; ++axis) {
        if (To == Rank || !reduced[axis]) result[next++] = reduced[axis] ? 1 : extents[axis];
    }
    return result;
}

template <std::size_t Rank, std::size_t Count, class... Options>
inline constexpr std::size_t reduced_rank = (std::same_as<Options, KeepDims> || ...) ? Rank
                                            : Count == 0                             ? 0
                                                                                     : Rank - Count;

template <std::size_t Rank>
constexpr Index reduced_count(const Extents<Rank>& extents, const std::array<bool, Rank>& reduced) {
    Index count = 1;
    for (std::size_t axis = 0; axis != Rank; ++axis) count *= reduced[axis] ? extents[axis] : 1;
    return count;
}

/// The reduction over `Axes`, or over all if there are none.
template <Index... Axes, class S, class... Options>
constexpr auto static_reduction(const char* name, const S& shape, Options...) {
    check_axes<S::rank, Axes...>();
    constexpr std::size_t count = are_distinct_axes<S::rank, Axes...>() ? sizeof...(Axes) : 0;
    constexpr auto reduced = count == 0 ? reduced_mask<S::rank>(Extents<0>{})
                                        : reduced_mask<S::rank>(Extents<sizeof...(Axes)>{Axes...});
    using Result =
        ShapeFrom<reduced_extents<reduced_rank<S::rank, count, Options...>>(S::static_extents, reduced)>;
    using Kept = ShapeFrom<reduced_extents<S::rank>(S::static_extents, reduced)>;
    return Reduction<Result, Kept>{name, reduced, reduced_count(shape.extents(), reduced)};
}

template <class S, class I, std::size_t Count, class... Options>
auto dynamic_reduction(const char* name, const S& shape, const std::array<I, Count>& axes, Options...) {
    static_assert(Count <= S::rank, "there are more axes to reduce than the rank");
    const auto reduced = reduced_mask<S::rank>(checked_axes(name, to_per_axis(axes), S::rank));
    using Result = DynamicShape<reduced_rank<S::rank, std::min(Count, S::rank), Options...>>;
    return Reduction<Result, DynamicShape<S::rank>>{name, reduced, reduced_count(shape.extents(), reduced)};
}

template <class R, class X>
concept ReducesInline = StaysInline<typename R::kept_type, X> && R::shape_type::is_static;

/// Calls `visit(result position, element)` for each element of the inline `x`, in order.
template <class R, class X, class Visit>
constexpr void visit_reduced(const X& x, const Visit& visit) {
    constexpr auto strides = broadcast_strides<X::rank>(R::kept_type::static_extents);
    constexpr Index count = ShapeOf<X>().size();
#pragma GCC unroll 16
    for (Index i = 0; i < count; ++i) visit(offset_at<ShapeOf<X>>(i, strides), x.data()[i]);
}

inline namespace WEFT_MATH {

/// Folds `x`, converted to `T`, by `function`, and divides the result by `divisor`.
template <class T, class X, class R, class F>
constexpr auto fold(const X& x, const R& over, F function, Computed<T> identity, Index divisor = 1) {
    using C = Computed<T>;
    if constexpr (ReducesInline<R, X>) {
        InlineValue<T, typename R::shape_type> result([&](Index) { return identity; });
        visit_reduced<R>(x, [&](Index i, auto value) {
            result.data()[i] = function(result.data()[i], convert<C>(value));
        });
        if constexpr (kind_of<T> >= 2) {
            for (Index i = 0; i < result.size(); ++i) result.data()[i] /= static_cast<RealOf<C>>(divisor);
        }
        return result;
    } else {
        const auto& values = lazy(x);
        using Formula = decltype(converted<C>(values.formula));
        const Fold<F, Formula> closure{converted<C>(values.formula), std::move(function), identity};
        const Traced<Union<typename LazyOf<X>::FormulasBeneath, Formulas<Formula>>> result{
            make_fold(Lender(values).with(fold_kernel<F, Formula>, &closure),
                      over.options(static_cast<double>(divisor)))};
        return staged<T, typename R::shape_type>(result, result);
    }
}

}  // namespace WEFT_MATH
}  // namespace detail
}  // namespace weft
