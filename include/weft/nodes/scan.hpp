// The Scan node: carries a value along one axis, in order, and yields it at each step.
#pragma once

#include <weft/eval/assign.hpp>
#include <weft/eval/inline_value.hpp>

namespace weft::detail {

/// Several independent lanes are scanned together, so that their steps overlap in the processor.
inline constexpr Index max_scan_lanes = 256;

struct Lanes {
    std::byte* data;
    Index step_stride;  // in bytes, as is the next
    Index lane_stride;

    std::byte* at(Index step, Index lane) const { return data + step * step_stride + lane * lane_stride; }
};

struct ScanBlock {
    Index steps;
    Index lanes;
    const Lanes* operands;  // the initial value, then the inputs
    Lanes out;
};

struct ScanKernel {
    const char* name;
    FoldKind kind;
    void (*loop)(const void* function, const ScanBlock& block);
    std::shared_ptr<const void> function;
};

/// `operands` are the initial value, of the result's type, and then the inputs.
Operand make_scan(ScanKernel kernel, Index axis, std::span<const Operand> operands);

inline namespace WEFT_MATH {

template <class T, class Carried, class F, class... Inputs>
void scan_loop(const void* closure, const ScanBlock& block) {
    const F& function = *static_cast<const F*>(closure);
    [&]<std::size_t... K>(std::index_sequence<K...>) {
        const Lanes inputs[] = {block.operands[K + 1]...};
        const Lanes out = block.out;
        const Index lanes = block.lanes;
        const auto advance = [&](Carried& value, Index step, Index lane) {
            value = convert<Carried>(function(value, read<Inputs>(inputs[K].at(step, lane))...));
            *reinterpret_cast<T*>(out.at(step, lane)) = static_cast<T>(value);
        };
        if (lanes == 1) {
            // Kept apart so that the value stays in a register.
            Carried value = read<T>(block.operands[0].data);
            for (Index step = 0; step < block.steps; ++step) advance(value, step, 0);
            return;
        }
        Carried carried[max_scan_lanes];
        for (Index lane = 0; lane < lanes; ++lane) carried[lane] = read<T>(block.operands[0].at(0, lane));
        for (Index step = 0; step < block.steps; ++step) {
            for (Index lane = 0; lane < lanes; ++lane) advance(carried[lane], step, lane);
        }
    }(std::index_sequence_for<Inputs...>{});
}

template <class T, class Carried, class... Inputs, class F>
ScanKernel scan_kernel(const char* name, FoldKind kind, F function) {
    return {name, kind, scan_loop<T, Carried, F, Inputs...>, std::make_shared<F>(std::move(function))};
}

/// Elements of type `T`, carried as `Carried`: `function(previous, xs...)` along `Axis`.
template <Index Axis, class T, class Carried, class F, class Initial, class... X>
auto scan_along(const char* name, FoldKind kind, F function, const Initial& initial, const X&... xs) {
    using S = BroadcastShape<ShapeOf<X>...>;
    using C = Computed<T>;
    check_shapes_broadcast<ShapeOf<X>...>();
    check_axes<S::rank, Axis>();
    constexpr std::size_t axis = axis_of<Axis, S::rank>;
    if constexpr (StaysInline<S, X...> && Scalar<Initial>) {
        constexpr Index stride = row_major_strides(S::static_extents)[axis];
        InlineValue<T, S> result([](Index) { return C{}; });
        for (Index i = 0; i < result.size(); ++i) {
            const bool first = i / stride % S::static_extents[axis] == 0;
            const C previous = first ? adapt<C>(name, initial) : result.data()[i - stride];
            result.data()[i] =
                convert<C>(function(previous, Computed<ValueOf<X>>(broadcast_element<S>(xs, i))...));
        }
        return result;
    } else {
        return [&](const auto&... inputs) {
            const Operand operands[] = {inputs...};
            auto kernel = scan_kernel<C, Carried, Computed<ValueOf<X>>...>(name, kind, std::move(function));
            return staged<T, S>(make_scan(std::move(kernel), axis, operands), inputs...);
        }(value_operand<C>(name, initial), operand_as<Computed<ValueOf<X>>>(xs)...);
    }
}

}  // namespace WEFT_MATH
}  // namespace weft::detail
