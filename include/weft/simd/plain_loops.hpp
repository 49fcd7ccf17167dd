// The loops that fold and scan one element at a time: by a user's function, or where there are no vectors.
#pragma once

#include <algorithm>
#include <weft/simd/wide_form.hpp>

namespace weft::detail::inline WEFT_BUILD {

/// `Closure` has `identity`, and a call operator that folds two of those.
template <class Closure>
struct PlainFold {
    using T = std::remove_const_t<decltype(Closure::identity)>;

    static constexpr Index size = sizeof(T);

    /// So many adjacent totals go side by side. With a fixed count, even `-O2` vectorises a simple function.
    static constexpr Index together = 16;

    /// Folds `count` values, `step` bytes apart, into each of `Count` totals, whose values are adjacent.
    template <Index Count>
    WEFT_INLINE static void fold_into(T* totals, const Closure& fold, const std::byte* first, Index step,
                                      Index count) {
        T own[Count];
        std::fill_n(own, Count, fold.identity);
        for (; count > 0; --count, first += step) {
#pragma GCC unroll 16
            for (Index k = 0; k < Count; ++k) own[k] = fold(own[k], read<T>(first + k * size));
        }
        std::copy_n(own, Count, totals);
    }

    /// Folds the first `Count` of `totals` into the first, by halves.
    template <Index Count>
    WEFT_INLINE static void fold_halves(T* totals, const Closure& fold) {
        for (Index k = 0; k < Count / 2; ++k) totals[k] = fold(totals[k], totals[k + Count / 2]);
        if constexpr (Count > 2) fold_halves<Count / 2>(totals, fold);
    }

    WEFT_INLINE static void along(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        const Rows& values = block.operands[0];
        const Index step = values.constant ? 0 : size;
        for (Index row = 0; row < block.rows; ++row) {
            T total = fold.identity;
            for (Index first = 0; first < block.columns;) {
                const Index left = block.columns - first;
                const Index length = values.constant ? 0 : std::min(left / together, longest_run);
                const std::byte* const data = values.data + row * values.stride + first * step;
                const bool is_first = first == 0;
                T runs[together];
                if (length > 0) {
                    fold_into<together>(runs, fold, data, together * size, length);
                    fold_halves<together>(runs, fold);
                    first += together * length;
                } else {
                    fold_into<1>(runs, fold, data, step, std::min(left, longest_run));
                    first += std::min(left, longest_run);
                }
                total = is_first ? runs[0] : fold(total, runs[0]);
            }
            *reinterpret_cast<T*>(block.out + row * block.out_stride) = total;
        }
    }

    WEFT_INLINE static void across(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        const Rows& values = block.operands[0];
        const Index gap = values.constant ? 0 : size;
        T* const out = reinterpret_cast<T*>(block.out);
        Index column = 0;
        for (; gap != 0 && column + together <= block.columns; column += together)
            fold_into<together>(out + column, fold, values.data + column * gap, values.stride, block.rows);
        for (; column < block.columns; ++column)
            fold_into<1>(out + column, fold, values.data + column * gap, values.stride, block.rows);
    }

    static void merge(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        T* const earlier = reinterpret_cast<T*>(block.out);
        for (Index column = 0; column < block.columns; ++column) {
            earlier[column] =
                fold(earlier[column],
                     read<T>(block.operands[0].data + (block.operands[0].constant ? 0 : column * size)));
        }
    }

    static const FoldLoops& loops() {
        static const FoldLoops fastest{fastest_form<along>(), fastest_form<across>(), merge, nullptr,
                                       sizeof(T)};
        return fastest;
    }
};

/// Writes elements of type `T`, which are carried from step to step as `Carried`.
template <class T, class Carried, class F, class... Inputs>
void scan_loop(const void* closure, const ScanBlock& block) {
    const F& function = *static_cast<const F*>(closure);
    [&]<std::size_t... K>(std::index_sequence<K...>) {
        const ScanLanes inputs[] = {block.operands[K + 1]...};
        const ScanLanes out = block.out;
        const Index lanes = block.lanes;
        const auto advance = [&](Carried& value, Index step, Index lane) {
            value = convert<Carried>(function(value, read<Inputs>(inputs[K].at(step, lane))...));
            *reinterpret_cast<T*>(out.at(step, lane)) = static_cast<T>(value);
        };
        // The value stays in a register, and the processor overlaps short lines by itself.
        constexpr Index longest_overlapped = 32;
        if (lanes == 1 || (block.steps <= longest_overlapped && out.step_stride == sizeof(T))) {
            const ScanLanes initial = block.operands[0];
            for (Index lane = 0, steps = block.steps; lane < lanes; ++lane) {
                Carried value = read<T>(initial.at(0, lane));
                for (Index step = 0; step < steps; ++step) advance(value, step, lane);
            }
            return;
        }
        Carried carried[max_scan_lanes];
        for (Index lane = 0; lane < lanes; ++lane) carried[lane] = read<T>(block.operands[0].at(0, lane));
        for (Index step = 0; step < block.steps; ++step) {
            for (Index lane = 0; lane < lanes; ++lane) advance(carried[lane], step, lane);
        }
    }(std::index_sequence_for<Inputs...>{});
}

/// Running sums and products of `float` are carried in `double`, so that their error does not build up.
template <class T>
using CarriedAs = std::conditional_t<ComplexElement<T>, std::complex<double>,
                                     std::conditional_t<FloatingElement<T>, double, T>>;

}  // namespace weft::detail::inline WEFT_BUILD
