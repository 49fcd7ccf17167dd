// Finds where values belong in a sorted vector.
#include <cstring>
#include <weft/functions/about.hpp>

#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/sort_key.hpp"
#include "cpu/machine.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/methods/sort_keys.hpp"

namespace weft::detail {
namespace {

constexpr double cycles_per_halving = 3;
/// The searches that take each step together, so that their reads overlap.
constexpr Index halved_together = 16;
/// With up to this many elements, and this many for each lane, comparing vectors of values with all of them
/// is faster than halving.
constexpr Index most_counted = 32;
constexpr Index most_counted_per_lane = 4;

/// A guide to the vector pays with this many values for each element, if it narrows a search this much.
constexpr Index values_worth_a_guide = 4;
constexpr Index least_narrowing = 4;
/// A longer vector's guide would not stay in the L1 cache.
constexpr Index most_guided = 4096;
/// Evenly spread elements then seldom share one.
constexpr Index buckets_per_element = 2;

/// The sorted vector, whose elements are `Stored` and are compared as `T`.
template <class T, class Stored>
class Table {
public:
    static constexpr Index together = halved_together;

    Table(const Stage& stage, const Work& work)
        : address_(work.operands[0].address),
          byte_stride_(work.operands[0].byte_strides[stage.rank]),
          count_(stage.extents.back()),
          after_equals_(stage.as<op::Search>().after_equals != 0),
          window_(count_) {
        if (count_ >= least_narrowing && count_ <= most_guided &&
            (work.operands[0].stable ? stage.result_count() : work.extents.part(0, stage.rank).product()) >=
                values_worth_a_guide * count_)
            build_guide();
    }

    void search(const T (&values)[together], Index (&places)[together]) const {
        if constexpr (std::floating_point<T>) {
            if (has_nan(values)) {
                std::fill_n(places, together, 0);
                return after_equals_ ? halve<true, true>(values, places, count_)
                                     : halve<false, true>(values, places, count_);
            }
        }
        if (window_ < count_) {
            std::int32_t buckets[together];
#pragma GCC unroll 1
            for (Index k = 0; k < together; ++k) buckets[k] = bucket_of(values[k]);
            for (Index k = 0; k < together; ++k) places[k] = starts_[buckets[k]];
        } else {
            std::fill_n(places, together, 0);
        }
        after_equals_ ? halve<true, false>(values, places, window_)
                      : halve<false, false>(values, places, window_);
    }

private:
    T at(Index k) const { return convert<T>(read<Stored>(pointer_to(address_ + k * byte_stride_))); }

    // This loop and that of the buckets are vectorised only if they are not unrolled first.
    static bool has_nan(const T (&values)[together]) {
        SignedOfSize<sizeof(T)> found = 0;
#pragma GCC unroll 1
        for (const T value : values) found |= std::isnan(value) ? -1 : 0;
        return found != 0;
    }

    /// It never falls as `value` rises, however that is rounded.
    std::int32_t bucket_of(T value) const {
        const double scaled = (static_cast<double>(value) - lowest_) * scale_;
        return static_cast<std::int32_t>(std::min(scaled > 0 ? scaled : 0, last_bucket_));
    }

    /// Cuts the range of the elements into equal buckets. A value's place is among those of its bucket.
    void build_guide() {
        const Index buckets = buckets_per_element * count_;
        lowest_ = static_cast<double>(at(0));
        last_bucket_ = as_double(buckets - 1);
        scale_ = last_bucket_ / (static_cast<double>(at(count_ - 1)) - lowest_);
        if (!std::isnormal(scale_)) return;
        std::fill_n(starts_, buckets, 0);
        for (Index k = 0; k < count_; ++k) {
            // What an unsorted vector gives must not depend on the tiles.
            if (k + 1 < count_ && !(at(k) <= at(k + 1))) return;
            ++starts_[bucket_of(at(k))];
        }
        const Index widest = *std::max_element(starts_, starts_ + buckets);
        if (least_narrowing * widest > count_) return;
        window_ = widest;
        Index before = 0;
        for (std::uint16_t& start : std::span(starts_, starts_ + buckets)) {
            const Index first = std::exchange(before, before + start);
            start = static_cast<std::uint16_t>(std::min(first, count_ - window_));
        }
    }

    /// Moves each place on by up to `window`. The steps do not depend on the comparisons, which therefore
    /// need no branch.
    template <bool AfterEquals, bool HasNan>
    void halve(const T (&values)[together], Index (&places)[together], Index window) const {
        const auto goes_before = [](T other, T value) {
            if constexpr (HasNan)
                return AfterEquals ? sort_key(other) <= sort_key(value) : sort_key(other) < sort_key(value);
            return AfterEquals ? other <= value : other < value;
        };
        for (Index left = window; left > 0;) {
            const Index half = std::max<Index>(left / 2, 1);
            for (Index k = 0; k < together; ++k)
                places[k] += half & -Index{goes_before(at(places[k] + half - 1), values[k])};
            left -= half;
        }
    }

