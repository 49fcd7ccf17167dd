// The loops of `argmin` and `argmax`. Included once per instruction set.

template <class T, bool Greatest>
struct ArgExtreme {
    using V = Vector<T>;
    using Choose = std::conditional_t<Greatest, Maximum, Minimum>;
    static constexpr Index lanes = lanes_of<V>;
    static constexpr Index size = sizeof(T);
    /// Numbers a row or a column, in a lane as wide as a value.
    using Number = std::make_unsigned_t<SignedOfSize<sizeof(T)>>;
    using Numbers = Vector<Number>;

    /// The search of a row would wait long for its best value, so a few rows take each step together.
    static constexpr Index most_rows_together = 16;
    static constexpr Index most_reread_bytes = 8 << 10;
    /// Down the columns, each choice waits for the one before, so several vectors go together.
    static constexpr Index vectors_together = 4;

    struct State {
        Index position;
        T value;
    };

    WEFT_INLINE static BitsOf<V> beats(V a, V b) { return ~(Greatest ? a <= b : a >= b) & ~is_nan(b); }
    static bool beats(T a, T b) { return (Greatest ? a > b : a < b) || (std::isnan(a) && !std::isnan(b)); }

    /// The lanes past `count` repeat the first.
    WEFT_INLINE static V load_some(const std::byte* data, Index count) {
        if (count >= lanes) return load<V>(data);
        return lanes_below<V>(count) ? load_first<V>(data, count) : splat<V>(load<T>(data));
    }

    /// In every lane.
    WEFT_INLINE static V best_of(const std::byte* data, Index columns, Index lead) {
        V best = load_some(data, columns);
        if (lead != 0) fetch_lines<vector_bytes>(data + lead);
        Index column = lanes;
        for (; column + 4 * lanes <= columns; column += 4 * lanes) {
            if (lead != 0) fetch_lines<4 * vector_bytes>(data + column * size + lead);
            // A tree, so that each step waits for one choice and not four.
            const auto at = [&](Index k) { return data + (column + k * lanes) * size; };
            best = Choose::vector(best, Choose::vector(Choose::vector(load<V>(at(0)), load<V>(at(1))),
                                                       Choose::vector(load<V>(at(2)), load<V>(at(3)))));
        }
        for (; column < columns; column += lanes) {
            if (lead != 0) fetch_lines<vector_bytes>(data + column * size + lead);
            best = Choose::vector(best, load_some(data + column * size, columns - column));
        }
        return fold_lanes<lanes_of<V> / 2, Choose>(best);
    }

    WEFT_INLINE static BitsOf<V> matches(V some, V best) { return (some == best) | is_nan(some); }

    /// The first column with that value.
    WEFT_INLINE static Index place_of(V best, const std::byte* data, Index columns) {
        // A short row is not worth the branch that its end would mispredict. A byte must number these
        // columns.
        constexpr Index searched_at_once = std::min<Index>(8 * lanes, 128);
        Index begin = 0;
        for (; begin + searched_at_once < columns; begin += searched_at_once) {
            BitsOf<V> found{};
            WEFT_UNROLL
            for (Index k = 0; k < searched_at_once; k += lanes)
                found |= matches(load<V>(data + (begin + k) * size), best);
            if (any_lane(found)) break;
        }
        const Index count = std::min(searched_at_once, columns - begin);
        const auto numbers = lane_numbers<Numbers>(std::make_index_sequence<lanes_of<V>>{});
        auto first = splat<Numbers>(searched_at_once);
        for (Index k = (count - 1) / lanes * lanes; k >= 0; k -= lanes) {
            const V some = load_some(data + (begin + k) * size, count - k);
            first = matches(some, best) ? numbers + static_cast<Number>(k) : first;
        }
        return begin + static_cast<Index>(fold_lanes<lanes_of<V> / 2, Minimum>(first)[0]);
    }

    // Finding the best value and then its place is faster than tracking places.
    static void along(const void*, const Block& plain) {
        const auto& block = static_cast<const FoldBlock&>(plain);
        const Rows values = block.operands[0];
        const Index columns = values.constant ? 1 : block.columns;
        const Index together =
            std::clamp<Index>(most_reread_bytes / (columns * size + 1), 1, most_rows_together);
        for (Index top = 0; top < block.rows; top += together) {
            const Index end = std::min(top + together, block.rows);
            T bests[most_rows_together];
            for (Index row = top; row < end; ++row)
                bests[row - top] = best_of(values.data + row * values.stride, columns, block.ahead.lead)[0];
            for (Index row = top; row < end; ++row) {
                const T best = bests[row - top];
                const Index place = place_of(splat<V>(best), values.data + row * values.stride, columns);
                *reinterpret_cast<State*>(block.out + row * block.out_stride) = {
                    block.position + row * block.row_step + place * block.column_step, best};
            }
        }
    }

    /// Of the first `count` lanes.
    WEFT_INLINE static void store_positions(std::byte* out, Numbers rows, Index count,
                                            const FoldBlock& block) {
        constexpr Index wide_lanes = lanes_of<Vector<Index>>;
        Number each[lanes_of<V>];
        store(each, rows);
        WEFT_UNROLL
        for (Index lane = 0; lane < lanes && lane < count; lane += wide_lanes) {
            const auto positions =
                resize<Index>(load<Vector<Number, wide_lanes>>(each + lane)) * block.row_step +
                block.position;
            std::byte* const to = out + lane * Index{sizeof(Index)};
            count - lane >= wide_lanes ? store(to, positions) : store_first(to, positions, count - lane);
        }
    }

