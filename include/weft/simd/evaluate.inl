// Evaluates a formula on a few vectors of one row. Included once per instruction set.

/// `Count` vectors of consecutive columns. Several at once keep more of the processor busy.
template <class T, std::size_t Lanes, std::size_t Count>
struct Group {
    Vector<T, Lanes> parts[Count];
};

/// The columns that one step of a loop covers. With `Partial`, only `count` lanes hold elements.
template <std::size_t Lanes, std::size_t Count, bool Partial>
struct Step {
    static constexpr std::size_t lanes = Lanes;
    static constexpr std::size_t vectors = Count;
    static constexpr bool partial = Partial;
    static constexpr Index width = Lanes * Count;

    template <class T>
    using Values = Group<T, Lanes, Count>;

    Index column;
    Index count = Lanes;
    Index gap = Lanes;  // from each vector to the next
};

template <class T, std::size_t Lanes>
WEFT_INLINE Vector<T, Lanes> splat_element(T value) {
    if constexpr (std::same_as<T, bool>) {
        return splat<Mask<Lanes>>(value ? -1 : 0);
    } else {
        return splat<Vector<T, Lanes>>(value);
    }
}

template <class T, class S>
WEFT_INLINE typename S::template Values<T> repeated(T value) {
    typename S::template Values<T> result;
    WEFT_UNROLL
    for (std::size_t k = 0; k < S::vectors; ++k) result.parts[k] = splat_element<T, S::lanes>(value);
    return result;
}

template <class T, class S>
WEFT_INLINE typename S::template Values<Computed<T>> load_operand(const Rows& row, S step) {
    if (row.constant) [[unlikely]]
        return repeated<Computed<T>, S>(read<T>(row.data));
    using Raw = StoredVector<T, S::lanes>;
    const std::byte* first = row.data + step.column * Index{sizeof(T)};
    typename S::template Values<Computed<T>> result;
    WEFT_UNROLL
    for (std::size_t k = 0; k < S::vectors; ++k) {
        if constexpr (S::partial) {
            result.parts[k] = decode<T>(load_first<Raw>(first, step.count));
        } else {
            result.parts[k] = decode<T>(load<Raw>(first + static_cast<Index>(k * sizeof(T)) * step.gap));
        }
    }
    return result;
}

template <class T, class S, class F, class... A>
WEFT_INLINE typename S::template Values<T> apply_function(
    const F& function, S step, const Group<A, S::lanes, S::vectors>&... arguments) {
    // The unused lanes of a partial step hold anything, which only a harmless function may see.
    constexpr bool harmless = !S::partial || !requires { F::checks_values; };
    typename S::template Values<T> result;
    WEFT_UNROLL
    for (std::size_t k = 0; k < S::vectors; ++k) {
        if constexpr (harmless && requires { vectorised(function, arguments.parts[0]...); }) {
            result.parts[k] = vectorised(function, arguments.parts[k]...);
        } else {
            using Lane = LaneOf<Vector<T, S::lanes>>;
            Lane lanes[S::lanes] = {};
            for (Index lane = 0; lane < (S::partial ? step.count : Index{S::lanes}); ++lane) {
                const T value = function(static_cast<A>(arguments.parts[k][lane])...);
                lanes[lane] = std::same_as<T, bool> ? static_cast<Lane>(-Lane{value}) : Lane{value};
            }
            result.parts[k] = load<Vector<T, S::lanes>>(lanes);
        }
    }
    return result;
}

template <class T, class S>
WEFT_INLINE auto evaluate(Load<T>, const Rows* operands, S step) {
    return load_operand<T>(*operands, step);
}

template <class T, class S>
WEFT_INLINE auto evaluate(const Constant<T>& constant, const Rows*, S) {
    return repeated<T, S>(constant.value);
}

template <IsApply Formula, class S>
WEFT_INLINE typename S::template Values<typename Formula::type> evaluate(const Formula& formula,
                                                                         const Rows* operands, S step);

template <class Formula, class S, std::size_t... K>
WEFT_INLINE auto evaluate_arguments(const Formula& formula, const Rows* operands, S step,
                                    std::index_sequence<K...>) {
    return apply_function<typename Formula::type>(
        formula.function, step,
        evaluate(argument<K>(formula),
                 operands + std::integral_constant<std::size_t, Formula::operands_before[K]>::value,
                 step)...);
}

template <IsApply Formula, class S>
WEFT_INLINE typename S::template Values<typename Formula::type> evaluate(const Formula& formula,
                                                                         const Rows* operands, S step) {
    return evaluate_arguments(formula, operands, step, typename Formula::Positions{});
}

/// The operands at one row. A local copy, since the compiler must assume that a store changes the block's.
template <std::size_t Count>
struct RowCursor {
    Rows operands[Count + 1];

    WEFT_INLINE RowCursor(const Block& block, Index row) {
        WEFT_UNROLL
        for (std::size_t k = 0; k != Count; ++k) {
            operands[k].data = block.operands[k].data + row * block.operands[k].stride;
            operands[k].stride = block.operands[k].stride;
            operands[k].constant = block.operands[k].constant;
        }
    }
    WEFT_INLINE void next_row() {
        WEFT_UNROLL
        for (std::size_t k = 0; k != Count; ++k) operands[k].data += operands[k].stride;
    }
};

/// Fetches into the L2 cache what `ahead` has at the columns of `step`.
template <class S>
WEFT_INLINE void look_ahead(const Lookahead& ahead, Index row, S step) {
    if (!ahead.data) [[likely]]
        return;
    const std::byte* const first = ahead.data + row * ahead.stride + step.column * ahead.size;
    constexpr std::size_t lines = (S::vectors * vector_bytes + 63) / 64;
    WEFT_UNROLL
    for (std::size_t line = 0; line < lines; ++line) __builtin_prefetch(first + 64 * line, 0, 2);
}

/// A small closure is copied so that it can stay in registers.
template <class Closure>
using LocalClosure = std::conditional_t<sizeof(Closure) <= 256 && std::is_trivially_destructible_v<Closure>,
                                        const Closure, const Closure&>;
