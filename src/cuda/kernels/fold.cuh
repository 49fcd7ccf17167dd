// One fold, along rows or across them. A long one is cut into parts, which a second kernel merges in order.
// The generated source has defined `Fold`, and `finish`, which makes an element of the result from its state.
#pragma once

#include "rows.cuh"

using State = Fold::State;

/// Across rows, this counts the lanes that a ragged pack lacks.
INLINE Count result_count(const Arguments& a) {
    return Count(across ? a.inner_steps * lanes : a.outer_steps);
}

INLINE State& partial(const Arguments& a, Count part, Count result) {
    return static_cast<State*>(a.partials)[Word(part) * result_count(a) + result];
}

INLINE void store_total(const Arguments& a, Count result, State total) {
    Cursor at = across ? locate<0, inner_axes>(a, result / lanes) : locate<inner_axes, axes>(a, result);
    if constexpr (across) {
        if (!has_lane(a, at, result % lanes)) return;
        at = moved(a, at, 0, result % lanes);
    }
    *Result::address(a, at) = Result::Element(finish(a, at, total));
}

INLINE void hand_in(const Arguments& a, Count part, Count result, State total) {
    if (a.parts == 1) return store_total(a, result, total);
    partial(a, part, result) = total;
}

template <class Formula>
INLINE void sweep(const Arguments& a, const Formula& formula) {
    if constexpr (across) {
        const unsigned blocks = gridDim.x / unsigned(a.parts);
        const Count part = blockIdx.x / blocks;
        const Count step = Count(blockIdx.x % blocks) * width + threadIdx.x % width;
        const bool live = step < Count(a.inner_steps);
        Walk<inner_axes, axes, threads / width> column(a);
        column.start = locate<0, inner_axes>(a, step);
        column.begin = part * Count(a.part_steps) + threadIdx.x / width;
        column.end = live ? least(Count(a.outer_steps), (part + 1) * Count(a.part_steps)) : 0;

        State totals[lanes];
#pragma unroll
        for (State& total : totals) total = Fold::identity();
        column.each_lane(
            [&](const Values& x, int lane) { totals[lane] = Fold::merge(totals[lane], formula(x, lane)); });
#pragma unroll
        for (int lane = 0; lane < lanes; ++lane) {
            const State total = merge_threads<Fold, width>(totals[lane], threads);
            if (live && threadIdx.x < width) hand_in(a, part, step * lanes + lane, total);
        }
    } else {
        const Count part = blockIdx.x % unsigned(a.parts);
        Row row(a, blockIdx.x / unsigned(a.parts), part);
        const State total = row.total<Fold>(formula);
        if (row.leads()) hand_in(a, part, row.index, total);
    }
}

KERNEL merge(const __grid_constant__ Arguments a) {
    const auto sharers = unsigned(a.merge_width);
    const Count result = Count(blockIdx.x) * (threads / sharers) + threadIdx.x / sharers;
    const bool live = result < result_count(a);
    State total = Fold::identity();
#pragma unroll 8
    for (Count part = threadIdx.x % sharers; part < (live ? Count(a.parts) : 0); part += sharers) {
        total = Fold::merge(total, partial(a, part, result));
    }
    total = merge_threads<Fold, 1>(total, sharers);
    if (live && threadIdx.x % sharers == 0) store_total(a, result, total);
}
