// The vector loop of `transpose_indices`. Included once per instruction set.

/// The 64-bit products of the low 32 bits of each lane and of `factor`.
template <class V>
WEFT_INLINE V low_product(V v, std::uint64_t factor) {
#if WEFT_VECTOR_BYTES == 64
    return as<V>(_mm512_maskz_mul_epu32(0xff, as<__m512i>(v), as<__m512i>(splat<V>(factor))));
#elif WEFT_VECTOR_BYTES == 32
    return as<V>(_mm256_mul_epu32(as<__m256i>(v), as<__m256i>(splat<V>(factor))));
#else
    return (v & 0xffffffffU) * (factor & 0xffffffffU);
#endif
}

inline Index transpose_positions(const PositionMap& map, std::byte* out, const std::byte* positions,
                                 Index count) {
    using V = Vector<std::uint64_t>;
    constexpr Index lanes = lanes_of<V>;
    constexpr Index size = sizeof(std::uint64_t);
    Index done = 0;
    for (; done + lanes <= count; done += lanes) {
        const V position = load<V>(positions + done * size);
        if (any_lane(position >= map.size)) break;
        V result = low_product(position, map.weight);
        for (std::size_t k = 0; k < map.term_count; ++k) {
            const auto& [by_stride, weight] = map.terms[k];
            result += low_product(low_product(position, by_stride.multiplier) >> by_stride.shift, weight);
        }
        store(out + done * size, result & 0xffffffffU);
    }
    return done;
}
