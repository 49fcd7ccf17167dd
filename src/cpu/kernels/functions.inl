// The vector loop of each scalar function, for the interpreter. Included once per instruction set.

template <class F, class R, class S, class... A, std::size_t... K>
WEFT_INLINE auto function_at(const Rows* operands, S step, TypeList<A...>, std::index_sequence<K...>) {
    return encode<R>(apply_function<R, F>(load_operand<A>(operands[K], step)...).parts[0]);
}

template <class F, class... A>
void function_loop(const void*, const Block& block) {
    using R = decltype(F::scalar(A{}...));
    constexpr std::size_t lanes = vector_bytes / std::max({sizeof(Computed<R>), sizeof(Computed<A>)...});
    constexpr Index width = lanes;
    constexpr TypeList<A...> types;
    constexpr std::index_sequence_for<A...> places;
    const Index columns = block.columns;
    const Index out_stride = block.out_stride;
    RowCursor<sizeof...(A)> cursor(block, 0);
    std::byte* out = block.out;
    for (Index rows = block.rows; rows > 0; --rows, cursor.next_row(), out += out_stride) {
        Index column = 0;
        for (; column + width <= columns; column += width) {
            store(out + column * Index{sizeof(R)},
                  function_at<F, R>(cursor.operands, Columns<lanes, 1, false>{column}, types, places));
        }
        if (const Index count = columns - column; count > 0) {
            store_first(
                out + column * Index{sizeof(R)},
                function_at<F, R>(cursor.operands, Columns<lanes, 1, true>{column, count}, types, places),
                count);
        }
    }
}

template <class F, class... A>
constexpr EvalLoop function_loop_of(TypeList<A...>) {
    return function_loop<F, A...>;
}

template <class F, class T>
struct VectorLoop {
    static constexpr EvalLoop value = nullptr;
};

template <class F, class T>
    requires takes_vectors_of<F, T>
struct VectorLoop<F, T> {
    static constexpr EvalLoop value = function_loop_of<F>(arguments_of<F, T>());
};

template <class F, class T>
    requires TakesPartsOf<F, T>
struct VectorLoop<F, T> {
    static constexpr EvalLoop value = complex_loop_of<F>(arguments_of<F, T>());
};

inline constexpr FunctionLoops function_loops = tabulate<VectorLoop>(AllFunctions{}, ElementTypes{});

inline EvalLoop vector_function_loop(Opcode op, ElementType type) {
    return function_loops[static_cast<std::size_t>(op) - static_cast<std::size_t>(Opcode::first_function)]
                         [static_cast<std::size_t>(type)];
}
