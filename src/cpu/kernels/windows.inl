// Reductions over small windows, which stay in registers over all the taps. Included once per instruction
// set.

/// The elements are `Stored`, and are reduced as `T`.
template <class Stored, class T, WindowFold Fold>
struct WindowLoops {
    using V = Vector<T>;
    static constexpr Index lanes = lanes_of<V>, size = sizeof(Stored);
    static constexpr bool gives_taps = Fold == WindowFold::arg_minimum || Fold == WindowFold::arg_maximum;
    /// So many vectors hide the latency of each other's steps.
    static constexpr Index together = Fold <= WindowFold::dot ? 8 : 4;

    /// How the columns of an operand lie.
    enum class Step { none, one, two, any };

    /// The second load starts one element early, so that it ends with the last one that is needed.
    template <std::size_t... Lane>
    WEFT_INLINE static V every_other(const std::byte* data, std::index_sequence<Lane...>) {
        return __builtin_shufflevector(load<V>(data), load<V>(data + (lanes - 1) * size),
                                       (2 * Lane + (2 * Lane < lanes_of<V> ? 0 : 1))...);
    }

    /// A constant where it can be, which saves the registers of the addresses.
    template <Step S>
    WEFT_INLINE static Index step_of(const Plane& plane) {
        return S == Step::none ? 0 : S == Step::one ? size : S == Step::two ? 2 * size : plane.column_stride;
    }

    template <Step S>
    WEFT_INLINE static V values(const std::byte* data, Index step, Index count) {
        if constexpr (S == Step::one) {
            const auto decoded = decode<Stored>(load<StoredVector<Stored, lanes_of<V>>>(data));
            if constexpr (std::integral<T>)
                return resize<T>(decoded);
            else
                return decoded;
        } else {
            if constexpr (S == Step::none) return splat<V>(load<T>(data));
            if constexpr (S == Step::two) return every_other(data, std::make_index_sequence<lanes_of<V>>{});
            V result{};
            for (Index lane = 0; lane < count; ++lane) result[lane] = load<T>(data + lane * step);
            return result;
        }
    }

    template <Index Count, Step A, Step B>
    WEFT_INLINE static void fold(const WindowBlock& block, Index row, Index column, Index count) {
        const auto& [a, b] = block.operands;
        const Index a_step = step_of<A>(a.first_taps), b_step = step_of<B>(b.first_taps);
        const std::byte* const a_first = a.first_taps.at<std::byte>(row, column);
        const std::byte* const b_first = b.first_taps.at<std::byte>(row, column);
        V totals[Count];
        BitsOf<V> best_taps[Count] = {};
        WEFT_UNROLL
        for (Index k = 0; k < Count; ++k)
            totals[k] =
                Fold <= WindowFold::dot ? V{} : values<A>(a_first + k * lanes * a_step, a_step, count);
        for (Index tap = 0; tap < block.taps; ++tap) {
            WEFT_UNROLL
            for (Index k = 0; k < Count; ++k) {
                const V x = values<A>(a_first + a.offsets[tap] + k * lanes * a_step, a_step, count);
                if constexpr (Fold == WindowFold::sum) totals[k] += x;
                if constexpr (Fold == WindowFold::minimum) totals[k] = Minimum::vector(totals[k], x);
                if constexpr (Fold == WindowFold::maximum) totals[k] = Maximum::vector(totals[k], x);
                if constexpr (Fold == WindowFold::dot) {
                    const V y = values<B>(b_first + b.offsets[tap] + k * lanes * b_step, b_step, count);
                    totals[k] = multiply_add(x, y, totals[k]);
                }
                if constexpr (gives_taps) {
                    const auto better = ArgExtreme<T, Fold == WindowFold::arg_maximum>::beats(x, totals[k]);
                    totals[k] = better ? x : totals[k];
                    best_taps[k] = better ? splat<BitsOf<V>>(static_cast<std::int32_t>(tap)) : best_taps[k];
                }
            }
        }
        WEFT_UNROLL
        for (Index k = 0; k < Count; ++k) {
            if constexpr (gives_taps) {
                for (Index lane = 0; lane < count; ++lane)
                    block.out.at<Index>(row, column)[k * lanes + lane] = best_taps[k][lane];
            } else {
                T* const out = block.out.at<T>(row, column) + k * lanes;
                count == lanes ? store(out, totals[k]) : store_first(out, totals[k], count);
            }
        }
    }

