// The loops that fold and scan one element at a time: by a user's function, or where there are no vectors.
#pragma once

#include <algorithm>
#include <weft/simd/wide_form.hpp>

// g++ vectorises a choice only in a loop, and then unrolls that if it is at most four vectors. clang unrolls
// first.
#ifdef __clang__
#define WEFT_UNROLL_AS_VECTORS _Pragma("unroll")
#else
#define WEFT_UNROLL_AS_VECTORS _Pragma("GCC unroll 4")
#endif

namespace weft::detail::inline WEFT_BUILD {

/// `Closure` has `identity`, and a call operator that folds two of those.
template <class Closure>
struct PlainFold {
    using T = std::remove_const_t<decltype(Closure::identity)>;

    static constexpr Index size = sizeof(T);

    /// So many adjacent totals go side by side. With a fixed count, even `-O2` vectorises a simple function.
    static constexpr Index together = 16;
    /// Down the columns, they fill four vectors of AVX2 where they can.
    static constexpr Index columns_together = size <= 4 ? 2 * together : together;

    /// Folds `count` values, `step` bytes apart, into each of `Count` totals, whose values are adjacent.
    template <Index Count>
    WEFT_INLINE static void fold_into(T (&totals)[Count], const Closure& fold, const std::byte* first,
                                      Index step, Index count) {
        for (; count > 0; --count, first += step) {
            WEFT_UNROLL_AS_VECTORS
            for (Index k = 0; k < Count; ++k) totals[k] = fold(totals[k], read<T>(first + k * size));
        }
    }

    /// Folds `Count` totals into one by halves, and on the way takes in `left` values, which are fewer.
    template <Index Count>
    WEFT_INLINE static T fold_halves(const T (&totals)[Count], const Closure& fold, const std::byte* values,
                                     Index left) {
        if constexpr (Count == 1) {
            return totals[0];
        } else {
            constexpr Index half = Count / 2;
            T halves[half];
            WEFT_UNROLL_AS_VECTORS
            for (Index k = 0; k < half; ++k) halves[k] = fold(totals[k], totals[k + half]);
            if ((left & half) != 0) fold_into(halves, fold, values, 0, 1);
            return fold_halves(halves, fold, values + (left & half) * size, left);
        }
    }

    /// Of `count` values, `step` bytes apart, in `Count` totals.
    template <Index Count>
    WEFT_INLINE static T fold_run(const Closure& fold, const std::byte* values, Index step, Index count) {
        T totals[Count];
        for (T& total : totals) total = fold.identity;
        fold_into(totals, fold, values, Count * step, count / Count);
        return fold_halves(totals, fold, values + count / Count * Count * step, count % Count);
    }

    WEFT_INLINE static void along(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        const Rows values = block.operands[0];
        const Index step = values.constant ? 0 : size;
        for (Index row = 0; row < block.rows; ++row) {
            T total = fold.identity;
            for (Index first = 0; first < block.columns;) {
                const Index left = block.columns - first;
                const bool is_wide = !values.constant && left >= together;
                const Index count = std::min(left, is_wide ? together * longest_run : longest_run);
                const std::byte* const data = values.data + row * values.stride + first * step;
                const T run = is_wide ? fold_run<together>(fold, data, size, count)
                                      : fold_run<1>(fold, data, step, count);
                total = first == 0 ? run : fold(total, run);
                first += count;
            }
            *reinterpret_cast<T*>(block.out + row * block.out_stride) = total;
        }
    }

    /// Folds down the columns from `column` on, `Count` at a time, and the rest by halves.
    template <Index Count>
    WEFT_INLINE static void fold_columns(const Closure& fold, const Block& block, Index column) {
        const Rows values = block.operands[0];
        const Index gap = values.constant ? 0 : size;
        for (; (Count == 1 || gap != 0) && column + Count <= block.columns; column += Count) {
            T totals[Count];
            for (T& total : totals) total = fold.identity;
            fold_into(totals, fold, values.data + column * gap, values.stride, block.rows);
            T* const out = reinterpret_cast<T*>(block.out) + column;
            WEFT_UNROLL
            for (Index k = 0; k < Count; ++k) out[k] = totals[k];
        }
        if constexpr (Count > 1) fold_columns<Count / 2>(fold, block, column);
    }

    WEFT_INLINE static void across(const void* closure, const Block& block) {
        fold_columns<columns_together>(*static_cast<const Closure*>(closure), block, 0);
    }

    WEFT_INLINE static void merge(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        T* const earlier = reinterpret_cast<T*>(block.out);
        const std::byte* const later = block.operands[0].data;
        const Index gap = block.operands[0].constant ? 0 : size, columns = block.columns;
        Index column = 0;
        for (; gap != 0 && column + together <= columns; column += together) {
            T merged[together];
            WEFT_UNROLL_AS_VECTORS
            for (Index k = 0; k < together; ++k)
                merged[k] = fold(earlier[column + k], read<T>(later + (column + k) * size));
            WEFT_UNROLL
            for (Index k = 0; k < together; ++k) earlier[column + k] = merged[k];
        }
        for (; column < columns; ++column)
            earlier[column] = fold(earlier[column], read<T>(later + column * gap));
    }

