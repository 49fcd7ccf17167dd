// The loops that copy, fold and multiply out stored values. Included once per instruction set.

inline void copy_widest(const void*, const Block& block) {
    using Element = Vector<std::uint64_t, 2>;
    constexpr Index size = sizeof(Element);
    const Rows& from = block.operands[0];
    if (from.constant) {
        return copy_plane<Element>({block.out, block.out_stride, size},
                                   {const_cast<std::byte*>(from.data), from.stride, 0}, block.rows,
                                   block.columns);
    }
    Block of_halves = block;
    of_halves.columns *= 2;
    of_halves.ahead.size /= 2;
    map_loop<Load<std::uint64_t>>(nullptr, of_halves);
}

inline EvalLoop copy_loop(Index size) {
    switch (size) {
        case 1: return map_loop<Load<std::uint8_t>>;
        case 2: return map_loop<Load<std::uint16_t>>;
        case 4: return map_loop<Load<std::uint32_t>>;
        case 8: return map_loop<Load<std::uint64_t>>;
        default: return copy_widest;
    }
}

template <class F, class T>
void merge_rows(const void*, const Block& block) {
    const Rows operands[] = {{block.out, 0, false}, block.operands[0]};
    function_loop<F, T, T>(nullptr, {1, block.columns, operands, block.out, 0, false});
}

template <Opcode Op, class Tree>
constexpr FoldLoops loops_folding = [] {
    using T = typename Tree::type;
    FoldLoops loops{fold_along_rows<Op, Tree>, fold_across_rows<Op, Tree>, merge_rows<FunctionOf<Op>, T>,
                    nullptr, sizeof(T)};
    // Narrower lanes would take too many rows at once.
    if constexpr (sizeof(T) >= sizeof(float)) {
        loops.along = fold_along_any_rows<Op, Tree>;
        loops.suits_short_rows = true;
    }
    return loops;
}();

/// Signed integers wrap as unsigned ones do, so they share their sums and products.
template <class T>
using Wrapping =
    typename std::conditional_t<IntegerElement<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
FoldLoops fold_loops_of(FoldKind kind) {
    using enum FoldKind;
    if (kind == minimum) return loops_folding<folding_function<T>(minimum), Load<T>>;
    if (kind == maximum) return loops_folding<folding_function<T>(maximum), Load<T>>;
    // Sums and products of narrower integers are widened first.
    if constexpr (std::same_as<T, bool> || sizeof(T) >= 4) {
        if (kind == sum) return loops_folding<folding_function<T>(sum), Load<Wrapping<T>>>;
        return loops_folding<folding_function<T>(product), Load<Wrapping<T>>>;
    }
    return {};
}

inline FoldLoops stored_fold_loops(ElementType type, FoldKind kind) {
    return with_element(type, [&]<class T>(T) {
        if constexpr (std::is_arithmetic_v<T>) return fold_loops_of<T>(kind);
        if constexpr (ComplexElement<T>)
            return kind == FoldKind::sum ? ComplexFold<T, Add, 1>::loops : ComplexFold<T, Multiply, 1>::loops;
        return FoldLoops{};
    });
}

template <class T>
constexpr FoldLoops dot_loops_of() {
    if constexpr (std::same_as<T, std::int16_t>) {
        using Widened = Converted<std::int32_t, Load<T>>;
        return loops_folding<opcode_of<fn::Add>, Applied<fn::Multiply, Widened, Widened>>;
    } else if constexpr (std::same_as<T, bool> || sizeof(T) >= 4) {
        using Factor = Load<Wrapping<T>>;
        return loops_folding<folding_function<T>(FoldKind::sum),
                             Apply<folding_function<T>(FoldKind::product), Wrapping<T>, Factor, Factor>>;
    }
    return {};
}

inline FoldLoops dot_loops(ElementType factors) {
    return with_element(factors, [&]<class T>(T) {
        if constexpr (std::is_arithmetic_v<T>) return dot_loops_of<T>();
        if constexpr (ComplexElement<T>) return ComplexFold<T, Add, 2>::loops;
        return FoldLoops{};
    });
}

inline FoldLoops conjugate_dot_loops(ElementType factors) {
    return factors == ElementType::complex64 ? ComplexFold<std::complex<float>, Add, 2, true>::loops
                                             : ComplexFold<std::complex<double>, Add, 2, true>::loops;
}

inline FoldLoops square_sum_loops(ElementType values) {
    return values == ElementType::float32
               ? loops_folding<opcode_of<fn::Add>, Applied<fn::Square, Load<float>>>
               : loops_folding<opcode_of<fn::Add>, Applied<fn::Square, Load<double>>>;
}
