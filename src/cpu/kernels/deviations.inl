// The loops of `var`. Included once per instruction set.
//
// Each block, being in cache, is read twice: for a rough mean, and for the deviations from that.
// Blocks are combined in `double` by the formula of Chan, Golub and LeVeque.

template <class T>
struct Deviations {
    using V = Vector<T>;
    static constexpr Index lanes = lanes_of<V>;
    using Wide = Vector<double>;
    static constexpr Index wide_lanes = lanes_of<Wide>;
    static constexpr Index size = sizeof(T);
    /// Any L1 cache keeps this much from the first reading to the second.
    static constexpr Index most_reread_bytes = 16 << 10;

    /// So many sums hide the latency of each other's additions.
    static constexpr Index side_by_side = 4;

    struct State {
        double squares;
        double mean;
        double count;
    };

    /// From the sums of the differences to `guess`, and of their squares.
    static State state_of(double guess, double sum, double squares, Index count) {
        const double shift = count > 0 ? sum / as_double(count) : 0;
        return {std::max(squares - sum * shift, 0.0), guess + shift, as_double(count)};
    }

    WEFT_INLINE static V load_some(const Rows& values, Index row, Index column, Index count) {
        const std::byte* const data = values.data + row * values.stride;
        if (values.constant) return splat<V>(load<T>(data));
        return count >= lanes ? load<V>(data + column * size) : load_first<V>(data + column * size, count);
    }

    /// Measured from one of them, equal values have an exact mean, and large ones do not overflow their sum.
    WEFT_INLINE static V origin_for(V first) { return first - first == V{} ? first : V{}; }

    WEFT_INLINE static T total(V v) { return fold_lanes<lanes_of<V> / 2, Add>(v)[0]; }

    struct Sums {
        V differences{};
        V squares{};

        WEFT_INLINE void add(V difference) {
            differences += difference;
            squares = multiply_add(difference, difference, squares);
        }
    };

    /// Of the differences of a row to `guess`. It fetches `lead` bytes ahead, unless that is 0.
    WEFT_INLINE static Sums sums_of_row(const Rows& values, Index row, Index columns, T guess, Index lead) {
        const std::byte* const data = values.data + row * values.stride;
        Sums sums;
        Index column = 0;
        if (!values.constant && columns >= side_by_side * lanes) {
            Sums parts[side_by_side];
            for (; column + side_by_side * lanes <= columns; column += side_by_side * lanes) {
                if (lead != 0) fetch_lines<side_by_side * vector_bytes>(data + column * size + lead);
                WEFT_UNROLL
                for (Index k = 0; k < side_by_side; ++k)
                    parts[k].add(load<V>(data + (column + k * lanes) * size) - guess);
            }
            sums = {
                (parts[0].differences + parts[1].differences) + (parts[2].differences + parts[3].differences),
                (parts[0].squares + parts[1].squares) + (parts[2].squares + parts[3].squares)};
        }
        for (; column < columns; column += lanes) {
            if (lead != 0) fetch_lines<vector_bytes>(data + column * size + lead);
            const Index count = columns - column;
            const V difference = load_some(values, row, column, count) - guess;
            sums.add(count >= lanes ? difference : lanes_below<V>(count) ? difference : V{});
        }
        return sums;
    }

    static void along(const void*, const Block& block) {
        // Each step waits long for the one before, so a few rows take it together.
        constexpr Index rows_at_once = 4;
        const Rows values = block.operands[0];
        const Index columns = block.columns;
        const Index together = columns * size * rows_at_once <= most_reread_bytes ? rows_at_once : 1;
        for (Index top = 0; top < block.rows; top += together) {
            const Index end = std::min(top + together, block.rows);
            T guesses[rows_at_once];
            for (Index row = top; row < end; ++row) {
                const T first =
                    columns > 0 ? origin_for(splat<V>(load<T>(values.data + row * values.stride)))[0] : 0;
                const Sums rough = sums_of_row(values, row, columns, first, block.ahead.lead);
                guesses[row - top] = first + total(rough.differences) / static_cast<T>(columns);
            }
            for (Index row = top; row < end; ++row) {
                const Sums sums = sums_of_row(values, row, columns, guesses[row - top], 0);
                *reinterpret_cast<State*>(block.out + row * block.out_stride) =
                    state_of(guesses[row - top], total(sums.differences), total(sums.squares), columns);
            }
        }
    }

    /// Where `across` writes: states or, if there is a divisor, results.
    struct Output {
        std::byte* data;
        Index rows;
        const double* divisor;

