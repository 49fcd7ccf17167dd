// The arithmetic that the backward pass does itself, on operands that are all `float` or all `double`.
#include "grad/arithmetic.hpp"

#include <weft/grad/symbols.hpp>
#include <weft/nodes/scan.hpp>
#include <weft/ops/logic.hpp>

#include "stages/fold.hpp"

namespace weft::detail::backward {
namespace {

template <class F>
Operand with_precision(const Operand& x, const F& function) {
    return x.source.type == ElementType::float32 ? function(float{}) : function(double{});
}

/// `expression`, which is given one symbol for each of `operands`.
template <class F, class... Operands>
Operand computed(const F& expression, const Operands&... operands) {
    const Operand all[] = {operands...};
    return with_precision(all[0], [&]<class T>(T) {
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return substitute<T>(expression(symbol<T>(K)...), all);
        }(std::index_sequence_for<Operands...>{});
    });
}

PerAxis reduced_axes(const Operand& x, const PerAxis& extents) {
    PerAxis axes;
    for (Index axis = 0; axis < x.rank(); ++axis) {
        if (extents[axis] != x.extents[axis]) axes.push_back(axis);
    }
    return axes;
}

template <class F, class T>
Operand folded(const Operand& x, const FoldOptions& options, T identity) {
    const Fold<F, Load<T>> closure{{}, {}, identity};
    const OperandRef input{&x.source, x.strides.begin()};
    return make_fold({&fold_kernel<F, Load<T>>, &closure, x.extents, {&input, 1}}, options);
}

}  // namespace

Operand compact(Operand x) {
    for (Index axis = 0; axis < x.rank(); ++axis) {
        if (x.strides[axis] == 0) x.extents[axis] = 1;
    }
    return x;
}

Operand make_term(const Kernel& kernel, const void* formula, std::span<const Operand* const> operands) {
    if (kernel.copies) return *operands[0];
    const char* const name = "gradient";
    PerAxis extents;
    PerAxis moving;
    for (const Operand* operand : operands) {
        extents = common_extents(name, extents, operand->extents);
        moving = common_extents(name, moving, compact(*operand).extents);
    }
    std::vector<PerAxis> strides;
    std::vector<OperandRef> inputs;
    strides.reserve(operands.size());
    for (const Operand* operand : operands) {
        strides.push_back(strides_over(name, operand->extents, operand->strides, extents));
        inputs.push_back({&operand->source, strides.back().begin()});
    }
    return broadcast_operand(name, make_map({&kernel, formula, moving, inputs}, name), extents);
}

Operand summed_to(const Operand& x, const PerAxis& extents) {
    const PerAxis axes = reduced_axes(x, extents);
    if (axes.empty()) return x;
    Operand distinct = compact(x);
    double repeats = 1;
    for (const Index axis : axes) repeats *= real(x.extents[axis]) / real(distinct.extents[axis]);
    PerAxis moving;
    for (const Index axis : axes) {
        if (distinct.extents[axis] != 1) moving.push_back(axis);
    }
    return broadcast_operand("sum", times(make_sum(distinct, moving), repeats), extents);
}

Operand extreme_to(const Operand& x, const PerAxis& extents, bool greatest) {
    const FoldOptions options{greatest ? "max" : "min", reduced_axes(x, extents), true};
    if (options.axes.empty()) return x;
    return with_precision(x, [&]<class T>(T) {
        constexpr T far = std::numeric_limits<T>::infinity();
        return greatest ? folded<Maximum>(x, options, -far) : folded<Minimum>(x, options, far);
    });
}

Operand plus(const Operand& a, const Operand& b) {
    return computed([](auto x, auto y) { return x + y; }, a, b);
}

Operand chained(const Operand& gradient, const Operand& slope) {
    return computed([](auto g, auto x) { return where(g == 0, 0, g * x); }, gradient, slope);
}

Operand times(const Operand& x, double factor) {
    return factor == 1 ? x : chained(x, filled_operand(x.source.type, factor));
}

Operand quotient(const Operand& a, const Operand& b) {
    return computed([](auto x, auto y) { return x / y; }, a, b);
}

Operand chosen(const Operand& test, const Operand& if_zero, const Operand& otherwise) {
    return computed([](auto t, auto x, auto y) { return where(t == 0, x, y); }, test, if_zero, otherwise);
}

Operand matches(const Operand& a, const Operand& b) {
    return computed([](auto x, auto y) { return x == y || isnan(x); }, a, b);
}

Operand support(const Operand& x) {
    return chosen(x, filled_operand(x.source.type, 0), filled_operand(x.source.type, 1));
}

Operand recurrence(double initial, const Operand& factors, const Operand& addends, Index axis) {
    const Operand operands[] = {filled_operand(factors.source.type, initial), factors, addends};
    const auto step = [](double previous, double factor, double addend) {
        return previous == 0 ? addend : previous * factor + addend;
    };
    return with_precision(factors, [&]<class T>(T) {
        return make_scan(scan_kernel<T, double, T, T>("gradient scan", FoldKind::other, step), axis,
                         operands);
    });
}

Operand stored_as(ElementType type, const Operand& x) {
    if (type == ElementType::float16) return substitute<float16>(symbol<float>(0), {&x, 1});
    if (type == ElementType::bfloat16) return substitute<bfloat16>(symbol<float>(0), {&x, 1});
    return x;
}

}  // namespace weft::detail::backward
