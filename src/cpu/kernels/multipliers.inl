// One step of a product for each type of factors: how two vectors are multiplied and added to a total.
// Included once per instruction set.

template <class T, std::size_t Bytes = vector_bytes>
struct MultiplyAdd {
    using V = Vector<T, Bytes / sizeof(T)>;
    WEFT_INLINE static V step(V total, V a, V b) { return multiply_add(a, b, total); }
};

/// The real and the imaginary part of the left factor are a row each, whose totals are combined at the end.
template <class T>
struct MultiplyComplex : MultiplyAdd<T> {
    using V = Vector<T>;
    WEFT_INLINE static V combined(V by_real, V by_imaginary) {
        const auto odd = lane_numbers<BitsOf<V>>(std::make_index_sequence<lanes_of<V>>{}) & 1;
        const V crossed = exchanged<1>(by_imaginary);
        return odd != 0 ? by_real + crossed : by_real - crossed;
    }
};

/// The rows of totals for each row of the result.
template <class Multiplier>
inline constexpr Index parts_of = 1;
template <class T>
inline constexpr Index parts_of<MultiplyComplex<T>> = 2;

template <class Multiplier>
inline constexpr bool is_shifted = requires { requires Multiplier::shifts; };

/// Each lane holds two `int16`, and both their products are added.
struct MultiplyPairs {
    static constexpr Index group = 2;
    using V = Vector<std::uint32_t>;
    WEFT_INLINE static V step(V total, V a, V b) {
#if WEFT_VECTOR_BYTES == 64
        return total + as<V>(_mm512_madd_epi16(as<__m512i>(a), as<__m512i>(b)));
#elif WEFT_VECTOR_BYTES == 32
        return total + as<V>(_mm256_madd_epi16(as<__m256i>(a), as<__m256i>(b)));
#elif defined(__x86_64__)
        return total + as<V>(_mm_madd_epi16(as<__m128i>(a), as<__m128i>(b)));
#else
        using S = Vector<std::int32_t>;
        return total +
               as<V>((as<S>(a << 16) >> 16) * (as<S>(b << 16) >> 16) + (as<S>(a) >> 16) * (as<S>(b) >> 16));
#endif
    }
};

#if WEFT_VECTOR_BYTES == 64
/// The same in one instruction. Its intrinsic would need a region of its own.
struct MultiplyPairsVnni : MultiplyPairs {
    WEFT_INLINE static V step(V total, V a, V b) {
        asm("vpdpwssd %2, %1, %0" : "+v"(total) : "v"(a), "v"(b));
        return total;
    }
};

/// Each lane holds four bytes, of `A` in `a` and of `B` in `b`. The instruction wants one factor signed and
/// one not, so a `b` of the same type is shifted by 128. A sum is then off by what it would be for a `b` of
/// zeros.
template <class A, class B>
struct MultiplyQuads {
    using Left = A;
    using Right = B;
    static constexpr Index group = 4;
    static constexpr bool shifts = std::same_as<A, B>;
    using V = Vector<std::uint32_t>;
    WEFT_INLINE static V step(V total, V a, V b) {
        if constexpr (shifts) b ^= 0x8080'8080;
        const V with_sign = std::is_signed_v<A> ? a : b, without = std::is_signed_v<A> ? b : a;
        asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(without), "v"(with_sign));
        return total;
    }
};
#endif

/// By how much `MultiplyQuads` is off for each result of the row of `count` bytes at `row`.
template <class Multiplier>
std::uint32_t shift_error_of(const std::byte* row, Index count) {
    using V = typename Multiplier::V;
    V error{};
    for (Index at = 0; at < count; at += Index{vector_bytes}) {
        const auto bytes =
            load_first<Vector<std::uint8_t>>(row + at, std::min<Index>(count - at, vector_bytes));
        error = Multiplier::step(error, as<V>(bytes), V{});
    }
    return fold_lanes<lanes_of<V> / 2, Add>(error)[0];
}

/// What `use` returns for the `MultiplyQuads` of two types, or nothing. Only VNNI multiplies bytes without
/// saturating.
template <class Result>
Result with_quads([[maybe_unused]] ElementType a, [[maybe_unused]] ElementType b, [[maybe_unused]] auto use) {
#if WEFT_VECTOR_BYTES == 64
    const auto by_b = [&]<class A>(A) {
        if (b == ElementType::int8) return use(MultiplyQuads<A, std::int8_t>{});
        return b == ElementType::uint8 ? use(MultiplyQuads<A, std::uint8_t>{}) : Result{};
    };
    if (!__builtin_cpu_supports("avx512vnni")) return {};
    if (a == ElementType::int8) return by_b(std::int8_t{});
    if (a == ElementType::uint8) return by_b(std::uint8_t{});
#endif
    return {};
}

/// The or of the ands.
struct MultiplyTruths {
    using V = Vector<std::uint8_t>;
    WEFT_INLINE static V step(V total, V a, V b) { return total | as<V>((a != 0) & (b != 0) & 1); }
};
