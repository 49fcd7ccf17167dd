// The Eval loop that stores a formula's values. Included once per instruction set.

/// A tree of this cost hides its own latency and the loop's overhead, one vector at a time.
inline constexpr int costly_tree = 64;

/// Rows of this many vectors gain from a partial step that aligns the stores.
inline constexpr Index vectors_worth_aligning = 32;

/// Stores one step of a block that is beyond the caches.
template <class Out, class S, class Stored>
WEFT_INLINE void store_distant(const Block& block, Index row, S step, Out* out, const Stored& values) {
    // From the L3 cache, a fetch that stops at the L2 costs Zen 5 a sixth of its speed.
    if (block.ahead.lead != 0 && !block.streaming) {
        look_ahead<into_l1>(block.ahead, row, step);
    } else {
        look_ahead(block.ahead, row, step);
    }
    if (block.streaming) {
        WEFT_UNROLL
        for (std::size_t k = 0; k < S::vectors; ++k) stream(out + k * S::lanes, values[k]);
        return;
    }
    WEFT_UNROLL
    for (std::size_t k = 0; k < S::vectors; ++k) {
        if (k * S::lanes * sizeof(Out) % line_bytes == 0)
            __builtin_prefetch(reinterpret_cast<const std::byte*>(out + k * S::lanes) + block.out_lead);
        store(out + k * S::lanes, values[k]);
    }
}

template <class Tree>
void map_loop(const void* closure, const Block& block) {
    using Out = typename Tree::type;
    constexpr std::size_t lanes = vector_bytes / Tree::facts.widest;
    using Whole = Columns<lanes, (vector_bytes > 16 && Tree::facts.cost < costly_tree ? 2 : 1), false>;
    using Partial = Columns<lanes, 1, true>;
    constexpr std::size_t boundary = std::min<std::size_t>(Whole::width * sizeof(Out), line_bytes);

    const LocalConstants<Tree::facts.words> constants(closure);
    const Index columns = block.columns;
    const bool aligns = block.streaming || columns >= vectors_worth_aligning * Partial::width;
    const bool distant = block.streaming || block.ahead.data || block.out_lead != 0;
    typename RowStreams<Tree, Whole>::Starts starts(block);
    RowStreams<Tree, Whole> streams(block);
    const Leaves<Stream> leaves{streams.operands, constants.words};
    for (Index row = 0; row < block.rows; ++row) {
        streams.start(block, row, starts);
        Out* out = reinterpret_cast<Out*>(block.out + row * block.out_stride);
        // Partial steps lead up to a boundary. Streaming stores need that, and others are faster.
        Index head = 0;
        if (aligns)
            head = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(out) % boundary / sizeof(Out));
        for (Index left = columns; left > 0;) {
            Index count = Partial::width;
            if (head > 0) [[unlikely]] {
                count = head < count ? head : count;
                head -= count;
            } else {
                for (; left >= Whole::width; left = opaque(left - Whole::width), out += Whole::width) {
                    const auto values = evaluate(Tree{}, leaves, Whole{0});
                    streams.advance(Whole::width);
                    StoredVector<Out, lanes> stored[Whole::vectors];
                    WEFT_UNROLL
                    for (std::size_t k = 0; k < Whole::vectors; ++k) stored[k] = encode<Out>(values.parts[k]);
                    if (distant) [[unlikely]] {
                        store_distant(block, row, Whole{columns - left}, out, stored);
                        continue;
                    }
                    WEFT_UNROLL
                    for (std::size_t k = 0; k < Whole::vectors; ++k) store(out + k * lanes, stored[k]);
                }
                if (left == 0) break;
            }
            count = count < left ? count : left;
            store_first(out, encode<Out>(evaluate(Tree{}, leaves, Partial{0, count}).parts[0]), count);
            if ((left -= count) == 0) break;
            streams.advance(count);
            out += count;
        }
    }
}