        /// `state_of` each of the first `count` lanes, from `column` on.
        WEFT_INLINE void write(Index column, Index count, Wide guesses, Wide sums, Wide squares) const {
            const Wide shifts = rows > 0 ? sums / as_double(rows) : Wide{};
            const Wide rest = squares - sums * shifts, kept = rest < 0 ? Wide{} : rest;
            if (divisor) {
                const auto results = convert_lanes<T, double>(kept / *divisor);
                if (count >= wide_lanes) return store(data + column * size, results);
                if (count > 0) store_first(data + column * size, results, count);
                return;
            }
            const Wide means = guesses + shifts;
            WEFT_UNROLL
            for (Index lane = 0; lane < wide_lanes; ++lane) {
                if (lane < count)
                    reinterpret_cast<State*>(data)[column + lane] = {kept[lane], means[lane],
                                                                     as_double(rows)};
            }
        }

        template <std::size_t Half>
        WEFT_INLINE void write_half(Index column, Index count, V guesses, const Sums& sums) const {
            constexpr Index skipped = Half * wide_lanes;
            write(column + skipped, count - skipped, to_floating<double>(half_of<Half>(guesses)),
                  to_floating<double>(half_of<Half>(sums.differences)),
                  to_floating<double>(half_of<Half>(sums.squares)));
        }
    };

    template <Index Count>
    WEFT_INLINE static V load_part(const Rows& values, Index row, Index column, Index count) {
        return Count == 1 ? load_some(values, row, column, count)
                          : load<V>(values.data + row * values.stride + column * size);
    }

    /// Of `count` columns, which fill `Count` vectors unless that is 1.
    template <Index Count>
    WEFT_INLINE static void fold_columns(const Rows& values, Index rows, Index column, Index count,
                                         const Output& out) {
        V origins[Count], guesses[Count] = {};
        Sums sums[Count];
        WEFT_UNROLL
        for (Index k = 0; k < Count; ++k)
            origins[k] = origin_for(load_part<Count>(values, 0, column + k * lanes, count));
        for (Index row = 0; row < rows; ++row) {
            WEFT_UNROLL
            for (Index k = 0; k < Count; ++k)
                guesses[k] += load_part<Count>(values, row, column + k * lanes, count) - origins[k];
        }
        WEFT_UNROLL
        for (Index k = 0; k < Count; ++k) guesses[k] = origins[k] + guesses[k] / static_cast<T>(rows);
        for (Index row = 0; row < rows; ++row) {
            WEFT_UNROLL
            for (Index k = 0; k < Count; ++k)
                sums[k].add(load_part<Count>(values, row, column + k * lanes, count) - guesses[k]);
        }
        WEFT_UNROLL
        for (Index k = 0; k < Count; ++k) {
            if constexpr (std::same_as<T, double>) {
                out.write(column + k * lanes, count, guesses[k], sums[k].differences, sums[k].squares);
            } else {
                out.template write_half<0>(column + k * lanes, count, guesses[k], sums[k]);
                out.template write_half<1>(column + k * lanes, count, guesses[k], sums[k]);
            }
        }
    }

    static void across_to_results(const void* divisor, const Block& block) {
        const Rows values = block.operands[0];
        const Output out{block.out, block.rows, static_cast<const double*>(divisor)};
        Index column = 0;
        for (; !values.constant && column + side_by_side * lanes <= block.columns;
             column += side_by_side * lanes)
            fold_columns<side_by_side>(values, block.rows, column, side_by_side * lanes, out);
        for (; column < block.columns; column += lanes)
            fold_columns<1>(values, block.rows, column, std::min(lanes, block.columns - column), out);
    }

    static void across(const void*, const Block& block) { across_to_results(nullptr, block); }

    static void merge(const void*, const Block& block) {
        auto* const kept = reinterpret_cast<State*>(block.out);
        const auto* const others = reinterpret_cast<const State*>(block.operands[0].data);
        for (Index k = 0; k < block.columns; ++k) {
            const State a = kept[k];
            const State b = others[k];
            const double distance = b.mean - a.mean;
            const double shift = distance * b.count / (a.count + b.count);
            kept[k] = {a.squares + b.squares + distance * shift * a.count, a.mean + shift, a.count + b.count};
        }
    }

    static void finish(std::byte* states, Index count, double divisor) {
        for (Index k = 0; k < count; ++k) {
            store(states + k * size,
                  static_cast<T>(load<double>(states + k * Index{sizeof(State)}) / divisor));
        }
    }

    static constexpr FoldLoops loops{along, across, merge, finish, sizeof(State), across_to_results};
};

inline FoldLoops deviations_loops(ElementType values) {
    return values == ElementType::float32 ? Deviations<float>::loops : Deviations<double>::loops;
}
