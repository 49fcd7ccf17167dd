// The softmax inside attention, with one query in each lane. Included once per instruction set.

template <class T>
struct Scores {
    using V = Vector<T>;
    static constexpr Index pitch = queries_in_block * Index{sizeof(T)};

    /// What is taken off the scores. A query whose keys are all masked so far gets weights of 0, and no NaN.
    WEFT_INLINE static V shift_for(V peak) {
        return peak == -std::numeric_limits<T>::infinity() ? V{} : peak;
    }

    static void weigh(const ScoreBlock& given) {
        const ScoreBlock block = given;  // a copy, which no store can change
        const V scale = splat<V>(static_cast<T>(block.scale));
        for (Index at = 0; at < block.queries * Index{sizeof(T)}; at += Index{vector_bytes}) {
            const V before = load<V>(block.peaks + at);
            V peak = before;
            for (Index key = 0; key < block.keys; ++key) {
                const V score = load<V>(block.scores + key * pitch + at) * scale;
                peak = score > peak ? score : peak;
            }
            const V shift = shift_for(peak);
            V total{};
            for (Index key = 0; key < block.keys; ++key) {
                std::byte* const score = block.scores + key * pitch + at;
                const V weight = exponential(times(load<V>(score), scale) - shift);
                store(score, weight);
                total += weight;
            }
            const V shrink = exponential(before - shift);
            store(block.peaks + at, peak);
            store(block.totals + at, multiply_add(load<V>(block.totals + at), shrink, total));
            for (Index row = 0; row < block.width; ++row)
                store(block.weighted + row * pitch + at, load<V>(block.weighted + row * pitch + at) * shrink);
        }
    }

    static void differentiate(const ScoreBlock& given) {
        const ScoreBlock block = given;
        const V scale = splat<V>(static_cast<T>(block.scale));
        for (Index at = 0; at < block.queries * Index{sizeof(T)}; at += Index{vector_bytes}) {
            const V shift = shift_for(load<V>(block.peaks + at));
            const V share = 1 / load<V>(block.totals + at);
            const V mean = load<V>(block.means + at);
            for (Index key = 0; key < block.keys; ++key) {
                std::byte* const score = block.scores + key * pitch + at;
                std::byte* const slope = block.slopes + key * pitch + at;
                const V weight = exponential(times(load<V>(score), scale) - shift) * share;
                store(score, weight);
                store(slope, weight * (load<V>(slope) - mean));
            }
        }
    }
};

inline ScoreKernels score_kernels_of(ElementType type) {
    if (type == ElementType::float32) return {Scores<float>::weigh, Scores<float>::differentiate};
    return {Scores<double>::weigh, Scores<double>::differentiate};
}
