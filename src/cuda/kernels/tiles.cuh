// A map in which some operands are contiguous along axis 1, and so pass through a tile in shared memory.
#pragma once

/// The odd pitch spreads a column over the banks.
template <class Turned>
INLINE auto& tile_of() {
    __shared__ typename Turned::Element tile[step1][step0 | 1];
    return tile;
}

INLINE bool is_inside(const Arguments& a, const Cursor& at) {
    return at.coordinate[0] < Count(a.axis[0].extent) && at.coordinate[1] < Count(a.axis[1].extent);
}

/// A thread's share of a tile, which is cut into packs of `Lanes` along axis `Along`.
template <int Along, int Lanes>
struct Share {
    static constexpr int packs = (Along == 0 ? step0 : step1) / Lanes;
    static constexpr int rounds = (step0 * step1 / Lanes + threads - 1) / threads;

    /// Calls `visit(round, cursor, column, row)` for each pack that begins in the array.
    template <class Visit>
    static INLINE void each(const Arguments& a, const Cursor& corner, const Visit& visit) {
#pragma unroll
        for (int round = 0; round < rounds; ++round) {
            const unsigned pack = round * threads + threadIdx.x;
            const unsigned fast = pack % packs * Lanes, slow = pack / packs;
            const unsigned column = Along == 0 ? fast : slow, row = Along == 0 ? slow : fast;
            const Cursor at = moved(a, moved(a, corner, 0, column), 1, row);
            const bool in_tile = step0 * step1 / Lanes % threads == 0 || pack < step0 * step1 / Lanes;
            if (in_tile && is_inside(a, at)) visit(round, at, column, row);
        }
    }
};

template <class Input>
INLINE void fill_tile(const Input&, const Arguments& a, const Cursor& corner) {
    if constexpr (Input::turned) {
        using Down = Share<1, turned_lanes>;
        Pack<typename Input::Element, turned_lanes> packs[Down::rounds];
        Down::each(a, corner,
                   [&](int round, const Cursor& at, int, int) { packs[round] = Input::read(a, at); });
        Down::each(a, corner, [&](int round, const Cursor&, int column, int row) {
#pragma unroll
            for (int lane = 0; lane < turned_lanes; ++lane)
                tile_of<Input>()[row + lane][column] = packs[round].lane[lane];
        });
    }
}

template <class Input>
INLINE void read_tile(Input& input, int column, int row) {
    if constexpr (Input::turned) {
#pragma unroll
        for (int lane = 0; lane < lanes; ++lane) input.held.lane[lane] = tile_of<Input>()[row][column + lane];
    }
}

template <class Formula>
INLINE void sweep(const Arguments& a, const Formula& formula) {
    using Along = Share<0, lanes>;
    const Cursor corner = locate<0, axes>(a, blockIdx.x);
    Values x[Along::rounds];
    Along::each(a, corner, [&](int round, const Cursor& at, int, int) { load(x[round], a, at); });
    x[0].each([&](const auto& input) { fill_tile(input, a, corner); });
    __syncthreads();
    Along::each(a, corner, [&](int round, const Cursor& at, int column, int row) {
        x[round].each([&](auto& input) { read_tile(input, column, row); });
        store<Result>(x[round], a, at, formula);
    });
}
