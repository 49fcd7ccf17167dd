// The Eval loop that stores a formula's values. Included once per instruction set.

/// A tree of this cost hides its own latency and the loop's overhead, one vector at a time.
inline constexpr int costly_tree = 64;

/// Rows of this many vectors gain from a partial step that aligns the stores.
inline constexpr Index vectors_worth_aligning = 32;

/// Fetches what a distant block needs some time after `count` columns that go to `out`, and moves `ahead` on.
template <Index Most, class Out>
WEFT_INLINE void fetch_for_map(const Block& block, const std::byte*& ahead, Index count, const Out* out) {
    const Index bytes = count * block.ahead.size;
    // From the L3 cache, a fetch that stops at the L2 costs Zen 5 a sixth of its speed.
    if (block.ahead.lead != 0 && !block.streaming) {
        fetch_burst<burst_bytes, into_l1>(ahead, bytes);
    } else {
        fetch_burst<burst_bytes, into_l2>(ahead, bytes);
    }
    ahead += bytes;
    if (!block.streaming) {
        fetch_burst<Most * sizeof(Out)>(reinterpret_cast<const std::byte*>(out) + block.out_lead,
                                        count * Index{sizeof(Out)});
    }
}

template <class Out, std::size_t Lanes, std::size_t Count>
WEFT_INLINE void store_step(Out* out, const Vectors<Computed<Out>, Lanes, Count>& values, bool streaming) {
    constexpr std::size_t vectors = Count * sizeof(Out) / sizeof(RealOf<Out>);
    StoredVector<RealOf<Out>, Lanes> stored[vectors];
    WEFT_UNROLL
    for (std::size_t k = 0; k < Count; ++k) {
        if constexpr (ComplexElement<Out>) {
            stored[2 * k] = InOrderOf<Out, Lanes>::template stored<0>(values.parts[k]);
            stored[2 * k + 1] = InOrderOf<Out, Lanes>::template stored<1>(values.parts[k]);
        } else {
            stored[k] = encode<Out>(values.parts[k]);
        }
    }
    auto* const first = reinterpret_cast<RealOf<Out>*>(out);
    if (streaming) [[unlikely]] {
        WEFT_UNROLL
        for (std::size_t k = 0; k < vectors; ++k) stream(first + k * Lanes, stored[k]);
        return;
    }
    WEFT_UNROLL
    for (std::size_t k = 0; k < vectors; ++k) store(first + k * Lanes, stored[k]);
}

template <class Out, std::size_t Lanes>
WEFT_INLINE void store_partial_step(Out* out, const Vectors<Computed<Out>, Lanes, 1>& values, Index count) {
    if constexpr (ComplexElement<Out>) {
        InOrderOf<Out, Lanes>::write_first(reinterpret_cast<std::byte*>(out), values.parts[0], count);
    } else {
        store_first(out, encode<Out>(values.parts[0]), count);
    }
}

/// With so many operands, as a stencil has, advancing each of them takes as long as a light tree does.
inline constexpr std::size_t least_indexed_operands = 4;

/// For short rows of at least `Lanes`, where all operands share one index. The last step of a row overlaps
/// the one before, so each is stored after the next has been read. False if an operand is constant along its
/// rows.
template <class Tree, std::size_t Lanes, std::size_t... K>
bool map_short_rows(const void* closure, const Block& block, std::index_sequence<K...>) {
    using Out = typename Tree::type;
    using Step = Columns<Lanes, 1, false>;
    if ((block.operands[K].constant || ...)) return false;
    const LocalConstants<Tree::facts.words> constants(closure);
    Stream operands[]{{block.operands[K].data, ~Index{}}...};
    const Leaves<Stream> leaves{operands, constants.words};
    const Index last = block.columns - Step::width;
    Out nowhere[Lanes];
    Out* held_place = nowhere;
    typename Step::template Values<Computed<Out>> held{};
    std::byte* out = block.out;
    for (Index rows = block.rows; rows > 0; --rows, out += block.out_stride) {
        for (Index next = 0; next < last + Step::width; next += Step::width) {
            const Step step{opaque(next < last ? next : last)};
            const auto values = evaluate(Tree{}, leaves, step);
            store_step(held_place, held, false);
            held = values;
            held_place = reinterpret_cast<Out*>(out) + step.column;
        }
        ((operands[K].data = opaque(operands[K].data + block.operands[K].stride)), ...);
    }
    store_step(held_place, held, false);
    return true;
}

template <class Tree>
void map_loop(const void* closure, const Block& block) {
    using Out = typename Tree::type;
    constexpr std::size_t lanes = vector_bytes / Tree::facts.widest;
    constexpr bool joins_halves = Tree::facts.has_costly_floats && Tree::facts.widest > sizeof(float);
    constexpr bool is_light = vector_bytes > 16 && Tree::facts.cost < costly_tree && !Tree::facts.has_complex;
    using Whole = Columns<lanes, (joins_halves || is_light ? 2 : 1), false>;
    using Partial = Columns<lanes, 1, true>;
    constexpr std::size_t boundary = std::min<std::size_t>(Whole::width * sizeof(Out), line_bytes);
    constexpr Index burst = burst_columns<Tree>;

    const LocalConstants<Tree::facts.words> constants(closure);
    const Index columns = block.columns;
    const bool streaming = block.streaming;
    const bool aligns = streaming || columns >= vectors_worth_aligning * Partial::width;
    const bool distant = block.ahead.data || block.out_lead != 0;
    if constexpr (is_light && Tree::facts.operands >= least_indexed_operands) {
        if (!aligns && !distant && columns >= Partial::width &&
            map_short_rows<Tree, lanes>(closure, block, std::make_index_sequence<Tree::facts.operands>{}))
            return;
    }
    // Without AVX-512's masks, a whole step that overlaps the one before is faster than partial ones.
    const bool steps_back = vector_bytes < 64 && block.apart && !streaming && columns >= Whole::width;
    typename RowStreams<Tree, Whole>::Starts starts(block);
    RowStreams<Tree, Whole> streams(block);
    const Leaves<Stream> leaves{streams.operands, constants.words};
    for (Index row = 0; row < block.rows; ++row) {
        streams.start(block, row, starts);
        Out* out = reinterpret_cast<Out*>(block.out + row * block.out_stride);
        const std::byte* ahead = block.ahead.data + row * block.ahead.stride;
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
                while (left >= Whole::width) {
                    Index least_left = Whole::width;
                    if (distant) {
                        const Index fetched = left < burst ? left : burst;
                        fetch_for_map<burst>(block, ahead, fetched, out);
                        least_left += left - fetched;
                    }
                    do {
                        const Index leg = streams.leg_of(starts, left - least_left);
                        Whole step{0};
                        do {
                            store_step(out + step.column, evaluate(Tree{}, leaves, step), streaming);
                        } while (streams.step_on(step, leg));
                        streams.advance(leg);
                        out += leg;
                        left = opaque(left - leg);
                    } while (left >= least_left);
                }
                if (left == 0) break;
                if (steps_back) {
                    streams.advance(left - Whole::width);
                    out += left - Whole::width;
                    left = Whole::width;
                    continue;
                }
            }
            count = count < left ? count : left;
            store_partial_step(out, evaluate(Tree{}, leaves, Partial{0, count}), count);
            if ((left -= count) == 0) break;
            streams.advance(count);
            out += count;
        }
    }
}
