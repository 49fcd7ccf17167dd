// The Eval loop that stores a formula's values. Included once per instruction set.

/// A tree of this cost hides its own latency and the loop's overhead, one vector at a time.
inline constexpr int costly_tree = 64;

/// Rows of this many vectors gain from a partial step that aligns the stores.
inline constexpr Index vectors_worth_aligning = 32;

template <class Tree>
void map_loop(const void* closure, const Block& block) {
    using Out = typename Tree::type;
    constexpr std::size_t lanes = vector_bytes / Tree::facts.widest;
    using Whole = Columns<lanes, (vector_bytes > 16 && Tree::facts.cost < costly_tree ? 2 : 1), false>;
    using Partial = Columns<lanes, 1, true>;
    constexpr std::size_t boundary = std::min<std::size_t>(Whole::width * sizeof(Out), line_bytes);

    const LocalConstants<Tree::facts.words> constants(closure);
    const Index columns = block.columns;
    const bool streaming = block.streaming;
    const bool aligns = streaming || columns >= vectors_worth_aligning * Partial::width;
    const Lookahead ahead = block.ahead;
    const Index lead = block.out_lead;
    for (Index row = 0; row < block.rows; ++row) {
        Copies copies[Tree::facts.operands + 1];
        const RowStreams<Tree> streams(block, row, copies);
        const Leaves<Stream> leaves{streams.operands, constants.words};
        Out* const out = reinterpret_cast<Out*>(block.out + row * block.out_stride);
        // A partial step leads up to a boundary. Streaming stores need that, and others are faster.
        const Index head =
            aligns ? static_cast<Index>(-reinterpret_cast<std::uintptr_t>(out) % boundary / sizeof(Out)) : 0;
        for (Index column = 0; column < columns;) {
            for (; column >= head && column + Whole::width <= columns; column += Whole::width) {
                look_ahead(ahead, row, Whole{column});
                const auto values = evaluate(Tree{}, leaves, Whole{column});
                WEFT_UNROLL
                for (std::size_t k = 0; k < Whole::vectors; ++k) {
                    Out* const to = out + column + k * lanes;
                    if (streaming) {
                        stream(to, encode<Out>(values.parts[k]));
                        continue;
                    }
                    if (lead != 0 && k * lanes * sizeof(Out) % line_bytes == 0) [[unlikely]]
                        __builtin_prefetch(reinterpret_cast<const std::byte*>(to) + lead);
                    store(to, encode<Out>(values.parts[k]));
                }
            }
            if (column == columns) break;
            Index count = column < head && head - column < Partial::width ? head - column : Partial::width;
            count = count < columns - column ? count : columns - column;
            const auto values = evaluate(Tree{}, leaves, Partial{column, count});
            store_first(out + column, encode<Out>(values.parts[0]), count);
            column += count;
        }
    }
}
