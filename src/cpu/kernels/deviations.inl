// The loops of `var`. Included once per instruction set.
//
// Each block, being in cache, is read twice: for a rough mean, and for the deviations from that.
// Blocks are combined in `double` by the formula of Chan, Golub and LeVeque.

template <class T>
struct Deviations {
    using V = Vector<T>;
    static constexpr Index lanes = lanes_of<V>;
    static constexpr Index size = sizeof(T);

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

    WEFT_INLINE static void add_row(const Rows& values, Index row, Index columns, T guess, V& sum,
                                    V& squares) {
        sum = squares = V{};
        for (Index column = 0; column < columns; column += lanes) {
            const Index count = columns - column;
            V difference = load_some(values, row, column, count) - guess;
            if (count < lanes) difference = lanes_below<V>(count) ? difference : V{};
            sum += difference;
            squares = multiply_add(difference, difference, squares);
        }
    }

    static void along(const void*, const Block& block) {
        const Rows values = block.operands[0];
        for (Index row = 0; row < block.rows; ++row) {
            V sum;
            V squares;
            const T first =
                block.columns > 0 ? origin_for(splat<V>(load<T>(values.data + row * values.stride)))[0] : 0;
            add_row(values, row, block.columns, first, sum, squares);
            const T guess = first + total(sum) / static_cast<T>(block.columns);
            add_row(values, row, block.columns, guess, sum, squares);
            *reinterpret_cast<State*>(block.out + row * block.out_stride) =
                state_of(guess, total(sum), total(squares), block.columns);
        }
    }

    static void across(const void*, const Block& block) {
        const Rows values = block.operands[0];
        auto* const states = reinterpret_cast<State*>(block.out);
        for (Index column = 0; column < block.columns; column += lanes) {
            const Index count = std::min(lanes, block.columns - column);
            const V first = origin_for(load_some(values, 0, column, count));
            V guess{};
            for (Index row = 0; row < block.rows; ++row)
                guess += load_some(values, row, column, count) - first;
            guess = first + guess / static_cast<T>(block.rows);
            V sum{};
            V squares{};
            for (Index row = 0; row < block.rows; ++row) {
                const V difference = load_some(values, row, column, count) - guess;
                sum += difference;
                squares = multiply_add(difference, difference, squares);
            }
            for (Index lane = 0; lane < count; ++lane) {
                states[column + lane] = state_of(guess[lane], sum[lane], squares[lane], block.rows);
            }
        }
    }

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

    static constexpr FoldLoops loops{along, across, merge, finish, sizeof(State)};
};

inline FoldLoops deviations_loops(ElementType values) {
    return values == ElementType::float32 ? Deviations<float>::loops : Deviations<double>::loops;
}
