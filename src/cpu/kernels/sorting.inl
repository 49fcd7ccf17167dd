// The loops over the integer keys that are sorted. Included once per instruction set.
//
// The compiler vectorises those that are written on scalars.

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

template <class Key>
WEFT_INLINE void order_rows(std::byte* upper, std::byte* lower) {
    using V = Vector<Key>;
    WEFT_UNROLL
    for (Index at = 0; at < network_row_bytes; at += Index{vector_bytes}) {
        const V a = load<V>(upper + at), b = load<V>(lower + at);
        store(upper + at, b < a ? b : a);
        store(lower + at, b < a ? a : b);
    }
}

/// Batcher's merge exchange, whose comparisons do not depend on the keys. A pass orders the pairs of rows
/// `distance` apart of which the first has `bit` of its number as in `start`.
template <class Key>
void sort_by_network(std::byte* keys, Index rows) {
    const auto highest = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(rows - 1)));
    for (Index bit = highest; bit > 0; bit /= 2) {
        for (Index reach = highest, distance = bit, start = 0; reach >= bit; reach /= 2) {
#pragma GCC unroll 2
            for (Index pair = 0, row = start; row + distance < rows;
                 ++pair, row = pair + (pair & -bit) + start)
                order_rows<Key>(keys + row * network_row_bytes, keys + (row + distance) * network_row_bytes);
            distance = reach - bit;
            start = bit;
        }
    }
}

inline void sort_columns(Index size, std::byte* keys, Index rows) {
    with_size(size, [&](auto bytes) {
        sort_by_network<std::make_unsigned_t<SignedOfSize<bytes.value>>>(keys, rows);
    });
}

/// Counts the keys of its column that come before each, which has no branch and keeps equal ones in order.
template <class Key>
void rank_by_counting(const std::byte* keys, std::byte* ranks, Index rows) {
    using V = Vector<Key>;
    using Counts = Vector<std::make_unsigned_t<Key>>;
    constexpr Index vectors = network_row_bytes / Index{vector_bytes};
    const auto at = [](Index row, Index k) { return row * network_row_bytes + k * Index{vector_bytes}; };
    for (Index row = 0; row < rows; ++row) {
        V own[vectors];
        Counts counts[vectors];
        WEFT_UNROLL
        for (Index k = 0; k < vectors; ++k) {
            own[k] = load<V>(keys + at(row, k));
            counts[k] = splat<Counts>(static_cast<LaneOf<Counts>>(row));
        }
        // A comparison that holds gives -1.
        for (Index other = 0; other < row; ++other) {
            WEFT_UNROLL
            for (Index k = 0; k < vectors; ++k)
                counts[k] += as<Counts>(load<V>(keys + at(other, k)) > own[k]);
        }
        for (Index other = row + 1; other < rows; ++other) {
            WEFT_UNROLL
            for (Index k = 0; k < vectors; ++k)
                counts[k] -= as<Counts>(own[k] > load<V>(keys + at(other, k)));
        }
        WEFT_UNROLL
        for (Index k = 0; k < vectors; ++k) store(ranks + at(row, k), counts[k]);
    }
}

inline void rank_columns(Index size, const std::byte* keys, std::byte* ranks, Index rows) {
    with_size(size, [&](auto bytes) { rank_by_counting<SignedOfSize<bytes.value>>(keys, ranks, rows); });
}

template <class Key>
void write_lesser_counts(const Key* table, Index length, const Key* __restrict keys, Index count,
                         Index* __restrict counts) {
    constexpr Index together = 2 * Index{lanes_of<Vector<Key>>};
    static_assert(counted_together % together == 0);
    for (Index first = 0; first < count; first += together) {
        using V = Vector<Key>;
        const V some[] = {load<V>(keys + first), load<V>(keys + first + together / 2)};
        V lesser[2] = {};
        for (Index k = 0; k < length; ++k) {
            lesser[0] -= as<V>(some[0] > table[k]);
            lesser[1] -= as<V>(some[1] > table[k]);
        }
        std::make_unsigned_t<Key> narrow[together];
        std::memcpy(narrow, lesser, sizeof narrow);
        for (Index k = 0; k < together; ++k) counts[first + k] = static_cast<Index>(narrow[k]);
    }
}

inline void count_lesser(Index size, const void* table, Index length, const void* keys, Index count,
                         Index* counts) {
    const auto count_as = [&]<class Key>(Key) {
        write_lesser_counts(static_cast<const Key*>(table), length, static_cast<const Key*>(keys), count,
                            counts);
    };
    size == sizeof(std::int32_t) ? count_as(std::int32_t{}) : count_as(std::int64_t{});
}
