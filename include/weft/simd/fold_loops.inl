// The Eval loops that reduce a tree's values. Included once per instruction set.

/// A tree of this cost hides the latency of an addition by itself. Others need four accumulators.
inline constexpr int latency_hiding_cost = 16;

template <class Tree>
using FoldColumns =
    Columns<vector_bytes / Tree::facts.widest,
            (vector_bytes == 16 || Tree::facts.has_complex || Tree::facts.cost >= latency_hiding_cost ? 2
                                                                                                      : 4),
            false>;

template <std::size_t Distance, class F, class V>
WEFT_INLINE V fold_lanes(V v) {
    if constexpr (Distance == 0) {
        return v;
    } else {
        return fold_lanes<Distance / 2, F>(F::vector(v, exchanged<Distance>(v)));
    }
}

/// `Tree`, or one with the same sum over a row in narrower lanes. A row is too short to overflow those.
template <Opcode Op, class Tree>
struct Narrowest {
    using type = Tree;
};
template <Opcode Convert, class Wide, class Values>
    requires(sizeof(Wide) == 8 && Convert == conversion_to(element_type_of<Wide>()) &&
             std::integral<typename Values::type> && sizeof(typename Values::type) <= 2)
struct Narrowest<opcode_of<fn::Add>, Apply<Convert, Wide, Values>> {
    static_assert(longest_run * 2 * vector_bytes / sizeof(Wide) <= std::numeric_limits<std::int16_t>::max());
    using type =
        Converted<std::conditional_t<std::same_as<typename Values::type, bool> && Values::facts.widest <= 2,
                                     std::int16_t, std::int32_t>,
                  Values>;
};

/// Fetches what `ahead` has at `count` columns from `column` on.
WEFT_INLINE void look_ahead(const Lookahead& ahead, Index row, Index column, Index count) {
    fetch_burst<burst_bytes, into_l2>(ahead.data + row * ahead.stride + column * ahead.size,
                                      count * ahead.size);
}

/// Folds each row to one element, `out_stride` from the last.
template <Opcode Op, class Given>
void fold_along_rows(const void* closure, const Block& block) {
    using F = FunctionOf<Op>;
    using Out = typename Given::type;
    using Tree = typename Narrowest<Op, Given>::type;
    using T = typename Tree::type;
    using Whole = FoldColumns<Tree>;
    using Partial = Columns<Whole::lanes, 1, true>;
    using V = Vector<T, Whole::lanes>;
    constexpr Index burst = burst_columns<Tree>;

    const LocalConstants<Tree::facts.words> constants(closure);
    const Index columns = block.columns;
    const bool distant = block.ahead.data != nullptr;
    const Index lead = block.ahead.lead;
    const V identity = splat_element<T, Whole::lanes>(identity_of<Op, T>);
    typename RowStreams<Tree, Whole>::Starts starts(block);
    RowStreams<Tree, Whole> streams(block);
    const Leaves<Stream> leaves{streams.operands, constants.words};
    for (Index row = 0; row < block.rows; ++row) {
        streams.start(block, row, starts);
        auto totals = repeated<T, Whole>(identity_of<Op, T>);
        Index left = columns;
        // The processor's own prefetcher does not follow rows of partial steps alone.
        if (lead != 0 && columns < Whole::width) streams.template fetch<burst>(lead, columns);
        while (left >= Whole::width) {
            Index least_left = Whole::width;
            if (distant) {
                const Index fetched = left < burst ? left : burst;
                if (lead != 0) {
                    streams.template fetch<burst>(lead, fetched);
                } else {
                    look_ahead(block.ahead, row, columns - left, fetched);
                }
                least_left += left - fetched;
            }
            do {
                const Index leg = streams.leg_of(starts, left - least_left);
                Whole step{0};
                do {
                    totals = apply_function<T, F>(totals, evaluate(Tree{}, leaves, step));
                } while (streams.step_on(step, leg));
                streams.advance(leg);
                left = opaque(left - leg);
            } while (left >= least_left);
        }
        V total = F::vector(totals.parts[0], totals.parts[1]);
        if constexpr (Whole::vectors == 4)
            total = F::vector(total, F::vector(totals.parts[2], totals.parts[3]));
        for (; left > 0; left -= Partial::width) {
            const Index count = left < Partial::width ? left : Partial::width;
            const V values = evaluate(Tree{}, leaves, Partial{0, count}).parts[0];
            streams.advance(Partial::width);
            total = F::vector(total, select(lanes_below<V>(count), values, identity));
        }
        total = fold_lanes<Whole::lanes / 2, F>(total);
        *reinterpret_cast<Out*>(block.out + row * block.out_stride) = static_cast<Out>(total[0]);
    }
}

template <Opcode Op, class Tree, class S>
WEFT_INLINE auto fold_columns(const Word* constants, const Block& block, S step) {
    using T = typename Tree::type;
    RowCursor<Tree::facts.operands> cursor(block, 0);
    auto totals = repeated<T, S>(identity_of<Op, T>);
    for (Index rows = block.rows; rows > 0; --rows, cursor.next_row()) {
        totals = apply_function<T, FunctionOf<Op>>(
            totals, evaluate(Tree{}, Leaves<Rows>{cursor.operands, constants}, step));
    }
    return totals;
}

/// Folds the rows into one row.
template <Opcode Op, class Tree>
void fold_across_rows(const void* closure, const Block& block) {
    using T = typename Tree::type;
    using Whole = FoldColumns<Tree>;
    using Partial = Columns<Whole::lanes, 1, true>;

    const LocalConstants<Tree::facts.words> constants(closure);
    T* const out = reinterpret_cast<T*>(block.out);
    const Index columns = block.columns;
    Index column = 0;
    for (; column + Whole::width <= columns; column += Whole::width) {
        const auto totals = fold_columns<Op, Tree>(constants.words, block, Whole{column});
        WEFT_UNROLL
        for (std::size_t k = 0; k < Whole::vectors; ++k)
            store(out + column + k * Whole::lanes, encode<T>(totals.parts[k]));
    }
    for (; column < columns; column += Partial::width) {
        const Index count = columns - column < Partial::width ? columns - column : Partial::width;
        const auto totals = fold_columns<Op, Tree>(constants.words, block, Partial{column, count});
        store_first(out + column, encode<T>(totals.parts[0]), count);
    }
}
