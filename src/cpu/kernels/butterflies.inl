// Cooley and Tukey's transform, on vectors whose lanes belong to different lines. Included once per
// instruction set.

/// A point in memory. It moves part by part, since g++ would copy the whole of it in pieces of 16 bytes.
template <class V>
struct StoredPoint {
    V re, im;

    WEFT_INLINE Parts<V> get() const { return {pinned(re), pinned(im)}; }
    WEFT_INLINE void set(Parts<V> z) { re = z.re, im = z.im; }
};

template <class T>
class Butterflies {
public:
    using V = Vector<T>;
    using Z = Parts<V>;
    using Point = StoredPoint<V>;

    /// `spare` has room for the largest radix.
    Butterflies(const LineTransform& lines, Point* spare)
        : roots_(static_cast<const std::complex<T>*>(lines.roots)),
          spare_(spare),
          depth_(lines.radices.size()) {
        for (Index level = 0, points = lines.points; level < depth_; ++level) {
            const Index radix = lines.radices[level];
            levels_[level] = {radix, points / radix, lines.length / points, lines.length / radix};
            points /= radix;
        }
    }

    /// The forward transform of the points at `in`, which are `stride` apart. It goes depth first, so that
    /// short transforms stay in the L1 cache.
    void transform(Point* out, const Point* in, Index stride = 1, Index level = 0) const {
        const Level& own = levels_[level];
        if (depth_ == 1) return run<false>(own, 1, {in, 0, stride}, {out, 0, 1});
        if (level + 2 == depth_) {
            run<false>(levels_[level + 1], own.radix, {in, stride, stride * own.radix}, {out, own.part, 1});
        } else {
            for (Index k = 0; k < own.radix; ++k)
                transform(out + k * own.part, in + k * stride, stride * own.radix, level + 1);
        }
        run<true>(own, own.part, {out, 1, own.part}, {out, 1, own.part});
    }

protected:
    WEFT_INLINE static Z less_i_times(Z a, Z b) { return {a.re + b.im, a.im - b.re}; }
    WEFT_INLINE static Z plus_i_times(Z a, Z b) { return {a.re - b.im, a.im + b.re}; }
    WEFT_INLINE static Z scaled(Z z, T factor) { return {z.re * factor, z.im * factor}; }

    WEFT_INLINE static Z turned(Z z, const std::complex<T>& root) {
        const V cosine = splat<V>(root.real()), sine = splat<V>(root.imag());
        return {multiply_add(z.re, cosine, -(z.im * sine)), multiply_add(z.re, sine, z.im * cosine)};
    }

    const std::complex<T>* roots_;

private:
    /// It makes one transform from `radix` of the length `part`.
    struct Level {
        Index radix, part;
        Index turn, unit;  // among the roots, the first of that transform, and the first of the radix
    };

    /// The points of some butterflies. A step leads to the next of those, and a stride to the next point of
    /// one.
    template <class P>
    struct Run {
        P* first;
        Index step, stride;
    };

    static constexpr Index any_odd = 0;

    template <bool Turns>
    WEFT_INLINE void run(const Level& level, Index count, Run<const Point> in, Run<Point> out) const {
        switch (level.radix) {
            case 2: return run<2, Turns>(level, count, in, out);
            case 3: return run<3, Turns>(level, count, in, out);
            case 4: return run<4, Turns>(level, count, in, out);
            case 5: return run<5, Turns>(level, count, in, out);
            case 8: return run<8, Turns>(level, count, in, out);
            default: return run<any_odd, Turns>(level, count, in, out);
        }
    }

    /// Those of one butterfly, as it takes them.
    template <bool Turns>
    struct Points {
        const Point* first;
        Index stride;
        const std::complex<T>* roots;
        Index turn;

        WEFT_INLINE Z operator[](Index k) const {
            return Turns && k != 0 ? turned(first[k * stride].get(), roots[k * turn])
                                   : first[k * stride].get();
        }
    };

