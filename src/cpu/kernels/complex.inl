// The loops over complex numbers, whose two parts go to a vector each. Included once per instruction set.

/// `Lanes` elements of any type at a time.
template <std::size_t Lanes, bool InOrder>
struct MixedLanes {
    template <class T>
    using Shuffles = PartShuffles<Vector<RealOf<T>, Lanes>, InOrder>;

    template <class T>
    WEFT_INLINE static auto values(const std::byte* data, bool constant) {
        if constexpr (ComplexElement<T>) {
            using V = Vector<RealOf<T>, Lanes>;
            if (!constant) return Shuffles<T>::read(data);
            return Parts<V>{splat<V>(load<RealOf<T>>(data)), splat<V>(load<RealOf<T>>(data + sizeof(T) / 2))};
        } else {
            return load_operand<T>(Rows{data, 0, constant}, Columns<Lanes, 1, false>{0}).parts[0];
        }
    }

    template <class T>
    WEFT_INLINE static void write(std::byte* to, auto result) {
        if constexpr (ComplexElement<T>) {
            Shuffles<T>::write(to, result);
        } else {
            store(to, encode<T>(result));
        }
    }
};

/// A vector's worth of elements: the `count` at `from`, and then `filler`.
template <class T, std::size_t Lanes>
struct Padded {
    T elements[Lanes];

    Padded(const std::byte* from, Index count, T filler) {
        for (Index k = 0; k < Index{Lanes}; ++k)
            elements[k] = k < count ? read<T>(from + k * Index{sizeof(T)}) : filler;
    }
    const std::byte* data() const { return reinterpret_cast<const std::byte*>(elements); }
};

template <class T>
WEFT_INLINE const std::byte* element_address(const Rows& rows, Index column) {
    return rows.data + (rows.constant ? 0 : column * Index{sizeof(T)});
}

template <class F, class Places, class... A>
struct ComplexLoop;

template <class F, std::size_t... K, class... A>
struct ComplexLoop<F, std::index_sequence<K...>, A...> {
    using R = decltype(F::scalar(A{}...));
    static constexpr std::size_t lanes = vector_bytes / std::max({sizeof(RealOf<R>), sizeof(RealOf<A>)...});
    static constexpr bool guarded = F::about.approximate || F::about.guards_complex;
    using Mixed = MixedLanes<lanes, !(ComplexElement<R> && ... && std::same_as<A, R>)>;

