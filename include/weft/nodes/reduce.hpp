// The Reduce node: folds a formula's values over some axes, without writing them out first.
#pragma once

#include <weft/eval/lazy.hpp>
#include <weft/inline/operations.hpp>
#include <weft/simd/plain_loops.hpp>

namespace weft {

/// The type of `keepdims`.
struct KeepDims {
    explicit KeepDims() = default;
};
/// Asks a reduction to leave each reduced axis in place, with extent 1.
inline constexpr KeepDims keepdims{};

namespace detail {

/// Which axes of a shape are reduced, the `Result` shape, and the `Kept` one that `keepdims` gives.
template <class Result, class Kept>
struct Reduction {
    using shape_type = Result;
    using kept_type = Kept;

    const char* name;
    std::array<bool, Kept::rank> reduced;
    Index count;  // of the elements that go into each result

    constexpr Reduction<Kept, Kept> keeping() const { return {name, reduced, count}; }

    constexpr FoldAxes axes() const {
        FoldAxes result{name, 0, Result::rank == Kept::rank};
        for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
            result.reduced |= std::uint64_t{reduced[axis]} << axis;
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

template <class S, class Int, std::size_t Count, class... Options>
auto dynamic_reduction(const char* name, const S& shape, const std::array<Int, Count>& axes, Options...) {
    static_assert(Count <= S::rank, "there are more axes to reduce than the rank");
    const auto reduced = reduced_mask<S::rank>(checked_axes(name, to_per_axis(axes), S::rank));
    using Result = DynamicShape<reduced_rank<S::rank, std::min(Count, S::rank), Options...>>;
    return Reduction<Result, DynamicShape<S::rank>>{name, reduced, reduced_count(shape.extents(), reduced)};
}

template <class R, class X>
concept ReducesInline = StaysInline<typename R::kept_type, X> && R::shape_type::is_static;

inline namespace WEFT_BUILD {

/// Folds `x`, converted to `T`, and divides the result by `divisor`.
template <class T, FoldKind Kind, class X, class R>
constexpr auto fold(const X& x, const R& over, Index divisor = 1) {
    using C = Computed<T>;
    constexpr Opcode op = folding_function<C>(Kind);
    if constexpr (ReducesInline<R, X>) {
        constexpr auto function = [](C a, C b) -> C { return fn::FunctionOf<op>::scalar(a, b); };
        return fold_inline<T, typename R::shape_type, typename R::kept_type>(x, function, identity_of<op, C>,
                                                                             divisor);
    } else {
        using Tree = Converted<C, TreeOf<X>>;
        return staged<T, typename R::shape_type>(make_fold(
            Loan<Tree::facts.operands>(lazy(x), fold_formula<op, Tree>), {Kind, divisor}, over.axes()));
    }
}

/// The closure of the loops that fold by a user's function.
template <class F, class T>
struct UserFold {
    F function;
    T identity;

    constexpr T operator()(T a, T b) const { return convert<T>(function(a, b)); }
};

template <class T, class X, class R, class Closure>
auto fold_in_stage(const X& x, const R& over, Closure closure) {
    using Tree = Converted<Computed<T>, TreeOf<X>>;
    const Source object = object_source(std::make_shared<Closure>(std::move(closure)));
    return staged<T, typename R::shape_type>(
        make_fold(Loan<Tree::facts.operands>(lazy(x), interpreted_formula<Tree>),
                  {FoldKind::user, 1, &PlainFold<Closure>::loops()}, over.axes(), &object));
}

template <class T, class X, class R, class F>
constexpr auto fold_by(const X& x, const R& over, F function, Computed<T> identity) {
    using Closure = UserFold<F, Computed<T>>;
    if constexpr (ReducesInline<R, X>) {
        return fold_inline<T, typename R::shape_type, typename R::kept_type>(
            x, Closure{std::move(function), identity}, identity, 1);
    } else {
        return fold_in_stage<T>(x, over, Closure{std::move(function), identity});
    }
}

}  // namespace WEFT_BUILD
}  // namespace detail
}  // namespace weft
