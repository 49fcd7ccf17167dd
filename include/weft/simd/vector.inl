// Vector types, and moving them to and from memory. Included once per instruction set.

inline constexpr std::size_t vector_bytes = WEFT_VECTOR_BYTES;
inline constexpr std::size_t line_bytes = 64;  // of the caches

template <class T, std::size_t Lanes>
struct VectorType {
    typedef T type __attribute__((vector_size(sizeof(T) * Lanes)));  // NOLINT(modernize-use-using)
};

/// Lanes of all ones or all zeros, as wide as fills a register.
template <std::size_t Lanes>
using Mask = typename VectorType<SignedOfSize<vector_bytes / Lanes>, Lanes>::type;

/// `Lanes` values of `T`. Those of `bool` are a mask.
template <class T, std::size_t Lanes = vector_bytes / sizeof(T)>
using Vector =
    typename VectorType<std::conditional_t<std::same_as<T, bool>, SignedOfSize<vector_bytes / Lanes>, T>,
                        Lanes>::type;

template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
template <class V>
inline constexpr std::size_t lanes_of = sizeof(V) / sizeof(LaneOf<V>);

/// The type that comparing two `V` gives.
template <class V>
using BitsOf = Vector<SignedOfSize<sizeof(LaneOf<V>)>, lanes_of<V>>;
template <class V>
using UnsignedOf = Vector<std::make_unsigned_t<SignedOfSize<sizeof(LaneOf<V>)>>, lanes_of<V>>;

template <class V>
concept FloatingVector = std::floating_point<LaneOf<V>>;
template <class V>
concept IntegerVector = std::integral<LaneOf<V>>;

template <class V>
WEFT_INLINE V splat(LaneOf<V> value) {
    return value - V{};  // unlike a sum, this keeps the sign of a zero
}

template <class V, std::size_t... Lane>
WEFT_INLINE auto first_lanes(V v, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(v, v, Lane...);
}

template <class V, std::size_t... Lane>
WEFT_INLINE auto doubled(V v, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(v, v, (Lane < lanes_of<V> ? static_cast<int>(Lane) : -1)...);
}

/// The bits of `v` as a `To`: cut short, or followed by undefined ones.
template <class To, class V>
WEFT_INLINE To as(V v) {
    if constexpr (sizeof(To) == sizeof(V)) {
        return __builtin_bit_cast(To, v);
    } else if constexpr (sizeof(V) < 16 && sizeof(To) > sizeof(V)) {
        using Whole = SignedOfSize<sizeof(V)>;
        return as<To>(Vector<Whole, 16 / sizeof(V)>{__builtin_bit_cast(Whole, v)});
    } else if constexpr (sizeof(To) > sizeof(V)) {
        return as<To>(doubled(v, std::make_index_sequence<2 * lanes_of<V>>{}));
    } else if constexpr (sizeof(To) < 16) {
        using Whole = SignedOfSize<sizeof(To)>;
        const Whole first = as<Vector<Whole, sizeof(V) / sizeof(To)>>(v)[0];
        return __builtin_bit_cast(To, first);
    } else {
        return as<To>(first_lanes(v, std::make_index_sequence<sizeof(To) / sizeof(LaneOf<V>)>{}));
    }
}

/// Hides floating lanes from the optimiser, which then neither contracts nor reorders across them.
template <class V>
WEFT_INLINE V pinned(V v) {
    if constexpr (FloatingVector<V>) {
#if defined(__x86_64__)
        if constexpr (sizeof(V) >= 16) {
            asm("" : "+v"(v));
        } else {
            asm("" : "+m"(v));
        }
#elif defined(__aarch64__)
        asm("" : "+w"(v));
#else
        asm("" : "+m"(v));
#endif
    }
    return v;
}

template <class V>
WEFT_INLINE V magnitude(V x) {
    return as<V>(as<BitsOf<V>>(x) & std::numeric_limits<LaneOf<BitsOf<V>>>::max());
}