    static void store_states(State* states, Numbers rows, V best, Index count, const FoldBlock& block) {
        for (Index lane = 0; lane < count; ++lane)
            states[lane] = {block.position + static_cast<Index>(rows[lane]) * block.row_step, best[lane]};
    }

    /// Goes down so many `Vectors` from column `first` on, the last of which has `last_count` columns.
    template <bool Finishes, Index Vectors>
    WEFT_INLINE static void down_strip(const FoldBlock& block, Index first, Index last_count) {
        const Rows values = block.operands[0];
        const auto count_of = [&](Index k) { return k + 1 < Vectors ? lanes : last_count; };
        const std::byte* data = values.data + (values.constant ? 0 : first * size);
        const Index last_loaded = values.constant ? 1 : last_count;
        V best[Vectors];
        Numbers rows[Vectors] = {};
        WEFT_UNROLL
        for (Index k = 0; k < Vectors; ++k)
            best[k] = load_some(data + k * vector_bytes, k + 1 < Vectors ? lanes : last_loaded);
        static_assert(longest_run <= std::numeric_limits<Number>::max());
        for (Index row = 1; row < block.rows; ++row) {
            data += values.stride;
            WEFT_UNROLL
            for (Index k = 0; k < Vectors; ++k) {
                const V some = load_some(data + k * vector_bytes, k + 1 < Vectors ? lanes : last_loaded);
                const auto better = beats(some, best[k]);
                best[k] = better ? some : best[k];
                rows[k] = better ? splat<Numbers>(static_cast<Number>(row)) : rows[k];
            }
        }
        WEFT_UNROLL
        for (Index k = 0; k < Vectors; ++k) {
            const Index column = first + k * lanes;
            if constexpr (Finishes) {
                store_positions(block.out + column * Index{sizeof(Index)}, rows[k], count_of(k), block);
            } else {
                store_states(reinterpret_cast<State*>(block.out) + column, rows[k], best[k], count_of(k),
                             block);
            }
        }
    }

    template <bool Finishes>
    static void across(const void*, const Block& plain) {
        const FoldBlock block = static_cast<const FoldBlock&>(plain);
        constexpr Index strip = vectors_together * lanes;
        Index column = 0;
        for (; !block.operands[0].constant && column + strip <= block.columns; column += strip)
            down_strip<Finishes, vectors_together>(block, column, lanes);
        for (; !block.operands[0].constant && column + lanes < block.columns; column += 2 * lanes)
            down_strip<Finishes, 2>(block, column, std::min(lanes, block.columns - column - lanes));
        for (; column < block.columns; column += lanes)
            down_strip<Finishes, 1>(block, column, std::min(lanes, block.columns - column));
    }

    static void merge(const void*, const Block& block) {
        auto* const kept = reinterpret_cast<State*>(block.out);
        const auto* const others = reinterpret_cast<const State*>(block.operands[0].data);
        for (Index k = 0; k < block.columns; ++k) {
            const bool wins = others[k].position < kept[k].position ? !beats(kept[k].value, others[k].value)
                                                                    : beats(others[k].value, kept[k].value);
            kept[k] = wins ? others[k] : kept[k];
        }
    }

    static void finish(std::byte* states, Index count, double) {
        for (Index k = 0; k < count; ++k) {
            store(states + k * Index{sizeof(Index)}, load<Index>(states + k * Index{sizeof(State)}));
        }
    }

    static constexpr FoldLoops loops{along, across<false>, merge, finish, sizeof(State), across<true>};
};

/// No later value beats the first truth, or the first falsehood, so the search of a row ends there.
template <bool Greatest>
struct FirstTruth {
    using Bytes = ArgExtreme<std::uint8_t, Greatest>;

    static void along(const void*, const Block& plain) {
        const auto& block = static_cast<const FoldBlock&>(plain);
        const Rows values = block.operands[0];
        const auto columns = static_cast<std::size_t>(values.constant ? 1 : block.columns);
        for (Index row = 0; row < block.rows; ++row) {
            const std::byte* const first = values.data + row * values.stride;
            const auto* const found = static_cast<const std::byte*>(std::memchr(first, Greatest, columns));
            const Index place = found ? found - first : 0;
            *reinterpret_cast<typename Bytes::State*>(block.out + row * block.out_stride) = {
                block.position + row * block.row_step + place * block.column_step,
                load<std::uint8_t>(first + place)};
        }
    }

    static constexpr FoldLoops loops = [] {
        FoldLoops result = Bytes::loops;
        result.along = along;
        return result;
    }();
};

template <class T>
FoldLoops arg_extreme_of(bool greatest) {
    return greatest ? ArgExtreme<T, true>::loops : ArgExtreme<T, false>::loops;
}

inline FoldLoops arg_extreme_loops(ElementType values, bool greatest) {
    switch (values) {
        case ElementType::boolean: return greatest ? FirstTruth<true>::loops : FirstTruth<false>::loops;
        case ElementType::int8: return arg_extreme_of<std::int8_t>(greatest);
        case ElementType::uint8: return arg_extreme_of<std::uint8_t>(greatest);
        case ElementType::int16: return arg_extreme_of<std::int16_t>(greatest);
        case ElementType::uint16: return arg_extreme_of<std::uint16_t>(greatest);
        case ElementType::int32: return arg_extreme_of<std::int32_t>(greatest);
        case ElementType::uint32: return arg_extreme_of<std::uint32_t>(greatest);
        case ElementType::int64: return arg_extreme_of<std::int64_t>(greatest);
        case ElementType::uint64: return arg_extreme_of<std::uint64_t>(greatest);
        case ElementType::float32: return arg_extreme_of<float>(greatest);
        default: return arg_extreme_of<double>(greatest);
    }
}
