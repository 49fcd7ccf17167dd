// Evaluates a formula on a few vectors of one row. Included once per instruction set.

/// `Count` vectors of consecutive columns. Several at once keep more of the processor busy.
template <class T, std::size_t Lanes, std::size_t Count>
struct Vectors {
    LanesOf<T, Lanes> parts[Count];
};

/// The columns that one step of a loop covers. With `Partial`, only `count` lanes hold elements.
template <std::size_t Lanes, std::size_t Count, bool Partial>
struct Columns {
    static constexpr std::size_t lanes = Lanes;
    static constexpr std::size_t vectors = Count;
    static constexpr bool partial = Partial;
    static constexpr Index width = Lanes * Count;

    template <class T>
    using Values = Vectors<T, Lanes, Count>;

    Index column;
    Index count = Lanes;
};

template <class T, std::size_t Lanes>
WEFT_INLINE LanesOf<T, Lanes> splat_element(T value) {
    if constexpr (std::same_as<T, bool>) {
        return splat<Mask<Lanes>>(value ? -1 : 0);
    } else if constexpr (ComplexElement<T>) {
        return {splat<Vector<RealOf<T>, Lanes>>(value.real()), splat<Vector<RealOf<T>, Lanes>>(value.imag())};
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
    using Raw = StoredVector<RealOf<T>, S::lanes>;
    const std::byte* first = row.data + step.column * Index{sizeof(T)};
    typename S::template Values<Computed<T>> result;
    WEFT_UNROLL
    for (std::size_t k = 0; k < S::vectors; ++k) {
        if constexpr (ComplexElement<T>) {
            using Shuffles = InOrderOf<T, S::lanes>;
            result.parts[k] = S::partial ? Shuffles::read_first(first, step.count)
                                         : Shuffles::read(first + k * S::lanes * sizeof(T));
        } else if constexpr (S::partial) {
            result.parts[k] = decode<T>(load_first<Raw>(first, step.count));
        } else {
            result.parts[k] = decode<T>(load<Raw>(first + k * sizeof(Raw)));
        }
    }
    return result;
}

/// An operand at the current column. One that is constant along its row reads copies of its value, and so
/// needs no branch.
struct Stream {
    const std::byte* data;
    Index moves;  // a mask for offsets
};

template <class T, class S>
WEFT_INLINE typename S::template Values<Computed<T>> load_operand(const Stream& stream, S step) {
    return load_operand<T>(Rows{stream.data, 0, false}, step);
}

/// Hides `value` from g++, which would multiply out where a loop ends. That takes longer than a short row.
template <class T>
WEFT_INLINE T opaque(T value) {
    asm("" : "+r"(value));
    return value;
}

/// The caches to fetch into, as `__builtin_prefetch` numbers them.
inline constexpr int into_l1 = 3, into_l2 = 2;

template <std::size_t Bytes, int Cache = into_l1>
WEFT_INLINE void fetch_lines(const std::byte* first) {
    WEFT_UNROLL
    for (std::size_t at = 0; at < Bytes; at += line_bytes) __builtin_prefetch(first + at, 0, Cache);
}

/// A distant row is fetched in bursts of at most this many bytes. A test in each step would halve the speed
/// of a cheap loop on data in the L3 cache.
inline constexpr std::size_t burst_bytes = 8 * line_bytes;

template <class Tree>
inline constexpr Index burst_columns = burst_bytes / (Tree::facts.widest * most_parts<Tree>);

/// Fetches `bytes`, which are at most `Most`.
template <std::size_t Most, int Cache = into_l1>
WEFT_INLINE void fetch_burst(const std::byte* first, Index bytes) {
    if (bytes == Index{Most}) return fetch_lines<Most, Cache>(first);
    for (Index at = 0; at < bytes; at += Index{line_bytes}) __builtin_prefetch(first + at, 0, Cache);
}

/// What the streams go back to for each row. It stays in memory, which leaves them the registers.
template <std::size_t Count, std::size_t StepBytes>
struct RowStarts {
    alignas(vector_bytes) std::byte copies[Count + 1][StepBytes];
    const std::byte* data[Count + 1];
    Index strides[Count + 1];
    bool has_constants;

    WEFT_INLINE explicit RowStarts(const Block& block) : has_constants(false) {
        WEFT_UNROLL
        for (std::size_t k = 0; k != Count; ++k) {
            const Rows& rows = block.operands[k];
            data[k] = rows.constant ? copies[k] : rows.data;
            strides[k] = rows.constant ? 0 : rows.stride;
            has_constants |= rows.constant;
        }
    }
};

/// A vector full of the `Size` bytes at `element`.
template <std::size_t Size>
WEFT_INLINE auto copies_of(const std::byte* element) {
    if constexpr (Size > sizeof(std::int64_t)) {
        return zipped<vector_bytes / sizeof(std::int64_t), 0>(
            copies_of<Size / 2>(element), copies_of<Size / 2>(element + Size / 2),
            std::make_index_sequence<vector_bytes / sizeof(std::int64_t)>{});
    } else {
        return splat<Vector<SignedOfSize<Size>>>(load<SignedOfSize<Size>>(element));
    }
}

/// More streams than this do not fit the registers, and advancing them takes as long as their loads.
inline constexpr std::size_t few_streams = 8;

template <class Tree, class Whole, class Places = std::make_index_sequence<Tree::facts.operands>>
struct RowStreams;

/// The operands of `Tree`, as a loop goes along one row after another in steps of at most `Whole`. They
/// advance after each leg. That is one step if they are few, or if one reads copies.
template <class Tree, class Whole, std::size_t... K>
struct RowStreams<Tree, Whole, std::index_sequence<K...>> {
    static constexpr bool are_few = sizeof...(K) <= few_streams;
    static constexpr std::size_t step_vectors = Whole::vectors * most_parts<Tree>;
    using Starts = RowStarts<sizeof...(K), step_vectors * vector_bytes>;
    template <std::size_t Number>
    static constexpr Index size = size_of_operand<Tree>(Number);

    Stream operands[sizeof...(K) + 1];

    WEFT_INLINE explicit RowStreams([[maybe_unused]] const Block& block)
        : operands{{nullptr, Index{block.operands[K].constant} - 1}...} {}

    /// The rows must come in order.
    WEFT_INLINE void start([[maybe_unused]] const Block& block, [[maybe_unused]] Index row, Starts& starts) {
        if (starts.has_constants) (copy_if_constant<size<K>>(block.operands[K], row, starts.copies[K]), ...);
        // As vectors, these loads would have to wait until all earlier stores have reached the cache.
        ((operands[K].data = starts.data[K], starts.data[K] = opaque(starts.data[K] + starts.strides[K])),
         ...);
    }

    /// The columns of the next leg, which may reach `spare` past its first step.
    WEFT_INLINE static Index leg_of(const Starts& starts, Index spare) {
        return Whole::width + (are_few || starts.has_constants ? 0 : spare & -Whole::width);
    }

    /// Moves `step` on within a leg of `columns`. False at its end.
    WEFT_INLINE static bool step_on(Whole& step, Index columns) {
        return !are_few && (step.column = opaque(step.column + Whole::width)) < columns;
    }

    WEFT_INLINE void advance([[maybe_unused]] Index columns) {
        ((operands[K].data = opaque(operands[K].data + (columns * size<K> & operands[K].moves))), ...);
    }

    /// Fetches `count` columns of each operand, `lead` bytes from here.
    template <Index Most>
    WEFT_INLINE void fetch([[maybe_unused]] Index lead, [[maybe_unused]] Index count) const {
        (fetch_burst<Most * size<K>>(operands[K].data + lead, count * size<K>), ...);
    }

    template <std::size_t Size>
    WEFT_INLINE static void copy_if_constant(const Rows& rows, Index row, std::byte* copies) {
        if (!rows.constant) return;
        const auto all = copies_of<Size>(rows.data + row * rows.stride);
        WEFT_UNROLL
        for (std::size_t k = 0; k < step_vectors; ++k) store(copies + k * vector_bytes, all);
    }
};

/// The vector form of `F`, whose last argument holds elements of the type `Last`.
template <class F, class Last, class... V>
WEFT_INLINE auto apply_lanes(V... arguments) {
    if constexpr (requires { typename F::Target; }) {
        return F::template vector<Last>(arguments...);
    } else {
        return F::vector(arguments...);
    }
}

/// The same for its complex form.
template <class F, class Last, class... V>
WEFT_INLINE auto apply_parts(V... arguments) {
    if constexpr (requires { typename F::Target; }) {
        return F::template complex<Last>(arguments...);
    } else {
        return F::complex(arguments...);
    }
}

template <class... A>
using LastOf = typename decltype((std::type_identity<A>{}, ...))::type;

template <class T, class F, std::size_t Lanes, std::size_t Count, class... A>
WEFT_INLINE Vectors<Computed<T>, Lanes, Count> apply_function(const Vectors<A, Lanes, Count>&... arguments) {
    using Last = LastOf<A...>;
    Vectors<Computed<T>, Lanes, Count> result;
    if constexpr ((ComplexElement<T> || ... || ComplexElement<A>)) {
        WEFT_UNROLL
        for (std::size_t k = 0; k < Count; ++k) {
            result.parts[k] = apply_parts<F, Last>(arguments.parts[k]...);
            if constexpr (F::about.guards_complex) {
                if (any_lane(~usual_lanes<F>(result.parts[k], arguments.parts[k]...))) [[unlikely]]
                    result.parts[k] = by_library<F, LanesOf<T, Lanes>, Last, Lanes>(arguments.parts[k]...);
            }
        }
    } else if constexpr (Count % 2 == 0 && 2 * Lanes * sizeof(float) == vector_bytes &&
                         is_costly_on_floats<T, A...>(F::about)) {
        // Beside 64-bit values, such as positions or random bits, floats fill only half of each vector.
        WEFT_UNROLL
        for (std::size_t k = 0; k < Count; k += 2) {
            const auto both =
                apply_lanes<F, Last>(side_by_side(arguments.parts[k], arguments.parts[k + 1])...);
            result.parts[k] = half_of<0>(both);
            result.parts[k + 1] = half_of<1>(both);
        }
    } else {
        WEFT_UNROLL
        for (std::size_t k = 0; k < Count; ++k) result.parts[k] = apply_lanes<F, Last>(arguments.parts[k]...);
    }
    return result;
}

/// Where the leaves of a tree find their values.
template <class Reading>
struct Leaves {
    const Reading* operands;
    const Word* constants;

    /// Those of the tree that follows the trees `Before`.
    template <class... Before>
    WEFT_INLINE Leaves after() const {
        constexpr std::size_t loads = (Before::facts.operands + ...);
        constexpr std::size_t words = (Before::facts.words + ...);
        return {operands + loads, constants + words};
    }
};

/// The values of a tree at some columns.
template <class T, class S>
WEFT_INLINE auto evaluate(Load<T>, auto leaves, S step) {
    return load_operand<T>(*leaves.operands, step);
}

template <class T, class S>
WEFT_INLINE auto evaluate(Constant<T>, auto leaves, S) {
    return repeated<T, S>(read<T>(reinterpret_cast<const std::byte*>(leaves.constants)));
}

template <Opcode Op, class T, class A, class... Rest, class S>
WEFT_INLINE typename S::template Values<Computed<T>> evaluate(Apply<Op, T, A, Rest...>, auto leaves, S step);

template <class T, class F, class S, class A, class B>
WEFT_INLINE auto evaluate_arguments(auto leaves, S step, A, B) {
    return apply_function<T, F>(evaluate(A{}, leaves, step), evaluate(B{}, leaves.template after<A>(), step));
}

template <class T, class F, class S, class A, class B, class C>
WEFT_INLINE auto evaluate_arguments(auto leaves, S step, A, B, C) {
    return apply_function<T, F>(evaluate(A{}, leaves, step), evaluate(B{}, leaves.template after<A>(), step),
                                evaluate(C{}, leaves.template after<A, B>(), step));
}

template <Opcode Op, class T, class A, class... Rest, class S>
WEFT_INLINE typename S::template Values<Computed<T>> evaluate(Apply<Op, T, A, Rest...>, auto leaves, S step) {
    if constexpr (sizeof...(Rest) == 0) {
        return apply_function<T, FunctionOf<Op>>(evaluate(A{}, leaves, step));
    } else {
        return evaluate_arguments<T, FunctionOf<Op>>(leaves, step, A{}, Rest{}...);
    }
}

/// The same for a loop that goes down the rows.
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

/// A local copy of a tree's constants, which can then stay in registers.
template <std::size_t Count>
struct LocalConstants {
    Word words[Count + 1];

    WEFT_INLINE explicit LocalConstants(const void* closure) {
        WEFT_UNROLL
        for (std::size_t k = 0; k != Count; ++k) words[k] = static_cast<const Word*>(closure)[k];
    }
};