template <class V, std::size_t... Lane>
WEFT_INLINE V lane_numbers(std::index_sequence<Lane...>) {
    return V{static_cast<LaneOf<V>>(Lane)...};
}

/// A mask that is set in the first `count` lanes.
template <class V>
WEFT_INLINE BitsOf<V> lanes_below(Index count) {
    using Bits = BitsOf<V>;
    return lane_numbers<Bits>(std::make_index_sequence<lanes_of<V>>{}) <
           splat<Bits>(static_cast<LaneOf<Bits>>(count));
}

template <class V, std::size_t... Lane>
WEFT_INLINE V exchanged_by(V v, auto by, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(v, v, (Lane ^ by.value)...);
}

/// Exchanges the lanes whose numbers differ by the power of two `Distance`.
template <std::size_t Distance, class V>
WEFT_INLINE V exchanged(V v) {
    return exchanged_by(v, std::integral_constant<std::size_t, Distance>{},
                        std::make_index_sequence<lanes_of<V>>{});
}

template <class V>
WEFT_INLINE bool any_lane(V mask) {
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(V) == 64) return _mm512_test_epi64_mask(as<__m512i>(mask), as<__m512i>(mask)) != 0;
#endif
#if WEFT_VECTOR_BYTES >= 32
    if constexpr (sizeof(V) == 32) return _mm256_movemask_epi8(as<__m256i>(mask)) != 0;
#endif
#ifdef __x86_64__
    if constexpr (sizeof(V) == 16) return _mm_movemask_epi8(as<__m128i>(mask)) != 0;
#endif
    bool any = false;
    for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) any = any || mask[lane] != 0;
    return any;
}

template <std::size_t Half, class V, std::size_t... Lane>
WEFT_INLINE auto half_of(V v, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(v, v, (Half * sizeof...(Lane) + Lane)...);
}

/// The first or the second half of the lanes.
template <std::size_t Half, class V>
WEFT_INLINE auto half_of(V v) {
    return half_of<Half>(v, std::make_index_sequence<lanes_of<V> / 2>{});
}

template <class V, std::size_t... Lane>
WEFT_INLINE auto side_by_side(V a, V b, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(a, b, Lane...);
}

template <class V>
WEFT_INLINE auto side_by_side(V a, V b) {
    return side_by_side(a, b, std::make_index_sequence<2 * lanes_of<V>>{});
}

template <class F, class V, class... Arguments>
[[gnu::noinline, gnu::cold]] V by_scalar_form(BitsOf<V> lanes, V result, Arguments... arguments) {
    for (std::size_t k = 0; k < lanes_of<V>; ++k) {
        if (lanes[k] != 0) result[k] = F::scalar(LaneOf<V>{arguments[k]}...);
    }
    return result;
}

template <class F, class V, class... Arguments>
[[gnu::noinline]] V by_unusual_form(BitsOf<V> usual, V result, Arguments... arguments) {
    return usual ? result : F::unusual(arguments...);
}

/// `result` in the `usual` lanes, and `F::unusual` of the arguments in the others. So no lane depends on
/// its neighbours.
template <class F, class V, class... Arguments>
WEFT_INLINE V if_usual(BitsOf<V> usual, V result, Arguments... arguments) {
    if (any_lane(~usual)) [[unlikely]]
        return by_unusual_form<F>(usual, result, arguments...);
    return result;
}

/// The real and the imaginary parts of some complex numbers.
template <class V>
struct Parts {
    V re, im;
};

template <class V>
WEFT_INLINE V load(const void* address) {
    V v;
    __builtin_memcpy(&v, address, sizeof v);
    return v;
}

template <class V>
WEFT_INLINE void store(void* address, V v) {
    __builtin_memcpy(address, &v, sizeof v);
}

