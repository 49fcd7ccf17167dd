// The Eval loops for formulas that have no vector form, such as those on complex numbers.
#pragma once

#include <weft/formula/formula.hpp>
#include <weft/simd/block.hpp>

namespace weft::detail::inline WEFT_MATH::plain {

template <class Formula>
auto value_at(const Formula& formula, const Block& block, Index row, Index column) {
    return evaluate_one(formula, [&](std::size_t k, Index size) {
        const Rows& operand = block.operands[k];
        return operand.data + row * operand.stride + (operand.constant ? 0 : column * size);
    });
}

template <class Out, class Formula>
void map_loop(const void* closure, const Block& block) {
    const Formula& formula = *static_cast<const Formula*>(closure);
    for (Index row = 0; row < block.rows; ++row) {
        Out* const out = reinterpret_cast<Out*>(block.out + row * block.out_stride);
        for (Index column = 0; column < block.columns; ++column)
            out[column] = value_at(formula, block, row, column);
    }
}

template <class Fold>
void fold_along_rows(const void* closure, const Block& block) {
    constexpr Index longest_run = 128;  // bounds the rounding error of a sum
    const Fold& fold = *static_cast<const Fold*>(closure);
    for (Index row = 0; row < block.rows; ++row) {
        auto total = fold.identity;
        for (Index first = 0; first < block.columns; first += longest_run) {
            auto run = fold.identity;
            for (Index column = first; column < std::min(first + longest_run, block.columns); ++column) {
                run = fold.function(run, value_at(fold.formula, block, row, column));
            }
            total = first == 0 ? run : fold.function(total, run);
        }
        *reinterpret_cast<decltype(total)*>(block.out + row * block.out_stride) = total;
    }
}

template <class Fold>
void fold_across_rows(const void* closure, const Block& block) {
    const Fold& fold = *static_cast<const Fold*>(closure);
    for (Index column = 0; column < block.columns; ++column) {
        auto total = fold.identity;
        for (Index row = 0; row < block.rows; ++row) {
            total = fold.function(total, value_at(fold.formula, block, row, column));
        }
        reinterpret_cast<decltype(total)*>(block.out)[column] = total;
    }
}

template <class Fold>
void merge_rows(const void* closure, const Block& block) {
    const Fold& fold = *static_cast<const Fold*>(closure);
    using T = decltype(Fold::identity);
    T* const earlier = reinterpret_cast<T*>(block.out);
    const T* const later = reinterpret_cast<const T*>(block.operands[0].data);
    for (Index column = 0; column < block.columns; ++column) {
        earlier[column] = fold.function(earlier[column], later[column]);
    }
}

}  // namespace weft::detail::inline WEFT_MATH::plain
