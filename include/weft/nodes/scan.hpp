// The Scan node: carries a value along one axis, in order, and yields it at each step.
#pragma once

#include <weft/inline/operations.hpp>
#include <weft/nodes/call.hpp>
#include <weft/nodes/reshape.hpp>
#include <weft/simd/plain_loops.hpp>

namespace weft {
namespace detail::inline WEFT_BUILD {

template <Index Axis, class F, class X>
auto cumulative(const char* name, ScanKind kind, const X& x) {
    using T = Summed<ValueOf<X>>;
    check_axes<X::rank, Axis>();
    constexpr std::size_t axis = axis_of<Axis, X::rank>;
    const bool initial = kind == ScanKind::product;
    if constexpr (Inline<X>) {
        using Carried = CarriedAs<T>;
        const auto step = [](Carried previous, auto value) {
            return F::scalar(previous, convert<Carried>(value));
        };
        return scan_inline<T, Carried, ShapeOf<X>, axis>(step, convert<Carried>(initial), x);
    } else {
        const Operand operands[] = {value_operand<Computed<T>>(name, initial), operand_as<Computed<T>>(x)};
        return staged<T, ShapeOf<X>>(make_scan({kind, axis}, name, operands));
    }
}

template <class Initial, class X, class... Rest>
constexpr auto scan_start() {
    if constexpr (sizeof...(Rest) == 0) {
        return Common<Initial, X>{};
    } else {
        return Promoted<Common<Initial, X>, decltype(scan_start<Initial, Rest...>())>{};
    }
}

/// The type that `scan` carries: what `F` returns when given the initial value and the elements.
template <class F, class Initial, class... X>
using Scanned = ResultOf<F, decltype(scan_start<Initial, X...>()), X...>;

/// The user's function of a scan that carries a `T`. It is a `Callable`, so that a gradient finds its
/// derivatives.
template <class F, class T, class... Inputs>
struct ScanStep : UserCallable<F, T, T, Inputs...> {
    using UserCallable<F, T, T, Inputs...>::UserCallable;

    WEFT_INLINE static void scan(const void* callable, const ScanBlock& block) {
        const auto& self = static_cast<const ScanStep&>(*static_cast<const Callable*>(callable));
        PlainScan<T, T, F, Inputs...>::run(self.function, block);
    }
};

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// The running sums along `Axis`.
template <Index Axis, Expression X>
auto cumsum(const X& x) {
    return detail::cumulative<Axis, detail::fn::Add>("cumsum", detail::ScanKind::sum, x);
}

/// The running products along `Axis`.
template <Index Axis, Expression X>
auto cumprod(const X& x) {
    return detail::cumulative<Axis, detail::fn::Multiply>("cumprod", detail::ScanKind::product, x);
}

/// With no axis, of the elements in row-major order.
template <Expression X>
auto cumsum(const X& x) {
    return weft::cumsum<0>(weft::flatten(x));
}
template <Expression X>
auto cumprod(const X& x) {
    return weft::cumprod<0>(weft::flatten(x));
}

/// Each element is `function(previous, xs...)`, in order along `Axis`, and `initial` comes before
/// the first. That is a scalar, or broadcasts to the shape without `Axis`. Throws `ShapeError`.
/// It has a gradient if `function` is from `with_derivative`.
template <Index Axis, class F, ExpressionOrScalar Initial, Expression... X>
    requires(sizeof...(X) > 0 && Element<detail::Scanned<F, Initial, X...>>)
auto scan(F function, const Initial& initial, const X&... xs) {
    using T = detail::Scanned<F, Initial, X...>;
    using C = detail::Computed<T>;
    using S = detail::BroadcastShape<detail::ShapeOf<X>...>;
    detail::check_shapes_broadcast<detail::ShapeOf<X>...>();
    detail::check_axes<S::rank, Axis>();
    constexpr std::size_t axis = detail::axis_of<Axis, S::rank>;
    if constexpr (detail::StaysInline<S, X...> && Scalar<Initial>) {
        return detail::scan_inline<T, C, S, axis>(function, detail::adapt<C>("scan", initial), xs...);
    } else {
        const detail::Operand operands[] = {detail::value_operand<C>("scan", initial),
                                            detail::operand_as<detail::Computed<detail::ValueOf<X>>>(xs)...};
        using Step = detail::ScanStep<F, C, detail::Computed<detail::ValueOf<X>>...>;
        const std::shared_ptr<const detail::Callable> step = std::make_shared<Step>(std::move(function));
        const detail::Source object = detail::object_source(step);
        return detail::staged<T, S>(detail::make_scan(
            {detail::ScanKind::user, axis, detail::fastest_form<Step::scan>()}, "scan", operands, &object));
    }
}

}  // namespace WEFT_BUILD
}  // namespace weft