#if WEFT_VECTOR_BYTES == 32
/// Loads from 0 to 8 words, and touches no memory beyond them. The others are 0.
WEFT_INLINE Vector<std::int32_t> load_words(const void* address, int count) {
    using Words = Vector<std::int32_t>;
    const auto* const first = static_cast<const int*>(address);
    if ((~reinterpret_cast<std::uintptr_t>(address) & (4096 - 32)) != 0) [[likely]]
        return as<Words>(_mm256_maskload_epi32(first, as<__m256i>(lanes_below<Words>(count))));
    // Under qemu a masked lane faults too, so at the end of a page the unused lanes go in front.
    const int unused = 8 - count;
    const __m256i late = _mm256_maskload_epi32(first - unused, as<__m256i>(~lanes_below<Words>(unused)));
    return as<Words>(_mm256_permutevar8x32_epi32(late, as<__m256i>(Words{0, 1, 2, 3, 4, 5, 6, 7} + unused)));
}
#endif

/// Loads `count` lanes, at least one, and touches no memory beyond them. The others are 0.
template <class V>
WEFT_INLINE V load_first(const void* address, Index count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(LaneOf<V>);
#if WEFT_VECTOR_BYTES == 64
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bytes);
    if constexpr (sizeof(V) <= 16) return as<V>(_mm_maskz_loadu_epi8(static_cast<__mmask16>(mask), address));
    if constexpr (sizeof(V) == 32)
        return as<V>(_mm256_maskz_loadu_epi8(static_cast<__mmask32>(mask), address));
    return as<V>(_mm512_maskz_loadu_epi8(mask, address));
#elif WEFT_VECTOR_BYTES == 32
    using Words = Vector<std::int32_t>;
    const auto whole = static_cast<int>(bytes / 4);
    const Words words = load_words(address, whole);
    if constexpr (sizeof(LaneOf<V>) >= 4) return as<V>(words);
    // A load of what was just copied piece by piece would wait for those stores, so the rest joins in a
    // register.
    const auto* const end = static_cast<const std::byte*>(address) + bytes;
    std::int32_t rest = bytes % 2 != 0 ? load<std::uint8_t>(end - 1) : 0;
    if (bytes % 4 >= 2) rest = rest << 16 | load<std::uint16_t>(end - bytes % 4);
    return as<V>(words | ((Words{0, 1, 2, 3, 4, 5, 6, 7} == whole) & rest));
#else
    V v{};
    __builtin_memcpy(&v, address, bytes < sizeof v ? bytes : sizeof v);
    return v;
#endif
}

/// Stores `count` lanes, at least one, and touches no memory beyond them.
template <class V>
WEFT_INLINE void store_first(void* address, V v, Index count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(LaneOf<V>);
#if WEFT_VECTOR_BYTES == 64
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bytes);
    if constexpr (sizeof(V) <= 16)
        _mm_mask_storeu_epi8(address, static_cast<__mmask16>(mask), as<__m128i>(v));
    if constexpr (sizeof(V) == 32)
        _mm256_mask_storeu_epi8(address, static_cast<__mmask32>(mask), as<__m256i>(v));
    if constexpr (sizeof(V) == 64) _mm512_mask_storeu_epi8(address, mask, as<__m512i>(v));
#else
    // Halving the size each time; AVX2's masked store is slower than this on AMD processors.
    auto* to = static_cast<char*>(address);
    const auto* from = reinterpret_cast<const char*>(&v);
#pragma GCC unroll 6
    for (std::size_t part = sizeof v; part >= sizeof(LaneOf<V>); part /= 2) {
        if ((bytes & part) == 0) continue;
        __builtin_memcpy(to, from, part);
        to += part;
        from += part;
    }
#endif
}

/// Stores past the caches, where the processor can. `address` is aligned to the vector.
template <class V>
WEFT_INLINE void stream(void* address, V v) {
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(V) == 64) return _mm512_stream_si512(static_cast<__m512i*>(address), as<__m512i>(v));
#endif
#if WEFT_VECTOR_BYTES >= 32
    if constexpr (sizeof(V) == 32) return _mm256_stream_si256(static_cast<__m256i*>(address), as<__m256i>(v));
#endif
#ifdef __x86_64__
    if constexpr (sizeof(V) == 16) return _mm_stream_si128(static_cast<__m128i*>(address), as<__m128i>(v));
#endif
    store(address, v);
}
