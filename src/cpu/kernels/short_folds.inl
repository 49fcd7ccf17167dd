// Folds short rows of stored values, as many at once as a vector has lanes. Included once per instruction
// set.

/// Of each `Run` lanes of `a` and then of `b`, the even or the odd pieces of `Piece` lanes.
template <std::size_t Run, std::size_t Piece, std::size_t Odd, class V, std::size_t... Lane>
WEFT_INLINE V pieces_of(V a, V b, std::index_sequence<Lane...>) {
    constexpr std::size_t half = Run / 2;
    return __builtin_shufflevector(a, b,
                                   (Lane % Run / half * sizeof...(Lane) + Lane / Run * Run +
                                    (Lane % half / Piece * 2 + Odd) * Piece + Lane % Piece)...);
}

/// Folds the lanes of `Count` vectors, in the order of `fold_lanes`, until they fill one. Shuffles within 16
/// bytes are cheaper, so the vectors meet in such an order that those end with each total in its own lane.
template <std::size_t Count, class F, class V>
WEFT_INLINE V fold_together(const V* vectors) {
    if constexpr (Count == 1) {
        return *vectors;
    } else {
        constexpr std::size_t lanes = lanes_of<V>, piece = lanes / Count;
        constexpr std::size_t near = std::min(16 / sizeof(LaneOf<V>), lanes);
        constexpr std::size_t run = piece < near ? near : lanes;
        constexpr std::size_t later = piece < near ? near / piece / 2 : near * Count / 2;
        const V a = fold_together<Count / 2, F>(vectors), b = fold_together<Count / 2, F>(vectors + later);
        constexpr std::make_index_sequence<lanes> all;
        return F::vector(pieces_of<run, piece, 0>(a, b, all), pieces_of<run, piece, 1>(a, b, all));
    }
}

/// `Tree` has no constants. With `Partial` a row is less than a vector, and else its last vector overlaps the
/// one before.
template <Opcode Op, class Tree, bool Partial, std::size_t... K>
void fold_short_rows(const Block& block, std::index_sequence<K...>) {
    using F = FunctionOf<Op>;
    using T = typename Tree::type;
    using V = Vector<T>;
    constexpr Index lanes = lanes_of<V>, size = sizeof(T);
    const Index columns = block.columns, lead = block.ahead.lead, strides[]{block.operands[K].stride...};
    const Columns<lanes_of<V>, 1, Partial> last{Partial ? 0 : columns - lanes, columns};
    const auto counted = Partial ? lanes_below<V>(columns) : ~lanes_below<V>(-columns & (lanes - 1));
    const V identity = splat<V>(identity_of<Op, T>);
    Stream operands[]{{block.operands[K].data, ~Index{}}...};
    const Leaves<Stream> leaves{operands, nullptr};
    V totals[lanes_of<V>];
    for (Index top = 0; top < block.rows; top += lanes) {
        const Index count = std::min(lanes, block.rows - top);
        for (Index k = 0; k < count; ++k) {
            if (lead != 0) (__builtin_prefetch(operands[K].data + last.column * size + lead), ...);
            V total = select(counted, evaluate(Tree{}, leaves, last).parts[0], identity);
            for (Columns<lanes_of<V>, 1, false> step{0}; step.column < last.column; step.column += lanes) {
                if (lead != 0) (__builtin_prefetch(operands[K].data + step.column * size + lead), ...);
                total = F::vector(total, evaluate(Tree{}, leaves, step).parts[0]);
            }
            totals[k] = total;
            ((operands[K].data += strides[K]), ...);
        }
        std::fill(totals + count, totals + lanes, identity);
        // The identity gives a sum of zeros the sign that it has on every other route.
        const V folded = F::vector(identity, fold_together<lanes_of<V>, F>(totals));
        std::byte* const out = block.out + top * block.out_stride;
        if (count == lanes && block.out_stride == size) {
            store(out, folded);
        } else {
            for (Index k = 0; k < count; ++k) store(out + k * block.out_stride, folded[k]);
        }
    }
}

template <Opcode Op, class Tree>
void fold_along_any_rows(const void* closure, const Block& block) {
    constexpr Index lanes = lanes_of<Vector<typename Tree::type>>;
    constexpr std::make_index_sequence<Tree::facts.operands> places;
    if (block.columns == 0 || block.columns > short_fold_vectors * lanes ||
        std::ranges::any_of(std::span(block.operands, places.size()), &Rows::constant))
        return fold_along_rows<Op, Tree>(closure, block);
    block.columns < lanes ? fold_short_rows<Op, Tree, true>(block, places)
                          : fold_short_rows<Op, Tree, false>(block, places);
}
