// Compares vectors of values with each of a few members. Included once per instruction set.

template <class T>
void write_equal_to_any(const std::byte* members, Index stride, Index length, const T* values, bool* found,
                        Index count) {
    using V = Vector<T>;
    constexpr Index lanes = lanes_of<V>;
    // So many vectors share each load of a member.
    constexpr Index together = 4;
    Index first = 0;
    for (; first + together * lanes <= count; first += together * lanes) {
        V some[together];
        BitsOf<V> equal[together] = {};
        WEFT_UNROLL
        for (Index k = 0; k < together; ++k) some[k] = load<V>(values + first + k * lanes);
        for (Index place = 0; place < length; ++place) {
            const V member = splat<V>(load<T>(members + place * stride));
            WEFT_UNROLL
            for (Index k = 0; k < together; ++k) equal[k] |= some[k] == member;
        }
        WEFT_UNROLL
        for (Index k = 0; k < together; ++k) store(found + first + k * lanes, encode<bool>(equal[k]));
    }
    for (; first < count; first += lanes) {
        const Index left = std::min(lanes, count - first);
        const V some = left == lanes ? load<V>(values + first) : load_first<V>(values + first, left);
        BitsOf<V> equal{};
        for (Index place = 0; place < length; ++place) equal |= some == load<T>(members + place * stride);
        left == lanes ? store(found + first, encode<bool>(equal))
                      : store_first(found + first, encode<bool>(equal), left);
    }
}

inline void equal_to_any(ElementType type, const std::byte* members, Index stride, Index length,
                         const void* values, bool* found, Index count) {
    with_element(type, [&]<class T>(T) {
        if constexpr (IntegerElement<T> || std::floating_point<T>)
            write_equal_to_any(members, stride, length, static_cast<const Wrapping<T>*>(values), found,
                               count);
    });
}
