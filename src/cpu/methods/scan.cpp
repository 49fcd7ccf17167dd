// Carries a value along one axis.
#include <weft/functions/functions.hpp>
#include <weft/simd/plain_loops.hpp>

#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"

namespace weft::detail {
namespace {

/// Lanes that are far apart each need a cache line of their own, so fewer go together.
constexpr Index far_lanes = 4;
constexpr double cycles_per_sum = 3;
constexpr double cycles_per_call = 8;

template <class F>
struct Cumulative {
    template <class Carried>
    Carried operator()(Carried previous, auto value) const {
        return F::scalar(previous, convert<Carried>(value));
    }
};

struct Recurrence {
    /// As with any gradient, a 0 passes on 0 whatever the factor.
    double operator()(double previous, double factor, double addend) const {
        return fn::Chain::scalar(previous, factor) + addend;
    }
};

template <class T, class F, class... Inputs>
void library_scan(const void*, const ScanBlock& block) {
    const F function;
    scan_loop<T, CarriedAs<T>, F, Inputs...>(&function, block);
}

ScanLoop loop_of(const op::Scan& scan, ElementType type) {
    return with_element(type, [&]<class T>(T) -> ScanLoop {
        if constexpr (std::floating_point<T>) {
            if (scan.kind == ScanKind::recurrence) return library_scan<T, Recurrence, T, T>;
        }
        if constexpr (std::same_as<T, Computed<Summed<T>>>) {
            if (scan.kind == ScanKind::sum) return library_scan<T, Cumulative<fn::Add>, T>;
            if (scan.kind == ScanKind::product) return library_scan<T, Cumulative<fn::Multiply>, T>;
        }
        return scan.user;
    });
}

void run(const Stage& stage, const Work& work) {
    const Index axis = stage.as<op::Scan>().axis;
    const ScanLoop loop = loop_of(stage.as<op::Scan>(), stage.type);
    const PerAxis outer = with_entry(work.extents, axis, 1);
    const Index* const strides = work.result.byte_strides;
    const PerAxis order = axes_by(outer, strides);
    const Index across = order.empty() ? axis : order[0];
    const Index lanes = std::abs(strides[across]) > std::abs(strides[axis]) ? far_lanes : max_scan_lanes;
    const PerAxis steps = with_entry(PerAxis(stage.rank, 1), across, lanes);
    auto* const operands = reinterpret_cast<ScanLanes*>(work.workspace);
    PerAxis index(stage.rank, 0);
    do {
        const auto lanes_of = [&](const Placed& placed) {
            return ScanLanes{pointer_to(placed.at(index)), placed.byte_strides[axis],
                             placed.byte_strides[across]};
        };
        std::ranges::transform(work.operands, operands, lanes_of);
        loop(pointer_to(work.operands.back().address),
             {stage.extents[axis], std::min(lanes, outer[across] - index[across]), operands,
              lanes_of(work.result)});
    } while (advance(index, outer, steps.begin()));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    return {volume(box) *
            (stage.as<op::Scan>().kind <= ScanKind::product ? cycles_per_sum : cycles_per_call)};
}

}  // namespace

template <>
Method method_for<op::Scan>() {
    return {.run = run, .cost = cost, .workspace = [](const Stage&, const Work& work) {
                return std::ssize(work.operands) * Index{sizeof(ScanLanes)};
            }};
}

}  // namespace weft::detail
