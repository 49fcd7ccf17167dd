// Moves complex numbers between memory and the vectors of their parts. Included once per instruction set.

/// `Lanes` values of any computed type.
template <class T, std::size_t Lanes>
using LanesOf =
    std::conditional_t<ComplexElement<T>, Parts<Vector<RealOf<T>, Lanes>>, Vector<RealOf<T>, Lanes>>;

/// How many vectors one value of `Tree` may take.
template <class Tree>
inline constexpr std::size_t most_parts = Tree::facts.has_complex ? 2 : 1;

/// Interleaves the low or high halves of `a` and `b`, within each run of `Run` lanes.
template <std::size_t Run, std::size_t Half, class V, std::size_t... Lane>
WEFT_INLINE V zipped(V a, V b, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(
        a, b, (Lane / Run * Run + Half * Run / 2 + Lane % Run / 2 + Lane % 2 * sizeof...(Lane))...);
}

/// The first or the second halves of `a` and `b`.
template <std::size_t Half, class V>
WEFT_INLINE V halves_of(V a, V b) {
#if WEFT_VECTOR_BYTES == 32
    // g++ 12 takes four instructions for this one.
    if constexpr (sizeof(V) == 32)
        return as<V>(_mm256_permute2f128_pd(as<__m256d>(a), as<__m256d>(b), Half == 0 ? 0x20 : 0x31));
#endif
    return side_by_side(half_of<Half>(a), half_of<Half>(b));
}

/// Which number goes to which lane. Where all are complex, any order serves, and that which stays within
/// each 16 bytes is cheaper.
template <class V, bool InOrder>
struct PartShuffles {
    static constexpr std::size_t lanes = lanes_of<V>;
    static constexpr std::size_t run = InOrder ? lanes : 16 / sizeof(LaneOf<V>);
    static constexpr std::make_index_sequence<lanes> all{};
    /// AVX2 moves whole halves of a vector much faster than single lanes between them.
    static constexpr bool crosses_halves = InOrder && vector_bytes == 32 && sizeof(V) == 32;

    static constexpr std::size_t number_in(std::size_t lane) {
        return (lane / run * run + lane % (run / 2) * 2 + lane % run / (run / 2) * lanes) / 2;
    }

    template <std::size_t Part, std::size_t... Lane>
    WEFT_INLINE static V part(V first, V second, std::index_sequence<Lane...>) {
        return __builtin_shufflevector(first, second, (2 * number_in(Lane) + Part)...);
    }

    WEFT_INLINE static Parts<V> split(V first, V second) {
        if constexpr (crosses_halves)
            return PartShuffles<V, false>::split(halves_of<0>(first, second), halves_of<1>(first, second));
        return {part<0>(first, second, all), part<1>(first, second, all)};
    }

    WEFT_INLINE static Parts<V> read(const std::byte* from) {
        return split(load<V>(from), load<V>(from + sizeof(V)));
    }

    /// The lanes past `count` are 0.
    WEFT_INLINE static Parts<V> read_first(const std::byte* from, Index count) {
        const Index reals = 2 * count, rest = reals - Index{lanes};
        return split(rest >= 0 ? load<V>(from) : load_first<V>(from, reals),
                     rest > 0 ? load_first<V>(from + sizeof(V), rest) : V{});
    }

    /// The first or the second vector that the numbers take in memory.
    template <std::size_t Half>
    WEFT_INLINE static V stored(Parts<V> z) {
        if constexpr (crosses_halves) {
            using Within = PartShuffles<V, false>;
            return halves_of<Half>(Within::template stored<0>(z), Within::template stored<1>(z));
        }
        return zipped<run, Half>(z.re, z.im, all);
    }

    WEFT_INLINE static void write(std::byte* to, Parts<V> z) {
        store(to, stored<0>(z));
        store(to + sizeof(V), stored<1>(z));
    }

    WEFT_INLINE static void write_first(std::byte* to, Parts<V> z, Index count) {
        const Index reals = 2 * count, rest = reals - Index{lanes};
        store_first(to, stored<0>(z), rest < 0 ? reals : Index{lanes});
        if (rest > 0) store_first(to + sizeof(V), stored<1>(z), rest);
    }
};

template <class T, std::size_t Lanes>
using InOrderOf = PartShuffles<Vector<RealOf<T>, Lanes>, true>;

template <class V>
WEFT_INLINE BitsOf<V> is_usual(Parts<V> z) {
    const V size = magnitude(z.re) + magnitude(z.im);
    return is_moderate(size) | (size == 0);
}

/// The inverse functions take 1 off a part, which may leave only the other.
template <class F, class V>
WEFT_INLINE BitsOf<V> is_usual_argument(Parts<V> z) {
    if constexpr (!F::about.approximate) return is_usual(z);
    return (is_moderate(magnitude(z.re)) | (z.re == 0)) & (is_moderate(magnitude(z.im)) | (z.im == 0));
}

/// The lanes for which `result`, of the complex form of a guarded `F`, stands.
template <class F, class R, class... V>
WEFT_INLINE auto usual_lanes(R result, Parts<V>... arguments) {
    if constexpr (requires { result.re; }) {
        return (is_usual_argument<F>(arguments) & ...) & is_usual(result);
    } else {
        return (is_usual_argument<F>(arguments) & ...);
    }
}

/// The library's own loop of `F`, on the type `T`. Its flags keep the range that a user's may give up.
template <class F, class R, class T, std::size_t Lanes, class... V>
[[gnu::noinline, gnu::cold]] R by_library(Parts<V>... arguments) {
    using Shuffles = InOrderOf<T, Lanes>;
    alignas(vector_bytes) std::byte stored[sizeof...(V) + 1][2 * vector_bytes];
    Rows rows[sizeof...(V)];
    std::size_t k = 0;
    ((Shuffles::write(stored[k], arguments), rows[k] = {stored[k], 0, false}, ++k), ...);
    run_function(opcode_in<F>(Numbered<AllFunctions>{}), element_type_of<T>(), stored[k], rows, Index{Lanes});
    if constexpr (requires(R result) { result.re; }) {
        return Shuffles::read(stored[k]);
    } else {
        return load<R>(stored[k]);
    }
}