    template <Index Radix, bool Turns>
    WEFT_INLINE void run(const Level level, Index count, Run<const Point> in, Run<Point> out) const {
        const std::complex<T>* const roots = roots_;
        for (Index turn = 0; count > 0;
             --count, turn += level.turn, in.first += in.step, out.first += out.step) {
            const Points<Turns> points{in.first, in.stride, roots, turn};
            if constexpr (Radix == 2) {
                const Z a = points[0], b = points[1];
                out.first[0].set(Add::complex(a, b));
                out.first[out.stride].set(Subtract::complex(a, b));
            } else if constexpr (Radix == 4) {
                const Four all = of_four(points[0], points[1], points[2], points[3]);
                WEFT_UNROLL
                for (Index k = 0; k < 4; ++k) out.first[k * out.stride].set(all.terms[k]);
            } else if constexpr (Radix == 8) {
                of_eight(points, out);
            } else if constexpr (Radix == any_odd) {
                of_odd(level.radix, level.unit, points, spare_, out);
            } else {
                Point pairs[Radix - 1];
                of_odd(std::integral_constant<Index, Radix>{}, level.unit, points, pairs, out);
            }
        }
    }

    struct Four {
        Z terms[4];
    };

    WEFT_INLINE static Four of_four(Z a, Z b, Z c, Z d) {
        const Z even = Add::complex(a, c), odd = Add::complex(b, d), across = Subtract::complex(a, c),
                down = Subtract::complex(b, d);
        return {{Add::complex(even, odd), less_i_times(across, down), Subtract::complex(even, odd),
                 plus_i_times(across, down)}};
    }

    WEFT_INLINE static void of_eight(const auto& points, const Run<Point>& out) {
        constexpr T half_root = std::numbers::sqrt2_v<T> / 2;
        const Four even = of_four(points[0], points[2], points[4], points[6]);
        const Four odd = of_four(points[1], points[3], points[5], points[7]);
        const auto at = [&](Index k) -> Point& { return out.first[k * out.stride]; };
        const Z first = less_i_times(odd.terms[1], odd.terms[1]),
                third = plus_i_times(odd.terms[3], odd.terms[3]);
        at(0).set(Add::complex(even.terms[0], odd.terms[0]));
        at(4).set(Subtract::complex(even.terms[0], odd.terms[0]));
        at(1).set(plus_scaled(even.terms[1], first, half_root));
        at(5).set(plus_scaled(even.terms[1], first, -half_root));
        at(2).set(less_i_times(even.terms[2], odd.terms[2]));
        at(6).set(plus_i_times(even.terms[2], odd.terms[2]));
        at(3).set(plus_scaled(even.terms[3], third, -half_root));
        at(7).set(plus_scaled(even.terms[3], third, half_root));
    }

    WEFT_INLINE static Z plus_scaled(Z total, Z z, T factor) {
        return {multiply_add(z.re, splat<V>(factor), total.re),
                multiply_add(z.im, splat<V>(factor), total.im)};
    }

    /// Opposite points share their cosines and sines, and so do opposite results.
    WEFT_INLINE static void of_odd(auto radix, Index unit, const auto& points, Point* pairs,
                                   const Run<Point>& out) {
        const Index half = radix / 2;
        const Z first = points[0];
        Z total = first;
#pragma GCC unroll 2
        for (Index j = 1; j <= half; ++j) {
            const Z a = points[j], b = points[radix - j];
            pairs[2 * j - 2].set(Add::complex(a, b));
            pairs[2 * j - 1].set(Subtract::complex(a, b));
            total = Add::complex(total, Add::complex(a, b));
        }
        out.first[0].set(total);
#pragma GCC unroll 2
        for (Index k = 1; k <= half; ++k) {
            Z even = plus_scaled(first, pairs[0].get(), points.roots[k * unit].real());
            Z odd = scaled(pairs[1].get(), points.roots[k * unit].imag());
            for (Index j = 2, power = k; j <= half; ++j) {
                power += power + k < radix ? k : k - radix;
                even = plus_scaled(even, pairs[2 * j - 2].get(), points.roots[power * unit].real());
                odd = plus_scaled(odd, pairs[2 * j - 1].get(), points.roots[power * unit].imag());
            }
            out.first[k * out.stride].set(plus_i_times(even, odd));
            out.first[(radix - k) * out.stride].set(less_i_times(even, odd));
        }
    }

    Point* spare_;
    Index depth_;
    Level levels_[most_radices];
};
