// Gaussian elimination of several matrices, one to a lane. Included once per instruction set.
//
// It rounds exactly as `methods/elimination.cpp` does, and leaves to that each matrix that needs any care.

template <class T>
class LaneElimination {
public:
    explicit LaneElimination(const MatrixBatch& batch)
        : batch_(batch),
          n(batch.size),
          pitch_(n | 1),
          width_(batch.function == MatrixFunction::solve ? batch.columns
                 : batch.function == MatrixFunction::det ? 0
                                                         : n),
          columns_(reinterpret_cast<V*>(batch.lane_workspace)),
          turned_(reinterpret_cast<Narrow*>(column(n + width_))) {}

    WEFT_INLINE std::uint32_t run() {
        take_in(batch_.matrices, 0, n);
        if (batch_.function == MatrixFunction::solve) {
            take_in(batch_.right_sides, n, width_);
        } else {
            std::fill_n(column(n), width_ * pitch_, V{});
            for (Index k = 0; k < width_; ++k) column(n + k)[k] = splat<V>(1);
        }
        for (Index k = 0; k < n; ++k) eliminate(k);
        if (width_ == 0) turned_[0] = convert_lanes<T, double>(determinant());
        substitute();
        const Index size = width_ == 0 ? 1 : n * width_;
        copy_plane<Bits>({static_cast<std::byte*>(batch_.results), size * bytes, bytes},
                         {reinterpret_cast<std::byte*>(turned_), bytes, sizeof(Narrow)}, batch_.count, size);
        return closed_forms::lane_bits(doubts_, 0) & ((1U << batch_.count) - 1);
    }

private:
    using V = Vector<double>;
    using Narrow = Vector<T, lanes_of<V>>;
    using Bits = std::make_unsigned_t<SignedOfSize<sizeof(T)>>;
    static constexpr Index bytes = sizeof(T);

    /// Those of the right sides follow those of the matrix.
    WEFT_INLINE V* column(Index j) const { return columns_ + j * pitch_; }

    /// Fills `count` columns from `first` on. Spare lanes get ones, which no arithmetic is slow on.
    WEFT_INLINE void take_in(const void* matrices, Index first, Index count) {
        const Index size = n * count;
        if (batch_.count < Index{lanes_of<V>}) std::fill_n(turned_, size, splat<Narrow>(1));
        copy_plane<Bits>({reinterpret_cast<std::byte*>(turned_), sizeof(Narrow), bytes},
                         {static_cast<std::byte*>(const_cast<void*>(matrices)), bytes, size * bytes}, size,
                         batch_.count);
        for (Index i = 0; i < n; ++i) {
            for (Index j = 0; j < count; ++j)
                column(first + j)[i] = convert_lanes<double, T>(turned_[i * count + j]);
        }
    }

    /// Passes on a value that is about to be multiplied or divided.
    WEFT_INLINE V watched(V value) {
        const V size = magnitude(value);
        doubts_ |= ~((size <= elimination_range) & ((size >= 1 / elimination_range) | (size == 0)));
        return value;
    }

    WEFT_INLINE V divided(V value, V divisor) { return watched(watched(value) / divisor); }

    /// In each lane, exchanges the elements `k` and `best` of a column, and returns the new element `k`.
    WEFT_INLINE V brought_up(V* elements, Index k, const BitsOf<V>* is_best) {
        const V first = elements[k];
        V brought = first;
        for (Index i = k + 1; i < n; ++i) {
            brought = is_best[i] ? elements[i] : brought;
            elements[i] = is_best[i] ? first : elements[i];
        }
        return elements[k] = watched(brought);
    }

    WEFT_INLINE void eliminate(Index k) {
        V* const factors = column(k);
        auto best = splat<BitsOf<V>>(k);
        V largest = magnitude(factors[k]);
        for (Index i = k + 1; i < n; ++i) {
            const V size = magnitude(factors[i]);
            best = size > largest ? splat<BitsOf<V>>(i) : best;
            largest = size > largest ? size : largest;
        }
        sign_ = best == k ? sign_ : -sign_;
        BitsOf<V> is_best[largest_lane_order];
        for (Index i = k + 1; i < n; ++i) is_best[i] = best == i;
        const V pivot = brought_up(factors, k, is_best);

        // No factor exceeds 1, so this bounds the terms that made the pivot.
        V terms{};
        for (Index i = 0; i < k; ++i) terms += magnitude(factors[i]);
        doubts_ |= largest <= terms * (2 * static_cast<double>(k) * std::numeric_limits<double>::epsilon());

        for (Index i = k + 1; i < n; ++i) factors[i] = divided(factors[i], pivot);
        for (Index j = k + 1; j < n + width_; ++j) {
            V* const elements = column(j);
            const V above = brought_up(elements, k, is_best);
            for (Index i = k + 1; i < n; ++i) elements[i] -= factors[i] * above;
        }
    }

    WEFT_INLINE V determinant() {
        V product = sign_;
        for (Index k = 0; k < n; ++k) product = watched(product * column(k)[k]);
        return product;
    }

    /// Also leaves the solutions in `turned_`.
    WEFT_INLINE void substitute() {
        for (Index i = n; i-- > 0;) {
            for (Index side = 0; side < width_; ++side) {
                V* const solution = column(n + side);
                V value = solution[i];
                for (Index j = i + 1; j < n; ++j) value -= column(j)[i] * solution[j];
                solution[i] = divided(value, column(i)[i]);
                turned_[i * width_ + side] = convert_lanes<T, double>(solution[i]);
            }
        }
    }

    const MatrixBatch& batch_;
    Index n;
    Index pitch_;  // odd, so that a row falls into many sets of the cache
    Index width_;  // of the right sides
    V* columns_;
    Narrow* turned_;  // row-major, as the matrices are, but with one to a lane
    V sign_ = splat<V>(1);
    BitsOf<V> doubts_{};
};

inline std::uint32_t eliminate_in_lanes(const MatrixBatch& batch) {
    return batch.type == ElementType::float32 ? LaneElimination<float>(batch).run()
                                              : LaneElimination<double>(batch).run();
}
