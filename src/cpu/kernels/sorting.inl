// Turns values into the unsigned keys that are sorted, and back. Included once per instruction set.
//
// The compiler vectorises these loops.

template <class T>
void write_sort_keys(const T* __restrict values, KeyOf<T>* __restrict keys, Index count, KeyOf<T> flip) {
    for (Index k = 0; k < count; ++k) keys[k] = sort_key(values[k]) ^ flip;
}

inline void sort_keys(ElementType type, const void* values, void* keys, Index count, std::uint64_t flip) {
    with_element(type, [&]<class T>(T) {
        if constexpr (std::is_arithmetic_v<T>)
            write_sort_keys(static_cast<const T*>(values), static_cast<KeyOf<T>*>(keys), count,
                            static_cast<KeyOf<T>>(flip));
    });
}

template <class T>
void restore_values(KeyOf<T>* keys, Index count) {
    for (Index k = 0; k < count; ++k) keys[k] = bits_of_key<T>(keys[k]);
}

inline void values_of_keys(ElementType type, void* keys, Index count) {
    with_element(type, [&]<class T>(T) {
        if constexpr (std::is_signed_v<T>) restore_values<T>(static_cast<KeyOf<T>*>(keys), count);
    });
}

template <class Key>
void write_least_keys(const Key* keys, Index count, Index run, std::uint64_t* least) {
    for (Index first = 0; first < count; first += run) {
        Key lowest = std::numeric_limits<Key>::max();
        for (Index k = first, end = std::min(first + run, count); k < end; ++k)
            lowest = keys[k] < lowest ? keys[k] : lowest;
        *least++ = lowest;
    }
}

inline void least_keys(Index size, const void* keys, Index count, Index run, std::uint64_t* least) {
    with_size(size, [&](auto bytes) {
        using Key = std::make_unsigned_t<SignedOfSize<bytes.value>>;
        write_least_keys(static_cast<const Key*>(keys), count, run, least);
    });
}