    /// Of two vectors of columns in `Height` rows, which have the same weights.
    template <Index Height>
    WEFT_INLINE static void dot_rows(const WindowBlock& block, Index row, Index column) {
        const auto& [a, b] = block.operands;
        const std::byte* const a_first = a.first_taps.at<std::byte>(row, column);
        const std::byte* const b_first = b.first_taps.at<std::byte>(0, column);
        V totals[Height][2] = {};
        for (Index tap = 0; tap < block.taps; ++tap) {
            WEFT_UNROLL
            for (Index k = 0; k < 2; ++k) {
                const V weights = load<V>(b_first + b.offsets[tap] + k * lanes * size);
                WEFT_UNROLL
                for (Index down = 0; down < Height; ++down) {
                    const std::byte* const x = a_first + a.offsets[tap] + down * a.first_taps.row_stride;
                    totals[down][k] = multiply_add(load<V>(x + k * lanes * size), weights, totals[down][k]);
                }
            }
        }
        WEFT_UNROLL
        for (Index k = 0; k < 2 * Height; ++k)
            store(block.out.at<T>(row + k / 2, column) + k % 2 * lanes, totals[k / 2][k % 2]);
    }

    /// Does the first rows of a depthwise convolution with each load of the weights for several, and returns
    /// how many.
    WEFT_INLINE static Index rows_sharing_weights(const WindowBlock& block) {
        constexpr Index height = together / 2, width = 2 * lanes;
        if (block.operands[1].first_taps.row_stride != 0 || block.columns < width) return 0;
        Index row = 0;
        for (; row + height <= block.rows; row += height) {
            for (Index column = 0; column < block.columns; column += width)
                dot_rows<height>(block, row, std::min(column, block.columns - width));
        }
        return row;
    }

    template <Step A, Step B>
    static void rows(const WindowBlock& given) {
        const WindowBlock block = given;  // a copy, which no store can change
        constexpr Index count = A == Step::any ? 1 : together;
        Index row = 0;
        if constexpr (A == Step::one && B == Step::one) row = rows_sharing_weights(block);
        for (; row < block.rows; ++row) {
            Index column = 0;
            for (; column + count * lanes <= block.columns; column += count * lanes)
                fold<count, A, B>(block, row, column, lanes);
            if constexpr (constexpr Index fewer = 4; count > fewer) {
                if (column + fewer * lanes <= block.columns)
                    fold<fewer, A, B>(block, row, std::exchange(column, column + fewer * lanes), lanes);
            }
            // The last vector goes over some columns again.
            for (; column < block.columns; column += lanes)
                fold<1, A, B>(block, row, std::max<Index>(std::min(column, block.columns - lanes), 0),
                              A == Step::any ? std::min(lanes, block.columns) : lanes);
        }
    }

    template <Step B>
    static void run_with(const WindowBlock& block) {
        const Index step = block.operands[0].first_taps.column_stride;
        (step == size       ? rows<Step::one, B>
         : step == 2 * size ? rows<Step::two, B>
                            : rows<Step::any, Step::any>)(block);
    }

    static void run(const WindowBlock& block) {
        const Index step = block.operands[1].first_taps.column_stride;
        if (block.columns < lanes || (step != 0 && step != size)) return rows<Step::any, Step::any>(block);
        if constexpr (Fold == WindowFold::dot) {
            if (step != 0) return run_with<Step::one>(block);
        }
        run_with<Step::none>(block);
    }
};

/// Holds the sum of a window of `Stored`, or wraps as that of 64 bits does.
template <class Stored>
struct WindowSum : std::type_identity<Computed<Stored>> {};

template <IntegerElement Stored>
struct WindowSum<Stored> {
    static_assert(most_taps <= 128);
    using Twice = SignedOfSize<std::min<std::size_t>(2 * sizeof(Stored), 8)>;
    using type = std::conditional_t<sizeof(Stored) == 8, std::uint64_t, Twice>;
};

template <class Stored, class T, WindowFold Fold>
WindowKernel window_kernel() {
    using Loops = WindowLoops<Stored, T, Fold>;
    if constexpr (std::floating_point<Stored>)
        return {Loops::run, element_type_of<T>()};
    else
        return {Loops::template rows<Loops::Step::one, Loops::Step::none>, element_type_of<T>(),
                Loops::lanes};
}

template <class Stored>
WindowKernel window_kernel_for(WindowFold fold) {
    using enum WindowFold;
    using T = Computed<Stored>;
    if (fold == sum) return window_kernel<Stored, typename WindowSum<Stored>::type, sum>();
    if (fold == minimum) return window_kernel<Stored, T, minimum>();
    if (fold == maximum) return window_kernel<Stored, T, maximum>();
    if constexpr (std::floating_point<Stored>) {
        if (fold == dot) return window_kernel<T, T, dot>();
        return fold == arg_minimum ? window_kernel<T, T, arg_minimum>() : window_kernel<T, T, arg_maximum>();
    }
    return {};
}

inline WindowKernel window_kernel_of(ElementType values, WindowFold fold) {
    return with_element(values, [&]<class T>(T) {
        if constexpr (std::same_as<T, bool>) {
            // No count of truths overflows a byte.
            return fold == WindowFold::sum ? window_kernel<std::uint8_t, std::uint8_t, WindowFold::sum>()
                                           : window_kernel_for<std::uint8_t>(fold);
        } else if constexpr (ComplexElement<T>) {
            return WindowKernel{};
        } else {
            return window_kernel_for<T>(fold);
        }
    });
}
