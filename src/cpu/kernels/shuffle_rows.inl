// Copies several short rows with one shuffle. Included once per instruction set.

#if WEFT_VECTOR_BYTES >= 32

WEFT_INLINE Vector<std::uint32_t, 8> picked(Vector<std::uint32_t, 8> from, Vector<std::uint32_t, 8> places) {
    return as<Vector<std::uint32_t, 8>>(_mm256_permutevar8x32_epi32(as<__m256i>(from), as<__m256i>(places)));
}

WEFT_INLINE Vector<std::uint8_t, 16> picked(Vector<std::uint8_t, 16> from, Vector<std::uint8_t, 16> places) {
    return as<Vector<std::uint8_t, 16>>(_mm_shuffle_epi8(as<__m128i>(from), as<__m128i>(places)));
}

/// One load serves at most this many stores, as where each element is repeated.
inline constexpr Index most_shuffled_stores = 4;

template <class V, Index Stores>
void shuffle_groups(std::byte* to, Index to_step, const std::byte* from, Index from_step, Index groups,
                    const LaneOf<V>* places) {
    V orders[Stores];
    for (Index k = 0; k < Stores; ++k) orders[k] = load<V>(places + k * Index{lanes_of<V>});
#pragma GCC unroll 2
    for (Index group = 0; group < groups; ++group) {
        const V values = load<V>(from + group * from_step);
        WEFT_UNROLL
        for (Index k = 0; k < Stores; ++k)
            store(to + group * to_step + k * Index{sizeof(V)}, picked(values, orders[k]));
    }
}

/// Loads and stores spill into the next rows, so the last rows are left out.
template <class V>
Index shuffle_rows_by(std::byte* to, const std::byte* from, const ShortRows& rows) {
    constexpr Index width = sizeof(V), lane_size = sizeof(LaneOf<V>);
    const Index row_bytes = std::ssize(rows.offsets) * rows.size, pitch = std::abs(rows.stride);
    if (rows.span > width || row_bytes > most_shuffled_stores * width) return 0;
    const Index together =
        std::min(most_shuffled_stores * width / row_bytes, (width - rows.span) / pitch + 1);
    const Index stores = ceil_div(together * row_bytes, width);
    // A load starts with the first of its rows or, if they go down, ends with it.
    const Index start = rows.lowest + (rows.stride < 0 ? rows.span - width : 0);
    LaneOf<V> places[most_shuffled_stores * lanes_of<V>] = {};
    LaneOf<V>* next = places;
    for (Index row = 0; row < together; ++row) {
        for (const Index offset : rows.offsets) {
            const Index first = row * rows.stride + offset - start;
            if (first % lane_size != 0) return 0;
            for (Index byte = 0; byte < rows.size; byte += lane_size)
                *next++ = static_cast<LaneOf<V>>((first + byte) / lane_size);
        }
    }
    const Index reach = std::max(ceil_div(stores * width, row_bytes), ceil_div(width - rows.span, pitch) + 1);
    const Index groups = rows.count < reach ? 0 : (rows.count - reach) / together + 1;
    constexpr std::array loops{shuffle_groups<V, 1>, shuffle_groups<V, 2>, shuffle_groups<V, 3>,
                               shuffle_groups<V, most_shuffled_stores>};
    loops[static_cast<std::size_t>(stores - 1)](to, together * row_bytes, from + start,
                                                together * rows.stride, groups, places);
    return groups * together;
}

inline Index shuffle_rows(std::byte* to, const std::byte* from, const ShortRows& rows) {
    return rows.size >= Index{sizeof(std::uint32_t)}
               ? shuffle_rows_by<Vector<std::uint32_t, 8>>(to, from, rows)
               : shuffle_rows_by<Vector<std::uint8_t, 16>>(to, from, rows);
}

#else

/// The baseline has no shuffle whose order is chosen at run time.
inline Index shuffle_rows(std::byte*, const std::byte*, const ShortRows&) { return 0; }

#endif

#if WEFT_VECTOR_BYTES == 64

/// Zen 5's own prefetcher does not keep ahead of masked loads and stores.
inline constexpr Index permutations_ahead = 32;

// The intrinsics of VBMI would need a region of their own.
inline void permute(const Permutation& permutation, Plane to, Plane from, Index count) {
    const auto order = load<__m512i>(permutation.order);
    const __mmask64 stored = permutation.stored, low = permutation.loaded[0], high = permutation.loaded[1];
    std::byte* out = to.data + permutation.to;
    const std::byte* in = from.data + permutation.from;
    for (; count > 0; --count, out += to.row_stride, in += from.row_stride) {
        __builtin_prefetch(in + permutations_ahead * from.row_stride);
        if (high != 0) __builtin_prefetch(in + permutations_ahead * from.row_stride + vector_bytes);
        __builtin_prefetch(out + permutations_ahead * to.row_stride);
        __m512i bytes = _mm512_maskz_loadu_epi8(low, in);
        if (high == 0) {
            asm("vpermb %0, %1, %0" : "+v"(bytes) : "v"(order));
        } else {
            asm("vpermt2b %2, %1, %0"
                : "+v"(bytes)
                : "v"(order), "v"(_mm512_maskz_loadu_epi8(high, in + vector_bytes)));
        }
        _mm512_mask_storeu_epi8(out, stored, bytes);
    }
}

inline PermuteKernel permute_kernel() { return __builtin_cpu_supports("avx512vbmi") ? permute : nullptr; }

#else

inline PermuteKernel permute_kernel() { return nullptr; }

#endif
