// Carries a value along one axis.
#include <numeric>
#include <weft/functions/functions.hpp>
#include <weft/simd/plain_loops.hpp>

#include "core/element_dispatch.hpp"
#include "cpu/methods/method.hpp"

namespace weft::detail {
namespace {

/// Lanes that are far apart each need a cache line of their own, so fewer go together.
constexpr Index far_lanes = 4;
/// Short lines go together until they span this much, which stays in the L1 cache.
constexpr Index near_bytes = 4096;
/// Lines that go together mislead the processor's prefetcher. From memory, the next ones are fetched in order
/// and this far ahead, if each takes at most this part of the L2 cache.
constexpr Index lead_bytes = 4096;
constexpr Index l2_divisor = 32;
constexpr double cycles_per_sum = 3;
constexpr double cycles_per_call = 8;
/// Two threads then write to one cache line, at the same time.
constexpr double cycles_per_cut_row = 100;

struct Recurrence {
    /// As with any gradient, a 0 passes on 0 whatever the factor.
    double operator()(double previous, double factor, double addend) const {
        return fn::Chain::scalar(previous, factor) + addend;
    }
};

template <class T>
void recurrence_loop(const void*, const ScanBlock& block) {
    PlainScan<T, double, Recurrence, T, T>::run({}, block);
}

ScanLoop loop_of(const op::Scan& scan, ElementType type) {
    if (scan.kind == ScanKind::user) return scan.user;
    if (scan.kind != ScanKind::recurrence) return kernels().scan(type, scan.kind);
    return type == ElementType::float32 ? recurrence_loop<float> : recurrence_loop<double>;
}

/// One long line is summed in runs of this length: first each run's total, and then each run from its start.
constexpr Index summed_run = 1 << 15;

/// `T` is an integer, or `float`, whose sums are carried with digits to spare. For `double`, another order
/// would show: the sums of positive numbers might fall where two runs meet.
template <class T>
void sum_long_line(const T* values, T* sums, Index length, T initial, Index threads) {
    using Carried = CarriedAs<T>;
    std::vector<Carried> starts(static_cast<std::size_t>(ceil_div(length, summed_run)), initial);
    for_each_task(std::ssize(starts) - 1, threads, [&](Index, Index run) {
        constexpr Index side_by_side = 8;
        Carried totals[side_by_side] = {};
        for (Index k = run * summed_run; k < (run + 1) * summed_run; k += side_by_side) {
            for (Index lane = 0; lane < side_by_side; ++lane) totals[lane] += values[k + lane];
        }
        starts.data()[run + 1] = std::accumulate(totals, totals + side_by_side, Carried{});
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for_each_task(std::ssize(starts), threads, [&](Index, Index run) {
        Carried total = starts.data()[run];
        for (Index k = run * summed_run, end = std::min(k + summed_run, length); k < end; ++k)
            sums[k] = static_cast<T>(total += values[k]);
    });
}

bool sum_if_long_line(const Stage& stage, const Work& work) {
    constexpr Index least_runs = 4;
    const Index axis = stage.as<op::Scan>().axis;
    const Index length = stage.extents[axis];
    const Placed& values = work.operands[1];
    if (stage.as<op::Scan>().kind != ScanKind::sum || length < least_runs * summed_run ||
        stage.result_count() != length || values.byte_strides[axis] != stage.size ||
        work.result.byte_strides[axis] != stage.size)
        return false;
    const auto sum_as = [&]<class T>(T) {
        sum_long_line(pointer_to<T>(values.address), pointer_to<T>(work.result.address), length,
                      *pointer_to<T>(work.operands[0].address), threads_within(work));
        return true;
    };
    if (stage.type == ElementType::float32) return sum_as(float{});
    return stage.type < ElementType::float16 && sum_as(std::uint64_t{});
}

void run(const Stage& stage, const Work& work) {
    if (sum_if_long_line(stage, work)) return;
    const Index axis = stage.as<op::Scan>().axis;
    const ScanLoop loop = loop_of(stage.as<op::Scan>(), stage.type);
    const PerAxis outer = with_entry(work.extents, axis, 1);
    const Index* const strides = work.result.byte_strides;
    const PerAxis order = axes_by(outer, strides);
    const Index across = order.empty() ? axis : order[0];
    const Index gap = std::max<Index>(std::abs(strides[across]), 1);
    const Index lanes = std::clamp(near_bytes / gap / far_lanes * far_lanes, far_lanes, max_scan_lanes);
    const bool fetches =
        work.fetches && strides[axis] == stage.size && gap <= machine().l2_bytes / l2_divisor;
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
              lanes_of(work.result), fetches ? lead_bytes : 0});
    } while (advance(index, outer, steps.begin()));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const auto& scan = stage.as<op::Scan>();
    const Index last = stage.rank - 1;
    const double cut_rows =
        last != scan.axis && box[last] < stage.extents[last] ? volume(with_entry(box, last, 1)) : 0;
    return {volume(box) * (scan.kind <= ScanKind::product ? cycles_per_sum : cycles_per_call) +
            cut_rows * cycles_per_cut_row};
}

}  // namespace

template <>
Method method_for<op::Scan>() {
    return {.run = run, .cost = cost, .workspace = [](const Stage&, const Work& work) {
                return std::ssize(work.operands) * Index{sizeof(ScanLanes)};
            }};
}

}  // namespace weft::detail