    Index address_, byte_stride_, count_;
    bool after_equals_;
    Index window_;  // the elements that a search looks at; fewer than all if there is a guide
    double lowest_ = 0, scale_ = 0, last_bucket_ = 0;
    std::uint16_t starts_[buckets_per_element * most_guided];  // of the window, for each bucket
};

/// The same for a vector so short that a place is found by counting.
template <class T, class Stored>
class ShortTable {
public:
    static constexpr Index together = counted_together;

    // Reversing the order of the keys counts the greater ones instead.
    ShortTable(const Stage& stage, const Work& work)
        : type_(stage.inputs[1].source.type),
          count_(stage.extents.back()),
          after_equals_(stage.as<op::Search>().after_equals != 0),
          flip_(static_cast<Key>(after_equals_ ? ~top_bit_of<T> : top_bit_of<T>)) {
        const Placed& sorted = work.operands[0];
        for (Index k = 0; k < count_; ++k)
            keys_[k] = sort_key(convert<T>(
                           read<Stored>(pointer_to(sorted.address + k * sorted.byte_strides[stage.rank])))) ^
                       flip_;
    }

    void search(const T (&values)[together], Index (&places)[together]) const {
        Key keys[together];
        kernels().sort_keys(type_, values, keys, together, flip_);
        kernels().count_lesser(sizeof(Key), keys_, count_, keys, together, places);
        if (!after_equals_) return;
        for (Index& place : places) place = count_ - place;
    }

private:
    using Key = KeyOf<T>;

    ElementType type_;
    Index count_;
    bool after_equals_;
    Key flip_;  // which also makes the keys signed
    Key keys_[most_counted];
};

template <class T, class Searched>
void search_with(const Stage& stage, const Work& work) {
    // The guide serves the thread's next tiles too.
    if (!work.same_extents || !work.operands[0].stable) new (work.workspace) Searched(stage, work);
    const auto& table = *std::launder(reinterpret_cast<const Searched*>(work.workspace));
    constexpr Index together = Searched::together;
    PerAxis outer = work.extents.part(0, stage.rank), index(stage.rank, 0);
    const Index along = std::ranges::max_element(outer) - outer.begin();
    const Index length = outer.empty() ? 1 : std::exchange(outer[along], 1);
    const Index in_step = work.operands[1].byte_strides[along], out_step = work.result.byte_strides[along];
    // Values that are strided or left over wait for those of later rows, so that short rows share a search.
    T waiting[together] = {};
    Index targets[together], places[together], count = 0;
    const auto search_waiting = [&] {
        table.search(waiting, places);
        for (Index k = 0; k < count; ++k) *pointer_to<Index>(targets[k]) = places[k];
        count = 0;
    };
    const bool in_order = in_step == sizeof(T) && out_step == sizeof(Index);
    do {
        const Index in = work.operands[1].at(index), out = work.result.at(index);
        Index k = 0;
        for (; in_order && k + together <= length; k += together) {
            T values[together];
            std::memcpy(values, pointer_to(in + k * in_step), sizeof values);
            table.search(values, places);
            std::memcpy(pointer_to(out + k * out_step), places, sizeof places);
        }
        for (; k < length; ++k) {
            waiting[count] = read<T>(pointer_to(in + k * in_step));
            targets[count] = out + k * out_step;
            if (++count == together) search_waiting();
        }
    } while (advance(index, outer));
    if (count > 0) search_waiting();
}

template <class T, class Stored>
void search_box(const Stage& stage, const Work& work) {
    const Index lanes = machine().vector_bytes / Index{sizeof(T)};
    if (lanes >= least_counting_lanes &&
        stage.extents.back() <= std::min(most_counted, most_counted_per_lane * lanes))
        return search_with<T, ShortTable<T, Stored>>(stage, work);
    search_with<T, Table<T, Stored>>(stage, work);
}

void run(const Stage& stage, const Work& work) {
    with_element(stage.inputs[0].source.type, [&]<class Stored>(Stored) {
        with_element(stage.inputs[1].source.type, [&]<class T>(T) {
            if constexpr (is_searched_as<Stored, T>) search_box<T, Stored>(stage, work);
        });
    });
}

Cost cost(const Stage& stage, const PerAxis& box) {
    return {volume(box.part(0, stage.rank)) * cycles_per_halving *
            std::log2(as_double(stage.extents.back() + 2))};
}

}  // namespace

template <>
Method method_for<op::Search>() {
    return {.run = run,
            .cost = cost,
            .workspace = [](const Stage&, const Work&) { return Index{sizeof(Table<double, double>)}; },
            .looks_up = true};
}

}  // namespace weft::detail
