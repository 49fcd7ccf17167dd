// The Eval loops that reduce a formula's values. Included once per instruction set.

/// Four accumulators cover the latency of an addition; a costly formula hides it by itself.
template <class Formula>
using FoldStep =
    Step<vector_bytes / Formula::widest, (vector_bytes == 16 || Formula::cost >= 16 ? 2 : 4), false>;

template <std::size_t Distance, class F, class V>
WEFT_INLINE V fold_lanes(const F& function, V v) {
    if constexpr (Distance == 0) {
        return v;
    } else {
        return fold_lanes<Distance / 2>(function, vectorised(function, v, exchanged<Distance>(v)));
    }
}

/// Folds each row to one element, `out_stride` from the last.
template <class Fold>
void fold_along_rows(const void* closure, const Block& block) {
    using Formula = decltype(Fold::formula);
    using T = typename Formula::type;
    using Whole = FoldStep<Formula>;
    using Partial = Step<Whole::lanes, 1, true>;
    using V = Vector<T, Whole::lanes>;

    LocalClosure<Fold> fold = *static_cast<const Fold*>(closure);
    const Index columns = block.columns;
    // Each total has its own part of the row, since several streams come from memory faster than one.
    const Index gap = columns / Whole::width * Partial::width;
    const Lookahead ahead = block.ahead;
    const V identity = splat_element<T, Whole::lanes>(fold.identity);
    for (Index row = 0; row < block.rows; ++row) {
        const RowCursor<Formula::operands> cursor(block, row);
        auto totals = repeated<T, Whole>(fold.identity);
        for (Index column = 0; column < gap; column += Partial::width) {
            look_ahead(ahead, row, Whole{column * Index{Whole::vectors}});
            totals = apply_function<T>(
                fold.function, Whole{}, totals,
                evaluate(fold.formula, cursor.operands, Whole{.column = column, .gap = gap}));
        }
        V total = vectorised(fold.function, totals.parts[0], totals.parts[1]);
        if constexpr (Whole::vectors == 4) {
            total =
                vectorised(fold.function, total, vectorised(fold.function, totals.parts[2], totals.parts[3]));
        }
        for (Index column = gap * Index{Whole::vectors}; column < columns; column += Partial::width) {
            const Index count = columns - column < Partial::width ? columns - column : Partial::width;
            const V values = evaluate(fold.formula, cursor.operands, Partial{column, count}).parts[0];
            total = vectorised(fold.function, total, select(lanes_below<V>(count), values, identity));
        }
        *reinterpret_cast<T*>(block.out + row * block.out_stride) =
            static_cast<T>(fold_lanes<Whole::lanes / 2>(fold.function, total)[0]);
    }
}

template <class Fold, class S>
WEFT_INLINE auto fold_columns(const Fold& fold, const Block& block, S step) {
    using Formula = decltype(Fold::formula);
    using T = typename Formula::type;
    RowCursor<Formula::operands> cursor(block, 0);
    auto totals = repeated<T, S>(fold.identity);
    for (Index rows = block.rows; rows > 0; --rows, cursor.next_row()) {
        totals =
            apply_function<T>(fold.function, step, totals, evaluate(fold.formula, cursor.operands, step));
    }
    return totals;
}

/// Folds the rows into one row.
template <class Fold>
void fold_across_rows(const void* closure, const Block& block) {
    using Formula = decltype(Fold::formula);
    using T = typename Formula::type;
    using Whole = FoldStep<Formula>;
    using Partial = Step<Whole::lanes, 1, true>;

    LocalClosure<Fold> fold = *static_cast<const Fold*>(closure);
    T* const out = reinterpret_cast<T*>(block.out);
    const Index columns = block.columns;
    Index column = 0;
    for (; column + Whole::width <= columns; column += Whole::width) {
        const auto totals = fold_columns(fold, block, Whole{column});
        WEFT_UNROLL
        for (std::size_t k = 0; k < Whole::vectors; ++k)
            store(out + column + k * Whole::lanes, encode<T>(totals.parts[k]));
    }
    for (; column < columns; column += Partial::width) {
        const Index count = columns - column < Partial::width ? columns - column : Partial::width;
        store_first(out + column, encode<T>(fold_columns(fold, block, Partial{column, count}).parts[0]),
                    count);
    }
}

/// Folds `operands[0]`, a row of later results, into the row at `out`.
template <class Fold>
void merge_rows(const void* closure, const Block& block) {
    const Fold& fold = *static_cast<const Fold*>(closure);
    using T = decltype(Fold::identity);
    T* const earlier = reinterpret_cast<T*>(block.out);
    const T* const later = reinterpret_cast<const T*>(block.operands[0].data);
    const Index columns = block.columns;
    Index column = 0;
    if constexpr (!std::same_as<T, bool>) {
        using V = Vector<T>;
        for (constexpr Index width = lanes_of<V>; column + width <= columns; column += width) {
            store(earlier + column,
                  vectorised(fold.function, load<V>(earlier + column), load<V>(later + column)));
        }
    }
    for (; column < columns; ++column) earlier[column] = fold.function(earlier[column], later[column]);
}
