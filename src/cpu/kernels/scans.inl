// Running sums and products of stored values. Included once per instruction set.

/// Fewer adjacent lines stay in a register each.
inline constexpr Index least_lines_in_vector = 3;

/// An element is so many `Parts` of type `T`, each folded by itself, as those of a complex sum are.
template <class T, class F, Index Parts = 1>
struct RunningFold {
    using Carried = CarriedAs<T>;
    static constexpr Index part_size = sizeof(T), size = Parts * part_size;

    /// Of number `k` among the parts of all lanes.
    WEFT_INLINE static Index offset_of(Index k, const ScanLanes& lanes) {
        return k / Parts * lanes.lane_stride + k % Parts * part_size;
    }

    /// g++ would contract a complex product to FMA, whatever its flags say.
    WEFT_INLINE static Carried folded(Carried total, Carried value) {
        if constexpr (ComplexElement<T>) {
            using Pair = Vector<double, 2>;
            const Pair straight = pinned(total.real() * Pair{value.real(), value.imag()});
            const Pair crossed = pinned(total.imag() * Pair{value.imag(), value.real()});
            return {straight[0] - crossed[0], straight[1] + crossed[1]};
        } else {
            return F::scalar(total, value);
        }
    }

    /// g++ would put a complex number together on the stack, and wait to load it as one.
    WEFT_INLINE static void store_element(std::byte* to, Carried value) {
        using Real = RealOf<T>;
        if constexpr (ComplexElement<T>) {
            store(to, static_cast<Real>(value.real()));
            store(to + sizeof(Real), static_cast<Real>(value.imag()));
        } else {
            store(to, static_cast<T>(value));
        }
    }

    /// Goes through the lines from `first` up to `end`, `Count` at a time.
    template <Index Count, bool Fetches = false>
    static void few_lines(const ScanBlock& block, Index first, Index end) {
        const ScanLanes initial = block.operands[0], in = block.operands[1], out = block.out;
        for (const Index steps = block.steps, lead = block.lead; first < end; first += Count) {
            Carried carried[Count * Parts];
            WEFT_UNROLL
            for (Index k = 0; k < Count * Parts; ++k)
                carried[k] = read<T>(initial.at(0, first) + offset_of(k, initial));
            const std::byte* from = in.at(0, first);
            std::byte* to = out.at(0, first);
            for (Index step = 0; step < steps; ++step, from += in.step_stride, to += out.step_stride) {
                if constexpr (Fetches) {
                    __builtin_prefetch(in.at(0, first + Count) + lead + step * Count * size);
                    __builtin_prefetch(out.at(0, first + Count) + lead + step * Count * size);
                }
                WEFT_UNROLL
                for (Index k = 0; k < Count * Parts; ++k)
                    carried[k] = folded(carried[k], Carried(read<T>(from + offset_of(k, in))));
                WEFT_UNROLL
                for (Index k = 0; k < Count * Parts; ++k) store_element(to + offset_of(k, out), carried[k]);
            }
        }
    }

    /// The compiler vectorises it.
    static void add_row(Carried* __restrict carried, const T* in, T* __restrict out, Index lanes) {
        for (Index lane = 0; lane < lanes; ++lane)
            out[lane] = static_cast<T>(carried[lane] = folded(carried[lane], Carried(in[lane])));
    }

    /// Adjacent lines that start from one value, and that one vector carries.
    static void in_one_vector(const ScanBlock& block) {
        using Values = Vector<T, lanes_of<Vector<Carried>>>;
        const ScanLanes initial = block.operands[0], in = block.operands[1], out = block.out;
        const Index count = block.lanes;
        auto carried = splat<Vector<Carried>>(load<T>(initial.data));
        for (Index step = 0, steps = block.steps; step < steps; ++step) {
            carried =
                F::vector(carried, convert_lanes<Carried, T>(load_first<Values>(in.at(step, 0), count)));
            store_first(out.at(step, 0), convert_lanes<T, Carried>(carried), count);
        }
    }

    static void run(const void*, const ScanBlock& block) {
        const bool adjacent = block.operands[1].lane_stride == size && block.out.lane_stride == size;
        // Only AVX-512 stores part of a vector quickly.
        if constexpr (vector_bytes == 64 && Parts == 1 && !ComplexElement<T>) {
            if (adjacent && block.operands[0].lane_stride == 0 && block.lanes >= least_lines_in_vector &&
                block.lanes <= Index{lanes_of<Vector<Carried>>})
                return in_one_vector(block);
        }
        const ScanLanes& in = block.operands[1];
        if (block.lanes > lines_in_registers && adjacent) {
            Carried carried[max_scan_lanes * Parts];
            for (Index k = 0; k < block.lanes * Parts; ++k)
                carried[k] = read<T>(block.operands[0].data + offset_of(k, block.operands[0]));
            for (Index step = 0; step < block.steps; ++step) {
                constexpr Index rows_ahead =
                    8;  // the rows are too short and far apart for the processor's own prefetcher
                for (Index at = 0; at < block.lanes * size; at += cache_line) {
                    __builtin_prefetch(in.at(step + rows_ahead, 0) + at);
                    __builtin_prefetch(block.out.at(step + rows_ahead, 0) + at);
                }
                add_row(carried, reinterpret_cast<const T*>(in.at(step, 0)),
                        reinterpret_cast<T*>(block.out.at(step, 0)), block.lanes * Parts);
            }
            return;
        }
        const Index whole = block.lanes / lines_in_registers * lines_in_registers;
        if (block.lead != 0) {
            few_lines<lines_in_registers, true>(block, 0, whole);
        } else {
            few_lines<lines_in_registers>(block, 0, whole);
        }
        static_assert(lines_in_registers <= 4);
        const Index rest = block.lanes - whole;
        (rest == 3 ? few_lines<3> : rest == 2 ? few_lines<2> : few_lines<1>)(block, whole, block.lanes);
    }
};

inline ScanLoop scan_kernel_of(ElementType type, ScanKind kind) {
    return with_element(type, [&]<class T>(T) -> ScanLoop {
        if constexpr (ComplexElement<T>)
            return kind == ScanKind::sum ? RunningFold<RealOf<T>, Add, 2>::run
                                         : RunningFold<T, Multiply>::run;
        else if constexpr (std::same_as<T, Computed<Summed<T>>>)
            return kind == ScanKind::sum ? RunningFold<Wrapping<T>, Add>::run
                                         : RunningFold<Wrapping<T>, Multiply>::run;
        return nullptr;
    });
}
