// Products of a few rows of `A` and a wide factor of `B`, which is converted in registers. Included once per
// instruction set.

template <class A, class B>
struct Thin {
    static constexpr bool in_pairs = std::same_as<A, std::int16_t>;
    using Multiplier = std::conditional_t<in_pairs, MultiplyPairs, MultiplyAdd<A>>;
    using V = typename Multiplier::V;
    using Result = LaneOf<V>;
    using Carried = std::conditional_t<in_pairs, Result, double>;

    template <class To, class From, bool Partial>
    WEFT_INLINE static V converted(const std::byte* row, Index first, Index count) {
        const auto values =
            load_operand<From>(Rows{row, 0, false}, Columns<lanes_of<Vector<To>>, 1, Partial>{first, count});
        return as<V>(convert_lanes<To, Computed<From>>(values.parts[0]));
    }

    template <Index Height, bool Partial>
    WEFT_INLINE static void add_step(V (&totals)[Height][thin_columns], const std::byte* a, Index a_row,
                                     const std::byte* const* b, Index first, Index count) {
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

    /// The dot products of `Height` rows and some columns, `gap` apart.
    template <Index Height>
    [[gnu::noinline]] static void dots(const ThinBlock& block, Index first_row, Index column, Index gap) {
        constexpr Index lanes = lanes_of<Vector<A>>;
        const std::byte* const a = block.a + first_row * block.a_row;
        const Index a_row = block.a_row;
        const Index depth = block.depth;
        const std::byte* b[thin_columns];
        WEFT_UNROLL
        for (Index k = 0; k < thin_columns; ++k)
            b[k] = block.b.at<std::byte>(0, std::min(column + k * gap, block.columns - 1));
        Carried sums[Height][thin_columns] = {};
        for (Index next = 0; next < depth;) {
            V totals[Height][thin_columns] = {};
            const Index end = std::min(next + longest_run * lanes, depth);
            for (; next + lanes <= end; next += lanes)
                add_step<Height, false>(totals, a, a_row, b, next, lanes);
            if (next < end) add_step<Height, true>(totals, a, a_row, b, next, end - next);
            next = end;
            WEFT_UNROLL
            for (Index k = 0; k < Height * thin_columns; ++k)
                sums[k / thin_columns][k % thin_columns] +=
                    fold_lanes<lanes_of<V> / 2, Add>(totals[k / thin_columns][k % thin_columns])[0];
        }
        for (Index k = 0; k < thin_columns && column + k * gap < block.columns; ++k) {
            for (Index row = 0; row < Height; ++row)
                *block.c.at<Result>(first_row + row, column + k * gap) = static_cast<Result>(sums[row][k]);
        }
    }

    /// Each of the columns that go together has a part of `b` to itself, and so is one long stream.
    static void along_depth(const ThinBlock& block) {
        const Index gap = ceil_div(block.columns, thin_columns);
        for (Index column = 0; column < gap; ++column) {
            for (Index row = 0; row < block.rows;) {
                const Index left = block.rows - row;
                const Index height = left == 4 ? 2 : std::min<Index>(left, 3);
                (height == 3 ? dots<3> : height == 2 ? dots<2> : dots<1>)(block, row, column, gap);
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
        if constexpr (std::same_as<A, B>) {
            return {along_depth, nullptr};
        } else {
            return {along_depth, along_rows};
        }
    }
};

template <class A, class... B>
ThinKernels thin_kernels_among(ElementType b) {
    ThinKernels found{};
    ((found = element_type_of<B>() == b ? Thin<A, B>::kernels() : found), ...);
    return found;
}

inline ThinKernels thin_kernels_of(ElementType a, ElementType b) {
    switch (a) {
        case ElementType::float32:
            return thin_kernels_among<float, float, float16, bfloat16, std::int8_t, std::uint8_t>(b);
        case ElementType::float64: return thin_kernels_among<double, double>(b);
        case ElementType::int16:
            return thin_kernels_among<std::int16_t, std::int16_t, std::int8_t, std::uint8_t>(b);
        default: return {};
    }
}
