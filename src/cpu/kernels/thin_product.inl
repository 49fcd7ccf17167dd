// Products of a few rows of `A` and a wide factor of `B`, which is converted in registers. Included once per
// instruction set.

template <class A, class B, class Multiplier>
struct Thin {
    static constexpr bool in_pairs = std::same_as<A, std::int16_t>;
    using V = typename Multiplier::V;
    using Result = LaneOf<V>;
    using Carried = std::conditional_t<std::integral<A>, Result, double>;

    template <class To, class From, bool Partial>
    WEFT_INLINE static V converted(const std::byte* row, Index first, Index count) {
        const auto values =
            load_operand<From>(Rows{row, 0, false}, Columns<lanes_of<Vector<To>>, 1, Partial>{first, count});
        return as<V>(convert_lanes<To, Computed<From>>(values.parts[0]));
    }

    template <Index Height, bool Partial>
    WEFT_INLINE static void add_step(V (&totals)[Height][thin_columns], const std::byte* a, Index a_row,
                                     const std::byte* const* b, Index first, Index count) {
        if constexpr (Height > thin_columns) {
            // With more rows than columns, the columns stay in registers and the rows pass.
            V right[thin_columns];
            WEFT_UNROLL
            for (Index k = 0; k < thin_columns; ++k)
                right[k] = pinned(converted<A, B, Partial>(b[k], first, count));
            WEFT_UNROLL
            for (Index row = 0; row < Height; ++row) {
                const V left = pinned(converted<A, A, Partial>(a + row * a_row, first, count));
                WEFT_UNROLL
                for (Index k = 0; k < thin_columns; ++k)
                    totals[row][k] = Multiplier::step(totals[row][k], left, right[k]);
            }
            return;
        }
        V left[Height];
        WEFT_UNROLL
        for (Index row = 0; row < Height; ++row)
            left[row] = converted<A, A, Partial>(a + row * a_row, first, count);
        WEFT_UNROLL
        for (Index k = 0; k < thin_columns; ++k) {
            V right = converted<A, B, Partial>(b[k], first, count);
            if constexpr (Height > 1) right = pinned(right);  // or it is loaded again for each row
            WEFT_UNROLL
            for (Index row = 0; row < Height; ++row)
                totals[row][k] = Multiplier::step(totals[row][k], left[row], right);
        }
    }

    /// Of `a` in the lanes whose number lacks the bit `Distance`, and of `b` in the others.
    template <std::size_t Distance>
    WEFT_INLINE static V pair_sums(V a, V b) {
        const auto second =
            (lane_numbers<BitsOf<V>>(std::make_index_sequence<lanes_of<V>>{}) & Distance) != 0;
        return (second ? b : a) + exchanged<Distance>(second ? a : b);
    }

    /// Sums the lanes of all four totals together, which shares the shuffles.
    WEFT_INLINE static void add_lanes(Carried (&sums)[thin_columns], const V (&totals)[thin_columns]) {
        if constexpr (lanes_of<V> < 4) {
            for (Index k = 0; k < thin_columns; ++k) sums[k] += totals[k][0] + totals[k][1];
        } else {
            V all = pair_sums<2>(pair_sums<1>(totals[0], totals[1]), pair_sums<1>(totals[2], totals[3]));
            if constexpr (lanes_of<V> >= 8) all += exchanged<4>(all);
            if constexpr (lanes_of<V> >= 16) all += exchanged<8>(all);
            for (Index k = 0; k < thin_columns; ++k) sums[k] += all[k];
        }
    }

    /// The dot products of `Height` rows and some columns, `gap` apart.
    template <Index Height>
    [[gnu::noinline]] static void dots(const ThinBlock& block, Index first_row, Index column, Index gap,
                                       const Carried* starts) {
        constexpr Index lanes = lanes_of<Vector<A>>;
        const std::byte* const a = block.a + first_row * block.a_row;
        const Index a_row = block.a_row;
        const Index depth = block.depth;
        const std::byte* b[thin_columns];
        WEFT_UNROLL
        for (Index k = 0; k < thin_columns; ++k)
            b[k] = block.b.at<std::byte>(0, std::min(column + k * gap, block.columns - 1));
        Carried sums[Height][thin_columns];
        WEFT_UNROLL
        for (Index row = 0; row < Height; ++row)
            std::fill_n(sums[row], thin_columns, is_shifted<Multiplier> ? starts[row] : 0);
        for (Index next = 0; next < depth;) {
            V totals[Height][thin_columns] = {};
            const Index end = std::min(next + longest_run * lanes, depth);
            for (; next + lanes <= end; next += lanes)
                add_step<Height, false>(totals, a, a_row, b, next, lanes);
            if (next < end) add_step<Height, true>(totals, a, a_row, b, next, end - next);
            next = end;
            WEFT_UNROLL
            for (Index row = 0; row < Height; ++row) add_lanes(sums[row], totals[row]);
        }
        for (Index k = 0; k < thin_columns && column + k * gap < block.columns; ++k) {
            for (Index row = 0; row < Height; ++row)
                *block.c.at<Result>(first_row + row, column + k * gap) = static_cast<Result>(sums[row][k]);
        }
    }

