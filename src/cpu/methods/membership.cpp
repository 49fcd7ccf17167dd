// Finds which values are among the members of a set.
#include "core/element_dispatch.hpp"
#include "cpu/kernels/sort_key.hpp"
#include "cpu/methods/sorted_table.hpp"
#include "cpu/sweep/map_sweep.hpp"

namespace weft::detail {
namespace {

/// With up to so many members for each lane, comparing a vector with all of them beats looking each up.
constexpr Index most_compared_per_lane = 3;
/// Integers that lie within this many of each other get a bit each, in a table that stays in the L2 cache.
constexpr std::uint64_t widest_bit_table = 1 << 20;
/// Of an Eval loop that takes as long as the fastest way here.
constexpr int least_cost = 8;

/// The sorted members, where the stage reads them.
struct Members {
    const std::byte* data;
    Index stride, count;

    Members(const Stage& stage, const Work& work)
        : data(pointer_to(work.operands[0].address)),
          stride(work.operands[0].byte_strides[stage.rank]),
          count(stage.extents.back()) {}

    template <class T>
    T at(Index k) const {
        return read<T>(data + k * stride);
    }
};

template <class T>
class FewMembers {
public:
    FewMembers(const Stage& stage, const Work& work) : members_(stage, work) {}

    void find(const T* values, bool* found, Index count) const {
        kernels().equal_to_any(element_type_of<T>(), members_.data, members_.stride, members_.count, values,
                               found, count);
    }

private:
    Members members_;
};

/// How far `value` is above `lowest`. One below it comes out further than any above.
template <class T>
std::uint64_t distance_from(T lowest, T value) {
    return static_cast<KeyOf<T>>(static_cast<KeyOf<T>>(value) - static_cast<KeyOf<T>>(lowest));
}

template <class T>
class CloseMembers {
public:
    static bool suit(const Members& members) {
        return distance_from(members.at<T>(0), members.at<T>(members.count - 1)) < widest_bit_table;
    }

    CloseMembers(const Stage& stage, const Work& work) {
        const Members members(stage, work);
        lowest_ = members.at<T>(0);
        outside_ = distance_from(lowest_, members.at<T>(members.count - 1)) + 1;
        std::fill_n(words_, outside_ / word_bits + 1, 0);
        for (Index k = 0; k < members.count; ++k) {
            const std::uint64_t place = distance_from(lowest_, members.at<T>(k));
            words_[place / word_bits] |= std::uint64_t{1} << place % word_bits;
        }
    }

    void find(const T* values, bool* found, Index count) const {
        const T lowest = lowest_;
        const std::uint64_t outside = outside_;
#pragma GCC unroll 4
        for (Index k = 0; k < count; ++k) {
            const std::uint64_t place = std::min(distance_from(lowest, values[k]), outside);
            found[k] = (words_[place / word_bits] >> place % word_bits & 1) != 0;
        }
    }

private:
    static constexpr std::uint64_t word_bits = 64;

    T lowest_;
    std::uint64_t outside_;  // the first place past the members, whose clear bit serves for all other values
    std::uint64_t words_[widest_bit_table / word_bits + 1];
};

template <class T>
class SearchedMembers {
public:
    SearchedMembers(const Stage& stage, const Work& work)
        : table_(stage, work, false), last_(stage.extents.back() - 1) {}

    void find(const T* values, bool* found, Index count) const {
        constexpr Index together = SortedTable<T, T>::together;
        T some[together] = {};
        Index places[together];
        for (Index first = 0; first < count; first += together) {
            const Index length = std::min(together, count - first);
            std::copy_n(values + first, length, some);
            table_.search(some, places);
            for (Index k = 0; k < length; ++k)
                found[first + k] = table_.at(std::min(places[k], last_)) == some[k];
        }
    }

private:
    SortedTable<T, T> table_;
    Index last_;
};

template <class T, class Set>
void find_in(const void* set, const Block& block) {
    const Rows values = block.operands[0];
    for (Index row = 0; row < block.rows; ++row) {
        auto* const found = reinterpret_cast<bool*>(block.out + row * block.out_stride);
        static_cast<const Set*>(set)->find(reinterpret_cast<const T*>(values.data + row * values.stride),
                                           found, values.constant ? 1 : block.columns);
        if (values.constant) std::fill_n(found + 1, block.columns - 1, found[0]);
    }
}

constexpr Index set_bytes = round_up(
    std::max<Index>(sizeof(CloseMembers<std::int64_t>), sizeof(SearchedMembers<double>)), cache_line);

/// The box of the values alone.
Work without_members(const Stage& stage, Work work) {
    work.extents = work.extents.part(0, stage.rank);
    work.operands = work.operands.subspan(1);
    return work;
}

template <class T, class Set>
void run_with(const Stage& stage, const Work& work) {
    static_assert(sizeof(Set) <= set_bytes);
    // The set serves the thread's next tiles too.
    if (!work.same_extents || !work.operands[0].stable) new (work.workspace) Set(stage, work);
    run_map({find_in<T, Set>, work.workspace, least_cost, false},
            without_members(stage, work.after(set_bytes)));
}

bool has_few_members(const Stage& stage) {
    return stage.extents.back() <=
           most_compared_per_lane * machine().vector_bytes / stage.inputs[1].source.size;
}

template <class T>
void run_as(const Stage& stage, const Work& work) {
    if (has_few_members(stage)) return run_with<T, FewMembers<T>>(stage, work);
    if constexpr (std::integral<T>) {
        if (CloseMembers<T>::suit({stage, work})) return run_with<T, CloseMembers<T>>(stage, work);
    }
    // Narrower integers are always close.
    if constexpr (sizeof(T) >= sizeof(std::int32_t)) run_with<T, SearchedMembers<T>>(stage, work);
}

void run(const Stage& stage, const Work& work) {
    with_element(stage.inputs[1].source.type, [&]<class T>(T) {
        if constexpr (std::is_arithmetic_v<T>)
            run_as<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>(stage, work);
    });
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const Index count = stage.extents.back();
    return {volume(box.part(0, stage.rank)) *
            (has_few_members(stage) ? cycles_per_element(static_cast<int>(count), stage.inputs[1].source.size)
                                    : cycles_per_halving * std::log2(as_double(count)))};
}

Index workspace(const Stage& stage, const Work& work) {
    return set_bytes + map_workspace({nullptr, nullptr, least_cost, false}, without_members(stage, work));
}

}  // namespace

template <>
Method method_for<op::Membership>() {
    return {.run = run, .cost = cost, .workspace = workspace, .looks_up = true};
}

}  // namespace weft::detail