    /// Stores `result`, but for the lanes that are not `usual`, which it computes one by one. `out` may be
    /// where an operand is.
    WEFT_INLINE static void write_mended(const Rows* operands, Index column, std::byte* out, auto result,
                                         auto usual) {
        if (!any_lane(~usual)) [[likely]]
            return Mixed::template write<R>(out, result);
        R mended[lanes];
        Mixed::template write<R>(reinterpret_cast<std::byte*>(mended), result);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const auto k = static_cast<Index>(Mixed::template Shuffles<R>::number_in(lane));
            if (usual[lane] == 0)
                mended[k] = F::scalar(read<A>(element_address<A>(operands[K], column + k))...);
        }
        std::memcpy(out, mended, sizeof mended);
    }

    /// The same, but `F` first mends the lanes that it can.
    WEFT_INLINE static void write_unusual(const Rows* operands, Index column, std::byte* out, auto result,
                                          auto usual, auto... arguments) {
        if constexpr (auto mended = result; requires { F::mend(mended, arguments...); }) {
            const auto stands = F::mend(mended, arguments...);
            if constexpr (ComplexElement<R>) {
                result = Select::complex(usual, result, mended);
            } else {
                result = usual ? result : mended;
            }
            usual |= stands;
        }
        write_mended(operands, column, out, result, usual);
    }

    WEFT_INLINE static void step(const Rows* operands, Index column, std::byte* out, auto... arguments) {
        const auto result = apply_parts<F, LastOf<A...>>(arguments...);
        if constexpr (guarded) {
            const auto usual = usual_lanes<F>(result, arguments...);
            if (any_lane(~usual)) [[unlikely]]
                return write_unusual(operands, column, out, result, usual, arguments...);
        }
        Mixed::template write<R>(out, result);
    }

    static constexpr int any_exponent = 0;

    /// For one exponent. Its tests, which outweigh a small power, leave the loop, or vanish if it is known.
    template <int Exponent>
    static void powers(const Rows* operands, Index columns, std::byte* out) {
        const auto exponent = Mixed::template values<R>(operands[1].data, true);
        const std::byte* const bases = operands[0].data;
        for (Index column = 0, at = 0; column < columns;
             column += Index{lanes}, at += Index{lanes * sizeof(R)}) {
            const auto base = Mixed::template values<R>(bases + at, false);
            if constexpr (Exponent == any_exponent) {
                step(operands, column, out + at, base, exponent);
            } else {
                const auto result = F::template small_power<Exponent>(base);
                // The scalar form takes the same products, and differs only in zeros and beyond their range.
                if (any_lane(~is_moderate(magnitude(result.re) + magnitude(result.im)) | (result.im == 0))) {
                    write_mended(operands, column, out + at, result, usual_lanes<F>(result, base));
                } else {
                    Mixed::template write<R>(out + at, result);
                }
            }
        }
    }

    [[gnu::noinline]] static void whole_vectors(const Rows* given, Index columns, std::byte* out) {
        const Rows operands[] = {given[K]...};
        if constexpr (std::same_as<F, Add> || std::same_as<F, Subtract>) {
            // The parts do not meet, so they need not be parted.
            using V = Vector<RealOf<R>>;
            if (!(operands[K].constant || ...)) {
                for (Index at = 0; at < columns * Index{sizeof(R)}; at += Index{sizeof(V)})
                    store(out + at, F::vector(load<V>(operands[K].data + at)...));
                return;
            }
        }
        if constexpr (std::same_as<F, Power>) {
            if (!operands[0].constant && operands[1].constant) {
                const R exponent = read<R>(operands[1].data);
                return exponent == R(2)   ? powers<2>(given, columns, out)
                       : exponent == R(3) ? powers<3>(given, columns, out)
                                          : powers<any_exponent>(given, columns, out);
            }
        }
        for (Index column = 0; column < columns; column += Index{lanes}) {
            step(given, column, out + column * Index{sizeof(R)},
                 Mixed::template values<A>(element_address<A>(operands[K], column), operands[K].constant)...);
        }
    }

    static void run(const void*, const Block& block) {
        const Index rest = block.columns % Index{lanes};
        const Index whole = block.columns - rest;
        RowCursor<sizeof...(A)> cursor(block, 0);
        for (Index row = 0; row < block.rows; ++row, cursor.next_row()) {
            std::byte* const out = block.out + row * block.out_stride;
            whole_vectors(cursor.operands, whole, out);
            if (rest == 0) continue;
            const std::tuple padded{Padded<A, lanes>(
                element_address<A>(cursor.operands[K], whole), cursor.operands[K].constant ? 1 : rest,
                read<A>(element_address<A>(cursor.operands[K], whole)))...};
            const Rows last[] = {{std::get<K>(padded).data(), 0, false}...};
            R results[lanes];
            whole_vectors(last, lanes, reinterpret_cast<std::byte*>(results));
            std::memcpy(out + whole * Index{sizeof(R)}, results, static_cast<std::size_t>(rest) * sizeof(R));
        }
    }
};

template <class F, class... A>
constexpr EvalLoop complex_loop_of(TypeList<A...>) {
    return ComplexLoop<F, std::index_sequence_for<A...>, A...>::run;
}

/// Folds by `F` one operand or, if there are two, their products. The first may be conjugated for those.
template <class T, class F, std::size_t Operands, bool Conjugates = false>
struct ComplexFold {
    using V = Vector<RealOf<T>>;
    using Mixed = MixedLanes<lanes_of<V>, false>;
    static constexpr Index lanes = lanes_of<V>;
    static constexpr Index size = sizeof(T);
    static constexpr Index step_vectors = 4;  // whose sums hide the latency of an addition
    static constexpr RealOf<T> identity = std::same_as<F, Multiply> ? 1 : 0;

    /// The lanes past `count` hold the identity.
    WEFT_INLINE static Parts<V> operand_at(const Rows& rows, Index row, Index column, Index count) {
        const std::byte* const data = element_address<T>(rows, column) + row * rows.stride;
        if (count >= lanes) return Mixed::template values<T>(data, rows.constant);
        if (identity == 0 && !rows.constant) return Mixed::template Shuffles<T>::read_first(data, count);
        Padded<T, lanes_of<V>> padded(data, rows.constant ? 0 : count, identity);
        if (rows.constant) std::fill_n(padded.elements, count, read<T>(data));
        return Mixed::template values<T>(padded.data(), false);
    }

    WEFT_INLINE static Parts<V> values_at(const Block& block, Index row, Index column) {
        const Parts<V> first = operand_at(block.operands[0], row, column, block.columns - column);
        if constexpr (Operands == 1) return first;
        return Multiply::complex(
            Conjugates ? Conjugate::complex(first) : first,
            operand_at(block.operands[Operands - 1], row, column, block.columns - column));
    }

