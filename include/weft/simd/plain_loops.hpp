// The loops that fold and scan one element at a time: by a user's function, or where there are no vectors.
#pragma once

#include <algorithm>
#include <weft/functions/about.hpp>

namespace weft::detail::inline WEFT_BUILD {

/// `Closure` has `identity`, and a call operator that folds two of those.
template <class Closure>
struct PlainFold {
    using T = std::remove_const_t<decltype(Closure::identity)>;

    static T value_at(const Block& block, Index row, Index column) {
        const Rows& values = block.operands[0];
        return read<T>(values.data + row * values.stride + (values.constant ? 0 : column * Index{sizeof(T)}));
    }

    static void along(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        for (Index row = 0; row < block.rows; ++row) {
            T total = fold.identity;
            for (Index first = 0; first < block.columns; first += longest_run) {
                T run = fold.identity;
                for (Index column = first; column < std::min(first + longest_run, block.columns); ++column) {
                    run = fold(run, value_at(block, row, column));
                }
                total = first == 0 ? run : fold(total, run);
            }
            *reinterpret_cast<T*>(block.out + row * block.out_stride) = total;
        }
    }

    static void across(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        for (Index column = 0; column < block.columns; ++column) {
            T total = fold.identity;
            for (Index row = 0; row < block.rows; ++row) total = fold(total, value_at(block, row, column));
            reinterpret_cast<T*>(block.out)[column] = total;
        }
    }

    static void merge(const void* closure, const Block& block) {
        const Closure& fold = *static_cast<const Closure*>(closure);
        T* const earlier = reinterpret_cast<T*>(block.out);
        for (Index column = 0; column < block.columns; ++column) {
            earlier[column] = fold(earlier[column], value_at(block, 0, column));
        }
    }

    static constexpr FoldLoops loops{along, across, merge, nullptr, sizeof(T)};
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

/// Running sums and products of `float` are carried in `double`, so that their error does not build up.
template <class T>
using CarriedAs = std::conditional_t<ComplexElement<T>, std::complex<double>,
                                     std::conditional_t<FloatingElement<T>, double, T>>;

}  // namespace weft::detail::inline WEFT_BUILD
