// The links of the interpreter's chains. Included once per instruction set.
//
// A link gets a strip of eight vectors in the registers that arguments come in, and ends by jumping to the
// next link with them. It holds truths as masks, which are as wide as the numbers.

template <class T>
struct Chains {
    using V = Vector<T>;
    static constexpr std::size_t vectors = 8;
    static constexpr Index lanes = lanes_of<V>;
    static_assert(lanes * Index{vectors} <= ChainLinks::longest_strip);
    using Strip = Vectors<T, lanes_of<V>, vectors>;
    using Function = void (*)(const Link*, Index, V, V, V, V, V, V, V, V);

    /// A function that costs more hides the stores and loads around its own loop.
    static constexpr int costliest_link = 20;

    WEFT_INLINE static std::byte* address_at(const Link* link, Index column) {
        return link->location->data + (column & link->location->column_mask) * Index{sizeof(T)};
    }

    WEFT_INLINE static Strip strip_at(const Link* link, Index column) {
        return load_operand<T>({address_at(link, column), 0, link->location->constant},
                               Columns<lanes_of<V>, vectors, false>{0});
    }

    WEFT_INLINE static void pass_on(const Link* link, Index column, const Strip& strip) {
        const V* const v = strip.parts;
        reinterpret_cast<Function>(link[1].function)(link + 1, column, v[0], v[1], v[2], v[3], v[4], v[5],
                                                     v[6], v[7]);
    }

    template <bool Streams>
    WEFT_INLINE static void write(const Link* link, Index column, const Strip& strip) {
        std::byte* const out = address_at(link, column);
        WEFT_UNROLL
        for (std::size_t k = 0; k < vectors; ++k) {
            Streams ? stream(out + k * sizeof(V), strip.parts[k])
                    : store(out + k * sizeof(V), strip.parts[k]);
        }
    }

    struct Loading {
        WEFT_INLINE static void run(const Link* link, Index column, const Strip&) {
            pass_on(link, column, strip_at(link, column));
        }
    };

    struct Storing {
        WEFT_INLINE static void run(const Link* link, Index column, const Strip& held) {
            write<false>(link, column, held);
            pass_on(link, column, held);
        }
    };

    template <bool Streams>
    struct Finishing {
        WEFT_INLINE static void run(const Link* link, Index column, const Strip& held) {
            write<Streams>(link, column, held);
        }
    };

    /// The held values are argument `Held` of `F`. Each other one has a link's location, from this link on.
    template <class F, std::size_t Held, class... A>
    struct Applying {
        using Last = typename decltype((std::type_identity<A>{}, ...))::type;
        static constexpr std::size_t others = sizeof...(A) - 1;

        /// With a form for each choice of constants, the others need no registers.
        template <bool... Constant>
        WEFT_INLINE static void run(const Link* link, Index column, const Strip& held) {
            if constexpr (sizeof...(Constant) == others) {
                apply<Constant...>(link, column, held, std::index_sequence_for<A...>{});
            } else if (link[sizeof...(Constant)].location->constant) {
                run<Constant..., true>(link, column, held);
            } else {
                run<Constant..., false>(link, column, held);
            }
        }

        template <bool... Constant, std::size_t... Place>
        WEFT_INLINE static void apply(const Link* link, Index column, const Strip& held,
                                      std::index_sequence<Place...>) {
            constexpr bool constant[] = {Constant..., false};
            // Or g++ loads a whole strip before the forms part, or lists its addresses, and runs out of
            // registers.
            asm volatile("" ::: "memory");
            const std::byte* const data[] = {
                Place == Held ? nullptr : opaque(address_at(link + Place - (Place > Held), column))...};
            Strip result;
            WEFT_UNROLL
            for (std::size_t k = 0; k < vectors; ++k) {
                result.parts[k] = pinned(as<V>(apply_lanes<F, Last>(as<Vector<A, lanes_of<V>>>(
                    Place == Held                      ? held.parts[k]
                    : constant[Place - (Place > Held)] ? splat<V>(load<T>(data[Place]))
                                                       : load<V>(data[Place] + k * sizeof(V)))...)));
            }
            pass_on(link + (others > 1 ? others - 1 : 0), column, result);
        }
    };

    template <class Action>
    static void link_of(const Link* link, Index column, V a, V b, V c, V d, V e, V f, V g, V h) {
        Action::run(link, column, Strip{{a, b, c, d, e, f, g, h}});
    }

    template <class Action>
    static Link::Function erased() {
        return reinterpret_cast<Link::Function>(link_of<Action>);
    }

    static void run(const Link* first, Index column, Index end) {
        for (; column < end; column += lanes * Index{vectors})
            pass_on(first, column, strip_at(first, column));
#if WEFT_VECTOR_BYTES > 16
        _mm256_zeroupper();  // which the compiler leaves out of a function that takes wide vectors
#endif
    }

    template <class A>
    static constexpr bool is_held = std::same_as<A, T> || std::same_as<A, bool>;

    template <class F, class... A, std::size_t... Held>
    static ChainLinks::Applications applications(TypeList<A...>, std::index_sequence<Held...>) {
        if constexpr ((is_held<A> && ...) && is_held<decltype(F::scalar(A{}...))>) {
            return {element_type_of<typename Applying<F, 0, A...>::Last>(),
                    {erased<Applying<F, Held, A...>>()...}};
        } else {
            return {};
        }
    }

    /// A function that takes numbers has its links for those. Of the conversions to `T`, that of truths has.
    template <class F>
    static ChainLinks::Applications applications() {
        using Last = std::conditional_t<takes<F, T> && !std::same_as<F, ConvertTo<T>>, T, bool>;
        if constexpr (takes_vectors_of<F, Last> && F::about.cost <= costliest_link) {
            return applications<F>(arguments_of<F, Last>(), std::make_index_sequence<F::about.arity>{});
        } else {
            return {};
        }
    }

    template <class... F>
    static ChainLinks links_of(TypeList<F...>) {
        ChainLinks links{run,
                         lanes * Index{vectors},
                         erased<Loading>(),
                         erased<Storing>(),
                         erased<Finishing<false>>(),
                         erased<Finishing<true>>()};
        auto op = static_cast<std::size_t>(Opcode::first_function);
        ((links.applications[op++] = applications<F>()), ...);
        return links;
    }
};

inline const ChainLinks& chain_links(ElementType type) {
    static const ChainLinks of_floats = Chains<float>::links_of(AllFunctions{});
    static const ChainLinks of_doubles = Chains<double>::links_of(AllFunctions{});
    return type == ElementType::float32 ? of_floats : of_doubles;
}