    /// Into lane 0. A product leaves out the lanes that no column has reached, since 0 times infinity is NaN.
    WEFT_INLINE static Parts<V> folded(Parts<V> z, Index columns) {
        if constexpr (identity != 0) {
            T each[lanes_of<V>];
            Mixed::template write<T>(reinterpret_cast<std::byte*>(each), z);
            for (Index k = 1; k < std::min(lanes, columns); ++k) each[0] = F::scalar(each[0], each[k]);
            return {splat<V>(each[0].real()), splat<V>(each[0].imag())};
        } else {
            return {fold_lanes<lanes_of<V> / 2, Add>(z.re), fold_lanes<lanes_of<V> / 2, Add>(z.im)};
        }
    }

    /// The sum of the first `columns` of a row, which are whole steps. The parts stay side by side till the
    /// end.
    WEFT_INLINE static Parts<V> sum_of_steps(const Block& block, Index row, Index columns) {
        V straight[step_vectors]{}, crossed[step_vectors]{};
        const std::byte* const a = block.operands[0].data + row * block.operands[0].stride;
        const std::byte* const b =
            block.operands[Operands - 1].data + row * block.operands[Operands - 1].stride;
        for (Index at = 0; at < columns * size; at += step_vectors * Index{vector_bytes}) {
            if (block.ahead.lead != 0) {
                fetch_lines<step_vectors * vector_bytes>(a + at + block.ahead.lead);
                if constexpr (Operands == 2)
                    fetch_lines<step_vectors * vector_bytes>(b + at + block.ahead.lead);
            }
            WEFT_UNROLL
            for (Index k = 0; k < step_vectors; ++k) {
                const V left = load<V>(a + at + k * Index{vector_bytes});
                if constexpr (Operands == 1) {
                    straight[k] += left;
                } else {
                    const V right = load<V>(b + at + k * Index{vector_bytes});
                    straight[k] = multiply_add(left, right, straight[k]);
                    crossed[k] = multiply_add(left, exchanged<1>(right), crossed[k]);
                }
            }
        }
        using Shuffles = typename Mixed::template Shuffles<T>;
        const Parts<V> like = Shuffles::split(straight[0] + straight[1], straight[2] + straight[3]);
        const Parts<V> unlike = Shuffles::split(crossed[0] + crossed[1], crossed[2] + crossed[3]);
        if constexpr (Conjugates) return {like.re + like.im, unlike.re - unlike.im};
        return Operands == 1 ? like : Parts<V>{like.re - like.im, unlike.re + unlike.im};
    }

    static void along(const void*, const Block& block) {
        constexpr Index step = step_vectors * lanes / 2;
        const bool in_steps =
            identity == 0 && !block.operands[0].constant && !block.operands[Operands - 1].constant;
        const Index stepped = in_steps ? block.columns / step * step : 0;
        for (Index row = 0; row < block.rows; ++row) {
            Parts<V> total =
                stepped > 0 ? sum_of_steps(block, row, stepped) : Parts<V>{splat<V>(identity), V{}};
            for (Index column = stepped; column < block.columns; column += lanes)
                total = F::complex(total, values_at(block, row, column));
            total = folded(total, block.columns);
            store(block.out + row * block.out_stride, T(total.re[0], total.im[0]));
        }
    }

    static void across(const void*, const Block& block) {
        if (identity == 0 && Operands == 1 && !block.operands[0].constant) {
            // The parts do not meet, so they are twice as many real columns.
            Block parts = block;
            parts.columns *= 2;
            return fold_across_rows<opcode_of<fn::Add>, Load<RealOf<T>>>(nullptr, parts);
        }
        for (Index column = 0; column < block.columns; column += lanes) {
            Parts<V> total{splat<V>(identity), V{}};
            for (Index row = 0; row < block.rows; ++row)
                total = F::complex(total, values_at(block, row, column));
            T results[lanes_of<V>];
            Mixed::template write<T>(reinterpret_cast<std::byte*>(results), total);
            std::copy_n(results, std::min(lanes, block.columns - column),
                        reinterpret_cast<T*>(block.out + column * size));
        }
    }

    static void merge(const void*, const Block& block) {
        const Rows operands[] = {{block.out, 0, false}, block.operands[0]};
        complex_loop_of<F>(TypeList<T, T>{})(nullptr, {1, block.columns, operands, block.out, 0, false});
    }

    static constexpr FoldLoops loops{along, across, merge, nullptr, sizeof(T)};
};