    /// Their totals take 24 of AVX-512's 32 registers, and 12 of the others' 16.
    static constexpr Index most_rows = vector_bytes == 64 ? 6 : 3;

    template <Index Most>
    static auto dots_of(Index height) {
        if constexpr (Most > 1) {
            if (height < Most) return dots_of<Most - 1>(height);
        }
        return dots<Most>;
    }

    /// Each of the columns that go together has a part of `b` to itself, and so is one long stream.
    static void along_depth(const ThinBlock& block) {
        Carried starts[most_thin_rows] = {};
        if constexpr (is_shifted<Multiplier>) {
            for (Index row = 0; row < block.rows; ++row)
                starts[row] = -shift_error_of<Multiplier>(block.a + row * block.a_row, block.depth);
        }
        const Index gap = ceil_div(block.columns, thin_columns);
        for (Index column = 0; column < gap; ++column) {
            for (Index row = 0; row < block.rows;) {
                const Index height = even_piece(block.rows - row, most_rows);
                dots_of<most_rows>(height)(block, row, column, gap, starts + row);
                row += height;
            }
        }
    }

    /// The rows of `b` that are added to `c` at a time.
    static constexpr Index rows_together = 8;

    template <Index Depth, bool Partial>
    WEFT_INLINE static void add_rows(const ThinBlock& block, Index first, Index column, Index count) {
        V right[Depth];
        WEFT_UNROLL
        for (Index k = 0; k < Depth; ++k)
            right[k] = converted<Result, B, Partial>(block.b.at<std::byte>(first + k, 0), column, count);
        for (Index row = 0; row < block.rows; ++row) {
            const A* const left = reinterpret_cast<const A*>(block.a + row * block.a_row) + first;
            auto* const c = reinterpret_cast<std::byte*>(block.c.at<Result>(row, 0) + column);
            V total = first == 0 ? V{} : load_columns<V>(c, Partial, count);
            V sum{};
            WEFT_UNROLL
            for (Index k = 0; k < Depth; ++k) {
                // The upper half of an integer factor is left 0, so each pair is one product.
                using Factor = std::conditional_t<in_pairs, std::uint16_t, A>;
                sum = Multiplier::step(sum, splat<V>(static_cast<Factor>(left[k])), right[k]);
            }
            total += sum;
            Partial ? store_first(c, total, count) : store(c, total);
        }
    }

    template <Index Depth>
    [[gnu::noinline]] static void add_rows(const ThinBlock& given, Index first) {
        constexpr Index lanes = lanes_of<V>;
        const ThinBlock block = given;  // a copy, which no store can change
        Index column = 0;
        for (; column + lanes <= block.columns; column += lanes)
            add_rows<Depth, false>(block, first, column, lanes);
        if (column < block.columns) add_rows<Depth, true>(block, first, column, block.columns - column);
    }

    static void along_rows(const ThinBlock& block) {
        Index first = 0;
        for (; first + rows_together <= block.depth; first += rows_together)
            add_rows<rows_together>(block, first);
        for (; first < block.depth; ++first) add_rows<1>(block, first);
    }

    static constexpr ThinKernels kernels() {
        if constexpr (std::same_as<A, B> || sizeof(A) == 1) {
            return {along_depth, nullptr};
        } else {
            return {along_depth, along_rows};
        }
    }
};

template <class Multiplier, class A, class... B>
ThinKernels thin_kernels_among(ElementType b) {
    ThinKernels found{};
    ((found = element_type_of<B>() == b ? Thin<A, B, Multiplier>::kernels() : found), ...);
    return found;
}

inline ThinKernels thin_kernels_of(ElementType a, ElementType b) {
    switch (a) {
        case ElementType::float32:
            return thin_kernels_among<MultiplyAdd<float>, float, float, float16, bfloat16, std::int8_t,
                                      std::uint8_t>(b);
        case ElementType::float64: return thin_kernels_among<MultiplyAdd<double>, double, double>(b);
        case ElementType::int16:
#if WEFT_VECTOR_BYTES == 64
            if (__builtin_cpu_supports("avx512vnni"))
                return thin_kernels_among<MultiplyPairsVnni, std::int16_t, std::int16_t, std::int8_t,
                                          std::uint8_t>(b);
#endif
            return thin_kernels_among<MultiplyPairs, std::int16_t, std::int16_t, std::int8_t, std::uint8_t>(
                b);
        default:
            return with_quads<ThinKernels>(a, b, []<class Quads>(Quads) {
                return Thin<typename Quads::Left, typename Quads::Right, Quads>::kernels();
            });
    }
}