    static const FoldLoops& loops() {
        static const FoldLoops fastest{fastest_form<along>(), fastest_form<across>(), fastest_form<merge>(),
                                       nullptr, sizeof(T)};
        return fastest;
    }
};

/// Lines that go together, each in a register. Their steps hide each other's latency.
inline constexpr Index lines_in_registers = 4;

template <class T, class Carried, class F, class Places, class... Inputs>
struct PlainScanOf;

template <class T, class Carried, class F, std::size_t... K, class... Inputs>
struct PlainScanOf<T, Carried, F, std::index_sequence<K...>, Inputs...> {
    /// So many adjacent lines go side by side. With a fixed count, even `-O2` vectorises a simple function.
    static constexpr Index together = 16;
    /// The processor overlaps lines up to this length by itself.
    static constexpr Index longest_overlapped = 32;

    /// Goes through the lines from `first` on, `Count` at a time. Returns the first that is left.
    template <Index Count>
    WEFT_INLINE static Index few_lines(const F& function, const ScanBlock& block, Index first) {
        const ScanLanes initial = block.operands[0], inputs[] = {block.operands[K + 1]...}, out = block.out;
        for (const Index steps = block.steps, lanes = block.lanes; first + Count <= lanes; first += Count) {
            Carried carried[Count];
            WEFT_UNROLL
            for (Index k = 0; k < Count; ++k) carried[k] = read<T>(initial.at(0, first + k));
            for (Index step = 0; step < steps; ++step) {
                WEFT_UNROLL
                for (Index k = 0; k < Count; ++k) {
                    carried[k] = convert<Carried>(
                        function(carried[k], read<Inputs>(inputs[K].at(step, first + k))...));
                }
                WEFT_UNROLL
                for (Index k = 0; k < Count; ++k)
                    *reinterpret_cast<T*>(out.at(step, first + k)) = static_cast<T>(carried[k]);
            }
        }
        return first;
    }

    /// Takes each step in all lines, and so reads whole cache lines where they lie side by side.
    WEFT_INLINE static void by_rows(const F& function, const ScanBlock& block) {
        const ScanLanes inputs[] = {block.operands[K + 1]...}, out = block.out;
        const Index steps = block.steps, lanes = block.lanes;
        const bool adjacent =
            ((inputs[K].lane_stride == sizeof(Inputs)) && ...) && out.lane_stride == sizeof(T);
        Carried carried[max_scan_lanes];
        for (Index lane = 0; lane < lanes; ++lane) carried[lane] = read<T>(block.operands[0].at(0, lane));
        for (Index step = 0; step < steps; ++step) {
            Index lane = 0;
            for (; adjacent && lane + together <= lanes; lane += together) {
                const std::byte* const from[] = {inputs[K].at(step, lane)...};
                T* const to = reinterpret_cast<T*>(out.at(step, lane));
                Carried* const own = carried + lane;
                WEFT_UNROLL_AS_VECTORS
                for (Index k = 0; k < together; ++k)
                    own[k] = convert<Carried>(
                        function(own[k], read<Inputs>(from[K] + k * Index{sizeof(Inputs)})...));
                WEFT_UNROLL
                for (Index k = 0; k < together; ++k) to[k] = static_cast<T>(own[k]);
            }
            for (; lane < lanes; ++lane) {
                carried[lane] =
                    convert<Carried>(function(carried[lane], read<Inputs>(inputs[K].at(step, lane))...));
                *reinterpret_cast<T*>(out.at(step, lane)) = static_cast<T>(carried[lane]);
            }
        }
    }

    WEFT_INLINE static void run(const F& function, const ScanBlock& block) {
        const bool in_lines = block.out.step_stride == sizeof(T);
        if (!in_lines && block.lanes > lines_in_registers) return by_rows(function, block);
        const bool overlaps = in_lines && block.steps <= longest_overlapped;
        few_lines<1>(function, block, overlaps ? 0 : few_lines<lines_in_registers>(function, block, 0));
    }
};

/// Writes elements of type `T`, which are carried from step to step as `Carried`.
template <class T, class Carried, class F, class... Inputs>
using PlainScan = PlainScanOf<T, Carried, F, std::index_sequence_for<Inputs...>, Inputs...>;

/// Running sums and products of `float` are carried in `double`, so that their error does not build up.
template <class T>
using CarriedAs = std::conditional_t<ComplexElement<T>, std::complex<double>,
                                     std::conditional_t<FloatingElement<T>, double, T>>;

}  // namespace weft::detail::inline WEFT_BUILD
