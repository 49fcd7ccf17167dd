// Brings lines into the lanes of vectors, and makes each kind of transform from the forward, complex one.
// Included once per instruction set.

template <class T>
class LineTransformer : Butterflies<T> {
public:
    explicit LineTransformer(const LineTransform& lines) : Base(lines, buffer(lines, 2)), lines_(lines) {}

    void run() const {
        const auto& [which, length, points, radices, roots, call] = lines_;
        Point *const in = buffer(lines_, 0), *const out = buffer(lines_, 1);
        // The imaginary parts then stay 0.
        if (which == Transform::rfft && !is_halved()) std::fill_n(in, points, Point{});
        for (Index line = 0; line < call.count; line += lanes) {
            const Index count = std::min(lanes, call.count - line);
            if (count < lanes) std::fill_n(in, points + 1, Point{});
            move<true>(in, call.inputs[0], which == Transform::rfft, line, count);
            if (which == Transform::irfft) is_halved() ? join_halves(in) : mirror(in);
            if (line + 2 * lanes <= call.count) fetch_short_lines(call.inputs[0], line + lanes);
            fetch_short_lines(call.results, line);
            Base::transform(out, in);
            if (which == Transform::rfft && is_halved()) part_halves(out);
            if (which == Transform::ifft || which == Transform::irfft) reverse_and_scale(out);
            move<false>(out, call.results, which == Transform::irfft, line, count);
        }
    }

private:
    using Base = Butterflies<T>;
    using V = Vector<T>;
    using Z = Parts<V>;
    using Point = StoredPoint<V>;
    using Base::scaled;
    static constexpr Index lanes = lanes_of<V>, size = sizeof(T);
    /// Adjacent lines are fetched so many points ahead.
    static constexpr Index points_ahead = 16;
    /// In bytes. The transposition fetches longer ones as it goes.
    static constexpr Index longest_fetched_line = 2048;

    static Point* buffer(const LineTransform& lines, Index number) {
        return reinterpret_cast<Point*>(lines.call.scratch) + number * (lines.points + 1);
    }

    /// Whether two elements of a real line make one point.
    bool is_halved() const { return lines_.points < lines_.length; }

    static void fetch_short_lines(const ExternalCall::Items& items, Index line) {
        keep_fetches();
        if (!items.distant || items.pitch != items.columns * items.step || items.pitch > longest_fetched_line)
            return;
        for (Index at = 0; at < lanes * items.pitch; at += Index{line_bytes})
            __builtin_prefetch(items.data + line * items.pitch + at, 0, into_l2);
    }

    /// Between the lanes of `points` and `count` of the `items`.
    template <bool In>
    void move(Point* points, const ExternalCall::Items& items, bool is_real, Index line, Index count) const {
        std::byte* const first = items.data + line * items.pitch;
        auto* const vectors = reinterpret_cast<std::byte*>(points);
        if (is_real && !is_halved())
            return move_reals<In>({vectors, sizeof(Z), size}, {first, items.step, items.pitch}, items.columns,
                                  count);
        if (is_real || items.step == 2 * size) {
            return move_reals<In>({vectors, sizeof(V), size},
                                  {first, is_real ? items.step : size, items.pitch},
                                  is_real ? items.columns : 2 * items.columns, count);
        }
        if (items.pitch == 2 * size)
            return move_adjacent<In>(points, first, items.step, items.columns, count);
        for (Index part = 0; part < 2; ++part) {
            move_reals<In>({vectors + part * Index{sizeof(V)}, sizeof(Z), size},
                           {first + part * size, items.step, items.pitch}, items.columns, count);
        }
    }

    template <bool In>
    static void move_reals(Plane vectors, Plane lines, Index reals, Index count) {
        const CopyKernel copy = copy_kernel_of(size);
        if constexpr (In) return copy(vectors, lines, reals, count);
        if (lines.column_stride == size) return copy(lines, vectors, reals, count);
        copy({lines.data, lines.column_stride, lines.row_stride},
             {vectors.data, vectors.column_stride, vectors.row_stride}, count, reals);
    }

    template <bool In>
    static void move_adjacent(Point* points, std::byte* data, Index step, Index columns, Index count) {
        using Shuffles = PartShuffles<V, true>;
        for (Index k = 0; k < columns; ++k, data += step) {
            fetch_lines<sizeof(Z) + line_bytes>(data + points_ahead * step);
            if constexpr (In) {
                count == lanes ? points[k].set(Shuffles::read(data))
                               : points[k].set(Shuffles::read_first(data, count));
            } else {
                count == lanes ? Shuffles::write(data, points[k].get())
                               : Shuffles::write_first(data, points[k].get(), count);
            }
        }
    }

    /// From the transform of the even and the odd elements, as one complex line, to that of the real line.
    void part_halves(Point* z) const {
        const Index points = lines_.points;
        z[points].set({z[0].re - z[0].im, V{}});
        z[0].set({z[0].re + z[0].im, V{}});
        for (Index k = 1; 2 * k <= points; ++k) {
            const Z a = scaled(z[k].get(), 0.5), b = Conjugate::complex(scaled(z[points - k].get(), 0.5));
            const Z even = Add::complex(a, b), odd = Base::turned(Subtract::complex(a, b), Base::roots_[k]);
            z[k].set(Base::less_i_times(even, odd));
            z[points - k].set(Conjugate::complex(Base::plus_i_times(even, odd)));
        }
    }

    /// Twice the inverse of that. As in NumPy, the first and the last term count as real.
    void join_halves(Point* z) const {
        const Index points = lines_.points;
        z[0].set({z[0].re + z[points].re, z[0].re - z[points].re});
        for (Index k = 1; 2 * k <= points; ++k) {
            const Z a = z[k].get(), b = Conjugate::complex(z[points - k].get());
            const Z even = Add::complex(a, b),
                    odd = Base::turned(Subtract::complex(a, b), Base::roots_[lines_.length - k]);
            z[k].set(Base::plus_i_times(even, odd));
            z[points - k].set(Conjugate::complex(Base::less_i_times(even, odd)));
        }
    }

    /// Completes the terms of a real line of odd length.
    void mirror(Point* z) const {
        z[0].im = V{};
        for (Index k = 1; 2 * k < lines_.points; ++k)
            z[lines_.points - k].set(Conjugate::complex(z[k].get()));
    }

    /// Turns the forward transform into the inverse.
    void reverse_and_scale(Point* z) const {
        const T scale = 1 / static_cast<T>(lines_.length);
        z[0].set(scaled(z[0].get(), scale));
        for (Point *low = z + 1, *high = z + lines_.points - 1; low <= high; ++low, --high) {
            const Z a = scaled(low->get(), scale), b = scaled(high->get(), scale);
            low->set(b);
            high->set(a);
        }
    }

    const LineTransform& lines_;
};

inline void transform_lines([[maybe_unused]] const LineTransform& lines) {
    if constexpr (vector_bytes > 16) {
        const ElementType type = lines.call.type;
        type == ElementType::float32 || type == ElementType::complex64 ? LineTransformer<float>(lines).run()
                                                                       : LineTransformer<double>(lines).run();
    }
}
