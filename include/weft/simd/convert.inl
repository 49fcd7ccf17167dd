// Conversions between vectors of different element types. Included once per instruction set.

#if WEFT_VECTOR_BYTES == 32
/// The control of a byte shuffle that keeps the low `Kept` of each `Size` bytes. Those of the upper half go
/// after those of the lower, and all else is 0.
template <std::size_t Size, std::size_t Kept, std::size_t... Byte>
WEFT_INLINE __m256i low_bytes(std::index_sequence<Byte...>) {
    constexpr std::size_t run = 16 / Size * Kept;
    return as<__m256i>(Vector<std::int8_t>{static_cast<std::int8_t>(
        Byte % 16 / run == Byte / 16 ? Byte % 16 % run / Kept * Size + Byte % Kept : 0x80)...});
}
#elif WEFT_VECTOR_BYTES == 64
// Both convert a whole register. The unmasked forms read an undefined vector, and g++ warns.

template <std::size_t From, std::size_t To, bool Signed>
WEFT_INLINE __m512i widen_lanes(auto v) {
    const auto x = as<std::conditional_t<To == 2 * From, Vector<long long, 4>, Vector<long long, 2>>>(v);
    if constexpr (To == 2) {
        return Signed ? _mm512_maskz_cvtepi8_epi16(~0U, x) : _mm512_maskz_cvtepu8_epi16(~0U, x);
    } else if constexpr (To == 4 && From == 1) {
        return Signed ? _mm512_maskz_cvtepi8_epi32(0xffff, x) : _mm512_maskz_cvtepu8_epi32(0xffff, x);
    } else if constexpr (To == 4) {
        return Signed ? _mm512_maskz_cvtepi16_epi32(0xffff, x) : _mm512_maskz_cvtepu16_epi32(0xffff, x);
    } else if constexpr (From == 1) {
        return Signed ? _mm512_maskz_cvtepi8_epi64(0xff, x) : _mm512_maskz_cvtepu8_epi64(0xff, x);
    } else if constexpr (From == 2) {
        return Signed ? _mm512_maskz_cvtepi16_epi64(0xff, x) : _mm512_maskz_cvtepu16_epi64(0xff, x);
    } else {
        return Signed ? _mm512_maskz_cvtepi32_epi64(0xff, x) : _mm512_maskz_cvtepu32_epi64(0xff, x);
    }
}

template <std::size_t From, std::size_t To>
WEFT_INLINE auto narrow_lanes(__m512i x) {
    if constexpr (From == 2) return _mm512_maskz_cvtepi16_epi8(~0U, x);
    if constexpr (From == 4 && To == 1) return _mm512_maskz_cvtepi32_epi8(0xffff, x);
    if constexpr (From == 4 && To == 2) return _mm512_maskz_cvtepi32_epi16(0xffff, x);
    if constexpr (From == 8 && To == 1) return _mm512_maskz_cvtepi64_epi8(0xff, x);
    if constexpr (From == 8 && To == 2) return _mm512_maskz_cvtepi64_epi16(0xff, x);
    if constexpr (From == 8 && To == 4) return _mm512_maskz_cvtepi64_epi32(0xff, x);
}
#endif

