// Searches a sorted vector by halving, for several values at once.
#pragma once

#include <bit>
#include <weft/functions/about.hpp>

#include "cpu/methods/method.hpp"

namespace weft::detail {

inline constexpr double cycles_per_halving = 3;

/// The sorted vector, whose elements are `Stored` and are compared as `T`.
template <class T, class Stored>
class SortedTable {
public:
    /// The searches that take each step together, so that their reads overlap.
    static constexpr Index together = 16;

    /// It is the first input of `stage`, along the one inner axis.
    SortedTable(const Stage& stage, const Work& work, bool after_equals)
        : address_(work.operands[0].address),
          byte_stride_(work.operands[0].byte_strides[stage.rank]),
          count_(stage.extents.back()),
          after_equals_(after_equals),
          window_(count_),
          place_of_nan_(after_equals || !std::floating_point<T> ? count_ : first_nan()) {
        if (count_ >= least_narrowing && count_ <= most_guided &&
            (work.operands[0].stable ? stage.result_count() : work.extents.part(0, stage.rank).product()) >=
                values_worth_a_guide * count_)
            build_guide();
    }

    void search(const T (&values)[together], Index (&places)[together]) const {
        if (window_ < count_) {
            std::int32_t buckets[together];
#pragma GCC unroll 1
            for (Index k = 0; k < together; ++k) buckets[k] = bucket_of(values[k]);
            for (Index k = 0; k < together; ++k) places[k] = starts_[buckets[k]];
        } else {
            std::fill_n(places, together, 0);
        }
        after_equals_ ? halve<true>(values, places) : halve<false>(values, places);
        if constexpr (std::floating_point<T>) {
            if (!has_nan(values)) return;
            for (Index k = 0; k < together; ++k)
                places[k] += -Index{std::isnan(values[k])} & (place_of_nan_ - places[k]);
        }
    }

    T at(Index k) const { return convert<T>(read<Stored>(pointer_to(address_ + k * byte_stride_))); }

private:
    /// A guide to the vector pays with this many values for each element, if it narrows a search this much.
    static constexpr Index values_worth_a_guide = 4;
    static constexpr Index least_narrowing = 4;
    /// A longer vector's guide would not stay in the L1 cache.
    static constexpr Index most_guided = 4096;
    /// Evenly spread elements then seldom share one.
    static constexpr Index buckets_per_element = 2;

    /// They come last, and are seldom there.
    Index first_nan() const {
        Index first = count_;
        if (first == 0 || !std::isnan(at(first - 1))) return first;
        for (auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(first))); step > 0;
             step /= 2) {
            if (step <= first && std::isnan(at(first - step))) first -= step;
        }
        return first;
    }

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

    /// Moves each place on by up to `window_`. The steps do not depend on the comparisons, which therefore
    /// need no branch.
    template <bool AfterEquals>
    void halve(const T (&values)[together], Index (&places)[together]) const {
        const auto goes_before = [](T other, T value) {
            return AfterEquals ? other <= value : other < value;
        };
        for (Index left = window_; left > 0;) {
            const Index half = std::max<Index>(left / 2, 1);
            const Index stride = byte_stride_, middle = address_ + (half - 1) * stride;
            for (Index k = 0; k < together; ++k) {
                const T other = convert<T>(read<Stored>(pointer_to(middle + places[k] * stride)));
                Index step = -Index{goes_before(other, values[k])};
                asm("" : "+r"(step));  // or g++ fills vectors lane by lane
                places[k] += step & half;
            }
            left -= half;
        }
    }

    Index address_, byte_stride_, count_;
    bool after_equals_;
    Index window_;  // the elements that a search looks at; fewer than all if there is a guide
    Index place_of_nan_;
    double lowest_ = 0, scale_ = 0, last_bucket_ = 0;
    std::uint16_t starts_[buckets_per_element * most_guided];  // of the window, for each bucket
};

}  // namespace weft::detail