/// Converts integer lanes to another width, wrapping.
template <class To, class V>
WEFT_INLINE Vector<To, lanes_of<V>> resize(V v) {
    using From = LaneOf<V>;
    using Result = Vector<To, lanes_of<V>>;
    [[maybe_unused]] constexpr bool is_signed = std::is_signed_v<From>;
    // g++ 12 builds these conversions from halves, or lane by lane.
#if WEFT_VECTOR_BYTES == 64
    if constexpr (sizeof(To) > sizeof(From) && sizeof(Result) <= 64) {
        return as<Result>(widen_lanes<sizeof(From), sizeof(To), is_signed>(v));
    } else if constexpr (sizeof(To) < sizeof(From) && sizeof(V) <= 64) {
        return as<Result>(narrow_lanes<sizeof(From), sizeof(To)>(as<__m512i>(v)));
    } else
#elif WEFT_VECTOR_BYTES == 32
    if constexpr (sizeof(Result) == 32 && sizeof(To) > sizeof(From)) {
        const auto x = as<__m128i>(v);
        if constexpr (sizeof(From) == 4) {
            return as<Result>(is_signed ? _mm256_cvtepi32_epi64(x) : _mm256_cvtepu32_epi64(x));
        } else if constexpr (sizeof(From) == 2 && sizeof(To) == 4) {
            return as<Result>(is_signed ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
        } else if constexpr (sizeof(From) == 2) {
            return as<Result>(is_signed ? _mm256_cvtepi16_epi64(x) : _mm256_cvtepu16_epi64(x));
        } else if constexpr (sizeof(To) == 2) {
            return as<Result>(is_signed ? _mm256_cvtepi8_epi16(x) : _mm256_cvtepu8_epi16(x));
        } else if constexpr (sizeof(To) == 4) {
            return as<Result>(is_signed ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
        } else {
            return as<Result>(is_signed ? _mm256_cvtepi8_epi64(x) : _mm256_cvtepu8_epi64(x));
        }
    } else if constexpr (sizeof(Result) == 16 && sizeof(To) == 4 && sizeof(From) == 2) {
        return as<Result>(is_signed ? _mm_cvtepi16_epi32(as<__m128i>(v))
                                    : _mm_cvtepu16_epi32(as<__m128i>(v)));
    } else if constexpr (sizeof(Result) == 16 && sizeof(To) == 4 && sizeof(From) == 1) {
        return as<Result>(is_signed ? _mm_cvtepi8_epi32(as<__m128i>(v)) : _mm_cvtepu8_epi32(as<__m128i>(v)));
    } else if constexpr (sizeof(V) == 32 && sizeof(To) == 4 && sizeof(From) == 8) {
        const auto words = as<Vector<float>>(v);
        return as<Result>(__builtin_shufflevector(half_of<0>(words), half_of<1>(words), 0, 2, 4, 6));
    } else if constexpr (sizeof(V) == 32 && sizeof(To) < sizeof(From)) {
        const __m256i kept = _mm256_shuffle_epi8(
            as<__m256i>(v), low_bytes<sizeof(From), sizeof(To)>(std::make_index_sequence<32>{}));
        return as<Result>(_mm_or_si128(_mm256_castsi256_si128(kept), _mm256_extracti128_si256(kept, 1)));
    } else
#endif
        if constexpr (sizeof(To) > 2 * sizeof(From)) {
        using Twice = SignedOfSize<2 * sizeof(From)>;
        return resize<To>(resize<std::conditional_t<is_signed, Twice, std::make_unsigned_t<Twice>>>(v));
    } else if constexpr (2 * sizeof(To) < sizeof(From)) {
        return resize<To>(resize<SignedOfSize<sizeof(From) / 2>>(v));
    } else {
        return __builtin_convertvector(v, Result);
    }
}

/// Converts lanes to floating ones. g++ 12 builds those that widen to `double` from halves.
template <class To, class V>
WEFT_INLINE Vector<To, lanes_of<V>> to_floating(V v) {
    using Result = Vector<To, lanes_of<V>>;
    [[maybe_unused]] constexpr bool widens = sizeof(Result) == vector_bytes && sizeof(To) > sizeof(LaneOf<V>);
#if WEFT_VECTOR_BYTES == 64
    if constexpr (widens && FloatingVector<V>) return as<Result>(_mm512_maskz_cvtps_pd(0xff, as<__m256>(v)));
    if constexpr (widens && std::same_as<LaneOf<V>, std::int32_t>)
        return as<Result>(_mm512_maskz_cvtepi32_pd(0xff, as<__m256i>(v)));
#elif WEFT_VECTOR_BYTES == 32
    if constexpr (widens && FloatingVector<V>) return as<Result>(_mm256_cvtps_pd(as<__m128>(v)));
    if constexpr (widens && std::same_as<LaneOf<V>, std::int32_t>)
        return as<Result>(_mm256_cvtepi32_pd(as<__m128i>(v)));
#endif
    return __builtin_convertvector(v, Result);
}

/// The result of a comparison as a mask of the common width.
template <class V>
WEFT_INLINE Mask<lanes_of<V>> to_mask(V compared) {
    return resize<LaneOf<Mask<lanes_of<V>>>>(compared);
}

template <class M, class V>
WEFT_INLINE V select(M mask, V a, V b) {
    return resize<LaneOf<BitsOf<V>>>(mask) < 0 ? a : b;
}

template <class V>
WEFT_INLINE BitsOf<V> is_nan(V v) {
    return v != v;  // NOLINT(misc-redundant-expression)
}

/// Truncates floating lanes to integers, saturating, with NaN as 0.
template <class To, class V>
WEFT_INLINE Vector<To, lanes_of<V>> saturate(V v) {
    using Result = Vector<To, lanes_of<V>>;
    constexpr To top = std::numeric_limits<To>::max();
    const V lowest = splat<V>(static_cast<LaneOf<V>>(std::numeric_limits<To>::min()));
    const V highest = splat<V>(static_cast<LaneOf<V>>(top));
    if constexpr (sizeof(To) < 4) {
        // With bounds that it can see, g++ compares and blends instead of taking the maximum.
        const V low = pinned(lowest), high = pinned(highest);
        v = is_nan(v) ? V{} : v;
        v = v > low ? v : low;
        return resize<To>(__builtin_convertvector(v < high ? v : high, Vector<std::int32_t, lanes_of<V>>));
    } else {
        // Without AVX-512, processors only convert to `int32`, which holds most values.
        using Direct = std::conditional_t<vector_bytes == 64, To, std::int32_t>;
        constexpr auto above = static_cast<LaneOf<V>>(std::numeric_limits<Direct>::max());
        if (!any_lane(~(std::is_signed_v<To> ? magnitude(v) < above : (v > -1) & (v < above)))) [[likely]]
            return resize<To>(__builtin_convertvector(v, Vector<Direct, lanes_of<V>>));
        v = is_nan(v) ? V{} : v;
        v = v < lowest ? lowest : v;
        // `highest` may have been rounded up, out of range.
        return select(v >= highest, splat<Result>(top),
                      __builtin_convertvector(v >= highest ? V{} : v, Result));
    }
}

/// The vector form of `convert`.
template <class To, class From, class V>
WEFT_INLINE Vector<To, lanes_of<V>> convert_lanes(V v) {
    using Result = Vector<To, lanes_of<V>>;
    if constexpr (std::same_as<To, From>) {
        return v;
    } else if constexpr (std::same_as<To, bool>) {
        return to_mask(v != V{});
    } else if constexpr (std::same_as<From, bool>) {
        return select(v, splat<Result>(1), Result{});
    } else if constexpr (std::integral<To> && std::integral<From>) {
        return resize<To>(v);
    } else if constexpr (std::integral<To> && sizeof(To) > sizeof(From) && vector_bytes == 64) {
        return saturate<To>(to_floating<double>(v));
    } else if constexpr (std::integral<To>) {
        return saturate<To>(v);
    } else if constexpr (std::same_as<From, std::uint32_t> && sizeof(To) == 8) {
        return convert_lanes<To, std::int64_t>(resize<std::int64_t>(v));
    } else if constexpr (sizeof(From) < 4) {
        return to_floating<To>(resize<std::int32_t>(v));
    } else if constexpr (std::integral<From> && sizeof(From) == 8 && vector_bytes < 64) {
        // These processors have no such instruction. Most integers fit in the fraction of a large `double`.
        using Doubles = Vector<double, lanes_of<V>>;
        constexpr std::uint64_t reach = std::uint64_t{1} << 51;
        const auto bits = as<UnsignedOf<V>>(v);
        if (any_lane((std::is_signed_v<From> ? (bits + reach) >> 52 : bits >> 51) != 0)) [[unlikely]]
            return __builtin_convertvector(v, Result);
        const Doubles shifter = splat<Doubles>(3 * reach);
        return __builtin_convertvector(as<Doubles>(bits + as<UnsignedOf<V>>(shifter)) - shifter, Result);
    } else {
        return to_floating<To>(v);
    }
}

/// The lanes in which elements of type `T` are held in memory.
template <class T, std::size_t Lanes>
using StoredVector = Vector<std::conditional_t<HalfElement<T>, std::uint16_t,
                                               std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>,
                            Lanes>;

template <class T, class V>
WEFT_INLINE Vector<Computed<T>, lanes_of<V>> decode(V v) {
    using Result = Vector<Computed<T>, lanes_of<V>>;
    if constexpr (std::same_as<T, bool>) {
        return resize<LaneOf<Result>>(v) != Result{};
    } else if constexpr (std::same_as<T, bfloat16>) {
        return as<Result>(resize<std::uint32_t>(v) << 16);
    } else if constexpr (std::same_as<T, float16>) {
#if WEFT_VECTOR_BYTES == 64
        return as<Result>(_mm512_maskz_cvtph_ps(0xffff, as<__m256i>(v)));
#elif WEFT_VECTOR_BYTES == 32
        return as<Result>(_mm256_cvtph_ps(as<__m128i>(v)));
#else
        Result result{};
        for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) result[lane] = Binary16::decode(v[lane]);
        return result;
#endif
    } else {
        return v;
    }
}

template <class T, class V>
WEFT_INLINE StoredVector<T, lanes_of<V>> encode(V v) {
    using Result = StoredVector<T, lanes_of<V>>;
    if constexpr (std::same_as<T, bool>) {
        return resize<std::uint8_t>(v & 1);
    } else if constexpr (std::same_as<T, bfloat16>) {
        const auto bits = as<UnsignedOf<V>>(v);
        const auto rounded = bits + 0x7fffU + ((bits >> 16) & 1U);
        return resize<std::uint16_t>(select(is_nan(v), bits | 0x400000U, rounded) >> 16);
    } else if constexpr (std::same_as<T, float16>) {
#if WEFT_VECTOR_BYTES == 64
        return as<Result>(_mm512_maskz_cvtps_ph(0xffff, as<__m512>(v), _MM_FROUND_TO_NEAREST_INT));
#elif WEFT_VECTOR_BYTES == 32
        return as<Result>(_mm256_cvtps_ph(as<__m256>(v), _MM_FROUND_TO_NEAREST_INT));
#else
        Result result{};
        for (std::size_t lane = 0; lane < lanes_of<V>; ++lane) result[lane] = Binary16::encode(v[lane]);
        return result;
#endif
    } else {
        return v;
    }
}
